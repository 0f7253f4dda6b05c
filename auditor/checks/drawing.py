"""Layers that several plots share: the cloud of rows, the flagged ones, and a smoother through them."""

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.design.bases import natural_spline
from auditor.diagnosis.case import Case
from auditor.diagnosis.influence import DECIDES, DECIDES_SHARE
from auditor.diagnosis.predictors import Measure
from auditor.diagnosis.sample import Sample
from auditor.diagnosis.specimen import Specimen
from auditor.plots import Band, Density, Layer, Line, Points
from auditor.stats.qr import scaled_inverse_root

MOST_POINTS = 1_500
MOST_MARKED, MOST_LABELLED = 150, 6
_SMOOTHED_ROWS = 6_000


def cloud(sample: Sample, x: Floats, y: Floats) -> Layer:
    if len(x) <= MOST_POINTS:
        return Points(x, y)
    cells, edges = np.zeros(len(x), np.intp), []
    for values, count in ((x, 64), (y, 40)):
        low, width = values.min(), (np.ptp(values) or 1.0) / count
        cells = cells * count + np.minimum((values - low) / width, count - 1).astype(np.intp)
        edges.append(low + width * np.arange(count + 1))
    return Density(edges[0], edges[1], np.bincount(cells, sample.mass, 64 * 40).reshape(64, 40) * 1.0)


def marked(specimen: Specimen, x: Floats, y: Floats, at: Ints) -> tuple[Layer, ...]:
    at = at[:MOST_MARKED]
    return (Points(x[at], y[at], "flag", specimen.labels(at[:MOST_LABELLED])),) if len(at) else ()


def weightiest_first(case: Case, at: Ints) -> Ints:
    """By how far each row is from the working model, and how much say it has in the fit."""
    return at[
        np.argsort(-np.abs(case.working.surprises[at]) * np.sqrt(case.specimen.leverage[at]), kind="stable")
    ]


def notable_rows(case: Case) -> Ints:
    """The stray rows, and any two that a slope leans on."""
    pair = case.deletions.strongest_pair(DECIDES, DECIDES_SHARE)
    return weightiest_first(
        case, np.union1d(np.flatnonzero(case.working.strays), pair.at if pair else []).astype(int)
    )


def scatter(case: Case, x: Floats, y: Floats, smooth: bool = True) -> tuple[Layer, ...]:
    """All rows, a smoother through those that are not held out, and those that matter most."""
    specimen = case.specimen
    rows = specimen.sample.searchable & ~case.working.held
    trend = smoother(x[rows], y[rows]) if smooth else ()
    return (cloud(specimen.sample, x, y), *trend, *marked(specimen, x, y, notable_rows(case)))


def smoother(x: Floats, y: Floats) -> tuple[Layer, ...]:
    """A natural spline with a 95% band that allows for unequal variance."""
    stride = -(-len(x) // _SMOOTHED_ROWS)
    x, y = x[::stride], y[::stride]
    ends, distinct = [float(x.min()), float(x.max())], len(np.unique(x.round(12) if np.ptp(x) > 1e-6 else x))
    if distinct < 3 or len(x) < 8:
        return ()
    shares = (
        (0.5,)
        if len(x) < 50
        else (0.25, 0.5, 0.75)
        if len(x) < 1000
        else (0.02, 0.15, 0.38, 0.62, 0.85, 0.98)
    )
    knots = sorted({knot for knot in np.quantile(x, shares).tolist() if ends[0] < knot < ends[1]})[
        : distinct - 2
    ]
    grid = np.linspace(ends[0], ends[1], 60) if distinct > 8 else np.unique(x)
    basis = np.vstack([np.ones(len(x) + len(grid)), natural_spline(np.append(x, grid), knots, ends)])
    root = scaled_inverse_root(basis[:, : len(x)] @ basis[:, : len(x)].T)
    on_rows, on_grid = np.hsplit(root @ basis, [len(x)])
    effects = on_rows @ y
    scores = on_rows * (y - effects @ on_rows) / np.sqrt(np.maximum(1 - (on_rows**2).sum(axis=0), 0.05))
    curve, reach = (
        effects @ on_grid,
        1.96 * np.sqrt(np.abs(((scores @ scores.T @ on_grid) * on_grid).sum(axis=0))),
    )
    return Band(grid, curve - reach, curve + reach), Line(grid, curve)


def is_dated(case: Case, measure: Measure | None) -> bool:
    return bool(measure and measure.node and case.fit.encoding.scope.kind(measure.node) == "date")


def residual_label(case: Case) -> str:
    return "Weighted residual" if case.config.weights else "Residual"
