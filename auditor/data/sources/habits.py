"""How a text table writes its values, judged from its first rows and all of its columns.

This chooses which columns the parser reads straight into numbers. It never settles a type: a block that
breaks the habit is parsed as text, and the whole column decides.
"""

import re
from dataclasses import dataclass

import pyarrow as pa

from auditor.data.frame import Labels
from auditor.data.types.drafts import draft
from auditor.data.types.evidence import evidence_of
from auditor.data.types.markers import is_marker
from auditor.data.types.numbers import Mark, spelling


@dataclass(frozen=True)
class Habits:
    mark: Mark | None = None  # None: in doubt, so only whole numbers may be parsed
    numeric: frozenset[int] = frozenset()  # the places of columns of plain numbers
    marks: frozenset[Mark] = frozenset()
    markers: frozenset[str] = frozenset()
    quotes_text: bool = False


def habits_of(
    guessed: pa.Table, cells: pa.Table, delimiter: str, decimal: Mark | None, missing: frozenset[str]
) -> Habits:
    """`guessed` has the types that Arrow infers for the sample, and `cells` has its text."""
    marks: set[Mark] = set()
    markers: set[str] = set()
    plain: dict[int, set[str]] = {}  # the marks in each column that a parser can take
    for place, type in enumerate(guessed.schema.types):
        if pa.types.is_integer(type) or pa.types.is_null(type):
            plain[place] = set()
        elif pa.types.is_floating(type) and "." in marks:
            plain[place] = {"."}
        else:
            labels, kind = draft("", cells.column(place), False, missing)
            assert isinstance(labels, Labels)
            column = evidence_of(labels, kind, thorough=False)
            if column.is_numeric():
                # Codes such as 1.2.300 or 01,5 say nothing of how numbers are written.
                marks |= set() if column.seen("code") else column.marks()
                markers |= column.markers()
                if not column.seen("dressed"):
                    plain[place] = {*column.details("proves"), *column.details("doubt")}
    mark = decimal or (
        next(iter(marks)) if len(marks) == 1 else "." if not marks and delimiter == "," else None
    )
    numeric = frozenset(place for place, used in plain.items() if used <= {mark})
    return Habits(mark, numeric, frozenset(marks), frozenset(markers))


def quotes_only_text(header: str, sample: str, delimiter: str) -> bool:
    """Whether words are always in quotes and numbers are not, as R writes them."""
    if '"' not in header:
        return False
    bare = re.sub(r'"[^"]*"', "", sample[:20_000].rpartition("\n")[0])
    cells = set(re.split(f"[{re.escape(delimiter)}\r\n]", bare)) - {""}
    words = (cell for cell in cells if re.search(r"[^\W\d]{2}|^[^\W\d]", cell) and not spelling(cell))
    return any(map(spelling, cells)) and all(is_marker(word) or word in ("TRUE", "FALSE") for word in words)
