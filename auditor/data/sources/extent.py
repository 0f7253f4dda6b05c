"""Where the data of a text table or a sheet starts and ends.

One rule finds both: a row of data has a figure in a column of figures. Rows without one are passed over
between the header and the data, at the end, and where they head another table. Elsewhere they stay, so that
a stray word is refused with its row and never cuts a table short.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import takewhile

from auditor.data.headers import folded
from auditor.data.types.dates import looks_like_a_date
from auditor.data.types.markers import is_marker
from auditor.data.types.numbers import spelling
from auditor.results import Assumption
from auditor.wording import counted

Row = Sequence[str]

COMMENT = re.compile(r"\s*(?:#+(?![\d#]|N/|DIV/|[A-Z]+[!?])|%+ |//)\s*")
_MOST_SUBHEADERS = 5
_TELLING_ROWS = 12  # enough to outvote that many
_SHOWN = 40  # characters of a row that is named
_NOTE = re.compile(r"[*(©]|`{3}|[^\W\d][\w ]{0,20}:(?: |$)|(?:\S+ ){3}")
_WORD = re.compile(r"(?![<>≤≥]).*[^\W\d]|[-=_+]{2}|[(\[]?[%$€£°‰]")  # <LOD is a measurement
_UNIT_OR_PHRASE = re.compile(r"[(\[{]|[-=_+]{2}|[^\W\d]\S* \S")


class _Kind(Enum):
    EMPTY = auto()
    DATA = auto()
    LABEL = auto()  # a row of data that lacks its figures, or a title
    PROSE = auto()


def is_filled(row: Row) -> bool:
    return any(map(str.strip, row))


def _is_figure(cell: str) -> bool:
    return any(map(str.isdigit, cell)) and bool(spelling(cell) or looks_like_a_date(cell))


def _named(row: Row) -> str:
    text = ", ".join(filter(None, map(str.strip, row)))
    return f"'{text if len(text) <= _SHOWN else text[: _SHOWN - 1] + '…'}'"


@dataclass(frozen=True)
class Ending:
    end: int  # the rows from here on are no part of the table
    skipped: frozenset[int]  # and neither are these
    notes: tuple[Assumption, ...]
    at_another_table: bool = False


@dataclass(frozen=True)
class Body:
    """What the rows of one table look like."""

    header: Row
    figures: tuple[int, ...]  # the places of the columns of numbers or dates
    missing: frozenset[str]
    double_spaced: bool

    @classmethod
    def under(cls, header: Row, rows: Sequence[Row], missing: frozenset[str]) -> "Body":
        """`rows` are the first below the header."""
        first = list(takewhile(is_filled, rows[:_TELLING_ROWS]))
        if len(first) <= _MOST_SUBHEADERS:
            first = list(filter(is_filled, rows))[:_TELLING_ROWS]
        figures = []
        for place in range(len(header)):
            cells = [row[place].strip() for row in first if place < len(row)]
            telling = [cell for cell in cells if cell and cell not in missing and not is_marker(cell)]
            if telling and 2 * sum(map(_is_figure, telling)) >= len(telling):
                figures.append(place)
        spaced = sum(not is_filled(row) for row in rows[:_TELLING_ROWS]) >= _TELLING_ROWS // 2
        return cls(header, tuple(figures), missing, spaced)

    def _kind(self, row: Row) -> _Kind:
        filled = [cell.strip() for cell in row if cell.strip()]
        if not filled:
            return _Kind.EMPTY
        if not self.figures or len(self.header) < 2:
            return _Kind.DATA
        first = row[0].strip()
        is_note = bool(COMMENT.match(first) or _NOTE.match(first)) and not is_marker(first)
        if is_note and (len(filled) == 1 or (0 in self.figures and not _is_figure(first))):
            return _Kind.PROSE
        cells = [cell for place in self.figures if place < len(row) and (cell := row[place].strip())]
        if any(cell in self.missing or is_marker(cell) or _is_figure(cell) for cell in cells):
            return _Kind.DATA
        words = [cell for cell in cells if _WORD.match(cell)]
        if len(words) == 1:  # as likely a slip in one cell, unless more speaks against it
            is_alone = len(filled) == 1 and not words[0][0].isdigit()
            return _Kind.PROSE if is_alone or _UNIT_OR_PHRASE.match(words[0]) else _Kind.DATA
        return _Kind.PROSE if words or len(row) == 1 else _Kind.DATA if cells else _Kind.LABEL

    def is_data(self, row: Row) -> bool:
        return self._kind(row) == _Kind.DATA and not self._repeats_header(row)

    def _repeats_header(self, row: Row) -> bool:
        return (
            folded(row[0] if row else "") == folded(self.header[0])
            and all(folded(cell) == folded(name) for cell, name in zip(row, self.header, strict=False))
            and len(row) >= len(self.header)
        )

    def start(self, rows: Sequence[Row], name: str) -> tuple[int, list[Assumption]]:
        """How many of the rows below the header belong to it, such as units or a survey's questions."""
        leading = list(takewhile(lambda row: self._kind(row) in (_Kind.EMPTY, _Kind.PROSE), rows))
        extra = list(filter(is_filled, leading))
        if not 0 < len(extra) <= _MOST_SUBHEADERS:
            return 0, []
        passed = f"{counted(len(extra), 'row')} with no figures, from {_named(extra[0])}"
        text = f"Passed over under the header of {name}: {passed}."
        return len(leading), [Assumption(text, changes_rows=True)]

    def ending(self, rows: Sequence[Row], name: str, are_last: bool) -> Ending:
        """`rows` follow one another, and start within the table."""
        skipped: list[int] = []
        since = 0  # the rows from here on have not been data
        for at, row in enumerate(rows):
            if since < at and self._heads_a_table(row, rows[since:at]):
                return self._ended(rows, since, skipped, name, at_another_table=True)
            if self._repeats_header(row):
                skipped.append(at)
                since = at + 1
            elif self._kind(row) == _Kind.DATA:
                skipped += [
                    k
                    for k in range(since, at)
                    if rows[k] and COMMENT.match(rows[k][0]) and self._kind(rows[k]) == _Kind.PROSE
                ]
                since = at + 1
        return self._ended(rows, since if are_last else len(rows), skipped, name, at_another_table=False)

    def _heads_a_table(self, row: Row, above: Sequence[Row]) -> bool:
        """`above` are the rows since the last one of data."""
        kinds = {self._kind(other) for other in above} - ({_Kind.EMPTY} if self.double_spaced else set())
        count = sum(map(bool, map(str.strip, row)))
        if count < 2 or not kinds or (kinds == {_Kind.LABEL} and not self._repeats_header(row)):
            return False
        if self._repeats_header(row) or (row[0].strip() and folded(row[0]) == folded(self.header[0])):
            return True
        if _Kind.EMPTY not in kinds or _is_figure(row[0].strip()):
            return False
        if (
            self.figures
            and len(row) < len(self.header)
            and (0 in self.figures or len(row) <= self.figures[-1])
        ):
            return True  # a list of facts, such as "Rows,60"
        has_title = len(kinds) > 1
        is_words = all(
            _WORD.match(cell.strip()) and not is_marker(cell.strip()) for cell in row if cell.strip()
        )
        is_wide = count >= len(self.header) - 1 or len(row) != len(self.header)
        kind = self._kind(row)
        return is_words and (has_title or (kind == _Kind.PROSE and is_wide)) and kind != _Kind.LABEL

    def _ended(
        self, rows: Sequence[Row], since: int, skipped: list[int], name: str, at_another_table: bool
    ) -> Ending:
        # Rows that only lack their figures still belong to the table, up to a gap or a remark.
        end = since + len(list(takewhile(lambda row: self._kind(row) == _Kind.LABEL, rows[since:])))
        notes = []
        if skipped:
            notes.append(f"Comments or repeats of the header among the rows of {name} were passed over.")
        if below := next(filter(is_filled, rows[end:]), None):
            what = "Another table follows, and was" if at_another_table else "The notes from there on were"
            notes.append(f"The table in {name} ends above {_named(below)}. {what} left out.")
        found = tuple(Assumption(note, changes_rows=True) for note in notes)
        return Ending(end, frozenset(skipped), found, at_another_table)
