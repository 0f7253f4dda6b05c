"""A fitted linear model in terms that a config can state."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from auditor.api.fitted.covariance import CarriedCovariance
from auditor.api.fitted.origin import Traces
from auditor.design.syntax import column


@dataclass(frozen=True)
class LinearModel:
    table: Any  # holds the response and each of the design's columns
    response: str
    slopes: Mapping[str, float]
    intercept: float | None
    least_squares: bool  # so that fitting it again should give the same coefficients
    keys: Mapping[str, Any] = field(default_factory=dict)  # its weights, covariance and estimator
    as_written: dict[str, Any] | None = None  # `data` and `formula`, where it was fitted from a formula
    covariance: CarriedCovariance | None = None  # unless the user chose one
    traces: Traces | None = None  # None where the table is the model's own

    @property
    def formula(self) -> str:
        return formula_of(quoted(self.response), list(map(quoted, self.slopes)), self.intercept is not None)

    @property
    def coefficients(self) -> dict[str, float]:
        slopes = {column(name).label: slope for name, slope in self.slopes.items()}
        return ({} if self.intercept is None else {"Intercept": self.intercept}) | slopes


def formula_of(response: str, terms: Sequence[str], intercept: bool) -> str:
    return f"{response} ~ {' + '.join(terms or ['1'] if intercept else ['0', *terms])}"


def quoted(name: str) -> str:
    return column(name).text


def unused(name: object, taken: Collection[str]) -> str:
    """A column name that a formula can hold and that clashes with no other."""
    text = str(name).strip() or "x"
    while text in taken:
        text += "_"
    return text
