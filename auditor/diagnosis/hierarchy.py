"""Lower-order terms that a formula's interactions and powers leave out."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from auditor.arrays import Floats
from auditor.design.encoding import Encoding
from auditor.design.formula import Term
from auditor.design.syntax import Node, parse
from auditor.diagnosis.case import Case
from auditor.diagnosis.regression import Regression
from auditor.diagnosis.whitening import Extra
from auditor.stats.tails import f_tail

_MOST = 30


@dataclass(frozen=True)
class Omission:
    term: Term
    needed_by: str
    p: float  # of adding it
    share: float  # of the residual sum of squares that it would remove


def lower_forms(part: Node) -> Iterator[Node]:
    """x and I(x^2) for I(x^3); a and b for I(a * b)."""
    inner = part.args[0] if part.calls("I") else part
    if inner.applies("^") and inner.args[1].text.isdigit() and 2 <= int(inner.args[1].text) <= 20:
        base = inner.args[0]
        yield base if base.kind in ("column", "call") else parse(f"I{base.text}")
        yield from (parse(f"I({base.text}^{power})") for power in range(2, int(inner.args[1].text)))
    elif inner.applies("*") and all(side.kind == "column" for side in inner.args):
        yield from inner.args


def _lower_terms(encoding: Encoding) -> dict[Term, str]:
    present = {frozenset(term) for term in encoding.formula.terms}
    found: dict[Term, str] = {} if encoding.formula.intercept else {(): ""}
    for term in encoding.terms:
        margins = [
            margin for size in range(1, min(len(term.parts), 4)) for margin in combinations(term.parts, size)
        ]
        margins += [(form,) for form in lower_forms(term.parts[0])] if len(term.parts) == 1 else []
        found |= {
            margin: term.name
            for margin in margins
            if frozenset(margin) not in present and margin not in found
        }
    return found


def _columns(case: Case, term: Term) -> Floats:
    encoding, frame = case.fit.encoding, case.specimen.sample.frame
    product = case.specimen.root_weights[None]
    for part in term:
        new = encoding.part_columns(part, True, frame)
        product = (new[:, None] * product).reshape(-1, len(frame))
    return product


def omissions(case: Case) -> list[Omission]:
    """Only those that would add something: `g + g:x` already holds `x`."""
    found = []
    plain = Regression(case.working.regression.errors)
    for term, needed_by in list(_lower_terms(case.fit.encoding).items())[:_MOST]:
        columns = _columns(case, term)
        if case.fit.encoding.formula.intercept:
            weights = case.specimen.root_weights
            columns = columns - np.outer(columns @ weights / (weights @ weights), weights)
        addition = plain.adding(Extra("product", (), "", columns, 0))
        added, left = addition.columns, plain.df - addition.columns
        if added and left > 0:
            share = min(addition.explained / plain.rss, 1 - 1e-12)
            p = 1.0 if case.fit.solution.perfect else f_tail(share / (1 - share) * left / added, added, left)
            found.append(Omission(term, needed_by, p, share))
    return found
