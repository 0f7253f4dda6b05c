"""Undoes a transform on the left of a formula."""

from collections.abc import Callable

import numpy as np

from auditor.arrays import Floats
from auditor.design.syntax import Node

Inverse = Callable[[Floats], Floats]

_INVERSES: dict[str, Inverse] = {
    "log": np.exp,
    "log2": np.exp2,
    "log10": lambda values: 10.0**values,
    "log1p": np.expm1,
    "sqrt": lambda values: np.maximum(values, 0) ** 2,
}


def _number(node: Node) -> float | None:
    if node.kind == "brackets" or node.applies("negate"):
        inner = _number(node.args[0])
        return inner if inner is None or node.kind == "brackets" else -inner
    if node.applies("/") and (top := _number(node.args[0])) and (bottom := _number(node.args[1])):
        return top / bottom
    return float(node.name) if node.kind == "number" else None


def undo(response: Node, until: Node | None = None) -> Inverse | None:
    """From the response's scale to its column's, for logs, powers, reciprocals and shifts.

    It may reverse the order. With `until`, only as far as that expression.
    """
    if response.kind == "column" or response == until:
        return lambda values: values
    step: Inverse
    if response.kind == "brackets" or response.calls("I"):
        return undo(response.args[0], until)
    argument = response.args[0] if response.args else response
    if response.calls(*_INVERSES) and len(response.args) == 1 and not response.options:
        step = _INVERSES[response.name]
    elif response.applies("negate"):
        step = np.negative
    elif response.applies("^") and (power := _number(response.args[1])):
        step = lambda values: np.maximum(values, 1e-300) ** (1 / power)  # noqa: E731
    elif response.applies("+") and len(response.args) == 2 and (shift := _number(response.args[1])):
        step = lambda values: values - shift  # noqa: E731
    elif response.applies("/") and (top := _number(response.args[0])):
        step, argument = lambda values: 1 / np.maximum(values / top, 1e-300), response.args[1]
    else:
        return None
    inner = undo(argument, until)
    return None if inner is None else lambda values: inner(step(values))
