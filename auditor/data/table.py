"""What is asked of a source, and what reading it gives."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field

from auditor.arrays import Ints
from auditor.data.frame import Kind
from auditor.data.parts import Parts
from auditor.results import Assumption


@dataclass(frozen=True)
class Request:
    """The columns a config uses, as it spells them, and what it uses them for."""

    columns: tuple[str, ...]
    everything: bool = False  # the formula has a `.`: also read the other columns, bar an unnamed index
    optional: frozenset[str] = frozenset()  # may be absent from the source
    mentioned: frozenset[str] = frozenset()  # not read, but a misspelling of one is refused
    numeric: frozenset[str] = frozenset()  # used in arithmetic, so a word in one is an error
    factors: frozenset[str] = frozenset()  # named in C() or compared with text: words may mix with numbers
    # Known from an earlier fit to be text or numbers, whatever they look like here.
    text: frozenset[str] = frozenset()
    numbers: frozenset[str] = frozenset()
    identifiers: frozenset[str] = frozenset()  # `id`, `group`: read as text unless a float holds them exactly
    order: str | None = None  # must come out as a number or a date
    periods: str = ""  # how an earlier table wrote its order: see `Declared`

    @property
    def valued(self) -> frozenset[str]:
        """The columns that may not come out as text."""
        return self.numeric | self.numbers | ({self.order} if self.order else set())


@dataclass(frozen=True)
class Declared:
    """What a source says of a column beyond its cells."""

    levels: tuple[str, ...] = ()  # in their order
    values: Mapping[str, float] = field(default_factory=dict)  # the number behind a label or a spelling
    periods: str = ""  # the form of an order's times, where a few of them would not show it
    zone: str = ""  # of its times, which are held in UTC


@dataclass(frozen=True)
class Loaded:
    parts: Parts  # in the source's order, rows numbered from 1
    sizes: tuple[int, ...]  # rows in each part
    kinds: Mapping[str, Kind]  # of the columns read, in the source's order
    source: str  # for the report; never holds a password
    sha256: Callable[[], str]  # of the whole source, whichever columns were read
    assumptions: tuple[Assumption, ...]
    declared: Mapping[str, Declared]
    levels: Mapping[str, Set[str]]  # of each text column that has few
    blanks: Mapping[str, Set[str]]  # what was read as missing in each text column
    totals: Ints  # the numbers of the rows that add up other rows
