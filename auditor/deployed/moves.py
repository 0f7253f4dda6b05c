"""Which coefficients a refit to the new rows would move."""

from typing import NamedTuple

import numpy as np

from auditor.deployed.model import FrozenModel
from auditor.deployed.scores import DESIGN, Scores


class Move(NamedTuple):
    column: int
    refitted: float
    t: float


def moves_in(model: FrozenModel, scores: Scores, of_mean: float, of_slopes: float) -> list[Move]:
    """What a refit makes of each coefficient that these rows can determine, largest move first.

    `of_mean` and `of_slopes` are design effects.
    """
    moments = scores.moments
    if moments.refit_error is None or not len(moments.refit.kept):
        return []
    refit, columns = moments.refit, moments.refit.kept - DESIGN.start
    uncentring = np.eye(len(columns))
    uncentring[0] -= moments.centre[refit.kept]
    bread = uncentring @ np.linalg.inv(refit.r)
    changes, doubt = bread @ refit.effects, model.doubt[:, columns] @ uncentring.T
    effects = np.array([of_mean, *[of_slopes] * (len(columns) - 1)])
    variances = bread**2 @ effects * max(moments.refit_error, scores.unit) ** 2
    t = changes / np.sqrt(variances + (doubt**2).sum(axis=0) * model.understatement)
    moves = map(Move, columns.tolist(), (model.estimates[columns] + changes).tolist(), t.tolist())
    return sorted(moves, key=lambda move: -abs(move.t))
