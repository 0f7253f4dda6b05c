"""Terms for a relationship that changes along `order`: a break at the likeliest time, or a steady drift."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.diagnosis.predictors import Measure
from auditor.diagnosis.regression import Regression
from auditor.diagnosis.specimen import Specimen
from auditor.diagnosis.whitening import Extra

LEAST_ROWS = 24
_MOST_SLOPES = 12  # with more coefficients than this, they are not all let change at once
_DATES_TRIED = 100  # a search over every date has about the false alarms of this many separate tests


@dataclass(frozen=True)
class Breaks:
    specimen: Specimen
    time: Measure
    level: float
    _made: dict[object, Extra] = field(default_factory=dict)

    @cached_property
    def order(self) -> Ints:
        return np.argsort(self.time.values, kind="stable")

    @cached_property
    def cuts(self) -> Ints:
        """Places in time order where a new time begins, away from both ends."""
        times = self.time.values[self.order]
        cuts = np.flatnonzero(np.diff(times)) + 1
        margin = max(0.03 * len(times), 6)
        return cuts[(cuts >= margin) & (cuts <= len(times) - margin)]

    def _evidence(self, weights: Floats, scores: Floats, design: Floats) -> Floats:
        """The score statistic at each cut for `weights` counting only on one side of it."""
        before = self.cuts - 1
        totals, sizes = np.cumsum(weights * scores), np.cumsum(weights**2)
        shared = (np.cumsum(weights * design, axis=1)[:, before] ** 2).sum(axis=0)
        return np.asarray(totals[before] ** 2 / np.maximum(sizes[before] - shared, 1e-6 * sizes[-1] + 1e-150))

    def promising(self, regression: Regression) -> Iterator[Extra]:
        specimen, errors = self.specimen, regression.errors
        if not len(self.cuts):
            return
        yield self._term("trend", None, None)
        scale = (errors.used / errors.spread)[self.order]
        weights = specimen.root_weights[self.order] * scale
        scores = regression.residuals[self.order] * scale
        few = len(specimen.q) <= _MOST_SLOPES
        # The constant and a trend are what matter in the denominator, so a long design is left out of it.
        design = np.linalg.qr((specimen.basis[:, self.order] * scale if few else weights[None]).T).Q.T
        yield self._term("level", None, int(np.argmax(self._evidence(weights, scores, design))))
        share = np.cumsum(scale > 0)[self.cuts - 1] / errors.count
        balance = np.maximum(share * (1 - share), 0.01)
        if specimen.measures:
            drift = [
                np.cumsum(m.tamed[self.order] * weights * scores)[self.cuts - 1] for m in specimen.measures
            ]
            measure = specimen.measures[int(np.argmax([(d**2 / balance).max() for d in drift]))]
            slopes = self._evidence(measure.standard[self.order] * weights, scores, design)
            yield self._term("slope", measure, int(np.argmax(slopes)))
        if few and len(specimen.q) > 2:
            moved = (np.cumsum(design * scores, axis=1)[:, self.cuts - 1] ** 2).sum(axis=0)
            room = np.minimum(self.cuts, len(scores) - self.cuts) >= 3 * len(specimen.q)
            if room.any():
                yield self._term("all", None, int(np.argmax(room * moved / balance)))

    def _term(self, form: str, measure: Measure | None, cut: int | None) -> Extra:
        key = form, measure, cut
        if key not in self._made:
            specimen, weights = self.specimen, self.specimen.root_weights
            if cut is None:
                self._made[key] = Extra("trend", (), form, self.time.standard[None] * weights, self.level / 8)
                return self._made[key]
            moment = float(self.time.values[self.order[self.cuts[cut]]])
            changing = specimen.basis if form == "all" else weights[None]
            tried = min(len(self.cuts), _DATES_TRIED) * 3
            if measure:
                changing, tried = (
                    np.array([weights, weights * measure.standard]),
                    tried * len(specimen.measures),
                )
            columns = changing * (self.time.values >= moment)
            self._made[key] = Extra(
                "break", (measure,) if measure else (), form, columns, self.level / tried, moment
            )
        return self._made[key]
