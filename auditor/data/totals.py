"""Finds the rows at the foot of a table that are totals. They go before types are settled."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from auditor.arrays import Floats
from auditor.data.frame import arrow_strings
from auditor.data.sources.source import Foot
from auditor.data.subtotals import TOTAL_LABELS
from auditor.data.types.markers import SUM
from auditor.data.types.numbers import MARKS, read_numbers, spelling

MOST_FOOT_ROWS = 8

_MEAN = r"all|average|avg|mean|mittelwert|moyenne"
_TOTAL = re.compile(rf"(?:{SUM}|(?P<mean>{_MEAN}))(?: ?\(.*\)| all.*)? ?:?", re.IGNORECASE)


def split_foot(rows: Sequence[Sequence[str]], places: Mapping[str, int]) -> tuple[int, tuple[Foot, ...]]:
    """Of a table's last rows: how many to take off, and the totals among those."""
    totals = []
    taken = 0
    for row in reversed(rows):
        filled = [cell.strip() for cell in row if cell.strip()]
        label = next((cell for cell in filled if not spelling(cell)), "")
        if _TOTAL.fullmatch(label):
            cells = {name: row[place].strip() if place < len(row) else "" for name, place in places.items()}
            cells.pop(TOTAL_LABELS, None)
            totals.append(Foot(label, cells))
        elif filled:
            break
        taken += 1
    if len(totals) == len(rows) > 1 and len({row.label for row in totals}) == 1:
        return 0, ()  # every row has the label, as when a column says "Total" for all ages
    return taken, tuple(totals)


@dataclass(frozen=True)
class Tally:
    """A numeric column's last value, and a summary of those before it."""

    last: float
    count: int
    total: float
    largest: float

    @classmethod
    def of(cls, column: Floats) -> "Tally":
        earlier = column[:-1]
        with np.errstate(all="ignore"):
            if math.isnan(total := float(earlier.sum())):
                earlier = earlier[~np.isnan(earlier)]
                total = float(earlier.sum())
        largest = max(earlier.max(initial=0), -earlier.min(initial=0))
        return cls(float(column[-1]), len(earlier), total, float(largest))

    def __add__(self, later: "Tally") -> "Tally":
        between = [] if math.isnan(self.last) else [self.last]
        total = self.total + sum(between) + later.total
        largest = max(self.largest, later.largest, *map(abs, between))
        return Tally(later.last, self.count + len(between) + later.count, total, largest)


def ends_in_sums(tallies: Mapping[str, Tally]) -> bool:
    """Whether the last row, whatever it is called, adds up the others beyond any coincidence."""
    filled = [tally for tally in tallies.values() if not math.isnan(tally.last)]
    sums = [tally for tally in filled if math.isclose(tally.last, tally.total, rel_tol=1e-4)]
    telling = [tally for tally in sums if tally.count >= 5 and abs(tally.last) > 2 * tally.largest]
    return len(telling) >= 2 or (bool(telling) and len(sums) == len(filled))


def is_summary(foot: Foot, tallies: Mapping[str, Tally], is_level: bool) -> bool:
    """Whether a row called a total bears that out, or else could not be a row of data.

    `is_level` says that rows above it have the same label.
    """
    found = _TOTAL.fullmatch(foot.label)
    is_mean = bool(found and found["mean"])
    agreeing = []
    for name, tally in tallies.items():
        if foot.cells.get(name) == foot.label:
            return True
        whole = tally + Tally(math.nan, 0, 0, 0)
        if whole.count and foot.cells.get(name):
            values = [read_numbers(arrow_strings([foot.cells[name]]), mark)[0] for mark in MARKS]
            expected = whole.total / whole.count if is_mean else whole.total
            agreeing.append(any(math.isclose(value, expected, rel_tol=5e-3) for value in values))
    if is_mean:
        return bool(agreeing) and all(agreeing) and not is_level
    return any(agreeing) or not (is_level or all(foot.cells.values()))
