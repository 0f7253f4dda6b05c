"""The working model's extra mean terms: which to add, and which are no longer needed."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from auditor.arrays import Floats, Mask
from auditor.diagnosis.correlation import find_correlation
from auditor.diagnosis.regression import Extra, Regression
from auditor.stats.qr import scaled_inverse_root
from auditor.stats.tails import chi2_tail, f_tail

MOST_TERMS = 8
Search = Callable[[Regression], Iterable[Extra]]


def _robust_p(directions: Floats, residuals: Floats) -> float:
    """A score test that assumes nothing about the variance. One row can add at most 1 to its statistic."""
    products = directions * residuals
    scores = scaled_inverse_root(products @ products.T) @ products.sum(axis=1)
    return float(chi2_tail(scores @ scores, max(len(scores), 1)))


def _worth(without: Regression, term: Extra, gain: float | None = None) -> float | None:
    """A real term's drop in deviance, less BIC's price for its columns. None if it may be chance."""
    directions, count = without.new_directions(term), without.errors.count
    added, left = len(directions), without.df - len(directions)
    if not added or left < max(3, added):
        return None
    if gain is None:
        explained = float(((directions @ without.white) ** 2).sum())
        gain = -count * float(np.log(max(1 - explained / without.rss, 1e-16)))
    p = f_tail(float(np.expm1(min(gain / count, 50))) * left / added, added, left)
    if p >= term.level:
        return None
    # The F test can be carried by a row or two; the robust test has no power with few rows to a column.
    if count >= 12 * added and _robust_p(directions, without.white) > (0.02 if count >= 30 * added else 0.1):
        return None
    return gain - added * float(np.log(count))


def add_terms(regression: Regression, search: Search) -> Regression:
    while len(regression.terms) < MOST_TERMS and regression.scale > 1e-7:
        worths = {
            term: _worth(regression, term) for term in search(regression) if term not in regression.terms
        }
        real = {term: worth for term, worth in worths.items() if worth is not None}
        if not real:
            break
        regression = replace(regression, terms=(*regression.terms, max(real, key=real.__getitem__)))
    return regression


def prune_terms(regression: Regression, correlation_level: float) -> tuple[Regression, dict[Extra, float]]:
    """Drops, weakest first, terms that correlated errors or other terms explain. Gives the rest's worth."""
    while True:
        worths = {}
        for term in regression.terms:
            without = replace(regression, terms=tuple(t for t in regression.terms if t is not term))
            rival = without
            if correlation := find_correlation(without, correlation_level):
                rival = Regression(replace(without.errors, correlation=correlation), without.terms)
            gain = min(without.deviance, rival.deviance) - regression.deviance
            worths[term] = (
                _worth(without, term, gain),
                gain,
                rival if rival.deviance < without.deviance else without,
            )
        doubtful = [term for term, (worth, _, _) in worths.items() if worth is None]
        if not doubtful:
            return regression, {term: gain for term, (_, gain, _) in worths.items()}
        regression = worths[min(doubtful, key=lambda term: worths[term][1])][2]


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

    best, least = None, loss(regression) - 0.5 * np.count_nonzero(near) * bound**2
    for term in search(wider):
        # A cluster out in a predictor's tail could be fitted by any curve, so it is no evidence for one.
        scores = [np.abs(m.symmetric[near]) for m in specimen.measures if m in term.predictors]
        if term.kind == "bend" or term in wider.terms or any(np.median(score) > 2.8 for score in scores):
            continue
        fuller = replace(wider, terms=(*wider.terms, term))
        if _worth(wider, term) is not None and loss(fuller) < least:
            best, least = fuller, loss(fuller)
    return best
