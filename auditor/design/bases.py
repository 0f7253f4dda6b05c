"""R's polynomial and spline bases. What they learn from the data is plain JSON."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from auditor.arrays import Floats
from auditor.design.functions import numbers_setting, settings, whole_setting
from auditor.design.syntax import Node
from auditor.errors import AuditError

MAX_DEGREE = 20
MAX_SPLINE_DF = 100


class Values(Protocol):
    """One variable over all the fitted rows."""

    def total(self, function: Callable[[Floats], Floats]) -> Floats: ...

    def gathered(self) -> Floats: ...


def is_raw_polynomial(node: Node) -> bool:
    return node.calls("poly") and bool(whole_setting(node, "raw", 0, 1, least=0))


def learn(node: Node, values: Values) -> Any:
    if is_raw_polynomial(node):
        return {"degree": whole_setting(node, "degree", 1, MAX_DEGREE)}
    if node.calls("ns", "bs"):
        return _learn_knots(node, values.gathered())
    count, total = values.total(lambda x: np.array([len(x), x.sum()]))
    mean = float(total / count)
    squares = float(values.total(lambda x: np.array([((x - mean) ** 2).sum()]))[0])
    if node.calls("center"):
        return [mean, 1.0]
    if squares <= count * (4e-16 * mean) ** 2:
        raise AuditError(f"{node.text} cannot be worked out: {node.args[0].text} is constant.")
    spread = float(np.sqrt(squares / (count - 1)))
    return [mean, spread] if node.calls("scale") else _learn_polynomial(node, values, mean, spread)


def expand(node: Node, state: Any, x: Floats) -> Floats:
    """The basis at `x`, one row a basis function."""
    if is_raw_polynomial(node):
        return x ** np.arange(1.0, state["degree"] + 1)[:, None]
    if node.calls("poly"):
        polynomials = _recurrence((x - state["mean"]) / state["spread"], state["alpha"], state["norm"])
        return np.asarray(polynomials[1:] / np.sqrt(state["norm"][1:])[:, None])
    if node.calls("ns"):
        return natural_spline(x, state["knots"], state["boundary"])
    return b_spline(x, state["knots"], state["boundary"], state["degree"])[1:]


def _recurrence(x: Floats, alpha: list[float], norm: list[float]) -> list[Floats]:
    polynomials = [np.ones_like(x)]
    for k, shift in enumerate(alpha):
        earlier = norm[k] / norm[k - 1] * polynomials[k - 1] if k else 0.0
        polynomials.append((x - shift) * polynomials[k] - earlier)
    return polynomials


def _learn_polynomial(node: Node, values: Values, mean: float, spread: float) -> dict[str, Any]:
    degree = whole_setting(node, "degree", 1, MAX_DEGREE)
    alpha: list[float] = []
    norm: list[float] = []

    def moments(x: Floats) -> Floats:
        z = (x - mean) / spread
        squared = _recurrence(z, alpha, norm)[-1] ** 2
        return np.array([squared.sum(), z @ squared])

    for _ in range(degree + 1):
        size, moment = values.total(moments)
        if norm and size < 1e-18 * norm[-1]:
            raise AuditError(f"{node.text} needs more than {degree} distinct values. Lower the degree.")
        norm.append(float(size))
        alpha.append(float(moment / size))
    return {"mean": mean, "spread": spread, "alpha": alpha[:-1], "norm": norm}


def _learn_knots(node: Node, x: Floats) -> dict[str, Any]:
    degree = whole_setting(node, "degree", 3, 5)
    least = 1 if node.calls("ns") else degree
    boundary = numbers_setting(node, "Boundary.knots") or [float(x.min()), float(x.max())]
    inside = x[(x >= boundary[0]) & (x <= boundary[-1])]
    if len(boundary) != 2 or boundary[0] == boundary[1] or not len(inside):
        raise AuditError(
            f"{node.text} needs a range to bend over: two boundary knots with data between them."
        )
    knots = numbers_setting(node, "knots")
    if knots is None:
        count = whole_setting(node, "df", least, MAX_SPLINE_DF, least) - least
        knots = np.quantile(inside, np.arange(1, count + 1) / (count + 1)).tolist()
    if len(knots) > MAX_SPLINE_DF:
        raise AuditError(f"{node.name}() has {len(knots):,} knots; the limit is {MAX_SPLINE_DF}.")
    if len(set(knots)) < len(knots) or any(not boundary[0] < knot < boundary[1] for knot in knots):
        fix = (
            "Move them"
            if "knots" in settings(node)
            else "The variable has many equal values: lower df or give knots"
        )
        raise AuditError(f"The knots of {node.text} must differ and lie inside the data's range. {fix}.")
    return {"knots": knots, "boundary": boundary, "degree": degree}


def b_spline(
    x: Floats, knots: list[float], boundary: list[float], degree: int = 3, derivative: int = 0
) -> Floats:
    """de Boor's recursion. Past the boundary the end polynomials carry on, as in R."""
    grid = np.array([boundary[0]] * (degree + 1) + knots + [boundary[1]] * (degree + 1))
    span = np.searchsorted(knots, x, side="right") + degree
    active = [np.ones(len(x))]
    for order in range(1, degree + 1):
        raised = [np.zeros(len(x))]
        for index, values in enumerate(active):
            low, high = grid[span + index + 1 - order], grid[span + index + 1]
            share = values / (high - low)
            differentiating = order > degree - derivative
            raised[-1] += share * (-order if differentiating else high - x)
            raised.append(share * (order if differentiating else x - low))
        active = raised
    basis = np.zeros((len(knots) + degree + 1, len(x)))
    for index, values in enumerate(active):
        basis[span - degree + index, np.arange(len(x))] = values
    return basis


def natural_spline(x: Floats, knots: list[float], boundary: list[float]) -> Floats:
    ends = np.array(boundary)
    inside = np.clip(x, ends[0], ends[1])
    slopes = b_spline(ends, knots, boundary, derivative=1)
    basis = b_spline(inside, knots, boundary) + slopes[:, (x > ends[1]).astype(int)] * (x - inside)
    unbent = np.linalg.qr(b_spline(ends, knots, boundary, derivative=2)[1:], mode="complete").Q[:, 2:]
    return np.asarray(unbent.T @ basis[1:])
