"""What the cells of a column look like: gathered part by part, and added up in order."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from auditor.data.frame import Column, Kind, Labels, spell
from auditor.data.types import dates
from auditor.data.types.drafts import EXACT
from auditor.data.types.markers import NAMES_A_TOTAL, is_marker, is_total
from auditor.data.types.numbers import Mark, Spelling, spelling
from auditor.data.types.shapes import shapes_of

MOST_NAMES = 5000
BOOLEANS = {"false": 0.0, "true": 1.0}

# A trait is a name and maybe a detail, such as ("unit", "$"). The names:
#   number, date, boolean, word, marker   what the cell is; the detail is a date's form or the marker
#   typed      it came as a number, date or boolean, and not as text
#   proves     the only decimal mark under which it is a number
#   doubt      its one mark, which could be a decimal mark or a separator of thousands
#   round      the same, and it ends in 0
#   short      a whole number of two or three digits
#   decimals   how many it has; padded, if they end in a needless 0
#   unit       its currency or percent sign, or "" for none
#   dressed    it needs more than a CSV parser
#   flagged    the letters or stars that follow it
#   total      it is a word that labels a total, which among numbers or dates stands in an empty cell
#   code       a float would lose some of it, as of 007
#   zone       "yes" or "no", for a date
Trait = tuple[str, str]
WORD = frozenset({("word", "")})


@dataclass(frozen=True)
class Seen:
    """How many cells have a trait, and the first of them."""

    count: int
    row: int
    text: str

    def __add__(self, other: "Seen") -> "Seen":
        return replace(self if self.row <= other.row else other, count=self.count + other.count)

    def __str__(self) -> str:
        return f"'{self.text if len(self.text) <= 60 else self.text[:57] + '...'}' in row {self.row}"


@dataclass
class Evidence:
    traits: dict[Trait, Seen] = field(default_factory=dict)
    names: set[str] | None = field(default_factory=set)  # the distinct cells, while they are few

    def note(self, trait: Trait, seen: Seen) -> None:
        self.traits[trait] = self.traits[trait] + seen if trait in self.traits else seen

    def add(self, other: "Evidence", rows_before: int) -> None:
        for trait, seen in other.traits.items():
            self.note(trait, replace(seen, row=seen.row + rows_before))
        if self.names is not None and other.names is not None:
            self.names |= other.names
        if other.names is None or len(self.names or ()) > MOST_NAMES:
            self.names = None

    def details(self, name: str) -> Mapping[str, Seen]:
        """The details of one trait, in order of first appearance."""
        found = [(detail, seen) for (trait, detail), seen in self.traits.items() if trait == name]
        return dict(sorted(found, key=lambda entry: entry[1].row))

    def seen(self, *names: str) -> Seen | None:
        found = [seen for (trait, _), seen in self.traits.items() if trait in names]
        return sum(found[1:], found[0]) if found else None

    def count(self, *names: str) -> int:
        return seen.count if (seen := self.seen(*names)) else 0

    def kinds(self) -> list[str]:
        present = {trait for trait, _ in self.traits}
        if "total" in present and not present & {"number", "date"}:
            present.add("word")
        return [kind for kind in ("number", "date", "boolean", "word") if kind in present]

    def is_numeric(self) -> bool:
        return self.kinds() == ["number"]

    def none_among_counts(self) -> Seen | None:
        """Beside 1, 2 and 3, None is as likely to mean zero as missing."""
        nones = [seen for marker, seen in self.details("marker").items() if marker.lower() == "none"]
        if nones and self.names and all(is_marker(n) or re.fullmatch(r"[1-9]", n) for n in self.names):
            return nones[0]
        return None

    def markers(self) -> set[str]:
        """What stands for a missing number in the column."""
        none = self.none_among_counts()
        return {marker for marker in self.details("marker") if not (none and marker == none.text)}

    def marks(self) -> set[Mark]:
        """The decimal marks that the column gives away."""
        marks = set(self.details("proves"))
        if not marks and self.seen("short"):
            # Whoever writes 950 without decimals writes 1,2 and not 1,200.
            marks = {"." if mark == "," else "," for mark in self.details("round")}
        return marks  # type: ignore[return-value]


def _number_traits(number: Spelling) -> Iterator[Trait]:
    digits = number.digits
    yield "number", ""
    if len(number.marks) == 1:
        yield "proves", number.marks[0]
    elif doubtful := re.search("[.,]", digits):
        yield "doubt", doubtful[0]
        if digits.endswith("0"):
            yield "round", doubtful[0]
    if re.fullmatch(r"9\d\d?", digits):
        yield "short", ""
    if fraction := re.search(r"\.(\d+)$", digits):
        yield "decimals", str(len(fraction[1]))
        if re.search("9.*0$", fraction[1]):
            yield "padded", ""
    if number.unit or digits.strip("0.,"):  # a bare zero is the same in any unit
        yield "unit", number.unit
    if number.dressed:
        yield "dressed", ""
    if number.flag:
        yield "flagged", number.flag
    if number.flag or re.match(r"0\d|\d{16}|\d+[eE]\d", digits):
        yield "code", ""


@lru_cache(maxsize=8192)
def traits_of(shape: str) -> frozenset[Trait]:
    if is_marker(shape):
        return frozenset({("marker", shape)})
    if number := spelling(shape):
        return frozenset(_number_traits(number))
    if shape.lower() in BOOLEANS:
        return frozenset({("boolean", "")})
    if form := dates.form_of(shape):
        return frozenset({("date", form), ("zone", "yes" if dates.has_zone(shape) else "no")})
    return frozenset({("total", "")}) if is_total(shape) else WORD


def _of_labels(labels: Labels, thorough: bool) -> Evidence:
    evidence = Evidence(names=set(labels.names) if len(labels.levels) <= MOST_NAMES else None)
    shapes = shapes_of(labels.levels)
    groups: dict[frozenset[Trait], int] = {}
    by_shape = []
    for shape in shapes.names:
        known = not thorough and WORD in groups and not is_marker(shape) and not NAMES_A_TOTAL.search(shape)
        by_shape.append(groups.setdefault(WORD if known else traits_of(shape), len(groups)))
    by_row = labels.looked_up(np.array(by_shape, np.int32)[shapes.codes], -1)
    for traits, group in groups.items():
        members = by_row == group
        first = int(members.argmax())
        seen = Seen(
            int(np.count_nonzero(members)), first + 1, labels.levels[int(labels.codes[first])].as_py()
        )
        for trait in traits:
            evidence.note(trait, seen)
    return evidence


def evidence_of(column: Column, kind: Kind, thorough: bool = True) -> Evidence:
    """Unless `thorough`, one word is enough: the cells that follow count as words without a look."""
    if isinstance(column, Labels):
        return _of_labels(column, thorough)
    evidence = Evidence()
    missing = np.isnan(column)
    if count := len(column) - int(np.count_nonzero(missing)):
        first = int(missing.argmin())
        seen = Seen(count, first + 1, spell(float(column[first]), kind))
        evidence.traits = {(kind, ""): seen, ("typed", kind): seen}
        if kind == "number":
            sizable = (column != 0) & ~missing
            if sizable[first := int(sizable.argmax())]:
                evidence.note(("unit", ""), Seen(count, first + 1, spell(float(column[first]))))
            if not thorough and (np.abs(column) >= EXACT).any():
                evidence.note(("code", ""), seen)
    return evidence
