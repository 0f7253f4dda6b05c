"""K-nearest-neighbours regression on standardized predictors, cross-validated for every K at once."""

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.diagnosis.specimen import Specimen
from auditor.stats.sampling import largest, lottery

MOST_ROWS = 2_000
_MOST_NEIGHBOURS = 100
_INDEX_BITS = MOST_ROWS.bit_length()
_WIDE = 32  # coordinates, past which single precision is ample and twice as quick


def rows_for_neighbours(specimen: Specimen) -> Ints:
    """In an order that looks random, since ties in distance go to the earlier row."""
    even = np.flatnonzero(specimen.sample.typical)
    # The folds are dealt by the lottery of the same row numbers, so this one needs other keys.
    return even[largest(lottery(specimen.sample.frame.rows[even] + 0.5), MOST_ROWS)]


def coordinates(specimen: Specimen, rows: Ints) -> Floats:
    """Two levels of a factor are as far apart as two values of a standardized measurement are on average."""
    measured = np.array([measure.values[rows] for measure in specimen.measures]).reshape(-1, len(rows))
    measured = measured[np.ptp(measured, axis=1) > 0]
    measured -= measured.mean(axis=1, keepdims=True)
    levels = [np.unique(codes := factor.codes[rows])[:, None] == codes for factor in specimen.factors]
    return np.vstack([measured / measured.std(axis=1, keepdims=True), *levels])


def neighbour_errors(points: Floats, target: Floats, weights: Floats, folds: Ints) -> Floats:
    """Each row's error from the rows of the other folds: one row of the result for each K from 1 up."""
    most = min(_MOST_NEIGHBOURS, len(folds) - int(np.bincount(folds).max()))
    points = points.T.astype(np.float32 if len(points) > _WIDE else float, order="C")
    squares, target = np.einsum("ij,ij->i", points, points), target - target.mean()
    errors, index = np.empty((len(folds), most)), np.arange(len(folds))
    for fold in np.unique(folds):
        out = np.flatnonzero(folds == fold)
        distances = ((-2 * points[out]) @ points.T).astype(float, copy=False)
        distances += squares
        distances += squares[out, None] + 1.0
        distances[:, out] = np.inf
        # Positive floats sort as integers do. The last bits break ties, and name the row.
        keys = distances.view(np.int64)
        keys &= -1 << _INDEX_BITS
        keys |= index
        keys.partition(most - 1, axis=1)
        nearest = np.sort(keys[:, :most], axis=1) & ((1 << _INDEX_BITS) - 1)
        means = np.cumsum((weights * target)[nearest], axis=1) / np.cumsum(weights[nearest], axis=1)
        errors[out] = target[out, None] - means
    return errors.T
