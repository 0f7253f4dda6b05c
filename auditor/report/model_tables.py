"""The model's own figures, as tables."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from auditor.report.cells import cell_text
from auditor.results import Cell, CellKind, ModelSummary, Prediction, Table
from auditor.wording import listed, number

_ESTIMATORS = {"ols": "least squares", "huber": "Huber’s robust estimator", "ar1": "GLS with AR(1) errors"}
_MOST_INPUTS = 3
_ROW_HEADINGS = {
    "row": "Row",
    "checks": "Named by",
    "fitted": "Fitted",
    "residual": "Residual",
    "studentized_residual": "Studentized",
    "leverage": "Leverage",
    "cooks_distance": "Cook’s distance",
}


def estimation(model: ModelSummary) -> str:
    """How the model was fitted, as a sentence."""
    if model.frozen:
        return "Scored as it was given, not refitted."
    method = _ESTIMATORS.get(model.estimator, model.estimator)
    method += f" (ρ = {number(model.rho, 2)})" if model.rho is not None else ""
    method += f", weighted by {model.weights}" if model.weights else ""
    kind, _, detail = model.covariance.partition(", ")
    return f"Fitted by {method}, with {kind} standard errors{f' ({detail})' if detail else ''}."


def fit_figures(model: ModelSummary) -> list[tuple[str, str]]:
    """A label and a value for each figure that the model has."""
    figures: list[tuple[str, float | None, CellKind]] = [
        ("Error on these rows (RMSE)" if model.frozen else "Residual standard error", model.rse, "number"),
        ("RSE over mean response", model.rse_share, "percent"),
        ("Residual df", None if model.frozen else model.df_resid, "count"),
        ("R²", model.r2, "number"),
        ("Adjusted R²", model.adj_r2, "number"),
        ("AIC", model.aic, "number"),
        ("F", model.f, "number"),
        ("p of F", model.f_p, "p"),
        ("BIC", model.bic, "number"),
    ]
    return [(name, cell_text(value, kind)) for name, value, kind in figures if value is not None]


def coefficient_table(model: ModelSummary, most: int) -> Table:
    """In the formula's order, unless it will be cut: then the clearest effects come first."""
    coefficients = list(model.coefficients)
    notes = [estimation(model)]
    if len(coefficients) > most:
        coefficients.sort(key=lambda c: -abs(c.t or 0))
        notes.append("Ranked by the size of t.")
    if model.aliased:
        notes.append(f"Aliased with other columns, and so not estimated: {listed(model.aliased)}.")
    columns: tuple[tuple[str, CellKind], ...] = (
        ("Coefficient", "code"),
        ("Estimate", "number"),
        ("Standard error", "number"),
        ("95% interval", "number"),
        ("t", "number"),
        ("p", "p"),
    )
    rows = []
    for c in coefficients:
        estimate, interval = _rounded(c.estimate, (c.ci_low, c.ci_high))
        rows.append((c.name, "aliased" if c.name in model.aliased else estimate, c.se, interval, c.t, c.p))
    return Table("Coefficients", columns, tuple(rows), " ".join(notes))


def term_table(model: ModelSummary, most: int) -> Table:
    """Only the terms of several columns: for one column, the F test repeats the t test."""
    terms = [term for term in model.terms if term.df > 1]
    if len(terms) > most:
        terms.sort(key=lambda term: (term.p is None, term.p, -(term.f or 0)))
    return Table(
        "Tests of whole terms",
        (("Term", "code"), ("df", "count"), ("F", "number"), ("p", "p")),
        tuple((term.name, term.df, term.f, term.p) for term in terms),
        "One test covers all the columns of a factor, polynomial or spline.",
    )


def prediction_table(predictions: Sequence[Prediction], response: str, most: int) -> Table:
    """Only the rows that can be shown are formatted; the others stay as blanks, to be counted."""
    shown = predictions[: most + 2]
    inputs = list(shown[0].inputs) if shown and len(shown[0].inputs) <= _MOST_INPUTS else []
    undone = any(p.back_transformed for p in shown)
    columns: list[tuple[str, CellKind]] = [("Row", "row"), *((name, "text") for name in inputs)]
    columns += [("Prediction", "number"), ("95% interval of the mean", "number")]
    columns += [("95% interval of one outcome", "number"), ("Caution", "text")]
    rows: list[tuple[Cell, ...]] = []
    for p in shown:
        figures = (p.back_transformed or {}) if undone else vars(p)
        intervals = [(figures.get(f"{kind}_low"), figures.get(f"{kind}_high")) for kind in ("ci", "pi")]
        rows.append(
            (
                p.row if p.id is None else p.id,
                *map(p.inputs.get, inputs),
                *_rounded(figures.get("fit"), *intervals),
                p.note or ("Extrapolation" if p.extrapolation else ""),
            )
        )
    notes = [f"Transformed back from {response}; predictions.csv has both scales."] if undone else []
    if len(predictions) > len(shown) and (beyond := sum(p.extrapolation for p in predictions)):
        notes.append(f"Extrapolations among all rows: {beyond:,}.")
    rows += [()] * (len(predictions) - len(shown))
    return Table("Predictions", tuple(columns), tuple(rows), " ".join(notes))


def flagged_table(table: Table) -> Table:
    """The columns of flagged_rows.csv that fit a page: those that name a row, and its diagnostics."""
    kept = [i for i, (name, _) in enumerate(table.columns) if i < 3 or name in _ROW_HEADINGS]
    columns = tuple((_ROW_HEADINGS.get(name, name), kind) for name, kind in (table.columns[i] for i in kept))
    note = "flagged_rows.csv also has each row’s values." if len(kept) < len(table.columns) else ""
    return Table("", columns, tuple(tuple(row[i] for i in kept) for row in table.rows), note)


def _rounded(estimate: float | None, *intervals: tuple[float | None, float | None]) -> list[str]:
    """An estimate and its intervals, all to the decimal place that the first interval calls for."""
    low, high = intervals[0]
    show: Callable[[float | None], str] = number
    if low is not None and high is not None and 0 < high - low < math.inf:
        size = math.floor(math.log10(max(abs(low), abs(high))))
        decimals = max(1 - math.floor(math.log10((high - low) / 4)), 2 - size)
        # An exact fit has an interval of rounding error, whose digits mean nothing.
        show = partial(_to_place, decimals=min(decimals, 7 - size), size=size)
    spans = ["–" if None in ends else " to ".join(map(show, ends)) for ends in intervals]
    return [show(estimate), *spans]


def _to_place(value: float | None, decimals: int, size: int) -> str:
    if value is None or not -4 <= size < 9:
        return number(value, decimals + size + 1)
    return f"{value:z,.{max(decimals, 0)}f}".replace("-", "−")
