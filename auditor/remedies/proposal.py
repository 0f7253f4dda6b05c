"""A config change before it is tried, and the formula edits that most of them are."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from auditor.design.formula import Term, read_formula, sides
from auditor.diagnosis.case import Case


@dataclass(frozen=True)
class Proposal:
    action: str  # an order in lower case, so that several can be joined: "add x:z"
    changes: Mapping[str, Any]
    caveat: str = ""
    # Findings that are only symptoms of the target if this change removes them too.
    explains: tuple[str, ...] = ()


Ladder = Iterable[Proposal]  # one kind of remedy, simplest first; it is climbed until a rung works
Ladders = Iterator[Ladder]


def rounded(value: float, unit: float | None = None) -> str:
    """A constant for a formula: to three digits, or to a hundredth of `unit`."""
    digits = 3 if unit is None or not value else 2 + len(str(int(abs(value) / unit)))
    text = repr(float(f"{value:.{min(digits, 15)}g}"))
    return text.removesuffix(".0")


def less(name: str, value: str) -> str:
    return name if value == "0" else f"{name} + {value[1:]}" if value.startswith("-") else f"{name} - {value}"


def term_text(term: Term) -> str:
    return ":".join(part.text for part in term)


def edited(
    case: Case, add: Iterable[str] = (), drop: Iterable[Term] = (), response: str | None = None
) -> str:
    """The case's formula with these changes, as the user wrote it where that can be kept."""
    formula, dropped = case.fit.encoding.formula, set(drop)
    written = replace(formula, terms=tuple(term for term in formula.terms if term not in dropped))
    left, right = sides(written.text if dropped else str(case.config.formula))
    present = {frozenset(term) for term in written.terms}
    new = [
        text
        for text in dict.fromkeys(add)
        if frozenset(read_formula(f"`\0` ~ {text}").terms[0]) not in present
    ]
    kept = [] if new and right.text == "1" else [right.text]
    return f"{response or left.text} ~ {' + '.join([*kept, *new])}"
