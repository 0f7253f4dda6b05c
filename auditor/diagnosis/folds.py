"""Cross-validation on the sample, with folds that respect time order and groups."""

from weakref import WeakKeyDictionary

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.design.sequence import GROUP, numbers
from auditor.diagnosis.specimen import Specimen
from auditor.stats.sampling import lottery

FOLDS = 10
# Every remedy is compared with the same audited model.
_DONE: WeakKeyDictionary[Specimen, dict[bytes, Floats]] = WeakKeyDictionary()


def _dealt(keys: Floats | Ints) -> Ints:
    """Distinct keys dealt evenly into folds, in an order that looks random."""
    distinct, inverse = np.unique(keys, return_inverse=True)
    return np.asarray((np.argsort(np.argsort(lottery(distinct.astype(float)))) % FOLDS)[inverse])


def folds_of(specimen: Specimen) -> tuple[Ints, str]:
    """Each row's fold, and how they were made."""
    frame, config = specimen.sample.frame, specimen.config
    in_model = any(config.group in predictor.columns for predictor in specimen.factors)
    if specimen.groups is not None and specimen.groups[-1] >= 4 and not in_model:
        return _dealt(numbers(frame, GROUP)), f"whole groups of {config.group} left out in turn"
    if specimen.time and specimen.time.distinct >= 3:
        edges = [specimen.time.quantile(share) for share in np.arange(1, FOLDS) / FOLDS]
        return np.searchsorted(
            edges, specimen.time.values
        ), f"unbroken stretches of {config.order} left out in turn"
    return _dealt(frame.rows), "rows left out at random"


def cross_validated_residuals(specimen: Specimen, folds: Ints) -> Floats:
    """Each row's least-squares error when its fold is left out, unweighted and in the response's units.

    A coefficient that only the left-out rows can estimate keeps its value from all the rows.
    """
    known = _DONE.setdefault(specimen, {})
    if (key := folds.tobytes()) not in known:
        known[key] = _left_out_in_turn(specimen, folds)
    return known[key]


def _left_out_in_turn(specimen: Specimen, folds: Ints) -> Floats:
    mass, found = specimen.sample.mass, specimen.residuals.copy()
    gram = specimen.gram + 1e-8 * np.eye(len(specimen.q))
    scores = specimen.q @ (mass * found)
    for fold in np.unique(folds):
        rows = np.flatnonzero(folds == fold)
        q = specimen.q[:, rows]
        scaled = q * np.sqrt(mass[rows])
        found[rows] -= np.linalg.solve(gram - scaled @ scaled.T, scores - q @ (mass[rows] * found[rows])) @ q
    return found * specimen.unit / specimen.root_weights
