"""Settles from a whole column whether 01/02/2020 has the day or the month first."""

from functools import partial

import numpy as np

from auditor.data.frame import Frame, Labels
from auditor.data.parts import Parts
from auditor.data.types.dates import fields_of, read_dates
from auditor.data.types.evidence import Seen
from auditor.data.types.markers import is_marker
from auditor.errors import AuditError


def _days(name: str, frame: Frame) -> set[tuple[int, int, int]]:
    column = frame.columns[name]
    if not isinstance(column, Labels):
        return set()
    _, fields = fields_of(column.levels, "year last")
    packed = np.unique(fields["year"] * 10_000 + fields["first"] * 100 + fields["middle"]).astype(int)
    return {(day // 100 % 100, day % 100, day // 10_000) for day in packed.tolist()}


def day_first(parts: Parts, name: str, example: Seen) -> bool:
    days = set().union(*parts.map(partial(_days, name)))
    firsts, middles, years = (set(field) for field in zip(*days, strict=True))
    # 21/03/05 and its neighbours could as well be days of March 2021.
    year_may_lead = max(years) <= 31 and max(middles) <= 12 and len(years) > len(firsts)
    for_day, for_month = sum(day[0] > 12 for day in days), sum(day[1] > 12 for day in days)
    if (for_day or for_month) and not year_may_lead:
        return for_day >= for_month  # any date that disagrees is refused, with its row, when it is read
    if all(first == middle for first, middle, _ in days) and not year_may_lead:
        return True
    raise AuditError(
        f"Column '{name}' has dates such as {example}, and no row settles which part is the day. Set "
        "`date_format` under `data`, such as '%d/%m/%Y' for the day first or '%m/%d/%Y' for the month first."
    )


def _impossible(name: str, frame: Frame) -> bool:
    column = frame.columns[name]
    if not isinstance(column, Labels):
        return False
    neither = np.isnan(read_dates(column.levels, True)) & np.isnan(read_dates(column.levels, False))
    return not all(is_marker(column.names[level]) for level in np.flatnonzero(neither))


def has_impossible_date(parts: Parts, name: str) -> bool:
    """Whether cells such as 20-45-17 show the column to hold codes."""
    return any(list(parts.map(partial(_impossible, name))))
