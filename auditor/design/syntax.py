"""The grammar shared by formulas, `where` and `weights`. Text becomes a tree; nothing is executed."""

import math
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NoReturn

from auditor.errors import AuditError

MAX_LENGTH = 50_000
MAX_DEPTH = 60

NodeKind = Literal["column", "number", "text", "boolean", "dot", "call", "list", "brackets", "operator"]


@dataclass(frozen=True)
class Node:
    """Two nodes are equal when they read the same, however they were spaced or spelled."""

    text: str
    kind: NodeKind = field(compare=False)
    name: str = field(default="", compare=False)  # the column, literal, function or operator
    args: tuple["Node", ...] = field(default=(), compare=False)
    options: tuple[tuple[str, "Node"], ...] = field(default=(), compare=False)
    depth: int = field(default=0, compare=False)

    def calls(self, *functions: str) -> bool:
        return self.kind == "call" and self.name in functions

    def applies(self, *operators: str) -> bool:
        return self.kind == "operator" and self.name in operators

    @property
    def choices(self) -> tuple["Node", ...]:
        """The values that it offers to `in`."""
        return self.args if self.kind in ("list", "brackets") else (self,)

    @property
    def label(self) -> str:
        """As a reader would name it: a bare column loses its backticks."""
        if self.kind == "column":
            return "`Intercept`" if self.name == "Intercept" else self.name
        return self.text


COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_NAME = r"(?:[^\W\d]|\.(?=[^\W\d]))(?:[\w.]|[^\x00-\x7f\s‘’“”−])*"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>{_NAME})
    |`(?P<quoted>(?:[^`]|``)+)`|(?P<text>'(?:[^']|'')*'|"[^"]*"|‘[^’]*’|“[^”]*”)
    |(?P<symbol>\*\*|[<>=!]=|&&|\|\||%in%|%%|[-−+*/:^~()\[\],=<>&|!.%]))""",
    re.VERBOSE,
)
_SPELLINGS = {"**": "^", "&&": "and", "&": "and", "||": "or", "|": "or", "!": "not", "−": "-"}
# Python's `in` and `%` mean what R's operators do, but bind more loosely.
_MEANINGS = {"%in%": "in", "%": "%%"}
_WORDS = ("and", "or", "not", "in")
_TRUTH = {"TRUE": "1", "True": "1", "true": "1", "FALSE": "0", "False": "0", "false": "0"}
_BINDING = {
    "~": 1,
    "or": 2,
    "and": 3,
    "+": 6,
    "-": 6,
    "*": 7,
    "/": 7,
    "%": 7,
    "%%": 8,
    "%in%": 8,
    ":": 9,
    "^": 11,
}
_BINDING |= dict.fromkeys((*COMPARISONS, "in", "not"), 5)
_PREFIX_BINDING = {"not": 4, "-": 10, "+": 10}


def column(name: str) -> Node:
    plain = re.fullmatch(_NAME, name) and name not in _WORDS and name not in _TRUTH
    return Node(name if plain else f"`{name.replace('`', '``')}`", "column", name)


def literal(value: str) -> Node:
    return Node("'" + value.replace("'", "''") + "'", "text", value)


@lru_cache(maxsize=256)
def parse(source: str, what: str = "formula") -> Node:
    if len(source) > MAX_LENGTH:
        raise AuditError(f"The {what} is {len(source):,} characters long; the limit is {MAX_LENGTH:,}.")
    return _Parser(source.strip(), what).whole()


class _Parser:
    def __init__(self, source: str, what: str) -> None:
        self.source, self.what = source, what
        self.tokens: list[tuple[str, str, int]] = []
        self.at = self.nesting = position = 0
        while position < len(source):
            match = _TOKEN.match(source, position)
            if not match or not match.lastgroup:
                self.refuse("this is not part of the language, or a quote is left open", position)
            kind, value = match.lastgroup, match[match.lastgroup]
            if kind == "symbol" or (kind == "name" and value in _WORDS):
                kind, value = "symbol", _SPELLINGS.get(value, value)
            self.tokens.append((kind, value, position))
            position = match.end()
        self.tokens += [("end", "", position)] * 2

    def refuse(self, problem: str, position: int | None = None) -> NoReturn:
        rest = self.source[self.tokens[self.at][2] if position is None else position :].strip()
        place = f"at '{rest[:30]}'" if rest else "at its end"
        raise AuditError(
            f"Cannot read the {self.what} {place}: {problem}. "
            "A column name with spaces or signs goes in backticks, as in `cost ($)`."
        )

    def symbol(self, ahead: int = 0) -> str:
        kind, value, _ = self.tokens[self.at + ahead]
        return value if kind == "symbol" else ""

    def take(self, symbol: str) -> bool:
        found = self.symbol() == symbol
        self.at += found
        return found

    def expect(self, symbol: str) -> None:
        if not self.take(symbol):
            self.refuse(f"expected '{symbol}'")

    def whole(self) -> Node:
        tree = self.expression(0)
        if self.tokens[self.at][0] != "end":
            self.refuse("use == to compare" if self.symbol() == "=" else "expected an operator")
        return tree

    def node(
        self, text: str, kind: NodeKind, name: str, *args: Node, options: tuple[tuple[str, Node], ...] = ()
    ) -> Node:
        depth = 1 + max((child.depth for child in (*args, *dict(options).values())), default=0)
        self.limit(depth)
        return Node(text, kind, name, args, options, depth)

    def limit(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise AuditError(f"The {self.what} is nested too deeply; the limit is {MAX_DEPTH} levels.")

    def expression(self, floor: int) -> Node:
        self.nesting += 1
        self.limit(self.nesting)
        left = self.operand()
        while (binding := _BINDING.get(operator := self.symbol(), 0)) > floor:
            if operator in ("+", "-"):
                left = self.sum(left)
                continue
            self.at += 1
            if operator == "not":
                self.expect("in")
                operator = "not in"
            right = self.expression(binding - (operator == "^"))
            if left.applies(*COMPARISONS) and operator in COMPARISONS:
                self.refuse("write a chain of comparisons with `and`")
            space = "" if operator in "^:" else " "
            text = f"{left.text}{space}{operator}{space}{right.text}"
            left = self.node(text, "operator", _MEANINGS.get(operator, operator), left, right)
        self.nesting -= 1
        return left

    def sum(self, first: Node) -> Node:
        """One flat node, so that a formula of many terms is not a deep tree."""
        items, texts = [first], [first.text]
        while (sign := self.symbol()) in ("+", "-"):
            self.at += 1
            item = self.expression(_BINDING[sign])
            items.append(item if sign == "+" else self.node(f"-{item.text}", "operator", "negate", item))
            texts += [sign, item.text]
        return self.node(" ".join(texts), "operator", "+", *items)

    def operand(self) -> Node:
        kind, value, _ = self.tokens[self.at]
        if kind == "end" or (kind == "symbol" and value not in ("(", "[", ".", *_PREFIX_BINDING)):
            self.refuse("expected a column, a number or a function")
        self.at += 1
        if kind == "number":
            return Node(value, "number", value)
        if kind == "text":
            return literal(value[1:-1].replace("''", "'") if value[0] == "'" else value[1:-1])
        if kind == "quoted":
            return column(value.replace("``", "`"))
        if kind == "name":
            if self.take("("):
                return self.call(value.removeprefix("np."))
            if value == "np.pi":
                return Node(value, "number", repr(math.pi))
            return Node(value, "boolean", _TRUTH[value]) if value in _TRUTH else column(value)
        if value == ".":
            return Node(".", "dot")
        if value in _PREFIX_BINDING:
            inner = self.expression(_PREFIX_BINDING[value])
            name, prefix = ("not", "not ") if value == "not" else ("negate", "-")
            return inner if value == "+" else self.node(prefix + inner.text, "operator", name, inner)
        items, options = self.arguments(")" if value == "(" else "]")
        if options or not items:
            self.refuse("use == to compare" if options else "the brackets are empty")
        if value == "(" and len(items) == 1:
            return self.node(f"({items[0].text})", "brackets", "", *items)
        return self.listed(items)

    def listed(self, items: list[Node]) -> Node:
        return self.node(f"c({', '.join(item.text for item in items)})", "list", "", *items)

    def arguments(self, closing: str) -> tuple[list[Node], dict[str, Node]]:
        items: list[Node] = []
        options: dict[str, Node] = {}
        while not self.take(closing):
            kind, key, _ = self.tokens[self.at]
            if kind == "name" and self.symbol(1) == "=":
                self.at += 2
                options[key] = self.expression(1)
            else:
                items.append(self.expression(1))
            if not self.take(","):
                self.expect(closing)
                break
        return items, options

    def call(self, function: str) -> Node:
        items, options = self.arguments(")")
        if function == "c" and not options:
            return self.listed(items)
        if function == "relevel" and items and items[0].calls("factor", "as.factor"):
            items[0] = items[0].args[0] if len(items[0].args) == 1 and not items[0].options else items[0]
        if function == "Q" and [item.kind for item in items] == ["text"]:
            return column(items[0].name)
        inside = [item.text for item in items] + [f"{key}={value.text}" for key, value in options.items()]
        text = f"{function}({', '.join(inside)})"
        return self.node(text, "call", function, *items, options=tuple(options.items()))
