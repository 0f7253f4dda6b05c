"""How far rows repeat one another's evidence: along `order`, within `group`, and at one time."""

import math
import operator
from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import takewhile

import numpy as np
from scipy import special

from auditor.arrays import Floats, Ints
from auditor.data.frame import Frame
from auditor.design.sequence import GROUP, clock_of, numbers
from auditor.stats.clock import Clock
from auditor.stats.tails import chi2_bound

MOST_LAGS = 12
_HIGHEST = 0.995
_ONE_ERROR_DOWN = 0.84


@dataclass(frozen=True)
class Layout:
    """A set of rows. A row's mates are the others in its group, or at its time, on average."""

    n: int
    group_mates: float | None  # None without `group`
    time_mates: float


@dataclass(frozen=True)
class Dependence:
    """Correlations, each a standard error above its estimate: one set too low raises false alarms."""

    neighbours: float = 0.0
    within_group: float = 0.0
    same_time: float = 0.0
    between_times: float = 0.0  # of what the rows of one time share

    def design_effect(self, layout: Layout) -> float:
        """How many of these rows are worth one independent row, for an average."""
        run = layout.n if layout.group_mates is None else layout.group_mates + 1
        own = max(_persistence(self.neighbours, run), 1 + self.within_group * (layout.group_mates or 0))
        together = layout.time_mates + 1
        shared = together * _persistence(self.between_times, layout.n / together) - 1
        return min(own + self.same_time * shared, float(layout.n))

    def times(self, other: "Dependence") -> "Dependence":
        """Of the product of two independent series, as of an error and a predictor in a slope."""
        return Dependence(*map(operator.mul, astuple(self), astuple(other)))

    def at_least(self, other: "Dependence") -> "Dependence":
        return Dependence(*map(max, astuple(self), astuple(other)))


def _persistence(rho: float, length: float) -> float:
    return min((1 + rho) / (1 - rho), 1 + rho * max(length - 1, 0))


@dataclass(frozen=True)
class Arrangement:
    """Rows in their fitted order, on which dependence is measured."""

    frame: Frame
    order: str | None

    @cached_property
    def clock(self) -> Clock:
        return clock_of(self.frame)

    @cached_property
    def groups(self) -> Ints | None:
        return self._codes(GROUP) if GROUP in self.frame.columns else None

    @cached_property
    def times(self) -> Ints | None:
        """None unless most rows share their time with another."""
        codes = self._codes(self.order) if self.order else None
        return codes if codes is not None and mates(codes) >= 1 else None

    @cached_property
    def _pairs(self) -> list[int]:
        lags = np.clip(len(self.frame) // 20, 1, MOST_LAGS) if self.order else 1
        counts = (int(self.clock.has_earlier(lag).sum()) for lag in range(1, lags + 1))
        return list(takewhile(bool, counts))

    def _codes(self, name: str) -> Ints:
        return np.unique(numbers(self.frame, name), return_inverse=True)[1]

    def measure(self, values: Floats, in_sequence: bool = True) -> Dependence:
        """Pooled over the series in `values`. `in_sequence` is false where the rows' order is only a sort."""
        if not in_sequence and self.groups is None and self.times is None:
            return Dependence()
        values = _standardised(np.atleast_2d(values))
        if not values.any():
            return Dependence()
        between = 0.0
        if self.times is not None:
            means = _standardised(_sums(values, self.times) / np.bincount(self.times))
            steps = means.shape[1] - 1
            between = _raised(np.vdot(means[:, 1:], means[:, :-1]) / steps, steps) if steps > 1 else 0.0
        neighbours = self._neighbours(values) if in_sequence and self._pairs else 0.0
        return Dependence(neighbours, _within(values, self.groups), _within(values, self.times), between)

    def _neighbours(self, values: Floats) -> float:
        """The AR(1) correlation, raised to match a longer memory or a season where one shows."""
        pairs = self._pairs
        found = [np.vdot(values, self.clock.lagged(values, k)) / count for k, count in enumerate(pairs, 1)]
        total = max(1 + 2 * sum(found) - 2 * math.sqrt(sum(1 / count for count in pairs)), 1)
        return min(max(_raised(found[0], pairs[0]), float((total - 1) / (total + 1))), _HIGHEST)


def more_often(count: float, n: float, before: float, n_before: float) -> float:
    """The chance of `count` or more rows of a kind in `n`, given `before` of them in `n_before` others."""
    return float(special.betainc(count, before + 1, n / (n + n_before))) if count > 0 else 1.0


def mates(codes: Ints) -> float:
    sizes = np.bincount(codes).astype(float)
    return float(sizes @ sizes / len(codes) - 1)


def _standardised(values: Floats) -> Floats:
    centred = values - values.mean(axis=1, keepdims=True)
    return np.asarray(centred / (math.sqrt(np.vdot(centred, centred) / centred.shape[1]) or 1))


def _sums(values: Floats, codes: Ints) -> Floats:
    return np.array([np.bincount(codes, series) for series in values])


def _raised(rho: float, pairs: int) -> float:
    """A short series understates its own persistence by about (1 + 3ρ) / n."""
    error = math.sqrt(max(1 - rho**2, 0) / pairs)
    return float(np.clip(rho + (1 + 3 * max(rho, 0)) / pairs + error, 0, _HIGHEST))


def _within(values: Floats, codes: Ints | None) -> float:
    """The correlation of two rows of one cluster."""
    if codes is None or not (others := mates(codes)) or not (df := int(codes.max())):
        return 0.0
    effect = float((_sums(values, codes) ** 2).sum()) / len(codes) * (df + 1) / df
    return float(np.clip((effect * df / chi2_bound(_ONE_ERROR_DOWN, df) - 1) / others, 0, 1))
