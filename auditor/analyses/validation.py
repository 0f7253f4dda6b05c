"""The model's errors on rows that it was not fitted to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.diagnosis.folds import cross_validated_residuals, folds_of
from auditor.diagnosis.specimen import Specimen
from auditor.fit.covariance import FULL_LEVERAGE

_COSTLY = 3e8  # rows × coefficients², past which ten refits take longer than the rest of the analyses


def root_mean_square(errors: Floats, weights: Floats) -> Floats:
    return np.asarray(np.sqrt(errors**2 @ weights / weights.sum()))


@dataclass(frozen=True, eq=False)
class Validation:
    specimen: Specimen

    @cached_property
    def _folds(self) -> tuple[Ints, str]:
        return folds_of(self.specimen)

    @property
    def folds(self) -> Ints:
        return self._folds[0]

    @property
    def method(self) -> str:
        return f"{len(np.unique(self.folds))} folds, {self._folds[1]}"

    @property
    def independent(self) -> bool:
        """No order or group ties the rows together."""
        return not (self.specimen.config.order or self.specimen.config.group)

    @cached_property
    def weights(self) -> Floats:
        return self.specimen.sample.mass * self.specimen.root_weights**2

    @cached_property
    def scored(self) -> Mask:
        """A row that alone fixes a coefficient cannot be predicted without itself, so it tests nothing."""
        return self.specimen.leverage < FULL_LEVERAGE

    @cached_property
    def target(self) -> Floats:
        """What a challenger has to predict: the response less any offset."""
        specimen = self.specimen
        return specimen.response - specimen.fit.encoding.offset(specimen.sample.frame)

    @cached_property
    def errors(self) -> Floats:
        return cross_validated_residuals(self.specimen, self.folds)

    @cached_property
    def quickest(self) -> tuple[Floats, str]:
        """`errors` and their method; for a large model of independent rows, leave-one-out by formula."""
        specimen = self.specimen
        if not self.independent or len(specimen) * len(specimen.q) ** 2 < _COSTLY:
            return self.errors, self.method
        left = np.where(self.scored, 1 - specimen.leverage, 1)
        return (specimen.response - specimen.fitted) / left, "each row left out in turn"

    @cached_property
    def errors_of_the_mean(self) -> Floats:
        """Of guessing the other folds' mean."""
        centred = self.target - self.target.mean()
        sums, counts = (np.bincount(self.folds, values) for values in (self.weights * centred, self.weights))
        means = (sums.sum() - sums) / np.maximum(counts.sum() - counts, 1e-300)
        return np.asarray(centred - means[self.folds])

    def errors_within(self, rows: Ints) -> Floats:
        """`errors`, had the data been only these rows."""
        specimen = self.specimen
        if len(rows) == len(specimen):
            return self.errors[rows]
        q, residuals, folds = specimen.q[:, rows], specimen.residuals[rows], self.folds[rows]
        gram, moments, found = q @ q.T, q @ residuals, residuals.copy()
        # This keeps a coefficient that the training rows cannot estimate at its value from all the rows.
        gram[np.diag_indices(len(q))] += 1e-9 * np.trace(gram) / len(q)
        for fold in np.unique(folds):
            out = q[:, folds == fold]
            shift = np.linalg.solve(gram - out @ out.T, moments - out @ residuals[folds == fold])
            found[folds == fold] -= shift @ out
        return np.asarray(found * specimen.unit / specimen.root_weights[rows])
