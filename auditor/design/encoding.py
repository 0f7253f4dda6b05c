"""Turns terms into design columns. Levels and bases are learned once, then applied to any rows."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.data.frame import Frame, Labels, spell
from auditor.data.table import Declared
from auditor.design import bases
from auditor.design.expressions import Scope, require_finite
from auditor.design.formula import MAX_COLUMNS, Formula, Term, read_formula
from auditor.design.functions import BASES, FACTORS, LEARNED, columns_of, settings, walk
from auditor.design.levels import in_order
from auditor.design.rows import Rows, too_many_levels
from auditor.design.sequence import numbers
from auditor.design.syntax import Node
from auditor.errors import AuditError, suggestion

EXACT_QUANTILES = 1_000_000  # past this many rows, knots are quantiles of a fixed subset
_SUM_CODING = ("sum", "contr.sum")


@dataclass(frozen=True)
class Factor:
    levels: tuple[Any, ...]  # the reference first; with sum coding, the level left out last
    names: tuple[str, ...]
    sum_coded: bool = False


@dataclass(frozen=True)
class TermColumns:
    name: str
    parts: Term
    indicators: tuple[bool, ...]  # for each part: a factor that gets a column for every level
    start: int
    names: tuple[str, ...]

    @property
    def columns(self) -> range:
        return range(self.start, self.start + len(self.names))

    @property
    def variables(self) -> tuple[str, ...]:
        return columns_of(*self.parts)


@dataclass(frozen=True)
class Encoding:
    formula: Formula
    scope: Scope
    factors: Mapping[Node, Factor]

    @cached_property
    def terms(self) -> tuple[TermColumns, ...]:
        """R's rule: a factor loses a level only where the rest of its term is already in the model."""
        seen: set[frozenset[Node]] = {frozenset()} if self.formula.intercept else set()
        terms, start = [], int(self.formula.intercept)
        for parts in self.formula.terms:
            margins = [frozenset(parts) - {part} for part in parts]
            indicators = tuple(
                p in self.factors and m not in seen for p, m in zip(parts, margins, strict=True)
            )
            seen |= {frozenset(parts), *(m for m, full in zip(margins, indicators, strict=True) if full)}
            if len(parts) == 1 and parts[0].calls(*LEARNED):
                seen.add(frozenset(parts[0].args[:1]))  # a basis holds the straight line too
            labels = [self._names(part, full) for part, full in zip(parts, indicators, strict=True)]
            if start + math.prod(map(len, labels)) > MAX_COLUMNS:
                raise AuditError(
                    f"With {':'.join(map(self.label, parts))} the design passes the limit of "
                    f"{MAX_COLUMNS:,} columns."
                )
            names = labels[0]
            for more in labels[1:]:
                names = [f"{a}:{b}" for b in more for a in names]
            terms.append(
                TermColumns(":".join(map(self.label, parts)), parts, indicators, start, tuple(names))
            )
            start += len(names)
        return tuple(terms)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return ("Intercept",) * self.formula.intercept + tuple(n for term in self.terms for n in term.names)

    def label(self, part: Node) -> str:
        plain = part.calls(*FACTORS) and part.args[0] not in self.formula.parts
        return part.args[0].label if plain else part.label

    def _names(self, part: Node, indicators: bool) -> list[str]:
        label = self.label(part)
        if factor := self.factors.get(part):
            if factor.sum_coded and not indicators:
                return [f"{label}[{name} vs mean]" for name in factor.names[:-1]]
            # A factor of one level keeps a column, which is then reported as aliased.
            return [f"{label}[{name}]" for name in factor.names[not indicators :] or factor.names]
        if part.calls(*BASES):
            width = len(bases.expand(part, self.scope.learned[part.text], np.zeros(1)))
            return [f"{label}[{index + 1}]" for index in range(width)]
        return [label]

    def codes(self, part: Node, frame: Frame) -> Ints:
        """Each row's place among the factor's levels; -1 for a level that was not learned."""
        values, levels = self.scope.column(part, frame), self.factors[part].levels
        places = {level: index for index, level in enumerate(levels)}
        if isinstance(values, Labels):
            return np.asarray(values.looked_up(np.array([places.get(n, -1) for n in values.names], int), -1))
        found, inverse = np.unique(values, return_inverse=True)
        return np.array([places.get(value, -1) for value in found.tolist()], int)[inverse]

    def matrix(self, frame: Frame, out: Floats | None = None) -> Floats:
        """The design, one row a design column. An unseen level gives NaN, never the reference level."""
        out = np.empty((len(self.names), len(frame))) if out is None else out
        out[: self.formula.intercept] = 1
        done: dict[tuple[Node, bool], Floats] = {}
        with np.errstate(all="ignore"):
            for term in self.terms:
                product = None
                for key in zip(term.parts, term.indicators, strict=True):
                    if key not in done:
                        done[key] = self.part_columns(*key, frame)
                    new = done[key]
                    product = (
                        new
                        if product is None
                        else (new[:, None] * product).reshape(len(new) * len(product), -1)
                    )
                out[term.start : term.columns.stop] = product
        return out

    def part_columns(self, part: Node, indicators: bool, frame: Frame) -> Floats:
        if part.kind == "column" and part not in self.factors:
            return numbers(frame, part.name)[None]
        if part.calls(*BASES):
            return bases.expand(part, self.scope.learned[part.text], self.scope.numbers(part.args[0], frame))
        if part not in self.factors:
            return self.scope.numbers(part, frame)[None]
        codes, count = self.codes(part, frame), len(self.factors[part].levels)
        columns: Floats = (codes == np.arange(count)[:, None]).astype(float)
        if codes.min(initial=0) < 0:
            columns[:, codes < 0] = np.nan
        if indicators or count == 1:
            return columns
        return columns[:-1] - columns[-1] if self.factors[part].sum_coded else columns[1:]

    def offset(self, frame: Frame) -> Floats | float:
        return sum((self.scope.numbers(node, frame) for node in self.formula.offsets), 0.0)

    def require_finite(self, frame: Frame) -> None:
        for node in (self.formula.response, *self.formula.parts, *self.formula.offsets):
            if node not in self.factors:
                inner = node.args[0] if node.calls(*BASES) else node
                require_finite(inner, self.scope.numbers(inner, frame), frame)

    def to_dict(self, order: str | None) -> dict[str, Any]:
        used = columns_of(self.formula.response, *self.formula.parts, *self.formula.offsets)
        return {
            "formula": self.formula.text,
            "kinds": {name: self.scope.kinds[name] for name in used},
            "learned": dict(self.scope.learned),
            "levels": {part.text: list(factor.levels) for part, factor in self.factors.items()},
            "declared": {
                name: asdict(found) for name, found in self.scope.declared.items() if name in (*used, order)
            },
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Encoding":
        declared = {
            name: Declared(**d | {"levels": tuple(d["levels"])}) for name, d in stored["declared"].items()
        }
        formula, scope = read_formula(stored["formula"]), Scope(stored["kinds"], stored["learned"], declared)
        parts = [part for part in formula.parts if part.text in stored["levels"]]
        return cls(
            formula, scope, {part: _factor(part, stored["levels"][part.text], scope) for part in parts}
        )


def learn_encoding(formula: Formula, scope: Scope, rows: Rows) -> Encoding:
    if scope.kind(formula.response) == "text" or formula.response.calls(*FACTORS):
        raise AuditError(
            f"The response '{formula.response.label}' is text. "
            "A linear model needs a number on the left of ~."
        )
    learned: dict[str, Any] = {}
    scope = replace(scope, learned=learned)
    for expression in (formula.response, *formula.parts, *formula.offsets):
        for node in walk(expression, past_shifts=False):
            if node.calls(*LEARNED) and node.text not in learned:
                learned[node.text] = bases.learn(node, _Variable(node.args[0], scope, rows))
    for part, counts in rows.levels.items():
        if len(counts) > MAX_COLUMNS or (len(counts) > 10 and len(counts) > 0.9 * rows.n):
            raise too_many_levels(part, f"{len(counts):,}")
    factors = {
        part: _factor(part, in_order(counts, scope.declared_for(part)), scope)
        for part, counts in rows.levels.items()
    }
    return Encoding(formula, scope, factors)


def _factor(part: Node, levels: list[Any], scope: Scope) -> Factor:
    names = [v if isinstance(v, str) else spell(float(v), scope.kind(part)) for v in levels]
    given = settings(part) if part.calls(*FACTORS) else {}
    reference, coding = given.get("ref"), given.get("coding")
    if reference and reference.kind in ("column", "call"):  # as in C(g, sum) or C(g, Treatment('b'))
        coding = reference
        reference = next(iter([*coding.args, *dict(coding.options).values()]), None)
    if coding and coding.name.lower() not in (*_SUM_CODING, "treatment", "contr.treatment"):
        raise AuditError(f"In {part.text}, give a quoted level as ref='...', or coding='sum'.")
    sum_coded = bool(coding and coding.name.lower() in _SUM_CODING)
    order = list(range(len(levels)))
    if reference:
        wanted = reference.name if reference.kind == "text" else reference.text
        if reference.kind in ("number", "boolean"):
            wanted = spell(float(reference.name), scope.kind(part))
        if wanted not in names:
            raise AuditError(f"In {part.text}, '{wanted}' is not a level. {suggestion(wanted, names)}")
        order.insert(len(order) if sum_coded else 0, order.pop(names.index(wanted)))
    return Factor(tuple(levels[i] for i in order), tuple(names[i] for i in order), sum_coded)


def _applied(frame: Frame, node: Node, scope: Scope, function: Callable[[Floats, Ints], Floats]) -> Floats:
    values = scope.numbers(node, frame)
    require_finite(node, values, frame)
    known = ~np.isnan(values)  # an ifelse() further out may fill the rest
    return function(values, frame.rows) if known.all() else function(values[known], frame.rows[known])


@dataclass(frozen=True)
class _Variable:
    node: Node
    scope: Scope
    rows: Rows

    def each(self, function: Callable[[Floats, Ints], Floats]) -> list[Floats]:
        return list(
            self.rows.parts.map(partial(_applied, node=self.node, scope=self.scope, function=function))
        )

    def total(self, function: Callable[[Floats], Floats]) -> Floats:
        return np.asarray(np.sum(self.each(lambda values, _: function(values)), axis=0))

    def gathered(self) -> Floats:
        stride = math.ceil(self.rows.n / EXACT_QUANTILES)
        if stride == 1:
            return np.concatenate(self.each(lambda values, _: values))
        pieces = self.each(
            lambda x, rows: np.append([x.min(initial=np.inf), x.max(initial=-np.inf)], x[rows % stride == 0])
        )
        ends = [min(piece[0] for piece in pieces), max(piece[1] for piece in pieces)]
        return np.concatenate([ends, *(piece[2:] for piece in pieces)])
