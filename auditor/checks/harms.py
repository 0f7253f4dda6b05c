"""Which uses of a model a fault rules out. Only a changed conclusion or a material error does that."""

from collections.abc import Sequence

import numpy as np

from auditor.arrays import Floats
from auditor.checks.grading import CLEARLY, NOT_AT_ALL, changed_conclusions, material_shift, slope_places
from auditor.diagnosis.case import Case
from auditor.diagnosis.mean_harm import MeanHarm
from auditor.diagnosis.row_harm import RowHarm
from auditor.diagnosis.whitening import Extra
from auditor.results import Use

# Errors in the fitted values, as shares of the response's standard deviation. A share of the residual
# variation alone would rule out every very good fit.
MATERIAL_MISS, MATERIAL_WORST_MISS = 0.2, 0.75
# What missed terms explain, over what their predictors explain as fitted.
MISDESCRIBED, MEANINGLESS = 0.1, 1.0
LARGE_SHIFT, LARGE_SHARE = 3, 0.3  # of a coefficient: in standard errors, and as a share of it


def _response_variance(case: Case, mass: Floats) -> float:
    """Weighted as the residuals are, and in their unit."""
    specimen = case.specimen
    weights = mass * specimen.root_weights**2
    centred = specimen.response - np.average(specimen.response, weights=weights)
    return float(weights @ centred**2 / mass.sum()) / specimen.unit**2


def ruled_out_by_terms(case: Case, harm: MeanHarm, terms: Sequence[Extra], large: bool) -> tuple[Use, ...]:
    """For missed curves, interactions and breaks. `large` says that they pass a `fail` threshold."""
    specimen, fit = case.specimen, case.fit
    mass = specimen.sample.mass * case.working.kept
    missed, variance = float(np.average(harm.misses**2, weights=mass)), _response_variance(case, mass)
    worst = float(np.average(np.abs(harm.misses[harm.worst]), weights=mass[harm.worst]))

    blamed = {name for term in terms for predictor in term.predictors for name in predictor.columns}
    own = [fit.places(term) for term in fit.encoding.terms if blamed & set(term.variables)]
    places = np.concatenate(own) if own else slope_places(case)
    directions = np.linalg.qr(fit.solution.r_inverse[places].T).Q
    fitted = float(((fit.solution.effects @ directions) ** 2).sum()) / fit.solution.n / specimen.unit**2

    others = np.setdiff1d(slope_places(case), places if blamed else [])
    before, moves = (
        values[others] / (fit.errors[others] + 1e-300) for values in (fit.estimates, harm.bias_of)
    )
    after = (before - moves) * np.sign(before) / np.sqrt(max(1 - harm.share, 1e-12))
    overturned = bool(((np.abs(before) > CLEARLY) & (after < NOT_AT_ALL) & (np.abs(moves) > 1)).any())

    far_off = missed >= MATERIAL_MISS**2 * variance or worst**2 >= MATERIAL_WORST_MISS**2 * variance
    verdicts: dict[Use, bool] = {
        "coefficients": overturned or (large and missed >= MISDESCRIBED * fitted),
        "inference": overturned or (large and missed >= MEANINGLESS * fitted),
        "prediction": large and far_off,
    }
    return tuple(use for use, ruled_out in verdicts.items() if ruled_out)


def ruled_out_by_rows(
    case: Case, harm: RowHarm, large_share: float, large_inflation: bool
) -> tuple[Use, ...]:
    mass = case.specimen.sample.mass * harm.left_out.rows
    moved = float(np.average((harm.kept.residuals - harm.left_out.residuals) ** 2, weights=mass))
    overturned = material_shift(case, harm, large_share)[1] >= LARGE_SHIFT or bool(
        changed_conclusions(case, harm)
    )
    verdicts: dict[Use, bool] = {
        "coefficients": overturned,
        "inference": overturned or large_inflation,
        "prediction": (overturned or large_inflation)
        and moved >= MATERIAL_MISS**2 * _response_variance(case, mass),
    }
    return tuple(use for use, ruled_out in verdicts.items() if ruled_out)
