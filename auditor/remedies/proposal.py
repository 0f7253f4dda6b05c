"""A config change before it is tried, and the formula edits that most of them are."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from auditor.design.formula import Term, read_formula, sides
from auditor.design.functions import BASES, columns_of
from auditor.design.syntax import column, parse
from auditor.diagnosis.case import Case


@dataclass(frozen=True)
class Proposal:
    action: str  # an order in lower case, so that several can be joined: "add x:z"
    changes: Mapping[str, Any]
    caveat: str = ""
    # Findings that are only symptoms of the target if this change removes them too.
    explains: tuple[str, ...] = ()
    drastic: bool = False  # never used to mend a finding that another remedy brought out
    advisable: bool = True  # False: it is tried only to show what it would cost
    eases: str | None = None  # a finding that it cannot clear, but mends a part of that is worth having


Ladder = Iterable[Proposal]  # one kind of remedy, simplest first; it is climbed until a rung works
Ladders = Iterator[Ladder]


def column_price(rows: int) -> float:
    """What one more column must gain, in twice the log likelihood: BIC's price, or 1% of the RSS."""
    return max(math.log(rows), 0.01 * rows)


def rounded(value: float, unit: float | None = None) -> str:
    """A constant for a formula: to three digits, or to a hundredth of `unit`."""
    digits = 3 if unit is None or not value else 2 + len(str(int(abs(value) / unit)))
    text = repr(float(f"{value:.{min(digits, 15)}g}"))
    return text.removesuffix(".0")


def less(name: str, value: str) -> str:
    return name if value == "0" else f"{name} + {value[1:]}" if value.startswith("-") else f"{name} - {value}"


def term_text(term: Term) -> str:
    return ":".join(part.text for part in term)


def edited(case: Case, add: Iterable[str] = (), drop: Iterable[Term] = ()) -> str:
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
    return f"{left.text} ~ {' + '.join([*kept, *new])}"


def differenced(case: Case) -> str:
    """The formula in changes over time. A trend becomes the intercept, and groups' levels go."""
    encoding, order = case.fit.encoding, column(str(case.config.order))
    formula = encoding.formula
    changing = {p for p in formula.parts if p not in encoding.factors and not p.calls(*BASES) and p != order}
    terms = [
        (parse(f"diff({' * '.join(part.text for part in term)})"),) if set(term) <= changing else term
        for term in formula.terms
        if columns_of(*term) != (case.config.group,) and term != (order,)
    ]
    return replace(formula, response=parse(f"diff({formula.response.text})"), terms=tuple(terms)).text
