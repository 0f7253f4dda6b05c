"""What the rows that the working model holds out do to the user's model."""

from dataclasses import dataclass

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.diagnosis.predictors import FAR
from auditor.diagnosis.specimen import Refit, Specimen
from auditor.diagnosis.working import WorkingModel
from auditor.stats.qr import scaled_inverse_root
from auditor.stats.tails import chi2_tail, normal_quantile

_CLUSTER_DISTANCE = 3.0  # rows that misfit together need not be as far out as a lone one


@dataclass(frozen=True)
class RowHarm:
    at: Ints  # in the sample, worst first
    count: int  # in the whole data
    inflation: float  # of the RSE, with the working model's extra terms in place
    kept: Refit
    left_out: Refit

    @property
    def shifts(self) -> Floats:
        """How far the rows move each coefficient, in standard errors."""
        moves = np.abs(self.kept.estimates - self.left_out.estimates)
        return moves / np.maximum(self.left_out.errors, 1e-9 * self.kept.errors + 1e-300)

    @property
    def shares(self) -> Floats:
        """The same, as a share of the coefficient."""
        before, after = self.kept.estimates, self.left_out.estimates
        return np.abs(before - after) / np.maximum(np.maximum(np.abs(before), np.abs(after)), 1e-300)


@dataclass(frozen=True)
class HeldRows:
    remote: Mask  # held, and far out among the predictors
    ordinary: Mask  # the other held rows


def sort_held_rows(specimen: Specimen, working: WorkingModel) -> HeldRows:
    held = working.strays
    if not held.any():
        return HeldRows(held, held)
    distance = np.zeros(len(held))
    distance[held] = np.maximum(specimen.remoteness[held], _joint_distance(specimen, held))
    remote, cluster = distance > FAR, distance > _CLUSTER_DISTANCE
    mass = specimen.sample.mass
    if np.count_nonzero(cluster) >= 3 and mass @ cluster > 0.4 * (mass @ held):
        remote = distance > _CLUSTER_DISTANCE - 0.7
    return HeldRows(remote, held & ~remote)


def _joint_distance(specimen: Specimen, held: Mask) -> Floats:
    """The Mahalanobis distance from the other rows, as the normal score that is equally rare."""
    scores = np.array([m.standard for m in specimen.measures[:60] if m.distinct > 2]).reshape(-1, len(held))
    if len(scores) < 2 or len(held) < 8 * len(scores):
        return np.zeros(np.count_nonzero(held))
    rest = scores[:, ~held & ~specimen.isolated & specimen.sample.typical]
    root = scaled_inverse_root(np.cov(rest))
    squares = ((root @ (scores[:, held] - rest.mean(axis=1, keepdims=True))) ** 2).sum(axis=0)
    return np.asarray(-normal_quantile(np.maximum(chi2_tail(squares, len(root)), 1e-300) / 2))


def row_harm(specimen: Specimen, working: WorkingModel, rows: Mask, already_out: Mask) -> RowHarm:
    mass, counted = specimen.sample.mass, ~already_out
    squares = mass * working.regression.residuals**2 * (working.kept | working.held)
    rest = counted & ~rows
    inflation = np.sqrt(
        squares @ counted / (mass @ counted) / max(float(squares @ rest / (mass @ rest)), 1e-24)
    )
    at = np.flatnonzero(rows)
    at = at[np.argsort(-np.abs(working.surprises[at]), kind="stable")]
    return RowHarm(
        at, round(float(mass @ rows)), float(inflation), specimen.refit(counted), specimen.refit(rest)
    )
