"""The working model's error correlation: along the order, at a season's lag, and within groups."""

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.diagnosis.regression import Regression
from auditor.diagnosis.specimen import Specimen
from auditor.diagnosis.whitening import Correlation
from auditor.stats.clock import Autoregression
from auditor.stats.clusters import group_totals
from auditor.stats.serial import durbin_watson_exact_p
from auditor.stats.tails import f_tail, normal_two_sided

_LAGS = (*range(1, 15), 24, 52)  # to a fortnight of days, then hours in a day and weeks in a year
_UNORDERED_LAGS = (1, 2, 4, 7, 12)  # where the rows may not be a series at all
_MOST_FILTERS = 3
_SHORT_SERIES = 100  # rows


def find_correlation(regression: Regression, level: float) -> Correlation:
    errors = regression.errors
    return correlation_in(errors.specimen, errors.levelled(regression.residuals), errors.used, level)


def correlation_in(specimen: Specimen, residuals: Floats, used: Mask, level: float) -> Correlation:
    if used.sum() - len(specimen.q) < 5:
        return Correlation()
    residuals = residuals - residuals[used].mean()  # weights, or no intercept, leave them off centre
    bound = 4 * np.sqrt(residuals[used] @ residuals[used] / used.sum())
    values = np.clip(residuals, -bound, bound) * used
    groups = specimen.groups
    level /= 1 if groups is None else 2
    lags: list[tuple[int, float]] = []
    while not specimen.sorted_by_response and len(lags) < _MOST_FILTERS:
        found = _strongest_lag(values, specimen, used, level, filtered_before=bool(lags))
        if not found:
            break
        lags.append(found)
        values = Autoregression(specimen.clock, found[1], found[0], used).whitened(values) * used
    shared = 0.0 if groups is None else _within_group(values, specimen, groups, used, level)
    return Correlation(tuple(lags), shared)


def _strongest_lag(
    values: Floats, specimen: Specimen, used: Mask, level: float, filtered_before: bool
) -> tuple[int, float] | None:
    clock, groups = specimen.clock, specimen.groups
    own_mean = np.zeros(len(values))
    if groups is not None:  # so that what a group shares is not taken for serial correlation
        sizes = np.maximum(group_totals(used * 1.0, groups), 1)
        values = (values - (group_totals(values, groups) / sizes)[groups]) * used
        own_mean = used / sizes[groups]
    # Fitting leaves residuals a little negatively correlated. With many rows to a column that is nothing.
    unbiasing = not filtered_before and len(values) < 300 * len(specimen.q)
    fitted = len(specimen.q) if groups is None else specimen.shared_leverage(0) @ used
    df = float(used.sum() - own_mean.sum() - fitted * unbiasing)
    if df < 5 or not values.any():
        return None
    variance, best = values @ values / df, None
    for lag in (lag for lag in (_LAGS if specimen.time else _UNORDERED_LAGS) if lag == 1 or lag <= df / 5):
        paired = used & clock.has_earlier(lag) & clock.earlier(used, lag)
        pairs = np.count_nonzero(paired)
        if pairs < 8:
            break
        later, earlier = values * paired, clock.earlier(values, lag)
        total = later @ earlier / variance + own_mean @ paired
        if abs(total) < 2 * np.sqrt(pairs) and (lag > 1 or not specimen.sample.complete):
            continue
        total += specimen.shared_leverage(lag) @ paired if unbiasing else 0
        # Unequal variance that neighbours share makes the products vary more than their count implies.
        spread = np.sqrt(max(float(pairs), float(later**2 @ earlier**2 / variance**2 - 2 * total**2 / pairs)))
        z = abs(total) / spread
        p = normal_two_sided(z)
        if lag == 1 and total > 0 and not filtered_before and used.all():
            p = min(p, _exact_p(values, specimen))
        real = p < level * (0.7 if lag == 1 else 0.3 / len(_LAGS))
        if real and (not best or z > 1.3 * best[0]):
            best = z, lag, float(np.clip(total / pairs, -0.98, 0.995))
    return best[1:] if best else None


def _exact_p(values: Floats, specimen: Specimen) -> float:
    """Durbin and Watson's, for a short series, where the normal form has much less power."""
    if not specimen.time or specimen.groups is not None or specimen.n >= _SHORT_SERIES:
        return 1.0
    return durbin_watson_exact_p(
        float(np.diff(values) ** 2 @ specimen.clock.has_earlier(1)[1:] / (values @ values)),
        specimen.q,
        specimen.clock,
    )


def _within_group(values: Floats, specimen: Specimen, groups: Ints, used: Mask, level: float) -> float:
    """The intraclass correlation from a one-way analysis of variance, where it is beyond chance."""
    sizes = group_totals(used * 1.0, groups)
    filled, weights = sizes > 0, 1 / np.maximum(sizes, 1)
    between = float(group_totals(values, groups) ** 2 @ weights)
    # Group dummies and group-level predictors use up degrees of freedom between groups.
    absorbed = len(specimen.q) - float(specimen.shared_leverage(0).sum())
    df_between = filled.sum() - absorbed
    df_within = used.sum() - filled.sum() - (len(specimen.q) - absorbed)
    if df_between < 0.9 or df_within < 3:
        return 0.0
    f = between / df_between / max((values @ values - between) / df_within, 1e-12 * between, 1e-300)
    if f_tail(f, df_between, df_within) >= level:
        return 0.0
    size = (sizes.sum() - sizes @ sizes / sizes.sum()) / max(filled.sum() - 1, 1)
    return float(min((f - 1) / (f - 1 + size), 0.999))
