"""The working model's error correlation: along the order, at a season's lag, and within groups."""

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.diagnosis.regression import Regression
from auditor.diagnosis.specimen import Specimen
from auditor.diagnosis.whitening import Correlation, filtered, follows_used, group_totals
from auditor.stats.tails import f_tail, normal_two_sided

_LAGS = (*range(1, 15), 24, 52)  # to a fortnight of days, then hours in a day and weeks in a year
_MOST_FILTERS = 3


def find_correlation(regression: Regression, level: float) -> Correlation:
    errors = regression.errors
    return correlation_in(errors.specimen, regression.residuals / errors.spread, errors.used, level)


def correlation_in(specimen: Specimen, residuals: Floats, used: Mask, level: float) -> Correlation:
    if used.sum() - len(specimen.q) < 5:
        return Correlation()
    bound = 4 * np.sqrt(residuals[used] @ residuals[used] / used.sum())
    values = np.clip(residuals, -bound, bound) * used
    groups = specimen.groups
    level /= 1 if groups is None else 2
    lags: list[tuple[int, float]] = []
    # Fitting leaves residuals a little negatively correlated. With many rows to a column that is nothing.
    design = specimen.q * used if len(values) < 300 * len(specimen.q) else np.zeros((0, len(values)))
    while not specimen.sorted_by_response and len(lags) < _MOST_FILTERS:
        found = _strongest_lag(values, design, specimen.runs, groups, used, level)
        if not found:
            break
        lags.append(found)
        values = filtered(values, follows_used(specimen.runs, used, found[0]), *found) * used
        design = design[:0]
    shared = 0.0 if groups is None else _within_group(values, specimen, groups, used, level)
    return Correlation(tuple(lags), shared)


def _demeaned(values: Floats, groups: Ints, sizes: Floats, used: Mask) -> Floats:
    return (values - (group_totals(values, groups) / sizes)[..., groups]) * used


def _strongest_lag(
    values: Floats, design: Floats, runs: Ints, groups: Ints | None, used: Mask, level: float
) -> tuple[int, float] | None:
    own_mean, df = np.zeros(len(values)), float(used.sum())
    if groups is not None:  # so that what a group shares is not taken for serial correlation
        sizes = np.maximum(group_totals(used * 1.0, groups), 1)
        values, design = _demeaned(values, groups, sizes, used), _demeaned(design, groups, sizes, used)
        own_mean = used / sizes[groups]
    df -= own_mean.sum() + np.vdot(design, design)
    if df < 5 or not values.any():
        return None
    variance, best = values @ values / df, None
    unbroken = runs[0] == runs[-1]
    for lag in (lag for lag in _LAGS if lag == 1 or lag <= df / 5):
        paired = used[lag:] & used[:-lag]
        if not unbroken:
            paired &= runs[lag:] == runs[:-lag]
        pairs = np.count_nonzero(paired)
        if pairs < 8:
            break
        later = values[lag:] * paired
        total = later @ values[:-lag] / variance + own_mean[lag:] @ paired
        if abs(total) < 2 * np.sqrt(pairs) and lag > 1:
            continue
        total += np.einsum("ij,ij->", design[:, lag:] * paired, design[:, :-lag])
        # Unequal variance that neighbours share makes the products vary more than their count implies.
        spread = np.sqrt(max(pairs, later**2 @ values[:-lag] ** 2 / variance**2 - 2 * total**2 / pairs))
        z = abs(total) / spread
        if normal_two_sided(z) < level * (0.7 if lag == 1 else 0.3 / len(_LAGS)) and (
            not best or z > 1.3 * best[0]
        ):
            best = z, lag, float(np.clip(total / pairs, -0.98, 0.995))
    return best[1:] if best else None


def _within_group(values: Floats, specimen: Specimen, groups: Ints, used: Mask, level: float) -> float:
    """The intraclass correlation from a one-way analysis of variance, where it is beyond chance."""
    sizes = group_totals(used * 1.0, groups)
    filled, weights = sizes > 0, 1 / np.maximum(sizes, 1)
    between = float(group_totals(values, groups) ** 2 @ weights)
    # Group dummies and group-level predictors use up degrees of freedom between groups.
    q = specimen.q * np.sqrt(specimen.sample.mass) * used
    absorbed = float((group_totals(q, groups) ** 2).sum(axis=0) @ weights)
    df_between = filled.sum() - absorbed
    df_within = used.sum() - filled.sum() - (len(q) - absorbed)
    if df_between < 0.9 or df_within < 3:
        return 0.0
    f = between / df_between / max((values @ values - between) / df_within, 1e-12 * between, 1e-300)
    if f_tail(f, df_between, df_within) >= level:
        return 0.0
    size = (sizes.sum() - sizes @ sizes / sizes.sum()) / max(filled.sum() - 1, 1)
    return float(min((f - 1) / (f - 1 + size), 0.999))
