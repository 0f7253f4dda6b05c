"""How much correlated errors widen the true variance of each coefficient."""

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.diagnosis.specimen import Specimen
from auditor.diagnosis.whitening import Correlation
from auditor.stats.clusters import group_totals

_REACH, _ROWS = 160, 5_000


def implied_correlations(correlation: Correlation) -> Floats:
    """At lags 1, 2, 3..., from the spectrum of the AR filters."""
    angles = np.linspace(0, np.pi, 4097)
    spectrum = np.ones(len(angles))
    for lag, rho in correlation.lags:
        spectrum /= 1 + rho**2 - 2 * rho * np.cos(lag * angles)
    covariances = np.fft.irfft(spectrum)
    return np.asarray(covariances[1 : _REACH + 1] / covariances[0])


def variance_ratios(
    specimen: Specimen,
    places: Ints,
    correlation: Correlation,
    at_lags: Floats,
    mates: float,
    hac_lags: int = 0,
) -> tuple[Floats, Floats]:
    """True over classical variance of these coefficients, and what HAC errors would make of it."""
    rows = np.flatnonzero(specimen.sample.typical)
    influence, ones = specimen.influence(places)[:, rows], np.ones(len(places))
    influence /= np.sqrt(np.maximum((influence**2).mean(axis=1, keepdims=True), 1e-300))
    serial, seen = ones.copy(), ones.copy()
    if correlation.lags:
        # Stretches from all along the data, since a predictor's persistence may change.
        some = np.arange(len(rows)) // 640 % -(-len(rows) // _ROWS) == 0
        clock = specimen.clock.among(rows[some])
        part = influence[:, some]
        sizes = np.maximum((part**2).sum(axis=1), 1e-300)
        for lag, rho in enumerate(at_lags.tolist(), 1):
            if abs(rho) > 0.01:
                added = 2 * rho * np.einsum("ij,ij->i", part, clock.lagged(part, lag)) / sizes
                serial += added
                seen += added * max(1 - lag / (hac_lags + 1), 0)
    shared = correlation.within_group
    if not shared or specimen.groups is None:
        return np.maximum(serial, 0.01), np.maximum(seen, 0.01)
    # Moulton's factor, with the likeness of a group's predictors measured on the pairs in hand.
    groups = specimen.groups[rows]
    pairs = max(float((np.bincount(groups) ** 2).sum()) - len(rows), 1)
    likeness = ((group_totals(influence, groups) ** 2).sum(axis=1) - len(rows)) / pairs
    true = (1 - shared) * serial + shared * (1 + likeness * mates)
    reached = hac_lags / (hac_lags + mates) if mates else 0
    return np.maximum(true, 0.01), np.maximum(
        (1 - shared) * seen + shared * (1 + likeness * mates * reached), 0.01
    )


def effective_clusters(specimen: Specimen, places: Ints, groups_in_all: int) -> Floats:
    """How many equal clusters would carry as much about each coefficient as these do."""
    assert specimen.groups is not None
    shares = group_totals(specimen.influence(places) ** 2 * specimen.sample.mass, specimen.groups)
    in_sample = shares.sum(axis=1) ** 2 / np.maximum((shares**2).sum(axis=1), 1e-300)
    return np.asarray(in_sample * groups_in_all / shares.shape[1])
