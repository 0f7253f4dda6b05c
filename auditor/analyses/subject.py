"""The fitted model as every analysis sees it: its variables, and what each adds to the fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from auditor.analyses.linear import LinearModel
from auditor.analyses.phrases import Response
from auditor.arrays import Floats, Ints, Mask
from auditor.design.encoding import TermColumns
from auditor.design.formula import is_ratio
from auditor.design.functions import BASES, quantities_of
from auditor.design.syntax import Node
from auditor.diagnosis.case import Case
from auditor.diagnosis.overlap import Overlap
from auditor.diagnosis.predictors import underlying
from auditor.diagnosis.specimen import Specimen
from auditor.fit.model import Fit
from auditor.stats import qr

LEVEL = 0.05
MOST_NAMES = 12  # in one plot

# Only a slope, or a factor's level, has a coefficient that can be read by itself.
Role = Literal["slope", "factor", "curve", "interacting"]


@dataclass(frozen=True)
class Test:
    """Of some columns, with all the others in the model."""

    df: int
    f: float | None  # under the chosen covariance, as is p
    p: float | None
    share: float  # of the least-squares RSS without them, that they remove

    @property
    def clear(self) -> bool:
        return self.p is not None and self.p < LEVEL


@dataclass(frozen=True, eq=False)
class Variable:
    """Something that can change while the others stay as they are, with every term that it enters."""

    name: str
    inputs: tuple[Node, ...]
    parts: tuple[Node, ...]
    terms: tuple[TermColumns, ...]
    role: Role
    test: Test
    aliased: bool  # a term of its own is, or is part of, an exact combination of others


@dataclass(frozen=True, eq=False)
class Subject:
    case: Case

    @property
    def fit(self) -> Fit:
        return self.case.fit

    @property
    def specimen(self) -> Specimen:
        return self.case.specimen

    @property
    def sampled(self) -> bool:
        return not self.specimen.sample.complete

    @property
    def classical(self) -> bool:
        """Then sums of squares alone give valid tests and intervals."""
        return self.fit.uncertainty.name == "classical" and self.fit.estimator != "huber"

    @property
    def has_constant(self) -> bool:
        """An intercept, or a factor that stands in for one."""
        encoding = self.fit.encoding
        return encoding.formula.intercept or any(term.indicators == (True,) for term in encoding.terms)

    @cached_property
    def model(self) -> LinearModel:
        return LinearModel.of(self.fit)

    @cached_property
    def overlap(self) -> Overlap:
        return Overlap(self.fit)

    @cached_property
    def response(self) -> Response:
        return Response.of(self.fit.encoding.formula)

    @cached_property
    def residuals(self) -> Floats:
        """The chosen estimator's on the sample, unweighted."""
        if self.fit.estimator == "ols":
            return self.specimen.response - self.specimen.fitted
        data = self.fit.solution.encoder.block(self.specimen.sample.frame).data
        return np.asarray(data[-1] - self.fit.solution.slopes(self.fit.effects) @ data[:-1])

    @cached_property
    def dependencies(self) -> dict[int, Ints]:
        """For each aliased design column, the columns in its exact dependency, itself among them."""
        solution, basis = self.fit.solution, self.model.basis
        assert basis
        sizes = qr.lengths(solution.moments[:, : len(basis.centre)])
        lost = np.setdiff1d(np.arange(len(sizes)), solution.kept, assume_unique=True)
        involved = np.abs(basis.aliasing) * sizes > 1e-6 * sizes[lost, None]
        involved[np.arange(len(lost)), lost] = True
        return {int(column): np.flatnonzero(row) for column, row in zip(lost, involved, strict=True)}

    @cached_property
    def _in_dependency(self) -> Mask:
        """An empty cell of an interaction does not count against the main effects that it is made of."""
        encoding = self.fit.encoding
        parts = [frozenset[Node]()] * encoding.formula.intercept
        parts += [frozenset(term.parts) for term in encoding.terms for _ in term.names]
        found = np.zeros(len(parts), bool)
        for lost, columns in self.dependencies.items():
            found[[column for column in columns.tolist() if not parts[column] < parts[lost]]] = True
        return found

    def test(self, terms: tuple[TermColumns, ...]) -> Test:
        fit, solution = self.fit, self.fit.solution
        contrasts = np.vstack([self._contrasts(term) for term in terms])
        if not len(contrasts):
            return Test(0, None, None, 0.0)
        if len(terms) == 1 and len(terms[0].names) == 1:
            coefficient = fit.coefficients[terms[0].start]
            f, p = None if coefficient.t is None else coefficient.t**2, coefficient.p
            extra = float((contrasts[0] @ solution.effects) ** 2 / (contrasts[0] @ contrasts[0]))
        else:
            f, p = fit.wald_along(contrasts)
            extra = float(
                (qr.triangle(np.vstack([contrasts, solution.effects]))[: len(contrasts), -1] ** 2).sum()
            )
        return Test(len(contrasts), f, p, extra / (extra + solution.rss) if extra else 0.0)

    def _contrasts(self, term: TermColumns) -> Floats:
        """A factor that stands in for the intercept is asked whether its levels differ, not if all are 0."""
        rows = self.fit.solution.r_inverse[self.fit.places(term)]
        return rows[1:] - rows[:1] if term.indicators == (True,) else rows

    def _sources(self, part: Node) -> tuple[tuple[Node, ...], ...]:
        """The inputs of a part, in sets that change together. A ratio is one, unless crossed with its own."""
        inputs = quantities_of(part)
        if is_ratio(part):
            terms = self.fit.encoding.formula.terms
            partners = [other for term in terms if part in term for other in term if other != part]
            if not set(inputs) & set(quantities_of(*partners)):
                return (inputs,)
        return tuple((node,) for node in inputs)

    def variables_in(self, term: TermColumns) -> tuple[Variable, ...]:
        """In the order of the term's parts."""
        inputs = quantities_of(*term.parts)
        found = dict.fromkeys(v for part in term.parts for v in self._variables_of[part])
        return tuple(sorted(found, key=lambda variable: inputs.index(variable.inputs[0])))

    @cached_property
    def _variables_of(self) -> dict[Node, list[Variable]]:
        found: dict[Node, list[Variable]] = {}
        for variable in self.variables:
            for part in variable.parts:
                found.setdefault(part, []).append(variable)
        return found

    @cached_property
    def variables(self) -> list[Variable]:
        """Those that explain most come first."""
        encoding = self.fit.encoding
        sources = {part: self._sources(part) for part in encoding.formula.parts}
        parts_using: dict[tuple[Node, ...], list[Node]] = {}
        for part, own_sources in sources.items():
            for source in own_sources:
                parts_using.setdefault(source, []).append(part)
        inputs_by_parts: dict[tuple[Node, ...], list[Node]] = {}
        for source, using in parts_using.items():
            inputs_by_parts.setdefault(tuple(using), []).extend(source)
        members = {
            term.name: list(
                dict.fromkeys(tuple(parts_using[s]) for part in term.parts for s in sources[part])
            )
            for term in encoding.terms
        }
        terms_using: dict[tuple[Node, ...], list[TermColumns]] = {parts: [] for parts in inputs_by_parts}
        for term in encoding.terms:
            for parts in members[term.name]:
                terms_using[parts].append(term)
        found = []
        for parts, inputs in inputs_by_parts.items():
            terms = tuple(terms_using[parts])
            own = [term for term in terms if len(members[term.name]) == 1]
            role = "interacting" if len(own) < len(terms) else self._role_alone(parts, terms)
            aliased = any(self._in_dependency[term.start : term.columns.stop].any() for term in own)
            name = self._name(parts, inputs)
            found.append(Variable(name, tuple(inputs), parts, terms, role, self.test(terms), aliased))
        return sorted(found, key=lambda variable: -variable.test.share)

    def _role_alone(self, parts: tuple[Node, ...], terms: tuple[TermColumns, ...]) -> Role:
        if all(part in self.fit.encoding.factors for part in parts) and len(terms) == len(parts):
            return "factor"
        return "slope" if len(parts) == 1 and not parts[0].calls(*BASES) else "curve"

    def _name(self, parts: tuple[Node, ...], inputs: list[Node]) -> str:
        if len(parts) == 1 and not parts[0].calls(*BASES):
            return self.fit.encoding.label(parts[0])
        return inputs[0].label if len(inputs) == 1 else underlying(parts[0]).label

    def having(self, role: Role) -> list[Variable]:
        return [variable for variable in self.variables if variable.role == role]
