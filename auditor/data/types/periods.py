"""Times in an order that only the whole column gives away: 2015.10, 10.2015, 2011-12, and 98, 99, 0, 1."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from auditor.arrays import Floats
from auditor.data.frame import Frame, Kind, Labels, spelled
from auditor.data.parts import Parts
from auditor.data.types.centuries import full_year, last_year_of
from auditor.data.types.dates import first_day
from auditor.data.types.markers import is_marker
from auditor.errors import AuditError

_FIRST_CELLS = 200  # enough to see a century of years turn
_STEADY = 0.7  # of the steps in a column that counts round a cycle
_LONGEST_STEP = 10  # years, as between censuses
_UNUSED_YEARS = 10  # of a century: a counter from 0 to 99 leaves none
_FEWEST_MONTHS = 3
_NAMES_YEARS = re.compile(r"year|\byr|yy|jahr|ann[ée]e|año", re.IGNORECASE)

_YEAR, _MONTH = r"(?P<year>1[5-9]\d\d|2[01]\d\d)", r"(?P<month>0?[1-9]|1[012])"
# By what a reader is told. A number loses the last zeros of 10.2020.
_FORMS = {
    "years and months": re.compile(rf"{_YEAR}\.(?P<month>[1-9]|1[012])"),
    "months and years": re.compile(rf"{_MONTH}(?:\.|(?=\d{{4}}$))(?P<year>1[89]\d{{0,2}}|2(?:0\d{{0,2}})?)"),
    "fiscal years": re.compile(rf"(?:FY ?)?{_YEAR}[-/](?P<next>\d\d)", re.IGNORECASE),
}
_SHORT_YEARS = "years from "


@dataclass(frozen=True)
class Periods:
    form: str
    values: Mapping[str, float]  # of each cell

    @property
    def kind(self) -> Kind:
        return "date" if self.form in _FORMS else "number"

    def read(self, cells: pa.Array) -> Floats:
        return np.array([self.values.get(cell, np.nan) for cell in cells.to_pylist()], float)


def first_cells(parts: Parts, name: str) -> list[str]:
    """How a column starts, without the cells that repeat the one before."""
    return next(parts.map(partial(_first_changes, name)))


def _first_changes(name: str, frame: Frame) -> list[str]:
    column = frame.columns[name]
    values = column.codes if isinstance(column, Labels) else column
    changes = np.flatnonzero(np.diff(values, prepend=np.nan) != 0)[:_FIRST_CELLS]
    return [cell for cell in spelled(column[changes]) if cell and not is_marker(cell)]


def runs_round(values: Floats, first: int, length: int, longest_step: int = 1) -> bool:
    """Whether a count that starts partway through its cycle runs past its end, as in Nov, Dec, Jan."""
    steps = np.diff(values)
    onward = steps % length <= longest_step
    return bool(
        (onward & (steps < 0)).any() and values[0] >= first + longest_step and onward.mean() > _STEADY
    )


def may_be_periods(name: str, start: Sequence[str]) -> bool:
    """Whether numbers that start so have to be seen as they were written."""
    fits = any(all(map(form.fullmatch, start)) for form in _FORMS.values())
    return bool(start) and (fits or _may_be_short_years(name, start))


def periods_in(name: str, cells: Collection[str], start: Sequence[str], known: str) -> Periods | None:
    """`cells` are all the distinct ones. `known` is the form that an earlier table showed, if any."""
    cells = sorted(cell for cell in cells if not is_marker(cell))
    for form, pattern in _FORMS.items():
        fields = [match.groupdict() for match in map(pattern.fullmatch, cells) if match]
        if cells and len(fields) == len(cells) and (form == known or _is_borne_out(name, form, fields)):
            years = np.array([int(field["year"].ljust(4, "0")) for field in fields])
            days = first_day(years, np.array([int(field.get("month", 1)) for field in fields]))
            return Periods(form, dict(zip(cells, days.tolist(), strict=True)))
    if cells and _are_two_digits(cells) and (first := _first_year(name, cells, start, known)):
        return Periods(f"{_SHORT_YEARS}{first}", {c: float(first + (int(c) - first) % 100) for c in cells})
    return None


def _is_borne_out(name: str, form: str, fields: Sequence[Mapping[str, str]]) -> bool:
    if form == "fiscal years":
        return len(fields) > 1 and all((int(f["year"]) + 1) % 100 == int(f["next"]) for f in fields)
    months = {int(field["month"]) for field in fields}
    if form == "months and years":
        return len(months) >= _FEWEST_MONTHS and any(len(field["year"]) == 4 for field in fields)
    if {1, 9, 11} <= months and 10 not in months:
        raise AuditError(
            f"Column '{name}' holds years and months, such as {fields[0]['year']}.11, but was stored as "
            "numbers, so January (.1) and October (.10) are the same. Store it as text, or write 2015-10."
        )
    # Quarters and tenths of a year are in order as numbers, as are 2015.1, 2015.11 and 2015.12.
    return max(months) >= 10 and not months <= {1, 11, 12}


def _are_two_digits(cells: Sequence[str]) -> bool:
    return all(re.fullmatch(r"[0-9]{1,2}", cell) for cell in cells)


def _may_be_short_years(name: str, start: Sequence[str]) -> bool:
    if not _are_two_digits(start):
        return False
    years = np.array(start, float)
    turns = any(runs_round(way, 0, 100, _LONGEST_STEP) for way in (years, 99 - years))
    return turns or bool(_NAMES_YEARS.search(name))


def _first_year(name: str, cells: Sequence[str], start: Sequence[str], known: str) -> int | None:
    """None unless the years run from one century into the next."""
    if known.startswith(_SHORT_YEARS):
        return int(known.removeprefix(_SHORT_YEARS))
    short = np.unique(np.array(cells, int))
    hole, turn = np.diff(short).max(initial=0), short[0] + 100 - short[-1]
    if turn > _LONGEST_STEP or hole <= max(_UNUSED_YEARS, turn) or not _may_be_short_years(name, start):
        return None
    return int(full_year(short, last_year_of(name, set(short.tolist()))).min())
