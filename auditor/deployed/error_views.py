"""The plots and tables of a model's errors on new rows."""

import math

import numpy as np

from auditor.arrays import Floats
from auditor.deployed.accuracy import Accuracy, Segment
from auditor.deployed.scores import CONSTANT, ERROR, FITTED
from auditor.plots import Band, Intervals, Layer, Line, Plot, Points, Rule
from auditor.results import Cell, CellKind, Table

MOST_SEGMENTS, MOST_DRAWN = 60, 12


def predicted_and_observed(accuracy: Accuracy) -> tuple[Floats, Floats]:
    """For the rows of the sample."""
    sampled = accuracy.scores.sampled
    fitted = sampled[FITTED] / sampled[CONSTANT] + accuracy.scores.moments.centre[FITTED]
    return fitted, fitted + sampled[ERROR] / sampled[CONSTANT]


def calibration_plot(accuracy: Accuracy, rows: tuple[Layer, ...]) -> Plot:
    """`rows` draws the observed against the predicted."""
    predicted = predicted_and_observed(accuracy)[0]
    ends = np.array([predicted.min(), predicted.max()])
    response = accuracy.model.encoding.formula.response.label
    return Plot(
        "Observed against predicted",
        "For a model that still holds, the rows and the smooth line through them follow the diagonal.",
        f"Predicted {response}",
        f"Observed {response}",
        (*rows, Line(ends, ends, "guide", legend="Perfect prediction")),
        sampled=not accuracy.scores.sample.complete,
    )


def _reach(segments: list[Segment]) -> tuple[Floats, Floats, Floats]:
    bias, error = np.array([(segment.bias, segment.bias_se) for segment in segments]).T
    return bias, bias - 2 * error, bias + 2 * error


def period_plots(accuracy: Accuracy) -> list[Plot]:
    periods = [segment for segment in accuracy.segments if segment.of.is_time]
    if not periods:
        return []
    order, starts = periods[0].of.name, accuracy.scores.timeline.starts
    x, (bias, low, high) = starts[periods[0].of.rows > 0], _reach(periods)
    ratios = np.array([period.ratio for period in periods])
    dated = accuracy.model.encoding.scope.kinds[order] == "date"
    drawn: tuple[tuple[str, str, str, tuple[Layer, ...]], ...] = (
        (
            "Bias by period",
            "The band is what chance allows around each period's average miss. It should take in zero.",
            "Observed less predicted",
            (Rule("y", 0), Band(x, low, high), Line(x, bias), Points(x, bias, "model")),
        ),
        (
            "Error by period",
            "A model that holds scatters about 1. A step or a climb shows when it stopped holding.",
            "Error over the reference",
            (Rule("y", 1), Line(x, ratios), Points(x, ratios, "model")),
        ),
    )
    return [
        Plot(title, caption, f"{order} (start of period)", y_label, layers, "date" if dated else "linear")
        for title, caption, y_label, layers in drawn
    ]


def _levels(accuracy: Accuracy) -> list[Segment]:
    levels = [segment for segment in accuracy.segments if not segment.of.is_time]
    return sorted(levels, key=lambda segment: -abs(segment.bias / segment.bias_se))


def segment_plots(accuracy: Accuracy) -> list[Plot]:
    if not (levels := _levels(accuracy)[:MOST_DRAWN]):
        return []
    names = tuple(f"{segment.of.name}: {segment.level}" for segment in levels)
    caption = "Each segment's average miss, with what chance allows. An interval clear of zero is a bias."
    layers = (Rule("x", 0), Intervals(names, *_reach(levels)))
    return [Plot("Bias by segment", caption, "Observed less predicted", "", layers)]


def statistics(accuracy: Accuracy) -> dict[str, float | None]:
    scores, moments = accuracy.scores, accuracy.scores.moments
    known = bool(accuracy.model.stored)
    compared = accuracy.has_reference
    return {
        "rows": accuracy.n,
        "rmse": moments.rmse,
        "reference_error": scores.unit if compared else None,
        "error_ratio": accuracy.ratio if compared else None,
        "expected_error_ratio": accuracy.expected_ratio if known else None,
        "error_p": accuracy.typical.p if accuracy.typical else None,
        "r2": accuracy.r2,
        "bias": moments.bias,
        "bias_p": accuracy.bias.p,
        "calibration_slope": accuracy.slope,
        "calibration_p": accuracy.calibration.p if accuracy.calibration else None,
        "coverage": scores.coverage if known else None,
        "refit_error": moments.refit_error,
        "refit_p": accuracy.refit.p if accuracy.refit else None,
        "design_effect": accuracy.design_effect,
    }


def summary_table(accuracy: Accuracy) -> Table:
    scores, moments = accuracy.scores, accuracy.scores.moments
    tests = accuracy.typical, accuracy.bias, accuracy.calibration, accuracy.refit
    error, bias, slope, refit = (test.p if test else None for test in tests)
    rows: tuple[tuple[Cell, ...], ...] = (
        ("Root mean squared error", moments.rmse, scores.unit * accuracy.expected_ratio, error),
        ("Bias (observed less predicted)", moments.bias, 0, bias),
        ("Calibration slope", accuracy.slope, 1, slope),
        ("Error after a refit", moments.refit_error, None, refit),
        ("Percent within 95% intervals", 100 * scores.coverage if accuracy.model.stored else None, 95, None),
    )
    columns: tuple[tuple[str, CellKind], ...] = (
        ("Measure", "text"), ("New rows", "number"), ("Expected", "number"), ("p", "p"),
    )  # fmt: skip
    return Table("Accuracy on the new rows", columns, tuple(row for row in rows if row[1] is not None))


def segment_tables(accuracy: Accuracy) -> list[Table]:
    columns: tuple[tuple[str, CellKind], ...] = (
        ("Rows", "count"), ("Bias", "number"), ("Error over reference", "number"),
        ("Within 95% intervals", "percent"), ("p of the bias", "p"),
    )  # fmt: skip
    periods = [(s.level, s) for s in accuracy.segments if s.of.is_time]
    levels = [(f"{s.of.name}: {s.level}", s) for s in _levels(accuracy)[:MOST_SEGMENTS]]
    return [
        Table(
            f"Error by {heading.lower()}",
            ((heading, "text"), *columns),
            tuple(
                (
                    name,
                    s.rows,
                    s.bias,
                    s.ratio,
                    s.coverage if accuracy.model.stored else None,
                    None if math.isnan(s.p) else s.p,
                )
                for name, s in named
            ),
        )
        for heading, named in (("Period", periods), ("Segment", levels))
        if named
    ]


def refit_tables(accuracy: Accuracy) -> list[Table]:
    names, estimates = accuracy.model.encoding.names, accuracy.model.estimates
    rows = tuple(
        (names[m.column], float(estimates[m.column]), m.refitted, m.t) for m in accuracy.moves[:MOST_SEGMENTS]
    )
    columns: tuple[tuple[str, CellKind], ...] = (
        ("Coefficient", "code"), ("As audited", "number"), ("Refitted", "number"),
        ("t of the move", "number"),
    )  # fmt: skip
    held = len(accuracy.moves) < len(names)
    note = "Coefficients that the rows cannot determine were held." * held
    return [Table("A least-squares refit to the new rows", columns, rows, note)] if rows else []
