"""Statistics of rows in sequence."""

import numpy as np

from auditor.arrays import Floats
from auditor.stats.clock import Clock
from auditor.stats.tails import chance_negative, normal_two_sided


def bartlett_past(scores: Floats, clock: Clock, lags: int) -> Floats:
    """Σₖ (1 − k/(lags+1)) sₜ₋ₖ for k = 1..lags, from running sums, so that more lags cost no more."""
    # Time restarts wherever the kernel cannot reach back, which keeps the running sums small.
    stretches = np.cumsum(clock.steps > lags)
    times = clock.ticks - clock.ticks[np.searchsorted(stretches, stretches)]
    first = np.searchsorted(clock.ticks, clock.ticks - lags)

    def over_window(values: Floats) -> Floats:
        before = np.cumsum(values, axis=1) - values
        return before - before[:, first]

    return np.asarray(((lags + 1 - times) * over_window(scores) + over_window(times * scores)) / (lags + 1))


def default_lags(n: int, rho: float) -> int:
    """Andrews' AR(1) plug-in for the Bartlett kernel, never below Newey and West's rule of thumb."""
    rho = min(abs(rho), 0.97)
    andrews = 1.1447 * (4 * rho**2 / (1 - rho**2) ** 2 * n) ** (1 / 3)
    return int(min(max(andrews, 4 * (n / 100) ** (2 / 9)), n / 4, 2000))


def durbin_watson_exact_p(statistic: float, q: Floats, clock: Clock) -> float:
    """Two-sided, for the orthonormal design `q`."""
    steps = np.diff(np.eye(len(clock)), axis=0)[clock.has_earlier(1)[1:]]
    residual_space = np.linalg.qr(q.T, mode="complete").Q[:, len(q) :]
    moved = steps @ residual_space
    weights = np.linalg.eigvalsh(moved.T @ moved) - statistic
    return min(1.0, 2 * min(chance_negative(weights), chance_negative(-weights)))


def durbin_watson_normal_p(
    statistic: float, df: int, pairs: float, triples: float, steps: Floats, bends: float
) -> float:
    """Two-sided, from the statistic's exact mean and variance.

    With dₜ the step from one row of the orthonormal design to the next, `steps` is Σ dₜdₜᵀ and `bends` is
    Σ dₜ·dₜ₋₁. `pairs` and `triples` count rows that have one and two neighbours just before them.
    """
    first = 2 * pairs - np.trace(steps)
    second = 4 * pairs + 2 * triples - 4 * (np.trace(steps) - bends) + (steps**2).sum()
    mean = first / df
    variance = 2 * (second - first * mean) / (df * (df + 2))
    return float(normal_two_sided((statistic - mean) / np.sqrt(variance)))
