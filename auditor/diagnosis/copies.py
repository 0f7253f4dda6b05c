"""Whether rows are repeated more often than coarse data would repeat them by chance."""

from dataclasses import dataclass

import numpy as np

from auditor.arrays import Floats, Mask
from auditor.config import Config
from auditor.design.sequence import GROUP, numbers
from auditor.diagnosis.repeats import equal_pairs, fingerprint
from auditor.diagnosis.specimen import Specimen
from auditor.stats.tails import count_tail

_MARGIN = 3  # chance repeats are estimated roughly, so the count must pass them by this factor


@dataclass(frozen=True)
class Copies:
    rows: Mask  # of the sample: each copy after the first
    share: float = 0.0  # of all rows
    narrowing: float = 1.0  # sound over reported standard error


def telling_columns(config: Config) -> tuple[str, ...]:
    """Rows at different times or in different groups are not copies, whatever else they share."""
    return tuple(name for name in (config.order, config.group and GROUP) if name)


def find_copies(specimen: Specimen, fingerprints: Floats | None) -> Copies:
    """`fingerprints` come from all the rows; without them the sample is all there is."""
    none = Copies(np.zeros(len(specimen), bool))
    if fingerprints is not None and not equal_pairs(fingerprints):
        return none
    frame, typical = specimen.sample.frame, specimen.sample.typical
    keys = [numbers(frame, name) for name in telling_columns(specimen.config)]
    values = [m.values for m in specimen.measures] + [f.codes.astype(float) for f in specimen.factors]
    settings = fingerprint([np.zeros(len(frame)), *values, *keys])
    whole = fingerprint([settings, specimen.response])
    fingerprints = whole[typical] if fingerprints is None else fingerprints
    pairs, count = equal_pairs(fingerprints), np.count_nonzero(typical)
    # By chance: rows with equal predictors, times the rate of equal responses once the predictors are known.
    possible = max(count * (count - 1) / 2, 1)
    sharper = max(float(np.std(specimen.response) / np.std(specimen.response - specimen.fitted)), 1)
    same_settings, same_response = equal_pairs(settings[typical]), equal_pairs(specimen.response[typical])
    # Where both are coarse, rows can agree for good reasons, such as list prices. Then only a table in
    # which hardly any row stands alone is evidence.
    lone = np.mean(np.unique(fingerprints, return_counts=True)[1] == 1)
    everywhere = pairs / (len(fingerprints) * (specimen.n - 1) / 2)
    if everywhere < 0.25 * min(same_settings, same_response) / possible and lone > 0.02:
        return none
    rate = same_settings * same_response / possible**2
    expected = _MARGIN * sharper * rate * len(fingerprints) * (specimen.n - 1) / 2
    if pairs <= expected or count_tail(pairs, max(expected, 0.01)) > 1e-4:
        return none
    later = np.ones(len(frame), bool)
    later[np.unique(whole, return_index=True)[1]] = False
    share = 1 - len(np.unique(fingerprints)) / len(fingerprints)
    return Copies(later, share, float(np.sqrt(1 + 2 * pairs / len(fingerprints))))
