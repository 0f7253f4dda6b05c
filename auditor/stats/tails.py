"""Tail probabilities and quantiles, computed in the tail so that small ones keep their digits."""

from typing import Any

import numpy as np
from scipy import special

from auditor.arrays import Floats


def t_two_sided(t: Any, df: float) -> Any:
    return 2 * special.stdtr(df, -np.abs(t))


def t_bound(two_sided: float, df: float) -> float:
    return float(-special.stdtrit(df, two_sided / 2))


def f_tail(f: float, df_added: float, df_left: float) -> float:
    return float(special.fdtrc(df_added, df_left, max(f, 0.0)))


def chi2_tail(statistic: Any, df: Any) -> Any:
    return special.chdtrc(df, np.maximum(statistic, 0))


def chi2_bound(tail: float, df: float) -> float:
    return float(special.chdtri(df, tail))


def normal_two_sided(z: Any) -> Any:
    return 2 * special.ndtr(-np.abs(z))


def normal_quantile(share: Any) -> Any:
    return special.ndtri(share)


def count_tail(count: float, expected: float) -> float:
    """The chance of `count` or more rare events."""
    return float(special.gammainc(count, expected)) if count > 0 else 1.0


def chance_negative(weights: Floats) -> float:
    """P(Σ wᵢ zᵢ² < 0), by inverting the moment function along a line through its saddle point."""
    if weights.min() >= 0 or weights.max() <= 0:
        return float(weights.max() <= 0)
    shifts = np.linspace(0.005, 0.995, 199) / (2 * weights.min())
    heights = -0.5 * np.log1p(-2 * np.outer(shifts, weights)).sum(axis=1) - np.log(-shifts)
    shift = shifts[np.argmin(heights)]
    width = 1 / np.sqrt(2 * ((weights / (1 - 2 * shift * weights)) ** 2).sum() + shift**-2)
    steps, step = np.linspace(0, 25, 500, retstep=True)
    points = shift + 1j * width * np.sinh(steps)
    values = (np.exp(-0.5 * np.log(1 - 2 * np.outer(points, weights)).sum(axis=1)) / -points).real
    return float(np.clip(np.trapezoid(values * width * np.cosh(steps), dx=step) / np.pi, 0, 1))
