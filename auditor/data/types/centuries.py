"""Settles the century of two-digit years from the whole column, so that a series stays in one piece."""

from collections.abc import Callable, Set
from functools import partial

import numpy as np

from auditor.arrays import Floats
from auditor.data.frame import Frame, Labels
from auditor.data.parts import Parts
from auditor.errors import AuditError

LAST_YEAR = 2049  # of the hundred that two digits stand for, unless that would cut a series in two
_CLEARLY_WIDER = 2  # times the gap around that year, for another gap to be taken for the series' ends


def full_year(short: Floats, last_year: int) -> Floats:
    return last_year - (last_year - short) % 100


def last_year_of(name: str, years: Set[int]) -> int:
    """The series ends where the widest stretch of unused two-digit years begins."""
    used = np.sort(full_year(np.array(list(years)), LAST_YEAR))
    gaps = np.diff(used, append=used[0] + 100)
    if len(used) == 100:
        raise AuditError(
            f"Column '{name}' has two-digit years that fill a century, so it is unclear which come first. "
            "Write the years in full."
        )
    return int(used[gaps.argmax()]) if gaps.max() >= _CLEARLY_WIDER * gaps[-1] else LAST_YEAR


def short_years(parts: Parts, name: str, read: Callable[..., Floats]) -> set[int]:
    """The two-digit years of a column that `read(cells, last_year=...)` turns into days."""
    return set().union(*parts.map(partial(_short_years, name, read)))


def _short_years(name: str, read: Callable[..., Floats], frame: Frame) -> set[int]:
    column = frame.columns[name]
    if not isinstance(column, Labels):
        return set()
    days, earlier = (read(column.levels, last_year=year) for year in (LAST_YEAR, LAST_YEAR - 100))
    moved = np.floor(days[~np.isnan(days) & (days != earlier)])
    return set(((moved.astype("M8[D]").astype("M8[Y]").astype(int) + 1970) % 100).tolist())
