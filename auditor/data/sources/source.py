"""What every reader gives: the columns it found, what it noticed, and the pieces to read."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from auditor.data.table import Declared
from auditor.data.types.numbers import Mark
from auditor.errors import AuditError
from auditor.results import Assumption


@dataclass(frozen=True)
class Plan:
    """How to read. A first reading can show that a second is needed, under another plan."""

    as_text: frozenset[str]
    keep_foot: frozenset[str] = frozenset()  # sources whose last row only looked like a total
    lengths: Mapping[str, int] = field(default_factory=dict)  # in pieces, where another table follows


@dataclass(frozen=True)
class Clues:
    """What a source shows beyond the cells that are read from it."""

    marks: frozenset[Mark] = frozenset()  # decimal marks that its numbers prove
    markers: frozenset[str] = frozenset()  # of missing values, among its numbers
    parsed_with: Mark | None = None  # the decimal mark with which its parser reads numbers
    delimiter: str | None = None
    quotes_text: bool = False  # so a quoted NA is a level
    categorical: frozenset[str] = frozenset()
    declared: Mapping[str, Declared] = field(default_factory=dict)
    notes: tuple[Assumption, ...] = ()


@dataclass(frozen=True)
class Foot:
    """A row at the end of a table that calls itself a total."""

    label: str
    cells: Mapping[str, str]


@dataclass(frozen=True)
class Raw:
    """A run of rows as Arrow arrays, under the request's names."""

    columns: Mapping[str, Any]
    length: int
    foot: tuple[Foot, ...] = ()
    notes: tuple[Assumption, ...] = ()
    ends_table: bool = False  # any later piece of its source belongs to another table


Piece = Callable[[], Raw]


def ready(raw: Raw) -> Raw:
    """With `partial`, a piece that has been read already."""
    return raw


@dataclass
class Source:
    name: str
    places: dict[str, int]  # see `headers.match`
    clues: Clues = field(default_factory=Clues, kw_only=True)
    # Its size once read, if reading it again is as cheap as fetching a copy from disk.
    rereadable_bytes: int = field(default=0, kw_only=True)

    def pieces(self, plan: Plan) -> Iterator[Piece]:
        raise NotImplementedError

    def references(self, plan: Plan) -> list[Piece]:
        """Pieces that hold no rows, only where to find them, so that any worker can read them."""
        raise NotImplementedError


class RowError(AuditError):
    """A fault in a piece, which does not know how many rows come before it."""

    def __init__(self, row: int, before: str, after: str) -> None:
        super().__init__(row, before, after)

    def placed(self, rows_before: int) -> AuditError:
        row, before, after = self.args
        return AuditError(f"{before}{row + rows_before}{after}")


def missing_extra(what: str, extra: str) -> AuditError:
    return AuditError(f"{what} needs an extra. Install it with: pip install 'regression-auditor[{extra}]'")
