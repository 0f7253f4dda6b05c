"""The expressions of a config, and the columns they need."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from auditor.config import Config
from auditor.config.schema import ALL_COLUMNS, missing_by_column
from auditor.data.frame import Kind
from auditor.data.table import Request
from auditor.design.expressions import is_transparent
from auditor.design.formula import Formula, read_formula, sides
from auditor.design.functions import FACTORS, columns_of, operands, walk
from auditor.design.syntax import COMPARISONS, Node, column, parse
from auditor.errors import AuditError


@dataclass(frozen=True)
class Spec:
    formula: Formula
    where: Node | None
    weights: Node | None

    @property
    def expressions(self) -> tuple[Node, ...]:
        """Everything that is evaluated on a fitted row."""
        weights = [self.weights] if self.weights else []
        return (self.formula.response, *self.formula.parts, *self.formula.offsets, *weights)


def read_spec(config: Config, kinds: Mapping[str, Kind]) -> Spec:
    weights = _weights(config, kinds)
    reserved = {config.id, config.order, config.group, *(columns_of(weights) if weights else ())}
    formula = read_formula(_formula_text(config), [name for name in kinds if name not in reserved])
    return Spec(formula, parse(config.where, "`where`") if config.where else None, weights)


def request_for(config: Config) -> Request:
    response, right = sides(_formula_text(config))
    everything = any(node.kind == "dot" for node in walk(right))
    if not everything:
        read_formula(_formula_text(config))  # refuses a bad formula before any data is read
    weights = _weights(config, {})
    where = [parse(config.where, "`where`")] if config.where else []
    keys = [name for name in (config.order, config.group, config.id) if name]
    uses = [*_uses(response, "number"), *(use for node in _outermost(right) for use in _uses(node, "term"))]
    # Filters, weights and comparisons ask about a column. They type only one that is no part of the model.
    modelled = {name for name, use in uses if use in ("term", "number", "factor")}
    asked = [(name, use) for name, use in uses if use == "compared"]
    asked += [
        *(_uses(weights, "number") if weights else ()),
        *(u for node in where for u in _uses(node, "any")),
    ]
    dotted = (
        set(columns_of(*where)) - {*keys, *(columns_of(weights) if weights else ())} if everything else ()
    )
    uses = [(name, use) for name, use in uses if use != "compared"]
    uses += [(name, use) for name, use in asked if name not in modelled and name not in dotted]
    columns = tuple(dict.fromkeys([*columns_of(response, right, *filter(None, [weights]), *where), *keys]))
    listed = missing_by_column(config.missing, config.data.missing)
    return Request(
        columns=columns,
        everything=everything,
        mentioned=frozenset(listed) - {ALL_COLUMNS, *columns},
        numeric=frozenset(name for name, use in uses if use == "number"),
        factors=frozenset(name for name, use in uses if use in ("factor", "compared")),
        identifiers=frozenset(name for name in (config.group, config.id) if name),
        order=config.order,
    )


def _formula_text(config: Config) -> str:
    if not config.formula:
        raise AuditError("The config needs a `formula`, such as y ~ x + z.")
    return config.formula


def _weights(config: Config, kinds: Mapping[str, Kind]) -> Node | None:
    if not config.weights:
        return None
    words = config.weights.split()
    # Words with no operator between them can only be a column's name.
    if config.weights in kinds or (len(words) > 1 and all(word.isalnum() for word in words)):
        return column(config.weights)
    return parse(config.weights, "`weights`")


def _outermost(node: Node) -> Iterator[Node]:
    """The expressions that formula operators join."""
    if node.kind == "brackets" or node.applies("+", "negate", "*", ":", "^", "/"):
        for child in node.args:
            yield from _outermost(child)
    else:
        yield node


def _uses(node: Node, use: str) -> Iterator[tuple[str, str]]:
    """Each column with what it is used as: a term, a number, a factor, compared with text, or anything."""
    if node.kind == "column":
        yield node.name, use
        return
    if node.calls(*FACTORS):
        use = "factor"
    elif node.applies(*COMPARISONS, "in", "not in"):
        literals = {
            item.kind for side in node.args for item in (side.args if side.kind == "list" else [side])
        }
        use = "compared" if "text" in literals else "any"
    elif node.calls("ifelse"):
        test, *branches = operands(node)
        yield from _uses(test, "any")
        use = "factor" if any(branch.kind == "text" for branch in branches) else use
        yield from (found for branch in branches for found in _uses(branch, use))
        return
    elif node.calls("is.na") or node.applies("and", "or", "not"):
        use = "any"
    elif not (is_transparent(node) or node.calls("lag") or node.kind == "list"):
        use = "number"
    for child in operands(node):
        yield from _uses(child, use)
