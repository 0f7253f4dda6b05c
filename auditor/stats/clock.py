"""Where rows stand in time, and so which row lies a given number of steps before another."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from auditor.arrays import Floats, Ints, Mask

# The step to the first row of a series. No lag is as long, so nothing reaches from one series to the next.
NEW_SERIES = 100_000
# AR(1) errors start afresh after a longer gap. Little is left of them, and each length costs a fit memory.
LONGEST_BRIDGED = 60


@dataclass(frozen=True, eq=False)
class Clock:
    """The rows are in order. Values passed to its methods have one entry a row along their last axis."""

    steps: Ints  # from the row before: 1 for a neighbour, and more across a gap
    _earlier: dict[int, tuple[Ints | None, Mask]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.steps)

    @cached_property
    def ticks(self) -> Ints:
        return np.cumsum(self.steps)

    @cached_property
    def after_gap(self) -> Mask:
        return (self.steps > 1) & (self.steps < NEW_SERIES)

    @cached_property
    def series(self) -> Ints:
        return np.cumsum(self.steps == NEW_SERIES)

    def among(self, rows: Ints) -> "Clock":
        """The clock of these rows alone."""
        return Clock(np.minimum(np.diff(self.ticks[rows], prepend=-NEW_SERIES), NEW_SERIES))

    def _find(self, lag: int) -> tuple[Ints | None, Mask]:
        """The place of the row `lag` steps before each, or None if that is always `lag` rows before."""
        if lag not in self._earlier:
            ticks = self.ticks
            if lag > 1 and self.after_gap.any():
                places = np.searchsorted(ticks, ticks - lag)
                self._earlier[lag] = places, ticks[places] == ticks - lag
            else:
                self._earlier[lag] = None, ticks - np.roll(ticks, lag) == lag
                self._earlier[lag][1][:lag] = False
        return self._earlier[lag]

    def has_earlier(self, lag: int) -> Mask:
        return self._find(lag)[1]

    def earlier(self, values: np.ndarray, lag: int) -> np.ndarray:
        """The values `lag` steps before. They mean nothing where a row has no such earlier one."""
        places = self._find(lag)[0]
        return np.roll(values, lag, axis=-1) if places is None else values[..., places]

    def lagged(self, values: Floats, lag: int) -> Floats:
        """The values `lag` steps before, or 0 where there are none."""
        found = self.earlier(values, lag)
        found[..., ~self.has_earlier(lag)] = 0
        return found

    def repeats(self, times: Floats) -> Ints:
        """The places of the rows that have the time of the row before them in their series."""
        return np.flatnonzero(self.has_earlier(1) & (times == self.earlier(times, 1)))

    @cached_property
    def unbroken_for(self) -> Ints:
        """How many neighbours in a row come just before each."""
        at = np.arange(len(self))
        return at - np.maximum.accumulate(np.where(self.steps > 1, at, 0))


@dataclass(frozen=True, eq=False)
class Autoregression:
    """Errors with eₜ = ρ eₜ₋ₗ + shock. At lag 1, an error k steps after the last one seen keeps ρᵏ of it."""

    clock: Clock
    rho: float
    lag: int = 1
    seen: Mask | None = None  # the rows whose errors may be built on

    def _before(self, values: np.ndarray) -> np.ndarray:
        return np.roll(values, 1, axis=-1) if self.lag == 1 else self.clock.earlier(values, self.lag)

    @cached_property
    def carried(self) -> Floats:
        """The share of the earlier error that each row keeps."""
        shares = self.rho * self.clock.has_earlier(self.lag)
        if self.lag == 1:
            bridged = self.clock.after_gap & (self.clock.steps <= LONGEST_BRIDGED)
            shares[bridged] = self.rho ** self.clock.steps[bridged]
        return shares if self.seen is None else shares * self._before(self.seen)

    @cached_property
    def scale(self) -> Floats:
        return shock_scale(self.rho, self.carried)

    def unforeseen(self, errors: Floats) -> Floats:
        return np.asarray(errors - self.carried * self._before(errors))

    def whitened(self, errors: Floats) -> Floats:
        """Prais and Winsten's filter, with gaps allowed for exactly."""
        return self.unforeseen(errors) * self.scale


def shock_scale(rho: float, carried: Floats) -> Floats:
    """What gives the unforeseen part of an error the variance of one shock."""
    return np.asarray(np.sqrt((1 - rho**2) / (1 - carried**2)))
