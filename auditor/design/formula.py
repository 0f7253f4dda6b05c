"""A formula's terms, expanded by R's rules."""

from collections.abc import Sequence
from dataclasses import dataclass

from auditor.design.functions import (
    BASES,
    ELEMENTWISE,
    FACTORS,
    LEARNED,
    columns_of,
    inputs_of,
    operands,
    walk,
)
from auditor.design.syntax import COMPARISONS, Node, column, parse
from auditor.errors import AuditError, suggestion

MAX_COLUMNS = 2_000

Term = tuple[Node, ...]  # the product of these


@dataclass(frozen=True)
class Formula:
    response: Node
    terms: tuple[Term, ...]  # main effects first
    intercept: bool = True
    offsets: tuple[Node, ...] = ()

    @property
    def text(self) -> str:
        """The formula with every term written out."""
        right = [":".join(part.text for part in term) for term in self.terms]
        right += [offset.text for offset in self.offsets]
        return f"{self.response.text} ~ {' + '.join(['0'] * (not self.intercept) + right) or '1'}"

    @property
    def parts(self) -> tuple[Node, ...]:
        """The distinct expressions that the terms multiply."""
        return tuple(dict.fromkeys(part for term in self.terms for part in term))


def is_ratio(part: Node) -> bool:
    """Such as `log(price / cpi)`: one predictor, where `I(a * b)` is an interaction of two."""
    if part.kind == "brackets" or part.calls("I", *ELEMENTWISE, *LEARNED) or part.applies("^"):
        return is_ratio(part.args[0])
    if part.applies("*"):  # a percentage, or a rate per thousand
        varying = [side for side in part.args if inputs_of(side)]
        return len(varying) == 1 and is_ratio(varying[0])
    return (
        part.applies("/")
        and (bool(inputs_of(part.args[1])) or is_ratio(part.args[0]))
        and len(inputs_of(part)) > 1
    )


def is_product(term: Term) -> bool:
    return len(term) > 1 or (len(inputs_of(*term)) > 1 and not is_ratio(term[0]))


def sides(text: str) -> tuple[Node, Node]:
    tree = parse(text)
    if not tree.applies("~") or any(node.applies("~") for side in tree.args for node in walk(side)):
        raise AuditError(f"The formula '{text[:80]}' needs one ~, with the response on its left: y ~ x + z.")
    return tree.args[0], tree.args[1]


def read_formula(text: str, others: Sequence[str] = ()) -> Formula:
    """`others` are the columns that `.` may stand for."""
    response, right = sides(text)
    in_response = columns_of(response)
    if not in_response:
        raise AuditError(f"The response '{response.text}' names no column.")
    expansion = _Expansion([(column(name),) for name in others if name not in in_response])
    terms = expansion.of(right)
    offsets = tuple(term[0] for term in terms if len(term) == 1 and term[0].calls("offset"))
    terms = sorted((term for term in terms if term[0] not in offsets or len(term) > 1), key=len)
    formula = Formula(response, tuple(terms), expansion.intercept, offsets)
    for part in formula.parts:
        if part.calls("offset"):
            raise AuditError(f"{part.text} cannot be part of an interaction.")
        if part == response:
            raise AuditError(
                f"The response '{response.label}' is also on the right of the formula. Remove it there."
            )
    if not terms and not formula.intercept:
        raise AuditError("The formula has neither an intercept nor a predictor, so there is nothing to fit.")
    return formula


def _distinct(terms: list[Term]) -> list[Term]:
    first: dict[frozenset[Node], Term] = {}
    for term in terms:
        first.setdefault(frozenset(term), term)
    _limit(len(first))
    return list(first.values())


def _limit(count: int, most: int = MAX_COLUMNS) -> None:
    if count > most:
        raise AuditError(
            f"The formula expands to too many terms; the limit is {MAX_COLUMNS:,} design columns."
        )


def _crossed(left: list[Term], right: list[Term]) -> list[Term]:
    _limit(len(left) * len(right), 25 * MAX_COLUMNS)
    return _distinct([tuple(dict.fromkeys(a + b)) for a in left for b in right])


class _Expansion:
    def __init__(self, dot: list[Term]) -> None:
        self.dot = dot
        self.intercept = True
        self.work = 0

    def of(self, node: Node) -> list[Term]:
        terms = self.expanded(node)
        self.work += len(terms)
        _limit(self.work, 50 * MAX_COLUMNS)
        return terms

    def expanded(self, node: Node) -> list[Term]:
        if node.kind == "dot":
            return self.dot
        if node.kind == "brackets":
            inner = node.args[0]
            if inner.applies("or") and inner.args[0].text in ("0", "1"):
                name = inner.args[1].text
                raise AuditError(f"Random effects are not fitted. Set `group: {name}`, or add C({name}).")
            return (
                [(node,)]
                if inner.applies(*COMPARISONS, "in", "not in", "and", "or", "not")
                else self.of(inner)
            )
        if node.applies("+"):
            return self.sum(node.args)
        if node.applies("negate") or node.kind == "number":
            return self.sum([node])
        if node.applies("^"):
            return self.power(node)
        if node.applies(":", "*", "/"):
            return self.product(node)
        if node.kind == "column" or (node.kind == "call" and operands(node) and inputs_of(node)):
            self.check_nesting(node)
            return [(node,)]
        raise AuditError(
            f"'{node.text[:80]}' is not a term. Put arithmetic and comparisons inside I(), "
            "and a column name with spaces in backticks."
        )

    @staticmethod
    def check_nesting(term: Node) -> None:
        for inner in walk(term):
            if inner is not term and inner.calls(*BASES, *FACTORS, "offset"):
                raise AuditError(f"{inner.text} must be a term of its own, not a part of {term.text}.")

    def sum(self, items: Sequence[Node]) -> list[Term]:
        terms: list[Term] = []
        for item in items:
            removing = item.applies("negate")
            inner = item.args[0] if removing else item
            if inner.kind == "number":
                if float(inner.name) not in (0, 1):
                    raise AuditError(f"The number {inner.text} is not a term. Put arithmetic inside I().")
                self.intercept = (float(inner.name) == 1) != removing
            elif removing:
                terms = self.without(terms, inner)
            else:
                terms += self.of(inner)
        return _distinct(terms)

    def without(self, terms: list[Term], node: Node) -> list[Term]:
        unwanted = {frozenset(term) for term in self.of(node)}
        kept = [term for term in terms if frozenset(term) not in unwanted]
        self.work += len(terms) // 20
        # `. - id` is harmless where `.` has already left the column out.
        if len(kept) == len(terms) and not (self.dot and node.kind == "column"):
            present = [":".join(part.text for part in term) for term in terms]
            hint = suggestion(node.text, present) if present else ""
            raise AuditError(
                f"The formula removes '{node.text}', which is not one of its terms. "
                f"For a subtraction write I(a - b). {hint}"
            )
        return kept

    def power(self, node: Node) -> list[Term]:
        base, exponent = self.of(node.args[0]), node.args[1]
        if len(base) < 2 or not exponent.text.isdigit() or not 0 < float(exponent.text) <= 20:
            raise AuditError(
                f"In a formula, {node.text} does not raise to a power: ^ crosses the terms of a sum, "
                f"as in (a + b)^2. For a power write I({node.text})."
            )
        terms = base
        for _ in range(int(exponent.text) - 1):
            terms = _crossed(terms, base)
        return terms

    def product(self, node: Node) -> list[Term]:
        if any(side.kind == "number" or side.applies("negate") for side in node.args):
            raise AuditError(f"In a formula, {node.text} is not arithmetic. Write I({node.text}).")
        left, right = (self.of(side) for side in node.args)
        if node.name == "/":
            raise AuditError(
                f"In a formula, {node.text} is not a division. For a ratio write I({node.text}); "
                "for nesting write a + a:b."
            )
        if left == right and len(left) == 1:
            raise AuditError(f"In a formula, {node.text} is not a square. Write I({node.args[0].text}^2).")
        crossed = _crossed(left, right)
        return crossed if node.name == ":" else _distinct(left + right + crossed)
