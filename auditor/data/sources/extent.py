"""Where the data of a text table or a sheet starts and ends.

One rule finds both: a row of data has a figure in a column of figures. Rows without one are passed over
between the header and the data, at the end, and where they head another table. Elsewhere they stay, so that
a stray word is refused with its row and never cuts a table short.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise, takewhile

from auditor.data.headers import folded
from auditor.data.types.dates import looks_like_a_date
from auditor.data.types.markers import is_marker
from auditor.data.types.numbers import spelling
from auditor.results import Assumption
from auditor.wording import counted

Row = Sequence[str]

COMMENT = re.compile(r"\s*(?:#+(?![\d#]|N/|DIV/|[A-Z]+[!?])|%+ |//)\s*")
_MOST_SUBHEADERS = 10
_TELLING_ROWS = 24  # enough to outvote that many
_SHOWN = 40  # characters of a row that is named
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_PLAIN_NOTE = re.compile(r"#+ |(?:sources?|notes?|quelle)\s?: ", re.IGNORECASE)  # whatever follows it
_LONE_NOTE = re.compile(r"[#*(©]|`{3}|[^\W\d][\w ]{0,20}:(?: |$)|(?:\S+ ){3}")
_WORD = re.compile(r"(?![<>≤≥]).*[^\W\d]|[(\[]?[%$€£°‰]")  # <LOD is a measurement
_QUANTITY = re.compile(r"[-+]?\d\S*(?: \S+)?")  # such as 37.5 kg, or a slip such as 2o.5
# Units, and field widths, that start with a digit.
_UNIT = re.compile(r"1|10+ ?\D+|1/.*|10\^.*|\d+[sdn]|\d{4} ?= ?100")
_UNIT_OR_PHRASE = re.compile(r"[(\[{]|[^\W\d]\S* \S")
_RULE = re.compile(r"[-–]|[-=_+]{2,}")
_YEAR = re.compile(r"(?:19|20)\d\d")
_STATISTIC = re.compile(
    r"mean|average|avg|median|s\.?d\.?|std\.? ?(?:dev\.?)?|stdev|standard \w+"
    r"|min(?:imum)?|max(?:imum)?|count|n",
    re.IGNORECASE,
)
_PAGE = re.compile(r"\bpage\b|\bcontinued\b|\f", re.IGNORECASE)


class _Kind(Enum):
    EMPTY = auto()
    DATA = auto()
    LABEL = auto()  # a row of data that lacks its figures, or a title
    PROSE = auto()


def filled_cells(row: Row) -> list[str]:
    return [cell for cell in map(str.strip, row) if cell]


def is_filled(row: Row) -> bool:
    return any(map(str.strip, row))


def figure_in(cell: str) -> str | None:
    """Whether a cell is a number or a date."""
    if _PLAIN_NUMBER.fullmatch(cell):
        return "number"
    if not any(map(str.isdigit, cell)):
        return None
    return "number" if spelling(cell) else "date" if looks_like_a_date(cell) else None


def _is_split_sentence(cells: Sequence[str]) -> bool:
    """Such as a note in a table whose columns are set apart by spaces."""
    return 3 * sum(cell.rstrip(".,:").isalpha() for cell in cells) > 2 * len(cells) + 3


def _named(row: Row) -> str:
    text = ", ".join(filled_cells(row))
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
    figures: Mapping[int, str]  # by its place, whether a column holds numbers or dates
    missing: frozenset[str]
    double_spaced: bool

    @classmethod
    def under(cls, header: Row, rows: Sequence[Row], missing: frozenset[str]) -> "Body":
        """`rows` are the first below the header."""
        first = list(takewhile(is_filled, rows[:_TELLING_ROWS]))
        if not any(figure_in(cell) for row in first[-1:] for cell in filled_cells(row)):
            first = list(filter(is_filled, rows))[:_TELLING_ROWS]
        figures = {}
        for place in range(len(header)) if len(header) > 1 else ():
            cells = [row[place].strip() for row in first if place < len(row)]
            kinds = [
                figure_in(cell) for cell in cells if cell and cell not in missing and not is_marker(cell)
            ]
            if kinds and 2 * kinds.count(None) <= len(kinds):
                figures[place] = max(("number", "date"), key=kinds.count)
        spaced = 2 * sum(not is_filled(row) for row in rows[:_TELLING_ROWS]) >= min(len(rows), _TELLING_ROWS)
        return cls(header, figures, missing, spaced)

    def _values(self, row: Row) -> tuple[list[str], list[str]]:
        """What a row has in the columns of figures: the cells that belong there, and the others."""
        fitting, others = list[str](), list[str]()
        for place, kind in self.figures.items():
            if cell := row[place].strip() if place < len(row) else "":
                found = figure_in(cell)
                fits = found in (kind, "number") or cell in self.missing or is_marker(cell)
                (fitting if fits else others).append(cell)
        return fitting, others

    def _kind(self, row: Row) -> _Kind:
        filled = filled_cells(row)
        if not filled or not self.figures:
            return _Kind.DATA if filled else _Kind.EMPTY
        first = row[0].strip()
        if _PLAIN_NOTE.match(" ".join(row[:2]).strip()) or (
            len(filled) == 1 and _LONE_NOTE.match(first) and not is_marker(first)
        ):
            return _Kind.DATA if figure_in(first) else _Kind.PROSE
        if len(row) > len(self.header) and _is_split_sentence(filled):
            return _Kind.PROSE
        fitting, others = self._values(row)
        words = [cell for cell in others if _WORD.match(cell) and not _QUANTITY.fullmatch(cell)]
        if fitting or len(words) < len(others):
            return _Kind.DATA
        if len(words) == 1 < len(filled) and not _UNIT_OR_PHRASE.match(words[0]):
            return _Kind.DATA  # as likely a slip in one cell
        return _Kind.PROSE if words or len(row) == 1 else _Kind.LABEL

    def is_data(self, row: Row) -> bool:
        return self._kind(row) == _Kind.DATA and not self._repeats_header(row)

    def _repeats_header(self, row: Row) -> bool:
        pairs = zip(row, self.header, strict=False)
        return len(row) >= len(self.header) and all(folded(cell) == folded(name) for cell, name in pairs)

    def _is_subheader(self, row: Row) -> bool:
        filled, (fitting, others) = filled_cells(row), self._values(row)
        numbers_columns = len(filled) > 2 and filled == [f"({k + 1})" for k in range(len(filled))]
        if (
            self._kind(row) in (_Kind.EMPTY, _Kind.PROSE)
            or numbers_columns
            or all(map(_RULE.fullmatch, filled))
        ):
            return True
        # Here a word need not be alone, since a unit may be 1 and a date may be that of a release.
        words = [
            c for c in others if _UNIT.fullmatch(c) or figure_in(c) or (_WORD.match(c) and not c[0].isdigit())
        ]
        unitless = list(filter(_RULE.fullmatch, others))  # with no unit beside them, dashes may be zeros
        return bool(words) and len(words) + len(unitless) == len(others) > 1 and set(fitting) <= {"1"}

    def start(self, rows: Sequence[Row], name: str) -> tuple[int, list[Assumption]]:
        """How many of the rows below the header belong to it, such as units or a survey's questions."""
        leading = list(takewhile(self._is_subheader, rows))
        extra = list(filter(is_filled, leading))
        if not 0 < len(extra) <= _MOST_SUBHEADERS:
            return 0, []
        passed = f"{counted(len(extra), 'row')} without data, from {_named(extra[0])}"
        return len(leading), [
            Assumption(f"Passed over under the header of {name}: {passed}.", changes_rows=True)
        ]

    def ending(self, rows: Sequence[Row], name: str, are_last: bool) -> Ending:
        """`rows` follow one another, and start within the table."""
        kinds = list(map(self._kind, rows))
        repeats = {at for at, row in enumerate(rows) if self._repeats_header(row)}
        skipped: set[int] = set()
        since = 0  # the rows from here on have not been data
        for at in range(len(rows)):
            above = set(kinds[since:at]) - ({_Kind.EMPTY} if self.double_spaced else set())
            if at in repeats:
                if above and not self._starts_a_page(rows, since, at, len(repeats)):
                    return self._ended(rows, since, skipped, name, at_another_table=True)
                skipped.update(range(since, at + 1))
                since = at + 1
            elif _Kind.EMPTY in above and self._heads_a_table(rows, at, has_title=len(above) > 1):
                return self._ended(rows, since, skipped, name, at_another_table=True)
            elif kinds[at] == _Kind.DATA:
                skipped.update(
                    k for k in range(since, at) if kinds[k] == _Kind.PROSE and COMMENT.match(rows[k][0])
                )
                since = at + 1
        return self._ended(rows, since if are_last else len(rows), skipped, name, at_another_table=False)

    def _starts_a_page(self, rows: Sequence[Row], since: int, at: int, repeats: int) -> bool:
        """Whether the table goes on under this repeat of its header. A title says that it does not."""
        if titles := [" ".join(row) for row in rows[since:at] if is_filled(row)]:
            return any(map(_PAGE.search, titles))
        counts = [row[0].strip() for row in [*rows[max(since - 2, 0) : since], *rows[at + 1 : at + 2]] if row]
        steps = {int(b) - int(a) for a, b in pairwise(counts)} if all(map(str.isdecimal, counts)) else set()
        return repeats > 1 or (len(counts) == 3 and len(steps) == 1)

    def _heads_a_table(self, rows: Sequence[Row], at: int, has_title: bool) -> bool:
        """Whether this row, which follows an empty one, starts something else."""
        row, filled = rows[at], filled_cells(rows[at])
        if len(filled) < 2 or not self.figures or figure_in(filled[0]):
            return False
        # Facts such as "Rows,60", or means and extremes, with nothing like the table's own rows after them.
        rest = (rows[k] for k in range(at, len(rows)) if len(filled_cells(rows[k])) > 1)
        if all(_STATISTIC.fullmatch(filled_cells(other)[0]) or self._cannot_belong(other) for other in rest):
            return True
        if len(filled) > 2 and all(map(_YEAR.fullmatch, filled[1:])):
            steps = {int(b) - int(a) for a, b in pairwise(filled[1:])}
            return steps in ({1}, {-1}) and (has_title or folded(row[0]) == folded(self.header[0]))
        is_header = len(set(filled)) == len(filled) and all(
            _WORD.match(c) and not is_marker(c) for c in filled
        )
        return is_header and bool(self._values(row)[1]) and (has_title or self._kind(row) == _Kind.PROSE)

    def _cannot_belong(self, row: Row) -> bool:
        """It is short, and has a word in a column of figures or nothing in the last of them."""
        fitting, others = self._values(row)
        return len(filled_cells(row)) < len(self.header) and (
            bool(others) or 2 * len(fitting) <= len(self.figures)
        )

    def _ended(
        self, rows: Sequence[Row], since: int, skipped: set[int], name: str, at_another_table: bool
    ) -> Ending:
        # Rows that only lack their figures still belong to the table, up to a gap or a remark.
        end = since + len(list(takewhile(lambda row: self._kind(row) == _Kind.LABEL, rows[since:])))
        notes = []
        if skipped:
            notes.append(f"Comments or repeats of the header among the rows of {name} were passed over.")
        if below := list(filter(is_filled, rows[end:])):
            what = f"{counted(len(below), 'row')} of notes {'was' if len(below) == 1 else 'were'}"
            if at_another_table:
                what = "Another table follows, and was"
            notes.append(f"The table in {name} ends above {_named(below[0])}. {what} left out.")
        found = tuple(Assumption(note, changes_rows=True) for note in notes)
        return Ending(end, frozenset(skipped), found, at_another_table)
