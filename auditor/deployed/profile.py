"""What the training rows looked like, and how large their errors were. Summaries only, never rows."""

import math
from dataclasses import dataclass

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.data.frame import is_missing
from auditor.deployed.dependence import Arrangement, Dependence, Layout, mates
from auditor.design.expressions import slot
from auditor.design.functions import inputs_of
from auditor.design.rows import MISSING
from auditor.design.sequence import numbers
from auditor.diagnosis.case import Case
from auditor.diagnosis.predictors import Grouping, Measure
from auditor.fit.covariance import FULL_LEVERAGE

BINS = 10
RUNGS = (2.0, 3.0, 5.0, 10.0, 30.0, 100.0)  # error sizes, in reference errors, beyond which rows are counted
CLIP = 4.0  # no row counts for more in the typical size of an error
NORMAL_SIZE, NORMAL_VARIATION = 0.798, 0.755  # the mean of |z|, and its standard deviation over that mean
_LEVELS_FOLLOWED = 6


@dataclass(frozen=True)
class Reference:
    """The errors to expect. Sizes are in units of `error`."""

    error: float
    typical_size: float
    variation: float
    beyond: tuple[float, ...]  # the training rows past each of RUNGS
    of_errors: Dependence
    of_sizes: Dependence


@dataclass(frozen=True)
class Variable:
    """One predictor. A factor has a share for each level, in the encoding's order, and no edges."""

    name: str
    expression: str
    shares: tuple[float, ...]
    dependence: Dependence
    edges: tuple[float, ...] | None = None  # a value equal to an edge is in the bin below it
    low: float = 0.0
    high: float = 0.0
    mean: float = 0.0
    spread: float = 0.0
    clock: bool = False  # it tells the time, so it is bound to move on


@dataclass(frozen=True)
class Profile:
    layout: Layout
    described_by: int  # the rows behind the shares
    variables: tuple[Variable, ...]
    lone_rows: int  # rows that were alone at a level: as many again can be expected at new levels
    missing: dict[str, int]  # rows dropped, by column
    reach: float | None  # the largest leverage that a training row would have as a new row
    leverage: float | None  # the largest, leaving aside the row's own weight
    measured_leverage: float | None  # the same in the measurements alone, which no rare level can hide
    ranges: dict[str, tuple[float, float]]  # of each numeric column or lag behind the terms
    weights: tuple[float, float]  # the smallest and the largest


def bins_of(values: Floats, edges: tuple[float, ...]) -> Ints:
    return np.searchsorted(edges, values)


def as_series(codes: Ints, is_factor: bool) -> Floats:
    """Bins or levels as numbers whose correlation can be measured."""
    if not is_factor:
        return codes.astype(float)
    commonest = np.argsort(-np.bincount(codes + 1), kind="stable")[:_LEVELS_FOLLOWED] - 1
    return np.asarray(codes == commonest[:, None], float)


def describe_training(case: Case) -> tuple[Reference, Profile]:
    specimen, rows, sample = case.specimen, case.rows, case.specimen.sample
    arrangement = Arrangement(
        sample.frame if sample.complete else sample.frame[sample.typical], case.config.order
    )
    time_mates = 0.0
    if (times := arrangement.times) is not None:
        time_mates = mates(times) if sample.complete else rows.n / len(np.unique(specimen.time.values)) - 1  # type: ignore[union-attr]
    encoding = case.fit.encoding
    inputs = inputs_of(*(part for part in encoding.formula.parts if part not in encoding.factors))
    left = 1 - specimen.leverage
    reaches = (specimen.leverage / specimen.root_weights**2)[left > 0.01] / left[left > 0.01]
    profile = Profile(
        Layout(rows.n, rows.group_mates if case.config.group else None, time_mates),
        len(arrangement.frame),
        tuple(_variable(case, predictor, arrangement) for predictor in specimen.predictors),
        sum(count == 1 for counts in rows.levels.values() for count in counts.values()),
        {str(item.column): item.count for item in rows.left_out if item.reason == MISSING},
        float(reaches.max()) if len(reaches) and not case.fit.solution.rho else None,
        None if case.fit.solution.rho else float((specimen.leverage / specimen.root_weights**2).max()),
        _measured_leverage(case),
        {
            node.label: _ends(numbers(sample.frame, slot(node)))
            for node in inputs
            if encoding.scope.kind(node) != "text" and not is_missing(sample.frame.columns[slot(node)]).all()
        },
        _ends(specimen.root_weights**2),
    )
    return _reference(case, arrangement), profile


def _measured_leverage(case: Case) -> float | None:
    fit = case.fit
    if fit.solution.rho or not len(fit.measured_basis):
        return None
    q = fit.measured_basis @ fit.solution.encoder.block(case.specimen.sample.frame).data[:-1]
    return float(np.einsum("ij,ij->j", q, q).max())


def _ends(values: Floats) -> tuple[float, float]:
    return float(np.nanmin(values)), float(np.nanmax(values))


def _reference(case: Case, arrangement: Arrangement) -> Reference:
    specimen, fit, solution = case.specimen, case.fit, case.fit.solution
    if solution.perfect:
        rounding = 1e-9 * float(np.abs(specimen.response * specimen.root_weights).max()) or 1e-300
        return Reference(
            rounding, NORMAL_SIZE, NORMAL_VARIATION, (0.0,) * len(RUNGS), Dependence(), Dependence()
        )
    residuals, error = specimen.residuals * specimen.unit, specimen.unit
    if not solution.rho:
        residuals = residuals - (fit.effects - solution.effects) @ specimen.q
        error = math.sqrt(fit.rss / solution.df)
    free = specimen.leverage < FULL_LEVERAGE
    scores = residuals / error / np.sqrt(np.where(free, 1 - specimen.leverage, np.inf))
    mass, clipped = specimen.sample.mass * free, np.clip(scores, -CLIP, CLIP)
    sizes = np.abs(clipped)
    typical = float(np.average(sizes, weights=mass))
    even, in_sequence = specimen.sample.typical, not specimen.sorted_by_response
    noise = clipped
    if changes := case.working.terms("break", "trend"):
        # A trend or a break in these errors is a fault. Left in, it would excuse a later one as chance.
        change = case.working.regression.contribution(changes)
        change = change - (specimen.q @ (specimen.sample.mass * change)) @ specimen.q
        noise = np.clip(specimen.residuals - change, -CLIP, CLIP)
    return Reference(
        error,
        typical,
        math.sqrt(np.average((sizes - typical) ** 2, weights=mass)) / typical,
        tuple(float(mass @ (np.abs(scores) > rung)) for rung in RUNGS),
        arrangement.measure(noise[even], in_sequence),
        arrangement.measure(np.abs(noise[even]), in_sequence),
    )


def _variable(case: Case, predictor: Measure | Grouping, arrangement: Arrangement) -> Variable:
    assert predictor.node
    name, expression, even = predictor.name, predictor.node.text, case.specimen.sample.typical
    in_sequence = bool(case.config.order)  # files are often sorted by their predictors
    if isinstance(predictor, Grouping):
        counts, codes = case.rows.levels[predictor.node], predictor.codes[even]
        levels = case.fit.encoding.factors[predictor.node].levels
        dependence = arrangement.measure(as_series(codes, True), in_sequence)
        return Variable(name, expression, tuple(counts[level] / case.rows.n for level in levels), dependence)
    values = predictor.values[even]
    edges = _edges(predictor, values)
    bins = bins_of(values, edges)
    steps = np.diff(values)[arrangement.clock.has_earlier(1)[1:]]
    return Variable(
        name,
        expression,
        tuple((np.bincount(bins, minlength=len(edges) + 1) / len(bins)).tolist()),
        arrangement.measure(as_series(bins, False), in_sequence),
        edges,
        float(predictor.values.min()),
        float(predictor.values.max()),
        float(values.mean()),
        float(values.std()),
        _is_clock(case, predictor, steps),
    )


def _edges(measure: Measure, values: Floats) -> tuple[float, ...]:
    if measure.distinct <= BINS:
        found = np.unique(values)
        return tuple(((found[1:] + found[:-1]) / 2).tolist())
    inside = np.unique(np.quantile(measure.typical, np.arange(1, BINS) / BINS))
    top = values.max()
    return tuple(np.where(inside < top, inside, values[values < top].max(initial=-np.inf)).tolist())


def _is_clock(case: Case, measure: Measure, steps: Floats) -> bool:
    """A date, a function of `order` alone, or a count that only ever goes up by even steps."""
    kinds = case.fit.encoding.scope.kinds
    if all(name == case.config.order or kinds[name] == "date" for name in measure.columns):
        return True
    moves = steps[steps != 0]
    if len(moves) < 2 or moves.min() < 0:
        return False
    if case.config.order:
        return True
    # The file may just be sorted by a measurement, so only years and row counters are taken for time.
    counts_rows = len(moves) >= max(0.9 * len(steps), 12) or 1900 < measure.quantile(0.5) < 2200
    return bool(counts_rows and np.mean(np.abs(moves / np.median(moves) - 1) < 0.12) > 0.9)
