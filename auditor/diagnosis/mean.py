"""The working model's extra mean terms: which to add, and which are no longer needed."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.diagnosis.correlation import find_correlation
from auditor.diagnosis.regression import Regression
from auditor.diagnosis.whitening import Extra
from auditor.stats.qr import scaled_inverse_root
from auditor.stats.sampling import largest
from auditor.stats.tails import chi2_bound, chi2_tail, f_tail

MOST_TERMS, MOST_COLUMNS = 8, 60
NEGLIGIBLE = 0.0007  # of the RSS: too little to reach even the threshold for bias in a small segment
_BEYOND_DOUBT = 200  # a gain in deviance that no refit with correlated errors would undo
_SPOKESMEN = 10  # the rows that speak most for a term, each of which is deleted in turn
_SURVIVAL = 0.02  # the p-value that the term must keep without any one of them
Search = Callable[[Regression], Iterable[Extra]]


def _robust_p(directions: Floats, residuals: Floats) -> float:
    """A score test that assumes nothing about the variance. One row can add at most 1 to its statistic."""
    products = directions * residuals
    scores = scaled_inverse_root(products @ products.T) @ products.sum(axis=1)
    return float(chi2_tail(scores @ scores, max(len(scores), 1)))


def _worth(without: Regression, term: Extra, gain: float | None = None) -> float | None:
    """A term's drop in deviance, less BIC's price for its columns. None if the F test allows chance."""
    addition, count = without.adding(term), without.errors.count
    added, left = addition.columns, without.df - addition.columns
    if not added or left < max(3, added) or addition.explained < NEGLIGIBLE * without.rss:
        return None
    if gain is None:
        gain = -count * float(np.log(max(1 - addition.explained / without.rss, 1e-16)))
    if f_tail(float(np.expm1(min(gain / count, 50))) * left / added, added, left) >= term.level:
        return None
    # A curve in the fitted value names no predictor, so it must do clearly better than one that does.
    return gain * (0.7 if term.kind == "bend" else 1) - added * float(np.log(count))


def _holds_between(without: Regression, term: Extra, directions: Floats, clusters: Ints) -> bool:
    """A term that varies mainly between clusters has as much evidence as there are clusters, not rows."""
    errors = without.errors
    sizes = np.bincount(clusters, errors.used)
    weights = 1 / np.sqrt(np.maximum(sizes, 1))

    def between(rows: Floats) -> Floats:
        return np.array([np.bincount(clusters, row) for row in rows]) * weights

    means = between(directions)
    if sizes.max() < 2 or (means**2).sum() < 0.5 * len(directions):
        return True
    residuals = between(without.white[None])[0]
    explained = min(float(((directions @ without.white) ** 2).sum()), float(residuals @ residuals))
    fitted = ((errors.root @ between(errors.design)) ** 2).sum() + without.extra_columns
    left = int(np.count_nonzero(sizes)) - float(fitted) - len(directions)
    noise = max(float(residuals @ residuals) - explained, 1e-300) / max(left, 1)
    return (
        left >= 1.5 and f_tail(explained / len(directions) / noise, len(directions), left) < 10 * term.level
    )


def _survives_a_deletion(without: Regression, directions: Floats) -> bool:
    """Whether the term is still significant without whichever row speaks most for it."""
    before, added = without.white, len(directions)
    after = before - (directions @ before) @ directions
    at = largest(before**2 - after**2 + (directions**2).sum(axis=0) * without.scale**2, _SPOKESMEN)
    free = 1 - without.leverage(at)
    freed = free - (directions[:, at] ** 2).sum(axis=0)
    rss_before = without.rss - before[at] ** 2 / np.maximum(free, 1e-6)
    rss_after = np.maximum(after @ after - after[at] ** 2 / np.maximum(freed, 1e-6), 1e-16 * without.rss)
    left = without.df - added - 1
    return f_tail(float((rss_before / rss_after).min() - 1) * left / added, added, left) < _SURVIVAL


def _is_broad(without: Regression, term: Extra) -> bool:
    """Whether more than a few rows, groups or times carry the term."""
    addition, count = without.adding(term), without.errors.count
    clusterings = without.errors.specimen.clusterings
    # The robust test needs several rows to a column, and adds nothing where many rows fit many columns.
    testable = count >= 12 * addition.columns and (count <= 2_000 or addition.columns <= 15)
    if count > 2_000 and not testable and not clusterings:
        return True
    directions = addition.directions()
    if not _survives_a_deletion(without, directions):
        return False
    if testable and _robust_p(directions, without.white) > (0.02 if count >= 30 * addition.columns else 0.1):
        return False
    return all(_holds_between(without, term, directions, clusters) for clusters in clusterings)


def add_terms(regression: Regression, search: Search) -> Regression:
    while (
        len(regression.terms) < MOST_TERMS
        and regression.extra_columns < MOST_COLUMNS
        and regression.scale > 1e-7
    ):
        worths = {
            term: _worth(regression, term) for term in search(regression) if term not in regression.terms
        }
        real = {term: worth for term, worth in worths.items() if worth is not None}
        best = next((t for t in sorted(real, key=lambda t: -real[t]) if _is_broad(regression, t)), None)
        if not best:
            break
        regression = replace(regression, terms=(*regression.terms, best))
    return regression


def _against_correlation(
    full: Regression, without: Regression, term: Extra, level: float
) -> tuple[float, Regression]:
    """The term's gain over the best model without it, where correlated errors may do its work instead."""
    if without.errors.specimen.fit.solution.rho:
        level = 0.3  # the user's own model says that the errors are correlated
    gain, correlation = without.deviance - full.deviance, find_correlation(without, level)
    if not correlation:
        return gain, without
    errors = replace(without.errors, correlation=correlation)
    white = errors.whiten(without.residuals)
    if errors.deviance(float(white @ white)) > full.deviance + _BEYOND_DOUBT:
        return gain, without
    rival = Regression(errors, without.terms)
    # Correlation that the term makes needless has its own price to pay.
    price = 0 if full.errors.correlation or term.kind != "break" else chi2_bound(level, 1)
    gain = min(gain, rival.deviance + price - full.deviance)
    # A flexible term soaks up slow-moving errors and makes them look tamer. Where some correlation is left
    # even so, or the series is too short for so many columns to show it, the term must stand up under
    # the rival's errors.
    short = errors.specimen.time and len(term.columns) > max(3, errors.count / 14)
    if correlation.lags and (full.errors.correlation.lags or short):
        share = min(rival.adding(term).explained / rival.rss, 1 - 1e-12)
        gain = min(gain, -errors.count * float(np.log1p(-share)))
    return gain, min(without, rival, key=lambda fit: fit.deviance)


def prune_terms(regression: Regression, correlation_level: float) -> tuple[Regression, dict[Extra, float]]:
    """Drops, weakest first, terms that correlated errors or other terms explain. Gives the rest's gains."""
    while True:
        gains, doubtful = {}, {}
        for term in regression.terms:
            without = replace(regression, terms=tuple(t for t in regression.terms if t is not term))
            gains[term], rival = _against_correlation(regression, without, term, correlation_level)
            if _worth(without, term, gains[term]) is None or not _is_broad(without, term):
                doubtful[term] = rival
        if not doubtful:
            return regression, gains
        regression = doubtful[min(doubtful, key=gains.__getitem__)]


def rescue(regression: Regression, held: Mask, search: Search, bound: float) -> Regression | None:
    """A term that makes most of the held rows ordinary, such as a step or one cell of an interaction."""
    errors, specimen = regression.errors, regression.errors.specimen
    near = held & specimen.sample.searchable & ~specimen.isolated
    if np.count_nonzero(near) < 6 or len(regression.terms) >= MOST_TERMS:
        return None
    wider = Regression(replace(errors, used=errors.used | near), regression.terms)

    def loss(fit: Regression) -> float:
        sizes = np.abs(errors.innovations(fit.residuals))[wider.errors.used] / regression.scale
        return float((np.minimum(sizes, bound) ** 2).sum())

    best, least = None, loss(regression) - 0.5 * int(np.count_nonzero(near)) * bound**2
    for term in search(wider):
        # A cluster out in a predictor's tail could be fitted by any curve, so it is no evidence for one.
        scores = [np.abs(m.symmetric[near]) for m in specimen.measures if m in term.predictors]
        if term.kind == "bend" or term in wider.terms or any(np.median(score) > 2.8 for score in scores):
            continue
        fuller = replace(wider, terms=(*wider.terms, term))
        if _worth(wider, term) is not None and loss(fuller) < least and _is_broad(wider, term):
            best, least = fuller, loss(fuller)
    return best
