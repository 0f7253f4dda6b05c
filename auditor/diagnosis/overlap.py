"""How far the predictors overlap, worked out from the fit's triangle alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.design.encoding import TermColumns
from auditor.design.formula import is_product
from auditor.design.functions import columns_of, quantities_of
from auditor.design.syntax import Node
from auditor.fit.model import Fit
from auditor.stats import qr


@dataclass(frozen=True, eq=False)
class Family:
    """The columns that one predictor contributes by itself, in any shape."""

    name: str
    inputs: frozenset[Node]
    places: Ints  # among the kept columns
    terms: tuple[TermColumns, ...]

    @property
    def variables(self) -> tuple[str, ...]:
        return columns_of(*self.terms[0].parts)


@dataclass(frozen=True)
class Overlap:
    fit: Fit

    @cached_property
    def _centred(self) -> Floats:
        """Columns with the inner products of the centred kept columns and, last, the centred response."""
        solution, encoding = self.fit.solution, self.fit.encoding
        constant = solution.moments[:, 0 if encoding.formula.intercept else -1]
        constant = constant / np.linalg.norm(constant)
        columns = solution.moments[:, [*solution.kept, len(encoding.names)]]
        centred = columns - np.outer(constant, constant @ columns)
        return np.asarray(centred * (qr.lengths(centred) > 1e-12 * qr.lengths(columns)))

    @cached_property
    def varying(self) -> Ints:
        """The kept columns, bar the one that only supplies the constant."""
        if self.fit.encoding.formula.intercept:
            return np.arange(1, self.fit.solution.rank)
        return qr.independent_columns(self._centred[:, :-1], np.zeros(self.fit.solution.rank))

    @cached_property
    def standardised(self) -> Floats:
        return self._centred / np.maximum(qr.lengths(self._centred), 1e-300)

    @cached_property
    def to_units(self) -> Floats:
        """Takes standardized coefficients to the data's own units."""
        sizes = qr.lengths(self._centred)
        return np.asarray(sizes[-1] / np.where(sizes[:-1] > 0, sizes[:-1], np.inf))

    def places(self, term: TermColumns) -> Ints:
        places = self.fit.places(term)
        return places if self.fit.encoding.formula.intercept else places[np.isin(places, self.varying)]

    @cached_property
    def families(self) -> list[Family]:
        """Products of predictors that are in the model on their own are left out: they overlap by design."""
        terms: dict[frozenset[Node], list[TermColumns]] = {}
        for term in self.fit.encoding.terms:
            if len(self.places(term)):
                terms.setdefault(frozenset(quantities_of(*term.parts)), []).append(term)
        alone = {node for inputs in terms if len(inputs) == 1 for node in inputs}
        return [
            Family(
                members[0].name if len(members) == 1 or len(inputs) > 1 else next(iter(inputs)).label,
                inputs,
                np.concatenate([self.places(term) for term in members]),
                tuple(members),
            )
            for inputs, members in terms.items()
            if len(inputs) == 1 or not inputs & alone or not any(is_product(t.parts) for t in members)
        ]

    def terms_using(self, families: Sequence[Family]) -> list[TermColumns]:
        """Their own terms, and the products that they enter."""
        own = {term for family in families for term in family.terms}
        return [
            term
            for term in self.fit.encoding.terms
            if term in own
            or (is_product(term.parts) and any(f.inputs <= set(quantities_of(*term.parts)) for f in families))
        ]

    def inflation(self, blocks: Sequence[Ints], given: Ints | None = None) -> list[Floats]:
        """For each block of columns, how much the other blocks inflate its variance in each direction.

        Their product is the generalized VIF. What the columns `given` explain is taken out first.
        """
        columns = self.standardised[:, np.concatenate(blocks)]
        if given is not None and len(given):
            columns = qr.triangle(np.hstack([self.standardised[:, given], columns]).T)
            columns = columns[len(given) :, len(given) :] / qr.lengths(columns[len(given) :, len(given) :])
        inverse = np.linalg.inv(qr.triangle(columns.T))
        ends = np.cumsum([len(block) for block in blocks])
        found = []
        for block, end in zip(blocks, ends, strict=True):
            own = slice(end - len(block), end)
            if len(block) == 1:
                found.append((inverse[own] ** 2).sum(axis=1))
            else:
                found.append(
                    np.linalg.svd(qr.triangle(columns[:, own].T) @ inverse[own], compute_uv=False) ** 2
                )
        return found

    def explained(self, places: Ints) -> float:
        """R² of the response on these columns."""
        r = qr.triangle(self.standardised[:, [*places, -1]].T)
        return float(1 - r[-1, -1] ** 2)

    def correlations(self, places: Ints) -> Floats:
        return self.standardised[:, places].T @ self.standardised[:, places]

    def is_constant(self, column: int) -> bool:
        """Of a design column, kept or not."""
        solution = self.fit.solution
        constant = solution.moments[:, 0 if self.fit.encoding.formula.intercept else -1]
        values = solution.moments[:, column] + solution.encoder.centre[column] * constant
        direction = constant / qr.lengths(constant)
        return bool(qr.lengths(values - direction * (direction @ values)) <= 1e-12 * qr.lengths(values))

    def ingredients(self, column: int) -> Ints:
        """The kept columns that an aliased design column is made of."""
        moments, kept = self.fit.solution.moments, self.fit.solution.kept
        sizes = qr.lengths(moments[:, kept])
        shares = np.abs(np.linalg.lstsq(moments[:, kept] / sizes, moments[:, column])[0])
        return np.flatnonzero(shares > 1e-6 * qr.lengths(moments[:, [column]]))


def per_column(inflation: Floats) -> float:
    """The generalized VIF on the scale of an ordinary one."""
    return float(np.exp(np.log(inflation).mean()))
