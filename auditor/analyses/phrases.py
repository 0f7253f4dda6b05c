"""Differences in the response, and steps in a predictor, as a reader says them."""

import math
from dataclasses import dataclass

from auditor.analyses.linear import Estimates
from auditor.data.frame import Kind
from auditor.design.formula import Formula
from auditor.design.functions import settings
from auditor.design.syntax import Node
from auditor.results import Cell, CellKind
from auditor.wording import number

_NATURAL_LOGS = {"log": 1.0, "log2": math.log(2), "log10": math.log(10)}
_LARGEST_FACTOR = 20.0  # as a log; past it a percentage says nothing

ESTIMATE_COLUMNS: tuple[tuple[str, CellKind], ...] = (("95% from", "number"), ("to", "number"), ("p", "p"))


def log_unit(node: Node) -> float | None:
    """For a logarithm, the natural log of its base."""
    if node.calls("I") or node.kind == "brackets":
        return log_unit(node.args[0])
    return _NATURAL_LOGS[node.name] if node.calls(*_NATURAL_LOGS) and not settings(node) else None


def _logged(node: Node) -> str:
    return node.args[0].label if node.calls(*_NATURAL_LOGS) else _logged(node.args[0])


@dataclass(frozen=True)
class Response:
    label: str  # as the formula has it
    name: str  # without a log
    log_unit: float | None
    axis: str  # for a plot of what the coefficients describe

    @classmethod
    def of(cls, formula: Formula) -> "Response":
        node, unit = formula.response, log_unit(formula.response)
        axis = f"{node.label} less the offset" if formula.offsets else node.label
        return cls(node.label, _logged(node) if unit else node.label, unit, axis)

    def size(self, difference: float) -> str:
        """With its sign: '−0.53', or for a log response '−41%'."""
        if not self.log_unit:
            return number(difference)
        if difference * self.log_unit > _LARGEST_FACTOR:
            return f"{number(difference)} on the log scale"
        share = math.expm1(difference * self.log_unit)
        return f"{number(100 * share, 3 if abs(share) >= 0.1 else 2)}%"

    def change(self, estimates: Estimates, at: int = 0, labelled: bool = True) -> str:
        """'0.53 lower (95% interval 0.41 to 0.65)'. An interval that holds zero gives both directions."""
        value, low, high = (float(part[at]) for part in (estimates.value, estimates.low, estimates.high))
        text = f"{self.size(value).removeprefix('−')} {'lower' if value < 0 else 'higher'}"
        if math.isnan(low):
            return text
        ends = [self.size(end).removeprefix("−") for end in (low, high)]
        if low < 0 < high:
            ends = [f"{ends[0]} lower", f"{ends[1]} higher"]
        return f"{text} ({'95% interval ' * labelled}{' to '.join(ends[::-1] if high <= 0 else ends)})"


def step_in(part: Node, kind: Kind, spread: float) -> tuple[float, str]:
    """A round step that is not large beside `spread`, and the words for it."""
    if unit := log_unit(part):
        share = 0.1 if spread * unit > 0.1 else 0.01
        return math.log1p(share) / unit, f"a rise of {share:.0%} in {_logged(part)}"
    if kind == "date":
        days, span = (
            (365.25, "a year") if spread > 200 else (1.0, "a day") if spread > 0.5 else (1 / 24, "an hour")
        )
        return days, f"{span}’s advance in {part.label}"
    step = 1.0 if 0.3 <= spread < 100 or spread <= 0 else 10.0 ** math.floor(math.log10(spread))
    return step, f"a rise of {number(step, 1)} in {part.label}"


def known(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def estimate_cells(estimates: Estimates, at: int) -> tuple[Cell, ...]:
    """The estimate, then the cells under ESTIMATE_COLUMNS."""
    return tuple(known(part[at]) for part in (estimates.value, estimates.low, estimates.high, estimates.p))


def agreeing(count: int, one: str, several: str) -> str:
    return one if count == 1 else several
