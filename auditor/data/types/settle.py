"""Decides from a whole column's evidence what it holds and how to read it, or refuses."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from auditor.arrays import Floats
from auditor.config.schema import DataSpec
from auditor.data.frame import Kind, arrow_strings
from auditor.data.parts import Parts
from auditor.data.sources.source import Clues
from auditor.data.table import Request
from auditor.data.totals import is_total
from auditor.data.types import dates
from auditor.data.types.day_order import day_first, has_impossible_date, starts_mid_year
from auditor.data.types.decimal_mark import decimal_mark
from auditor.data.types.evidence import BOOLEANS, Evidence
from auditor.data.types.markers import never_a_level
from auditor.data.types.numbers import Mark, read_numbers
from auditor.data.types.strays import refuse_strays, stray_error
from auditor.errors import AuditError
from auditor.results import Assumption
from auditor.wording import listed


@dataclass(frozen=True)
class Reading:
    kind: Kind
    read: Callable[[pa.Array], Floats] | None = None  # from cells of text to values
    missing: frozenset[str] = frozenset()  # levels, or numeric codes, that are still to be made missing
    notes: tuple[Assumption, ...] = ()


def read_booleans(cells: pa.Array) -> Floats:
    return np.array([BOOLEANS.get(cell.lower(), np.nan) for cell in cells.to_pylist()], float)


def _gist(level: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", level).casefold().rstrip(".,;").split())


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
        self.marks: set[Mark] = {mark for clue in clues for mark in clue.marks}
        self.markers = {marker for clue in clues for marker in clue.markers}
        for name, column in evidence.items():
            if column.is_numeric() and not self._stays_text(name):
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

    def wants_text(self, name: str) -> bool:
        """Whether a column of numbers, such as 20200131, is to be read by `date_format`."""
        is_order = name == self.request.order
        return is_order and bool(self.spec.date_format) and "number" in self.evidence[name].details("typed")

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
        present = column.kinds()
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
        if grouped := [seen for gap, seen in column.details("doubt").items() if gap != mark]:
            notes.append(f"In '{name}', {grouped[0].text} and its like were read as thousands.")
        return Reading(
            "number",
            partial(read_numbers, mark=mark),
            frozenset(self.spec.missing),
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
        return Reading("date", read) if fits or needs_it else None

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
            if length and name == self.request.order and starts_mid_year(self.parts, name, length):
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
        if any(form and not re.search(r"\d{4}", seen.text) for form, seen in forms.items()):
            turn = dates.CENTURY_TURN
            notes.append(f"Two-digit years in '{name}' were read as {1900 + turn} to {1999 + turn}.")
        return Reading(
            "date",
            partial(dates.read_dates, day_first=first),
            notes=tuple(Assumption(note, name == self.request.order) for note in notes),
        )

    def _text(self, name: str) -> Reading:
        column = self.evidence[name]
        quotes_text = all(clue.quotes_text for clue in self.clues)
        found = [seen.text for seen in column.details("marker").values()]
        missing = [
            cell for cell in found if never_a_level(cell) or (cell in self.markers and not quotes_text)
        ]
        notes = []
        if missing:
            notes.append(f"In '{name}', {quoted(missing)} was read as missing.")
        if kept := [cell for cell in found if cell not in missing]:
            notes.append(
                f"In '{name}', {quoted(kept)} was kept as a level. If it means missing, list it under "
                "`missing`."
            )
        spellings: dict[str, list[str]] = {}
        for level in sorted((column.names or set()) - set(missing)):
            spellings.setdefault(_gist(level), []).append(level)
        if twins := [" / ".join(map(repr, same)) for same in spellings.values() if len(same) > 1]:
            notes.append(
                f"Levels of '{name}' that differ only in case or typing were kept apart: {listed(twins, 3)}."
            )
        if totals := [same[0] for same in spellings.values() if is_total(same[0])]:
            notes.append(
                f"'{name}' has the level {quoted(totals)}. If those rows are totals, leave them out with "
                "`where`."
            )
        return Reading("text", missing=frozenset(missing), notes=tuple(map(Assumption, notes)))
