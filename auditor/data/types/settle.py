"""Decides from a whole column's evidence what it holds and how to read it, or refuses."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from auditor.arrays import Floats
from auditor.config.schema import DataSpec
from auditor.data.frame import Kind, arrow_strings
from auditor.data.parts import Parts
from auditor.data.sources.source import Clues
from auditor.data.table import Declared, Request
from auditor.data.types import dates
from auditor.data.types.centuries import full_year, last_year_of, short_years
from auditor.data.types.day_order import day_first, has_impossible_date
from auditor.data.types.decimal_mark import decimal_mark
from auditor.data.types.evidence import BOOLEANS, Evidence
from auditor.data.types.markers import Listed, never_a_level
from auditor.data.types.numbers import Mark, read_numbers
from auditor.data.types.periods import Periods, first_cells, may_be_periods, periods_in, runs_round
from auditor.data.types.strays import MOST_NUMBER_LEVELS, refuse_strays, refuse_units, stray_error
from auditor.errors import AuditError
from auditor.results import Assumption
from auditor.wording import listed


@dataclass(frozen=True)
class Reading:
    kind: Kind
    read: Callable[[pa.Array], Floats] | None = None  # from cells of text to values
    missing: frozenset[str] = frozenset()  # levels, or numeric codes, that are still to be made missing
    notes: tuple[Assumption, ...] = ()
    declared: Declared | None = None


def read_booleans(cells: pa.Array) -> Floats:
    return np.array([BOOLEANS.get(cell.lower(), np.nan) for cell in cells.to_pylist()], float)


def quoted(texts: Sequence[str], most: int = 5) -> str:
    return listed((f"'{text}'" for text in texts), most)


class Judge:
    """Settles each column, in the light of the config and of the table's other columns."""

    def __init__(
        self,
        spec: DataSpec,
        request: Request,
        clues: Sequence[Clues],
        evidence: Mapping[str, Evidence],
        parts: Parts,
    ) -> None:
        self.spec, self.request, self.clues, self.evidence, self.parts = spec, request, clues, evidence, parts
        self.categorical = frozenset().union(*(clue.categorical for clue in clues))
        self.listed = Listed.of(spec)
        self.marks: set[Mark] = {mark for clue in clues for mark in clue.marks}
        self.markers = {marker for clue in clues for marker in clue.markers}
        for name, column in evidence.items():
            if column.is_numeric() and not self._stays_text(name) and not self._periods(name):
                self.marks |= column.marks()
                self.markers |= column.markers()

    def parser_may_be_wrong(self) -> bool:
        """Whether numbers were parsed with a decimal mark that the rest of the table puts in doubt."""
        guesses = {clue.parsed_with for clue in self.clues} - {None}
        if self.spec.decimal or not guesses:
            return False
        if self.marks:
            return self.marks != guesses
        return any("," in column.details("doubt") for column in self.evidence.values())

    @cached_property
    def _start_of_order(self) -> list[str]:
        return first_cells(self.parts, str(self.request.order))

    def _may_be_dates(self, name: str) -> bool:
        return name == self.request.order and (name not in self.request.numbers or bool(self.request.periods))

    def wants_text(self, name: str) -> bool:
        """Whether a column of numbers, such as 20200131 or 2015.10, has to be seen as it was written."""
        if not self._may_be_dates(name) or "number" not in self.evidence[name].details("typed"):
            return False
        return bool(self.spec.date_format or self.request.periods) or may_be_periods(
            name, self._start_of_order
        )

    def _periods(self, name: str) -> Periods | None:
        column = self.evidence[name]
        if not self._may_be_dates(name) or self.spec.date_format or not column.names or column.seen("typed"):
            return None
        return periods_in(name, column.names, self._start_of_order, self.request.periods)

    def notes(self) -> list[Assumption]:
        notes = []
        if self.marks == {","} and not self.spec.decimal:
            notes.append(Assumption("Numbers were read with a decimal comma."))
        if self.markers:
            notes.append(Assumption(f"Among numbers, {quoted(sorted(self.markers))} was read as missing."))
        return notes

    def _stays_text(self, name: str) -> bool:
        if name in self.request.text and name != self.request.order:
            return True
        if name in self.request.valued:
            return False
        column = self.evidence[name]
        is_code = column.seen("code") or (column.seen("padded") and len(column.details("decimals")) > 1)
        if name in self.request.identifiers:
            # As labels these need no settling: 1,234 and 01/02/2020 name a row whatever they mean.
            is_code = is_code or column.seen("zone") or column.details("doubt").get(",")
        is_label = name in self.request.factors | self.request.identifiers
        return name in self.categorical or (is_label and bool(is_code))

    def reading(self, name: str) -> Reading:
        column = self.evidence[name]
        if self._stays_text(name):
            return self._text(name)
        if formatted := self._formatted(name):
            return formatted
        if periods := self._periods(name):
            note = Assumption(f"'{name}' was read as {periods.form}.", changes_rows=True)
            return Reading(
                periods.kind, periods.read, notes=(note,), declared=Declared((), periods.values, periods.form)
            )
        present = column.kinds()
        if not present and name in self.request.factors - self.request.valued:
            return self._text(name)
        if not present:
            return Reading("number", partial(read_numbers, mark="."))
        if present == ["number"]:
            return self._numbers(name)
        if present == ["boolean"]:
            return Reading("boolean", read_booleans)
        if present == ["date"] and (found := self._dates(name)):
            return found
        refuse_strays(name, column, self.request)
        return self._text(name)

    def _numbers(self, name: str) -> Reading:
        column = self.evidence[name]
        if (none := column.none_among_counts()) and none.text not in self.markers:
            if name in self.request.factors - self.request.valued:
                return self._text(name)
            raise stray_error(name, none, "number", self.request)
        flagged = column.seen("flagged")
        # On every cell, letters belong to a few names such as 1 b, or are units, which must agree.
        if flagged and flagged.count == column.count("number"):
            if name not in self.request.valued and column.names and len(column.names) <= MOST_NUMBER_LEVELS:
                return self._text(name)
            if len(column.details("flagged")) > 1:
                refuse_units(name, flagged, column, self.request)
        delimiters = {clue.delimiter for clue in self.clues}
        mark = decimal_mark(name, column, self.spec.decimal, self.marks, delimiters)
        units = column.details("unit")
        if len(named := [seen for unit, seen in units.items() if unit or "%" in units]) > 1:
            raise AuditError(
                f"Column '{name}' mixes units: {named[0]} and {named[1]}. Put the whole column in one unit."
            )
        notes = []
        if "%" in units:
            notes.append(f"Percentages in '{name}' were read as fractions, so 5% is 0.05.")
        if flagged:
            notes.append(f"In '{name}', the flags after figures such as {flagged} were passed over.")
        if grouped := [seen for gap, seen in column.details("doubt").items() if gap != mark]:
            notes.append(f"In '{name}', {grouped[0].text} and its like were read as thousands.")
        return Reading(
            "number",
            partial(read_numbers, mark=mark),
            self.listed.under(name),
            tuple(map(Assumption, notes)),
        )

    def _formatted(self, name: str) -> Reading | None:
        """`date_format` applies to the order, and to any column of text whose first cell it fits."""
        date_format, column = self.spec.date_format, self.evidence[name]
        first = column.seen("word", "date", *(["number"] if name == self.request.order else []))
        if date_format is None or first is None or column.seen("typed"):
            return None
        read = partial(dates.read_formatted, date_format=date_format)
        fits = not np.isnan(read(arrow_strings([first.text]))[0])
        needs_it = "year last" in column.details("date") or (
            name == self.request.order and column.seen("word")
        )
        if not (fits or needs_it):
            return None
        return self._in_one_century(name, read, []) if "%y" in date_format else Reading("date", read)

    def _in_one_century(self, name: str, read: Callable[..., Floats], notes: list[str]) -> Reading:
        if years := short_years(self.parts, name, read):
            last_year = last_year_of(name, years)
            read, full = partial(read, last_year=last_year), full_year(np.array(list(years)), last_year)
            notes = [*notes, f"Two-digit years in '{name}' were read as {full.min()} to {full.max()}."]
        return self._as_dates(name, read, notes)

    def _as_dates(self, name: str, read: Callable[..., Floats], notes: list[str]) -> Reading:
        return Reading(
            "date", read, notes=tuple(Assumption(note, name == self.request.order) for note in notes)
        )

    def _dates(self, name: str) -> Reading | None:
        column = self.evidence[name]
        forms = column.details("date")
        needed = name in self.request.valued
        if cycles := [form for form in forms if form in dates.CYCLES]:
            if not needed:
                return None
            if len(forms) > 1:
                raise stray_error(name, list(forms.values())[1], "date", self.request)
            length = {"months": 12, "quarters": 4}.get(cycles[0])
            is_order = name == self.request.order
            if length and is_order and runs_round(dates.place_in_cycle(self._start_of_order), 1, length):
                raise AuditError(
                    f"Column '{name}' runs past the end of a year but gives no year, so it cannot be put in "
                    "order. Add the year, as in 'Oct 2023', or remove `order` to keep the file's order."
                )
            return Reading(
                "number", dates.read_dates, notes=(Assumption(f"'{name}' was read as numbered {cycles[0]}."),)
            )
        if not needed and not forms.keys() & {"", *dates.DAYS}:
            return None
        if not needed and name in self.request.factors and has_impossible_date(self.parts, name):
            return None
        if len(zones := column.details("zone")) > 1:
            raise AuditError(
                f"Column '{name}' has times with a zone, such as {zones['yes']}, and without, such as "
                f"{zones['no']}. Give all of them a zone, or none."
            )
        notes = [f"Times in '{name}' were converted to UTC."] if "yes" in zones else []
        first = True
        if "year last" in forms:
            first = day_first(self.parts, name, forms["year last"])
            notes.append(f"Dates in '{name}' were read with the {'day' if first else 'month'} first.")
        read = partial(dates.read_dates, day_first=first)
        has_short_years = any(form and not re.search(r"\d{4}", seen.text) for form, seen in forms.items())
        return (self._in_one_century if has_short_years else self._as_dates)(name, read, notes)

    def _text(self, name: str) -> Reading:
        column = self.evidence[name]
        quotes_text = all(clue.quotes_text for clue in self.clues)
        found = [seen.text for seen in column.details("marker").values()]
        inferred = (
            [] if quotes_text else [cell for cell in self.markers if not self.listed.settles(name, cell)]
        )
        missing = [cell for cell in found if never_a_level(cell) or cell in inferred]
        notes = []
        if missing:
            text = f"In '{name}', {quoted(missing)} was read as missing."
            if not all(map(never_a_level, missing)):
                text += f" If it is a level, set `missing: {{{name}: []}}`."
            notes.append(Assumption(text, changes_rows=True))
        if kept := [cell for cell in found if cell not in missing and not self.listed.settles(name, cell)]:
            text = f"In '{name}', {quoted(kept)} was kept as a level. "
            text += "If it means missing, list it under `missing`."
            notes.append(Assumption(text, changes_rows=True))
        return Reading("text", missing=frozenset(missing), notes=tuple(notes))
