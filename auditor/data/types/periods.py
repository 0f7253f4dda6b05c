"""Times in an order that only the whole column gives away: 2015.10, 10.2015, 2011-12, and 98, 99, 0, 1."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa

from auditor.arrays import Floats
from auditor.data.frame import Frame, Labels, spelled
from auditor.data.parts import Parts
from auditor.data.types.centuries import full_year, last_year_of
from auditor.data.types.dates import first_day
from auditor.data.types.markers import is_marker
from auditor.errors import AuditError

_FIRST_CELLS = 200  # enough to see a century of years turn
_STEADY = 0.7  # of the steps in a column that counts round a cycle
_UNUSED_YEARS = 10  # of a century: a counter from 0 to 99 leaves none
_YEAR = r"(1[5-9]\d\d|2[01]\d\d)"
_YEAR_DOT_MONTH = re.compile(rf"{_YEAR}\.(0?[1-9]|1[012])")
# A number loses the last zeros of 10.2020.
_MONTH_DOT_YEAR = re.compile(r"(0?[1-9]|1[012])\.(1[89]\d{0,2}|2(?:0\d{0,2})?)")
_FISCAL_YEAR = re.compile(rf"(?:FY ?)?{_YEAR}[-/](\d\d)", re.IGNORECASE)


@dataclass(frozen=True)
class Periods:
    days: Mapping[str, float]  # for each cell
    called: str

    def read(self, cells: pa.Array) -> Floats:
        return np.array([self.days.get(cell, np.nan) for cell in cells.to_pylist()], float)


def first_cells(parts: Parts, name: str) -> list[str]:
    """How a column starts, without the cells that repeat the one before."""
    return next(islice(parts.map(partial(_first_changes, name)), 1))


def _first_changes(name: str, frame: Frame) -> list[str]:
    column = frame.columns[name]
    values = column.codes if isinstance(column, Labels) else column
    changes = np.flatnonzero(np.diff(values, prepend=np.nan) != 0)[:_FIRST_CELLS]
    return [cell for cell in spelled(column[changes]) if cell and not is_marker(cell)]


def runs_round(values: Floats, first: int, length: int) -> bool:
    """Whether a count that starts partway through its cycle runs past its end, as in Nov, Dec, Jan."""
    steps = np.diff(values)
    return bool(1 - length in steps and values[0] != first and np.mean(steps % length == 1) > _STEADY)


def may_be_periods(start: Sequence[str]) -> bool:
    """Whether numbers that start so have to be seen as they were written."""
    dotted = any(all(map(form.fullmatch, start)) for form in (_YEAR_DOT_MONTH, _MONTH_DOT_YEAR))
    return bool(start) and (dotted or _turns_a_century(start))


def periods_in(name: str, cells: Collection[str], start: Sequence[str]) -> Periods | None:
    """`cells` are all the distinct ones."""
    cells = sorted(cell for cell in cells if not is_marker(cell))
    found, called = None, ""
    if pairs := _parts_of(cells, _YEAR_DOT_MONTH):
        found, called = _months_after_years(name, pairs), "years and months"
    elif (pairs := _parts_of(cells, _MONTH_DOT_YEAR)) and any(len(year) == 4 for _, year in pairs):
        found, called = [(int(year.ljust(4, "0")), int(month)) for month, year in pairs], "months and years"
    elif (pairs := _parts_of(cells, _FISCAL_YEAR)) and all((int(a) + 1) % 100 == int(b) for a, b in pairs):
        found, called = [(int(year), 1) for year, _ in pairs], "fiscal years"
    elif _turns_a_century(start) and _are_two_digits(cells) and len(cells) <= 100 - _UNUSED_YEARS:
        last = last_year_of(name, set(map(int, cells)))
        found = [(int(full_year(np.array(int(cell)), last)), 1) for cell in cells]
        called = f"the years {min(found)[0]} to {max(found)[0]}"
    if not found or len(found) < 2:
        return None
    return Periods(dict(zip(cells, first_day(*np.transpose(found)).tolist(), strict=True)), called)


def _parts_of(cells: Sequence[str], form: re.Pattern[str]) -> list[tuple[str, str]]:
    """Empty unless every cell is of this form."""
    found = [(match[1], match[2]) for match in map(form.fullmatch, cells) if match]
    return found if len(found) == len(cells) else []


def _months_after_years(name: str, pairs: Sequence[tuple[str, str]]) -> list[tuple[int, int]] | None:
    """None for quarters and tenths of a year, which are in order as numbers."""
    written = {month for _, month in pairs}
    if any(month.startswith("0") for month in written):  # then 2015.1 is 2015.10 without its zero
        months = [int(month.ljust(2, "0")) for _, month in pairs]
        are_months = 4 < max(months) <= 12
    else:
        months = [int(month) for _, month in pairs]
        are_months = max(months) >= 10
        if {"1", "9", "11"} <= written and "10" not in written:
            raise AuditError(
                f"Column '{name}' holds years and months, such as {pairs[0][0]}.11, but was stored as "
                "numbers, so January (.1) and October (.10) are the same. Store it as text, or write 2015-10."
            )
    return (
        [(int(year), month) for (year, _), month in zip(pairs, months, strict=True)] if are_months else None
    )


def _are_two_digits(cells: Sequence[str]) -> bool:
    return all(re.fullmatch(r"[0-9]{1,2}", cell) for cell in cells)


def _turns_a_century(start: Sequence[str]) -> bool:
    if not _are_two_digits(start):
        return False
    years = np.array(start, float)
    return runs_round(years, 0, 100) or runs_round(99 - years, 0, 100)
