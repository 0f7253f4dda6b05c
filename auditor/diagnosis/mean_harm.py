"""How wrong the user's fitted values are for want of some terms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.diagnosis.specimen import Specimen
from auditor.diagnosis.whitening import Extra
from auditor.diagnosis.working import WorkingModel

REAL_PART, LEAST_PART = 0.005, 10  # a share of the rows, and a count


@dataclass(frozen=True)
class MeanHarm:
    share: float  # of the residual sum of squares, that the terms would remove
    bias: float  # in RSEs, over the worst-served real part of the data
    worst: Ints  # that part
    misses: Floats  # the true mean less the fitted one, for each row, weighted and in the specimen's unit
    bias_of: Floats  # each coefficient: how much of the missing terms it has taken up


def harm_of_missing(
    specimen: Specimen, rows: Mask, root: Floats, missing: Floats, noise: Floats, df: int
) -> MeanHarm:
    """`missing` is part of the mean, estimated with `df` columns; the design takes up what it can of it."""
    mass = specimen.sample.mass * rows
    taken_up = root.T @ (root @ (specimen.basis @ (mass * missing)))
    misses = missing - taken_up @ specimen.basis
    total, count = float(mass @ misses**2), float(mass.sum())
    variance = float(mass @ noise**2) / count
    # Fitted noise looks like a miss too, and picking the worst part of a noisy curve exaggerates it.
    real = max(total - df * variance * count / np.count_nonzero(rows), 0.0)
    rss = max(total + variance * count, 1e-300)
    order = np.argsort(-np.abs(misses) * rows)
    worst = order[: np.searchsorted(np.cumsum(mass[order]), max(REAL_PART * count, LEAST_PART)) + 1]
    signal = real / total if total else 0.0
    bias = np.abs(misses[worst]) @ mass[worst] / mass[worst].sum() * (1 - np.sqrt(1 - signal))
    bias_of = specimen.basis_to_coefficients @ taken_up
    return MeanHarm(real / rss, float(bias / np.sqrt(rss / count)), worst, misses, bias_of)


def mean_harm(specimen: Specimen, working: WorkingModel, terms: Sequence[Extra]) -> MeanHarm:
    regression, rows = working.uncorrelated, working.kept
    df = sum(max(len(term.columns) - 1 - term.form.endswith("spline"), 1) for term in terms)
    df = min(df, regression.extra_columns)
    return harm_of_missing(
        specimen, rows, working.kept_root, regression.contribution(terms), regression.residuals, df
    )
