"""The fitted response as one or two variables change and the others stay as they are."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from auditor.analyses.subject import Subject, Variable
from auditor.arrays import Floats, Ints
from auditor.data.frame import Column, Frame, spell
from auditor.design.expressions import Scope, slot
from auditor.design.functions import FACTORS, quantities_of
from auditor.design.syntax import Node
from auditor.diagnosis.predictors import Measure, underlying
from auditor.wording import number

_GRID = 60


@dataclass(frozen=True, eq=False)
class Axis:
    """The values that a variable takes. A factor's are the numbers of its levels."""

    variable: Variable
    measure: Measure
    levels: tuple[str, ...]
    free: bool  # it is one numeric input, which can be set to values that no row has
    dated: bool
    scope: Scope

    @classmethod
    def of(cls, subject: Subject, variable: Variable) -> "Axis":
        encoding, sample = subject.fit.encoding, subject.specimen.sample
        scope, parts = encoding.scope, variable.parts
        factors = [part for part in parts if part in encoding.factors]
        named = [part for part in factors if part.calls(*FACTORS) or scope.kind(part) == "text"]
        if named or len(factors) == len(parts):
            part = (named or factors)[0]
            measure = Measure.of(
                encoding.label(part), part, encoding.codes(part, sample.frame) + 0.0, sample.typical
            )
            return cls(variable, measure, encoding.factors[part].names, free=False, dated=False, scope=scope)
        free = len(variable.inputs) == 1 and scope.kind(variable.inputs[0]) != "text"
        node = variable.inputs[0] if free else underlying(next(part for part in parts if part not in factors))
        measure = Measure.of(node.label, node, scope.numbers(node, sample.frame), sample.typical)
        return cls(variable, measure, (), free, scope.kind(node) == "date", scope)

    @property
    def name(self) -> str:
        return self.measure.name

    @property
    def values(self) -> Floats:
        return self.measure.values

    @property
    def scale(self) -> Literal["linear", "date"]:
        return "date" if self.dated else "linear"

    @cached_property
    def _distinct(self) -> tuple[Floats, Ints, Ints]:
        return np.unique(self.values, return_index=True, return_counts=True)

    @property
    def typical(self) -> float:
        return float(self.commonest(1)[0]) if self.levels else self.measure.quantile(0.5)

    def commonest(self, count: int) -> Floats:
        """In their own order."""
        values, _, counts = self._distinct
        return np.sort(values[np.argsort(-counts, kind="stable")[:count]])

    def middle(self) -> Floats:
        """The quartiles, or wider ends where one value fills the middle."""
        for share in (0.25, 0.05):
            low, high = self.measure.quantile(share), self.measure.quantile(1 - share)
            if low < high:
                return np.array([low, high])
        return np.array([self.values.min(), self.values.max()])

    def grid(self, low: float, high: float) -> Floats:
        even = np.linspace(low, high, _GRID)
        if self.free:
            return even
        values = self._distinct[0]
        return np.unique(values[np.minimum(np.searchsorted(values, even), len(values) - 1)])

    def setting(self, points: Floats, frame: Frame) -> dict[str, Column]:
        if self.free:
            return {slot(self.variable.inputs[0]): points}
        values, first, _ = self._distinct
        rows = first[np.searchsorted(values, points)]
        return {slot(node): self.scope.column(node, frame[rows]) for node in self.variable.inputs}

    def spell(self, point: float) -> str:
        if self.levels:
            return self.levels[int(point)]
        if self.dated:
            return spell(round(point) if np.ptp(self.measure.typical) > 30 else point, "date")
        if float(point).is_integer() and abs(point) < 1e9:
            return f"{point:.0f}".replace("-", "−") if abs(point) < 1e4 else number(point)
        far = abs(point) / self.measure.spread
        return number(point, 3 + (int(np.log10(far)) if far > 10 else 0))


@dataclass(frozen=True, eq=False)
class Profile:
    subject: Subject

    @cached_property
    def _axes(self) -> dict[Variable, Axis]:
        return {}

    def axis(self, variable: Variable) -> Axis:
        if variable not in self._axes:
            self._axes[variable] = Axis.of(self.subject, variable)
        return self._axes[variable]

    @cached_property
    def _mean_row(self) -> Floats:
        solution = self.subject.fit.solution
        centre = solution.encoder.centre[:-1]
        constant = solution.moments[:, 0 if self.subject.fit.encoding.formula.intercept else -1]
        return np.asarray(centre + constant @ solution.moments[:, : len(centre)] / (constant @ constant))

    def partners(self, *variables: Variable) -> list[Variable]:
        """The other variables that share a term with these."""
        names = {term.name for variable in variables for term in variable.terms}
        return [
            other
            for other in self.subject.having("interacting")
            if other not in variables and any(term.name in names for term in other.terms)
        ]

    def frame(self, points: Mapping[Axis, Floats]) -> Frame:
        """Rows with these values, and with the variables that interact with them at a typical value."""
        sample, scope = self.subject.specimen.sample.frame, self.subject.fit.encoding.scope
        count = len(next(iter(points.values())))
        first = np.zeros(count, np.intp)
        columns = {slot(node): scope.column(node, sample[:1])[first] for node in self._inputs}
        for axis in map(self.axis, self.partners(*(axis.variable for axis in points))):
            columns |= axis.setting(np.full(count, axis.typical), sample)
        for axis, values in points.items():
            columns |= axis.setting(values, sample)
        return Frame(columns, first)

    @cached_property
    def _inputs(self) -> tuple[Node, ...]:
        return quantities_of(*self.subject.fit.encoding.formula.parts)

    def rows(self, points: Mapping[Axis, Floats]) -> Floats:
        """Those rows of the design. Terms that the points do not enter are at their means."""
        encoding = self.subject.fit.encoding
        columns = encoding.matrix(self.frame(points))
        moved = np.zeros(len(columns), bool)
        for term in (term for axis in points for term in axis.variable.terms):
            moved[term.start : term.columns.stop] = True
        return np.where(moved[:, None], columns, self._mean_row[:, None])
