"""Whether the response or some predictors belong on another scale.

Scales are compared by Box and Cox's likelihood. The response is divided by its geometric mean before it
is raised to a power, which takes care of the Jacobian.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.design.functions import columns_of
from auditor.design.response import undo
from auditor.design.sequence import shifts_in
from auditor.diagnosis.predictors import Measure
from auditor.diagnosis.specimen import Specimen
from auditor.stats.qr import scaled_inverse_root

WRONG_SCALE = 11  # a likelihood ratio that chance gives once in a thousand
_POWER_GRID = np.arange(-20, 21) / 10
_ROWS = 3_000  # enough to choose among a few powers
_LEAST_RANGE = 2  # largest over smallest; across less, every power is close to a straight line
_LEAST_SKEW, _CLEAR_SKEW = 1.25, 2
_FEW_VALUES = 12
_WIDE_RANGE = 2.5  # across less, other powers differ from the log mainly by chance
_PILED = 0.2  # of the responses at one end: any power that spreads the rest apart would then seem better
_MOST_RESCALED = 12  # predictors, most skewed first
_MOST_COLUMNS = 150  # past this, trying each predictor's log costs more than the audit
# What a predictor's log must gain: more than chance, and 1% of the error in large data.
_LEAST_GAIN, _LEAST_GAIN_A_ROW = 4, 0.02


@dataclass(frozen=True)
class Scale:
    power: float  # of the response
    rescaled: frozenset[Measure] = frozenset()  # each by its log, or by its root if it has zeros


@dataclass(frozen=True)
class BoxCox:
    power: float
    ratio: float  # twice the log likelihood of that power, less that of no transform


def _spans(values: Floats, times: float) -> bool:
    low, high = values.min(), values.max()
    return bool(low >= 0 and high >= times * low)


def _bulk_of_response(specimen: Specimen) -> Floats:
    return np.quantile(specimen.response[specimen.sample.typical], [0.02, 0.98])


def can_transform_response(specimen: Specimen) -> bool:
    formula = specimen.fit.encoding.formula
    response = formula.response
    # A ratio of columns is as plain as a column. A log, a power or a difference has been chosen already.
    plain = response.kind == "column" or (response.calls("I") and not undo(response))
    alone = not set(columns_of(response)) & set(columns_of(*formula.parts)) and not shifts_in([response])
    if not plain or not alone or not formula.intercept or formula.offsets or specimen.pile[1] > _PILED:
        return False
    return bool(specimen.response.min() >= 0 and _spans(_bulk_of_response(specimen), _LEAST_RANGE))


def readable_powers(specimen: Specimen) -> tuple[float, ...]:
    """The log; for a wide response the root too, and the reciprocal, which would reverse `expect`."""
    if not _spans(_bulk_of_response(specimen), _WIDE_RANGE):
        return (0.0,)
    return (0.0, 0.5, -1.0) if specimen.response.min() > 0 and not specimen.config.expect else (0.0, 0.5)


def response_shift(specimen: Specimen, power: float) -> float:
    """1 where the response has zeros, and the power is the log."""
    return float(power == 0 and specimen.response.min() == 0)


def log_jacobian(specimen: Specimen, power: float) -> Floats:
    """The log of the transform's slope at each response. A root's is taken over the step up from zero."""
    response = specimen.response + response_shift(specimen, power)
    if power == 1:
        return np.zeros(len(response))
    floor = response[response > 0].min() / 4
    return np.asarray((power - 1) * np.log(np.maximum(response, floor)) + np.log(abs(power) or 1))


def _skew(measure: Measure) -> float:
    """How much further the values reach above their median than below it."""
    low, middle, high = map(measure.quantile, (0.02, 0.5, 0.98))
    return (high - middle) / (middle - low) if middle > low else np.inf


def rescalable(specimen: Specimen) -> list[Measure]:
    """Predictors that enter the formula only as themselves, and have a log or a root."""
    encoding = specimen.fit.encoding
    found = [
        measure
        for measure in specimen.measures
        if (node := measure.node) in encoding.formula.parts
        and node
        and (node.kind == "column" or node.calls("I"))
        and encoding.scope.kind(node) == "number"
        and measure.name != specimen.config.order
        and measure.distinct > 2
        and _spans(measure.values, _LEAST_RANGE)
        and not any(set(columns_of(p)) == set(measure.columns) for p in encoding.formula.parts if p != node)
    ]
    return sorted(found, key=_skew, reverse=True)[:_MOST_RESCALED]


@dataclass(frozen=True, eq=False)
class Likelihoods:
    """Of the user's formula on other scales, fitted to some of the rows."""

    specimen: Specimen
    rows: Mask

    @cached_property
    def _at(self) -> Ints:
        at = np.flatnonzero(self.rows & self.specimen.sample.typical)
        return at[:: max(-(-len(at) // max(_ROWS, 10 * len(self.specimen.q))), 1)]

    @property
    def count(self) -> int:
        return len(self._at)

    def _responses(self, powers: Sequence[float]) -> Floats:
        found = []
        for power in powers:
            values = self.specimen.response[self._at] + response_shift(self.specimen, power)
            slope = np.exp(log_jacobian(self.specimen, power)[self._at].mean())
            found.append((values**power if power else np.log(values)) / slope)
        return np.asarray(found * self.specimen.root_weights[self._at])

    def _deviances(self, design: Floats, responses: Floats) -> Floats:
        basis = scaled_inverse_root(design @ design.T) @ design
        left = responses - responses @ basis.T @ basis
        return np.asarray(len(self._at) * np.log(np.maximum((left**2).sum(axis=1), 1e-300)))

    def box_cox(self) -> BoxCox:
        powers = [power for power in _POWER_GRID.tolist() if power >= 0 or self.specimen.response.min() > 0]
        deviances = self._deviances(self.specimen.basis[:, self._at], self._responses(powers))
        return BoxCox(powers[int(np.argmin(deviances))], float(deviances[powers.index(1)] - deviances.min()))

    @cached_property
    def _design(self) -> Floats:
        return self.specimen.fit.encoding.matrix(self.specimen.sample.frame[self._at])

    def _design_with(self, rescaled: frozenset[Measure]) -> Floats:
        if not rescaled:
            return self.specimen.basis[:, self._at]
        design, encoding = self._design.copy(), self.specimen.fit.encoding
        for measure in (m for m in self.specimen.measures if m in rescaled):
            values = measure.values[self._at]
            new = np.log(values) if measure.values.min() > 0 else np.sqrt(values)
            for term in (term for term in encoding.terms if measure.node in term.parts):
                design[term.start : term.columns.stop] *= new / np.where(values > 0, values, 1)
        first = int(encoding.formula.intercept)
        design[first:] -= first * design[first:].mean(axis=1, keepdims=True)
        return design * self.specimen.root_weights[self._at]

    def gain(self, scale: Scale) -> float:
        """In twice the log likelihood, over the model as it is."""
        return self._deviance_as_it_is - self._deviance(scale)

    def _deviance(self, scale: Scale) -> float:
        return float(self._deviances(self._design_with(scale.rescaled), self._responses([scale.power]))[0])

    @cached_property
    def _deviance_as_it_is(self) -> float:
        return self._deviance(Scale(1))

    def best_with(self, power: float) -> Scale:
        """The predictors that go with this power. Beside a log response a skewed one starts out logged."""
        measures = rescalable(self.specimen) if len(self.specimen.q) <= _MOST_COLUMNS else []
        # A power law takes logs of measurements of any shape. Otherwise a log is for a long upper tail.
        in_a_law = [m for m in measures if power == 0 and m.values.min() > 0 and m.distinct > _FEW_VALUES]
        measures = [m for m in measures if m in in_a_law or _skew(m) >= _LEAST_SKEW]
        best = Scale(power, frozenset(m for m in in_a_law if _skew(m) >= _CLEAR_SKEW))
        most, margin = self.gain(best), max(_LEAST_GAIN, _LEAST_GAIN_A_ROW * self.count)
        for measure in measures:
            other = Scale(power, best.rescaled ^ {measure})
            if (gain := self.gain(other)) > most + margin:
                best, most = other, gain
        return Scale(
            power, frozenset(m for m in best.rescaled if self._gain_by_a_square(best, m) < most + margin)
        )

    def _gain_by_a_square(self, scale: Scale, measure: Measure) -> float:
        """In place of its log. A log that is clearly worse would need a square too, and read no better."""
        square = (measure.standard**2 * self.specimen.root_weights)[self._at]
        design = np.vstack([self._design_with(scale.rescaled - {measure}), square])
        return self._deviance_as_it_is - float(self._deviances(design, self._responses([scale.power]))[0])


def box_cox(specimen: Specimen, rows: Mask) -> BoxCox | None:
    if not can_transform_response(specimen) or np.count_nonzero(rows) < len(specimen.q) + 5:
        return None
    return Likelihoods(specimen, rows).box_cox()
