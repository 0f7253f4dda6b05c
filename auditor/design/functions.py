"""The functions that an expression may call, and the arguments each takes."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from auditor.design.syntax import Node
from auditor.errors import AuditError, suggestion

ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "log": np.log, "log2": np.log2, "log10": np.log10, "log1p": np.log1p, "sqrt": np.sqrt, "exp": np.exp,
    "abs": np.abs, "sin": np.sin, "cos": np.cos, "tanh": np.tanh, "floor": np.floor,
}  # fmt: skip
EXTREMES = {"pmin": np.minimum, "pmax": np.maximum}
FACTORS = ("C", "factor", "as.factor", "relevel")
SHIFTS = ("lag", "diff")
BASES = ("poly", "ns", "bs")
LEARNED = (*BASES, "scale", "center")

# The settings that follow a function's first argument, in order.
_SETTINGS = {
    "poly": ("degree", "raw"),
    "ns": ("df", "knots", "Boundary.knots"),
    "bs": ("df", "knots", "degree", "Boundary.knots"),
    "lag": ("k",),
    "diff": ("k",),
    "log": ("base",),
    **dict.fromkeys(FACTORS, ("ref", "coding")),
}
_KNOWN = (*ELEMENTWISE, *EXTREMES, *FACTORS, *SHIFTS, *LEARNED, "I", "offset", "ifelse", "is.na")


_ELSEWHERE = {
    "ln": "log(x)", "power": "I(x^2)", "pow": "I(x^2)", "standardize": "scale(x)", "cr": "ns(x, 4)",
    "s": "ns(x, 4)", "ordered": "C(x)", "interaction": "a:b", "cut": "I(x > 3)",
    "mean": "the number itself, or center(x)", "lm": "the formula alone",
}  # fmt: skip


def _instead_of(name: str) -> str:
    if name in _ELSEWHERE:
        return f"Write {_ELSEWHERE[name]}."
    hint = suggestion(name, _KNOWN)
    return hint if hint.startswith("Did") else f"The functions are: {', '.join(_KNOWN)}."


def operands(node: Node) -> tuple[Node, ...]:
    """The arguments that are evaluated on the data."""
    if node.kind != "call":
        return node.args
    if node.name not in _KNOWN:
        raise AuditError(f"'{node.name}' is not a function of the formula language. {_instead_of(node.name)}")
    allowed = _SETTINGS.get(node.name, ())
    for key, _ in node.options:
        if key not in allowed:
            takes = suggestion(key, allowed) if allowed else "It takes none."
            raise AuditError(f"In {node.text}, '{key}' is not a setting of {node.name}(). {takes}")
    least, most = (
        (2, 50) if node.name in EXTREMES else (3, 3) if node.name == "ifelse" else (1, 1 + len(allowed))
    )
    if not least <= len(node.args) <= most:
        count = least if least == most else f"{least} to {most}"
        raise AuditError(f"In {node.text}, {node.name}() takes {count} argument{'s' * (most > 1)}.")
    if twice := set(allowed[: len(node.args) - 1]) & dict(node.options).keys():
        raise AuditError(
            f"In {node.text}, `{twice.pop()}` is given twice: {node.name}() takes one variable, "
            "and what follows it are its settings."
        )
    return node.args if least > 1 else node.args[:1]


def settings(node: Node) -> dict[str, Node]:
    return dict(zip(_SETTINGS.get(node.name, ()), node.args[1:], strict=False)) | dict(node.options)


def constant(node: Node, within: Node) -> float:
    if node.text in ("T", "F"):
        return float(node.text == "T")
    if node.applies("negate"):
        return -constant(node.args[0], within)
    if node.kind not in ("number", "boolean") or not np.isfinite(float(node.name)):
        raise AuditError(f"In {within.text}, '{node.text}' must be a plain number.")
    return float(node.name)


def whole_setting(node: Node, key: str, default: int, most: int, least: int = 1) -> int:
    given = settings(node).get(key)
    value = float(default) if given is None else constant(given, node)
    if not (value.is_integer() and least <= value <= most):
        raise AuditError(
            f"In {node.text}, `{key}` must be a whole number from {least} to the limit of {most}."
        )
    return int(value)


def numbers_setting(node: Node, key: str) -> list[float] | None:
    given = settings(node).get(key)
    if given is None:
        return None
    return sorted(constant(item, node) for item in (given.args if given.kind == "list" else [given]))


def walk(node: Node, past_shifts: bool = True) -> Iterator[Node]:
    """Every node that is evaluated, innermost first."""
    if past_shifts or not node.calls(*SHIFTS):
        for child in operands(node):
            yield from walk(child, past_shifts)
    yield node


def columns_of(*nodes: Node) -> tuple[str, ...]:
    return tuple(dict.fromkeys(n.name for node in nodes for n in walk(node) if n.kind == "column"))


def requirements_of(*nodes: Node) -> tuple[Node, ...]:
    """What a row must have: each input, or else the expression that may do without it."""
    found: list[Node] = []
    for node in nodes:
        if node.kind == "column" or node.calls(*SHIFTS, "ifelse") or node.applies("and", "or"):
            found.append(node)
        elif not node.calls("is.na"):
            found += requirements_of(*operands(node))
    return tuple(dict.fromkeys(found))


def minds_gaps(node: Node) -> bool:
    """Such as is.na(x) and ifelse(is.na(x), 0, x), which have a value where x has none."""
    return node.calls("is.na") or (node.calls("ifelse") and any(n.calls("is.na") for n in walk(node.args[0])))


def quantities_of(*nodes: Node) -> tuple[Node, ...]:
    """The inputs, with a filled one in place of the column that it fills: what every fitted row has."""
    found: list[Node] = []
    for node in nodes:
        is_quantity = node.kind == "column" or node.calls(*SHIFTS) or minds_gaps(node)
        found += [node] if is_quantity else quantities_of(*operands(node))
    return tuple(dict.fromkeys(found))


def inputs_of(*nodes: Node) -> tuple[Node, ...]:
    """The columns, lags and differences that these expressions read."""
    found = (n for node in nodes for n in walk(node, past_shifts=False))
    return tuple(dict.fromkeys(n for n in found if n.kind == "column" or n.calls(*SHIFTS)))
