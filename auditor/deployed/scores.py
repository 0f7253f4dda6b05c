"""The two passes over the scored rows. Every sum in them is exact, whatever the size of the data."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.config import Config
from auditor.deployed.model import FrozenModel
from auditor.deployed.profile import CLIP, RUNGS
from auditor.deployed.timeline import Timeline, timeline_of
from auditor.design.design import Block, Design
from auditor.design.functions import columns_of
from auditor.design.sequence import numbers
from auditor.diagnosis.sample import Draw, Sample, Sampler
from auditor.fit.solution import checked_triangle
from auditor.stats import qr
from auditor.stats.sampling import largest
from auditor.stats.tails import t_bound

LEAST_DF = 5  # rows beyond the coefficients, for a refit's error to mean anything
CONSTANT, FITTED, DESIGN, ERROR = 0, 1, slice(2, -1), -1  # the places of the variables
_MOST_KEPT = 20
_Sums = tuple[dict[str, Floats], Floats, Draw]


@dataclass(frozen=True)
class _Variables:
    estimates: Floats  # of the centred design

    def of(self, block: Block) -> Floats:
        """Weighted: a constant, the fitted value less the response's centre, the design and the error."""
        fitted = self.estimates @ block.data[:-1]
        variables = np.vstack([np.ones(len(fitted)), fitted + block.offset, block.data])
        variables[ERROR] -= fitted
        return block.weighted(variables)


@dataclass(frozen=True)
class Regression:
    """The errors regressed on those of some variables that are not combinations of earlier ones."""

    kept: Ints
    r: Floats
    effects: Floats
    rss: float


@dataclass(frozen=True)
class Moments:
    triangle: Floats  # of the variables
    centre: Floats  # taken off each of them
    n: int

    def regression(self, places: Ints) -> Regression:
        chosen = self.triangle[:, places]
        magnitudes = qr.lengths(chosen + np.outer(self.triangle[:, CONSTANT], self.centre[places]))
        kept = places[qr.independent_columns(chosen, magnitudes)][: self.n]
        r = qr.merge_triangles(self.triangle[:, [*kept, ERROR]], np.zeros((1, len(kept) + 1)))
        return Regression(kept, r[:-1, :-1], r[:-1, -1], float(r[-1, -1] ** 2))

    @cached_property
    def nested(self) -> Regression:
        """Its effects are the bias, then the miscalibration, then all else that a refit cures."""
        return self.regression(np.arange(len(self.centre) - 1))

    @cached_property
    def refit(self) -> Regression:
        return self.regression(np.arange(len(self.centre))[DESIGN])

    @cached_property
    def rmse(self) -> float:
        return float(np.linalg.norm(self.triangle[:, ERROR])) / math.sqrt(self.n)

    @cached_property
    def refit_error(self) -> float | None:
        df = self.n - len(self.refit.kept)
        return math.sqrt(self.refit.rss / df) if df >= LEAST_DF else None

    @cached_property
    def bias(self) -> float:
        """The weighted mean of the outcome less the prediction."""
        return float(self.nested.effects[0] / self.nested.r[0, 0])

    @cached_property
    def outcome_spread(self) -> float:
        outcome = self.triangle[:, FITTED] + self.triangle[:, ERROR]
        r = qr.triangle(np.vstack([self.triangle[:, CONSTANT], outcome]))
        return abs(float(r[-1, -1])) / math.sqrt(self.n) if len(r) > 1 else 0.0


@dataclass(frozen=True)
class Segmentation:
    """Each array has an entry for each level or period. Errors are in reference errors."""

    name: str
    variables: tuple[str, ...]
    levels: tuple[str, ...]
    rows: Floats
    weight: Floats
    total: Floats  # Σ w e
    squares: Floats  # Σ w e²
    doubt: Floats  # the sum of the fitted values' variances
    covered: Floats
    is_time: bool = False


@dataclass(frozen=True)
class _Pass:
    model: FrozenModel
    variables: _Variables
    moments: Moments
    unit: float
    order: str | None
    starts: Floats

    @cached_property
    def to_basis(self) -> Floats:
        return np.asarray(np.linalg.inv(self.moments.nested.r).T)

    @cached_property
    def sampler(self) -> Sampler:
        return Sampler(self.moments.n, len(self.moments.nested.kept))

    def intervals(self, doubt: Floats) -> Floats:
        """How far each row's 95% prediction interval reaches, as `predict` would give it."""
        stored = self.model.stored
        if not stored or not stored.rse:
            return np.full(len(doubt), t_bound(0.05, math.inf))
        own = (stored.rse / self.unit) ** 2 / (1 - stored.rho**2)
        return np.asarray(t_bound(0.05, stored.df) * np.sqrt(own + doubt))

    def partial(self, block: Block) -> _Sums:
        variables, encoding = self.variables.of(block), self.model.encoding
        root_weights, errors = variables[CONSTANT], variables[ERROR] / self.unit
        spread = self.model.doubt @ variables[DESIGN] / self.unit
        stated = np.einsum("ij,ij->j", spread, spread)
        doubt, covered = stated * self.model.understatement, np.abs(errors) <= self.intervals(stated)
        sizes = np.abs(errors) / np.sqrt(1 + doubt)
        clipped, basis = np.minimum(sizes, CLIP), self.to_basis @ variables[self.moments.nested.kept]
        leverage, nested = np.einsum("ij,ij->j", basis, basis), self.moments.nested
        if self.moments.n >= 4 * len(basis):
            scatter = (errors - nested.effects @ basis / self.unit) / np.maximum(1 - leverage, 0.1)
        else:
            scatter = errors - root_weights * self.moments.bias / self.unit
        scores = basis * scatter
        totals: dict[str, Floats] = {
            "meat": scores @ scores.T,
            "sizes": np.array([clipped.sum(), clipped @ clipped, stated.sum(), covered.sum()]),
            "beyond": np.array([np.count_nonzero(sizes > rung) for rung in RUNGS], float),
        }
        figures = (np.ones(len(errors)), root_weights**2, root_weights * errors, errors**2, doubt, covered)
        cuts = {p.text: (encoding.codes(p, block.frame), len(f.levels)) for p, f in encoding.factors.items()}
        if self.order:
            periods = np.searchsorted(self.starts[1:], numbers(block.frame, self.order), side="right")
            cuts[""] = periods, len(self.starts)
        for key, (codes, count) in cuts.items():
            totals[f"by {key}"] = np.array([np.bincount(codes, values, count) for values in figures], float)
        return totals, _worst(sizes), self.sampler.draw(block, leverage, sizes)

    def merge(self, a: _Sums, b: _Sums) -> _Sums:
        totals: dict[str, Floats] = {name: total + b[0][name] for name, total in a[0].items()}
        return totals, _worst(np.append(a[1], b[1])), self.sampler.merge(a[2], b[2])


def _worst(sizes: Floats) -> Floats:
    return sizes[largest(sizes, _MOST_KEPT)]


@dataclass(frozen=True)
class Scores:
    moments: Moments
    unit: float  # the reference error, or what stands in for it
    timeline: Timeline
    meat: Floats  # of a sandwich for the effects of `moments.nested`, in that unit
    typical_size: float
    variation: float
    stated_doubt: float  # the mean variance of a fitted value, in that unit
    coverage: float
    beyond: Floats  # rows past each of RUNGS
    largest: Floats  # the sizes of the worst errors, worst first
    segmentations: tuple[Segmentation, ...]
    sample: Sample
    sampled: Floats  # its variables


def score(model: FrozenModel, design: Design, config: Config) -> Scores:
    centre, encoding, n = design.encoder.centre, model.encoding, design.n
    variables = _Variables(model.centred_estimates(centre))
    triangle = design.scan(
        lambda block: checked_triangle(variables.of(block), block, encoding), qr.merge_triangles
    )
    moments = Moments(triangle, np.array([0, centre[-1], *centre[:-1], 0]), n)
    timeline, unit = timeline_of(design, config), _unit(model, moments)
    work = _Pass(model, variables, moments, unit, config.order, timeline.starts)
    totals, worst, draw = design.scan(work.partial, work.merge)
    segmentations = [
        Segmentation(encoding.label(part), columns_of(part), factor.names, *totals[f"by {part.text}"])
        for part, factor in encoding.factors.items()
    ]
    if config.order:
        periods = Segmentation(config.order, (config.order,), timeline.names, *totals["by "])
        segmentations.insert(0, replace(periods, is_time=True))
    typical, squares, stated, coverage = (totals["sizes"] / n).tolist()
    variation = math.sqrt(max(squares - typical**2, 0)) / (typical or 1)
    sample = work.sampler.finish(draw)
    return Scores(
        moments, unit, timeline, totals["meat"], typical, variation,
        stated, coverage, totals["beyond"], worst, tuple(segmentations), sample,
        variables.of(design.encoder.block(sample.frame)),
    )  # fmt: skip


def _unit(model: FrozenModel, moments: Moments) -> float:
    if model.stored:
        return model.stored.reference.error
    unbiased = max(moments.rmse**2 * moments.n - moments.nested.effects[0] ** 2, 0) / max(moments.n - 1, 1)
    level = abs(moments.centre[FITTED] * moments.nested.r[0, 0]) / math.sqrt(moments.n)
    rounding = 1e-9 * moments.outcome_spread + 1e-14 * float(level) or 1e-150
    return max(math.sqrt(unbiased) if moments.refit_error is None else moments.refit_error, rounding)
