"""Terms that the formula might lack. Cheap screens pick the few that get an exact test."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from auditor.arrays import Floats
from auditor.design.bases import b_spline
from auditor.diagnosis.predictors import Grouping, Measure, Predictor
from auditor.diagnosis.regression import Regression
from auditor.diagnosis.specimen import Specimen
from auditor.diagnosis.whitening import Extra, TermKind
from auditor.stats.sampling import largest
from auditor.stats.tails import chi2_tail

MOST_LEVELS = 15  # a factor with more is not crossed with anything
_SCREEN_CELLS = 600_000
# Knots as quantiles, by the rows there are to place them; more rows reach further into the tails.
_KNOTS = (
    (10_000, (0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.99, 0.997)),
    (2_000, (0.01, 0.05, 0.15, 0.32, 0.5, 0.68, 0.85, 0.95, 0.99)),
    (300, (0.08, 0.3, 0.5, 0.7, 0.92)),
    (80, (0.25, 0.5, 0.75)),
    (25, ()),
)


def spline_columns(measure: Measure, shares: tuple[float, ...]) -> Floats:
    values = measure.inner
    ends = [float(values.min()), float(values.max())]
    knots = sorted({knot for knot in map(measure.quantile, shares) if ends[0] < knot < ends[1]})
    basis = b_spline(values, knots, ends)
    # Unsupported rows get a straight continuation, or they would be fitted whatever their response.
    for outer, inner in ((0.02, 0.3), (0.98, 0.7)):
        rows = measure.unsupported & ((values > measure.quantile(0.5)) == (outer > inner))
        anchors = np.clip([measure.quantile(outer), measure.quantile(inner)], ends[0], ends[1])
        if rows.any() and anchors[0] != anchors[1]:
            near, far = b_spline(anchors, knots, ends).T
            steps = (measure.values[rows] - anchors[0]) / (anchors[0] - anchors[1])
            basis[:, rows] = near[:, None] + np.outer(near - far, steps)
    return basis


def curve_forms(measure: Measure) -> Iterator[tuple[str, Floats]]:
    standard, rows = measure.standard, len(measure.values)
    yield "quadratic", np.array([standard, standard**2])
    if (
        measure.distinct > 3
        and measure.values.min() > 0
        and measure.quantile(0.98) > 3 * measure.quantile(0.02)
    ):
        yield "log", np.log(measure.values / measure.quantile(0.5))[None]
    if 3 < measure.distinct <= min(12, rows // 8) and not measure.apart.any():
        yield "steps", np.asarray(measure.values == np.unique(measure.values)[:, None], float)
    elif (
        measure.distinct > 3
        and (shares := next((s for least, s in _KNOTS if rows >= least), None)) is not None
    ):
        yield "spline", spline_columns(measure, shares)


def _columns(predictor: Predictor) -> Floats:
    return predictor.standard[None] if isinstance(predictor, Measure) else predictor.indicators()


@dataclass(frozen=True)
class Candidates:
    specimen: Specimen
    level: float  # the false-alarm rate that all of them share
    bends: bool = True  # whether to try a curve in the fitted value
    _made: dict[object, list[Extra]] = field(default_factory=dict)

    @cached_property
    def bendable(self) -> list[Measure]:
        return [measure for measure in self.specimen.measures if measure.distinct > 2]

    @cached_property
    def crossable(self) -> list[Predictor]:
        return [
            p
            for p in self.specimen.predictors
            if (p.distinct > 1 if isinstance(p, Measure) else 1 < len(p.levels) <= MOST_LEVELS)
        ]

    @property
    def exist(self) -> bool:
        return bool(self.bendable) or len(self.crossable) > 1

    def promising(self, regression: Regression) -> Iterator[Extra]:
        errors = regression.errors
        weights = errors.used * self.specimen.root_weights / errors.spread
        scores = regression.residuals / errors.spread * errors.used
        scores *= weights / max(np.sqrt(scores @ scores / errors.count), 1e-150)
        for measure in self._curved(scores, weights**2):
            yield from self._curves("curve", measure)
        for term in regression.terms:
            if term.form == "spline":
                yield from self._finer(term)
        for pair in self._crossed(scores, weights**2):
            yield from self._product(*pair)
        if self._fitted and self._bend_p(self._fitted, scores, weights**2) < 0.05:
            yield from self._curves("bend", self._fitted)

    @cached_property
    def _fitted(self) -> Measure | None:
        specimen = self.specimen
        if len(self.crossable) < 2 or not self.bendable or not self.bends:
            return None
        # Rows that never shape the curve must not stretch it either.
        shaping = specimen.fitted[~specimen.outside]
        values = np.clip(specimen.fitted, shaping.min(), shaping.max())
        fitted = Measure.of("the fitted value", None, values, specimen.sample.typical)
        return fitted if fitted.distinct > 2 else None

    @staticmethod
    def _bend_p(measure: Measure, scores: Floats, weights: Floats) -> float:
        """From the mean residual in bins of the variable, and from a parabola through those means."""
        totals, sizes = np.bincount(measure.bins, scores, 17), np.bincount(measure.bins, weights, 17)
        filled = sizes > 0
        steps = np.arange(17.0) - np.arange(17.0) @ sizes / sizes.sum()
        bowl = steps**2 - sizes @ steps**2 / sizes.sum()
        bowl -= steps * (sizes @ (bowl * steps)) / max(sizes @ steps**2, 1e-150)
        statistics = [
            (totals[filled] ** 2 / sizes[filled]).sum(),
            (bowl @ totals) ** 2 / max(sizes @ bowl**2, 1e-150),
        ]
        p = chi2_tail(statistics, [max(filled.sum() - 2, 1), 1]).min()
        return float(p or -statistics[0])  # past underflow, the larger statistic still ranks first

    def _curved(self, scores: Floats, weights: Floats) -> list[Measure]:
        if len(self.bendable) <= 3 and len(scores) <= 2_000:
            return self.bendable
        p = np.array([self._bend_p(measure, scores, weights) for measure in self.bendable])
        return [self.bendable[index] for index in np.argsort(p, kind="stable")[:2] if p[index] < 0.3 / len(p)]

    def _curves(self, kind: TermKind, measure: Measure) -> list[Extra]:
        if measure not in self._made:
            share = (0.6 if len(self.crossable) > 1 else 1) / (len(self.bendable) + bool(self._fitted))
            forms = list(curve_forms(measure))
            level = self.level * share / min(len(forms), 2)
            weights = self.specimen.root_weights
            self._made[measure] = [Extra(kind, (measure,), form, c * weights, level) for form, c in forms]
        return self._made[measure]

    def _finer(self, term: Extra) -> list[Extra]:
        """A spline with more knots, for a curve that a first spline has shown to be there."""
        (measure,), count = term.predictors, min(len(self.specimen) // 12, 24)
        if term not in self._made and isinstance(measure, Measure) and min(count, measure.distinct // 3) >= 6:
            columns = spline_columns(measure, tuple(np.arange(1, count) / count)) * self.specimen.root_weights
            self._made[term] = [replace(term, form="fine spline", columns=columns)]
        return self._made.get(term, [])

    @cached_property
    def _screen(self) -> tuple[Floats, Floats, slice]:
        """Standardised columns of the crossable predictors on some rows, and whose each is."""
        blocks = [p.tamed[None] if isinstance(p, Measure) else p.indicators() for p in self.crossable]
        owners = np.repeat(np.arange(len(blocks), dtype=float), [len(block) for block in blocks])
        rows = slice(
            None,
            None,
            max(min(len(owners) * len(self.specimen) // _SCREEN_CELLS, len(self.specimen) // 5000), 1),
        )
        columns = np.concatenate([block[:, rows] for block in blocks], dtype=np.float32)
        columns -= columns.mean(axis=1, keepdims=True)
        return columns / np.maximum(columns.std(axis=1, keepdims=True), 1e-6), owners, rows

    def _crossed(self, scores: Floats, weights: Floats) -> list[tuple[Predictor, ...]]:
        if len(self.crossable) <= 1 or (len(self.crossable) <= 4 and len(scores) <= 2_000):
            return list(combinations(self.crossable, 2))
        columns, owners, rows = self._screen
        scaled = (scores[rows] / max(np.sqrt(weights[rows].sum()), 1e-150)).astype(np.float32)
        z = np.abs((columns * scaled) @ columns.T) * (owners[:, None] < owners)
        top = [np.unravel_index(at, z.shape) for at in largest(z.ravel(), 8) if z.flat[at] > 2]
        pairs = dict.fromkeys((int(owners[i]), int(owners[j])) for i, j in top)
        return [(self.crossable[i], self.crossable[j]) for i, j in list(pairs)[:3]]

    def _product(self, *pair: Predictor) -> list[Extra]:
        if pair not in self._made:
            a, b = map(_columns, pair)
            count = len(self.crossable) * (len(self.crossable) - 1) / 2
            level = self.level * (0.4 if self.bendable else 1) / count
            columns = (a[:, None] * b).reshape(len(a) * len(b), -1) * self.specimen.root_weights
            small = len(columns) <= 60 or not all(isinstance(p, Grouping) for p in pair)
            self._made[pair] = [Extra("product", pair, "product", columns, level)] * small
        return self._made[pair]
