"""Are large errors commoner than in training, or a few beyond any tail that training allows?"""

import math
from typing import NamedTuple

from auditor.deployed.dependence import more_often
from auditor.deployed.profile import RUNGS
from auditor.deployed.scores import Scores
from auditor.deployed.stored import StoredModel
from auditor.stats.tails import count_tail, t_two_sided

_VARIATION_OF_HEAVY_TAILS = 0.92  # of |error|: normal errors have 0.76, and t with 3 degrees of freedom 1.0
_WILD = 6  # reference errors


class Tail(NamedTuple):
    p: float
    rows: int
    beyond: float  # in reference errors


def least_likely_tail(scores: Scores, stored: StoredModel, here: float, there: float) -> Tail:
    """`here` and `there` are the design effects for the errors' sizes, now and in training."""
    n, m, reference = scores.moments.n, stored.profile.layout.n, stored.reference
    found = [
        Tail(len(RUNGS) * more_often(count / here, n / here, before / there, m / there), int(count), rung)
        for rung, count, before in zip(RUNGS, scores.beyond.tolist(), reference.beyond, strict=True)
    ]
    light = reference.variation + 2 * math.sqrt(there / m) < _VARIATION_OF_HEAVY_TAILS
    df = 6 if light else 3  # of the heaviest Student's t that training leaves open
    unmet = (rung for rung, before in zip(RUNGS, reference.beyond, strict=True) if not before)
    unheard_of = max(1.5 * min(unmet, default=math.inf), _WILD)
    for count, size in enumerate(scores.largest[scores.largest > unheard_of].tolist(), 1):
        # The two 3s pay for looking at several sizes, and for a reference that happens to be low.
        expected = 3 * n * float(t_two_sided(size * math.sqrt(df / (df - 2)), df))
        found.append(Tail(3 * count_tail(max(count / here, 1), expected), count, math.floor(size)))
    return min(found)
