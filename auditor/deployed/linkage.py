"""The dependence to allow for among the scored rows."""

from functools import reduce

import numpy as np

from auditor.config import Config
from auditor.deployed.dependence import Arrangement, Dependence
from auditor.deployed.model import FrozenModel
from auditor.deployed.profile import CLIP
from auditor.deployed.scores import CONSTANT, ERROR, FITTED, Scores
from auditor.design.sequence import numbers


def _arrangement(config: Config, scores: Scores) -> Arrangement:
    return Arrangement(scores.sample.frame[scores.sample.typical], config.order)


def of_errors(model: FrozenModel, config: Config, scores: Scores) -> tuple[Dependence, Dependence]:
    """Of the errors and of their sizes. Training sets it where it can: here, a break would pass for it."""
    stored = model.stored
    if stored and stored.is_arranged_as(config):
        return stored.reference.of_errors, stored.reference.of_sizes
    moments, arrangement = scores.moments, _arrangement(config, scores)
    sampled, refit = scores.sampled[:, scores.sample.typical], moments.refit
    errors = sampled[ERROR] - sampled[CONSTANT] * moments.bias
    if moments.refit_error is not None:
        errors = sampled[ERROR] - np.linalg.solve(refit.r, refit.effects) @ sampled[refit.kept]
    if config.order and stored:
        times = numbers(arrangement.frame, config.order)
        times = times - times.mean()
        errors = errors - times * (times @ errors) / (times @ times or 1)
    errors = np.clip(errors / max(scores.unit, float(errors.std())), -CLIP, CLIP)
    steps = np.diff((sampled[FITTED] + sampled[ERROR]) / sampled[CONSTANT])[
        arrangement.clock.has_earlier(1)[1:]
    ]
    in_sequence = bool(config.order) or 0.1 < int((steps > 0).sum()) / max(len(steps), 1) < 0.9
    found = arrangement.measure(errors, in_sequence), arrangement.measure(np.abs(errors), in_sequence)
    if not stored:
        return found
    return found[0].at_least(stored.reference.of_errors), found[1].at_least(stored.reference.of_sizes)


def of_design(config: Config, scores: Scores) -> Dependence:
    """The strongest in any column. Correlated errors harm a slope only if its column is correlated too."""
    arrangement, sampled = _arrangement(config, scores), scores.sampled[:, scores.sample.typical]
    columns = (sampled[place] / sampled[CONSTANT] for place in scores.moments.nested.kept[1:])
    return reduce(Dependence.at_least, map(arrangement.measure, columns), Dependence())
