"""Whether slopes differ within and between groups (Mundlak). That is bias, which no covariance repairs."""

from dataclasses import dataclass, replace

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.diagnosis.specimen import Specimen
from auditor.diagnosis.working import WorkingModel
from auditor.stats.clusters import group_totals
from auditor.stats.qr import scaled_inverse_root
from auditor.stats.tails import f_tail, t_two_sided

_LEAST_GROUPS = 5  # for a standard error from the groups' scores
_CONFIRMED = 0.1  # the p-value that a difference must keep once other faults are mended
_MOST_COLUMNS = 4  # a longer factor is a control, and nobody reads its levels as slopes


@dataclass(frozen=True)
class Contrast:
    """One coefficient, pooled and within groups. The standard error is clustered."""

    place: int
    pooled: float
    within: float
    within_error: float
    p: float  # of their difference, allowing for the number of slopes compared

    @property
    def share(self) -> float:
        return abs(self.within - self.pooled) / max(abs(self.within), abs(self.pooled), 1e-300)


def has_group_levels(specimen: Specimen) -> bool:
    return any(factor.columns == (specimen.config.group,) for factor in specimen.factors)


def _read_places(specimen: Specimen) -> Ints:
    fit = specimen.fit
    terms = [
        term
        for term in fit.encoding.terms
        if len(term.names) <= _MOST_COLUMNS and term.variables != (specimen.config.order,)
    ]
    return np.concatenate([np.zeros(0, int), *map(fit.places, terms)])


def within_contrasts(specimen: Specimen, working: WorkingModel) -> list[Contrast]:
    """For each slope that varies within groups. A missed curve or stray rows must not be the only cause."""
    rows, curves = specimen.sample.searchable, working.terms("curve", "product")
    found = _contrasts(specimen, rows, specimen.residuals)
    if not found or not (curves or working.strays.any()):
        return found
    straightened = specimen.residuals - working.regression.contribution(curves)
    mended = {c.place: c.p for c in _contrasts(specimen, rows & ~working.strays, straightened)}
    return [c if mended.get(c.place, 1) < _CONFIRMED else replace(c, p=1.0) for c in found]


def _joint_p(moves: Floats, scores: Floats, groups: int) -> float:
    """Hotelling's test that no slope differs, from each group's part in the differences."""
    root = scaled_inverse_root(scores @ scores.T)
    tested, left = len(root), groups - len(root)
    if not tested or left < 1:
        return 1.0
    return f_tail(float(((root @ moves) ** 2).sum()) * left / (tested * groups), tested, left)


def _contrasts(specimen: Specimen, rows: Mask, response: Floats) -> list[Contrast]:
    groups = specimen.groups
    if groups is None or has_group_levels(specimen):
        return []
    weights = specimen.root_weights * rows
    sizes = group_totals(weights**2, groups)
    count = int(np.count_nonzero(sizes))
    if count < _LEAST_GROUPS:
        return []
    root = scaled_inverse_root((specimen.basis * rows) @ specimen.basis.T)
    pooled = root @ specimen.basis * rows
    bread = specimen.basis_to_coefficients[places := _read_places(specimen)] @ root.T
    response = response * rows
    residuals = response - (pooled @ response) @ pooled

    both = np.vstack([pooled, residuals])
    both -= (group_totals(both * weights, groups) / np.maximum(sizes, 1e-300))[:, groups] * weights
    within_root = scaled_inverse_root(both[:-1] @ both[:-1].T, np.ones(len(pooled)))
    within = within_root @ both[:-1]
    effects = within @ both[-1]
    # A slope has a value within groups only if the demeaned design still spans its direction.
    spanned = np.linalg.qr(within_root.T).Q
    varies = np.linalg.norm(bread @ spanned, axis=1) > (1 - 1e-6) * np.linalg.norm(bread, axis=1)
    places, bread = places[varies], bread[varies]

    pooled_scores = group_totals(bread @ pooled * residuals, groups)
    within_scores = group_totals(bread @ within_root.T @ within * (both[-1] - effects @ within), groups)
    errors = np.linalg.norm([within_scores, within_scores - pooled_scores], axis=2)
    errors = errors * np.sqrt(count / (count - 1)) + 1e-300
    moves = bread @ within_root.T @ effects
    alone = t_two_sided(moves / errors[1], count - 1)
    together = _joint_p(moves, within_scores - pooled_scores, count)
    p = np.minimum(len(places) * alone, np.maximum(alone, together))
    estimates = specimen.estimates[places]
    figures = np.column_stack([estimates, estimates + moves, errors[0], p])
    return [Contrast(int(place), *row) for place, row in zip(places, figures.tolist(), strict=True)]
