"""How new rows lie along `order`: how many share a time, and the periods that they fall into."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from auditor.arrays import Floats
from auditor.config import Config
from auditor.data.frame import Frame, spell
from auditor.deployed.dependence import Layout, mates
from auditor.design.design import Design
from auditor.design.sequence import numbers
from auditor.stats.sampling import lottery

MOST_PERIODS, LEAST_IN_PERIOD = 12, 20
_GATHERED = 100_000


@dataclass(frozen=True)
class Timeline:
    layout: Layout
    starts: Floats  # of each period; empty without `order`
    names: tuple[str, ...] = ()


def _times(frame: Frame, order: str, chance: float) -> Floats:
    return numbers(frame, order)[lottery(frame.rows) < chance]


def timeline_of(design: Design, config: Config) -> Timeline:
    rows, order = design.rows, config.order
    layout = partial(Layout, rows.n, rows.group_mates if config.group else None)
    if not order:
        return Timeline(layout(0.0), np.empty(0))
    chance = min(_GATHERED / rows.n, 1)
    times = np.sort(np.concatenate(list(rows.parts.map(partial(_times, order=order, chance=chance)))))
    starts, codes = np.unique(times, return_inverse=True)
    count = int(np.clip(len(times) // LEAST_IN_PERIOD, 1, MOST_PERIODS))
    if len(starts) > count:
        starts = np.unique(times[np.arange(count) * len(times) // count])
    ends = times[np.append(np.searchsorted(times, starts[1:]), len(times)) - 1]
    kind = design.encoding.scope.kinds[order]
    names = (
        " to ".join(dict.fromkeys(spell(t, kind) for t in pair))
        for pair in zip(starts.tolist(), ends.tolist(), strict=True)
    )
    return Timeline(layout(mates(codes) / chance), starts, tuple(names))
