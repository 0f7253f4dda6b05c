"""Which coefficients a refit to the new rows would move."""

from typing import NamedTuple

import numpy as np

from auditor.deployed.model import FrozenModel
from auditor.deployed.scores import DESIGN, Scores


class Move(NamedTuple):
    column: int
    refitted: float
    t: float


def moves_in(model: FrozenModel, scores: Scores, design_effect: float) -> list[Move]:
    """What a refit makes of each coefficient that these rows can determine, largest move first."""
    moments = scores.moments
    if moments.refit_error is None or not len(moments.refit.kept):
        return []
    refit, columns = moments.refit, moments.refit.kept - DESIGN.start
    uncentring = np.eye(len(columns))
    uncentring[0] -= moments.centre[refit.kept]
    bread = uncentring @ np.linalg.inv(refit.r)
    changes, doubt = bread @ refit.effects, model.doubt[:, columns] @ uncentring.T
    variances = (bread**2).sum(axis=1) * max(moments.refit_error, scores.unit) ** 2 * design_effect
    t = changes / np.sqrt(variances + (doubt**2).sum(axis=0) * model.understatement)
    moves = map(Move, columns.tolist(), (model.estimates[columns] + changes).tolist(), t.tolist())
    return sorted(moves, key=lambda move: -abs(move.t))
