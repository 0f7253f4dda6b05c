"""How the audit's one false-alarm rate is shared among the parts of the diagnosis."""

from typing import Literal

import numpy as np

from auditor.diagnosis.specimen import Specimen

Part = Literal["mean", "variance", "correlation", "rows", "breaks"]
SHARES: dict[Part, float] = {"mean": 0.25, "variance": 0.22, "correlation": 0.22, "rows": 0.2, "breaks": 0.11}
SMALL_SAMPLE = 150  # rows
# With few rows a missed fault is far likelier than a false alarm, so the rate is raised there.
_ROWS, _RAISED_BY = (60, SMALL_SAMPLE), (1.75, 1.0)
# Two rows that move a slope are a fact, and their chance is only an upper bound, so it has no share.
_INFLUENCE_ROWS, _INFLUENCE_TIMES_THE_RATE = (50, 100), (1.1, 0.25)


def levels_for(specimen: Specimen) -> dict[Part, float]:
    rate, raised = specimen.config.false_alarm_rate, float(np.interp(specimen.n, _ROWS, _RAISED_BY))
    # Not for rows: among few, the end of a funnel or of a heavy tail already passes for an outlier.
    return {part: share * rate * (1 if part == "rows" else raised) for part, share in SHARES.items()}


def influence_level(specimen: Specimen) -> float:
    times = np.interp(specimen.n, _INFLUENCE_ROWS, _INFLUENCE_TIMES_THE_RATE)
    return specimen.config.false_alarm_rate * float(times)
