"""Least squares from the triangle of a QR."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.design.design import Block, Design, Encoder
from auditor.design.encoding import Encoding
from auditor.errors import AuditError
from auditor.stats import qr
from auditor.stats.clock import Autoregression


@dataclass(frozen=True)
class Solution:
    """Works in the orthonormal basis Q = X R⁻¹ of the centred, weighted design."""

    encoder: Encoder
    n: int
    moments: Floats  # a triangle with the inner products of the design, the response and a constant
    kept: Ints  # the design columns that are not aliased
    r: Floats
    effects: Floats  # Qᵀy
    rss: float
    perfect: bool  # the residuals are rounding
    rho: float = 0.0  # the AR(1) filter that the rows went through
    log_determinant: float = 0.0  # of the errors' covariance under that filter, in units of one shock's

    @property
    def rank(self) -> int:
        return len(self.kept)

    @property
    def df(self) -> int:
        return self.n - self.rank

    @property
    def rse(self) -> float:
        return float(np.sqrt(self.rss / self.df))

    @cached_property
    def r_inverse(self) -> Floats:
        return np.asarray(np.linalg.inv(self.r))

    @cached_property
    def to_coefficients(self) -> Floats:
        """Takes coordinates in the basis to changes in the kept coefficients, as the user reads them."""
        matrix = self.r_inverse.copy()
        matrix[0] -= self.encoder.centre[self.kept] @ self.r_inverse
        return matrix

    def slopes(self, effects: Floats) -> Floats:
        """Coefficients of the centred design, with 0 for an aliased column."""
        values = np.zeros(len(self.encoder.centre) - 1)
        values[self.kept] = np.linalg.solve(self.r, effects)
        return values

    def coefficients(self, effects: Floats) -> Floats:
        values, centre = self.slopes(effects), self.encoder.centre
        values[0] += centre[-1] - centre[:-1] @ values
        return values[self.kept]

    @cached_property
    def projection(self) -> Floats:
        """Takes a block's data to the basis, and in its last row to the least-squares residual."""
        matrix = np.zeros((self.rank + 1, len(self.encoder.centre)))
        matrix[:-1, self.kept] = self.r_inverse.T
        matrix[-1] = np.append(-self.slopes(self.effects), 1)
        return matrix

    def whitened(self, block: Block, values: Floats) -> Floats:
        """Weighted, and for AR(1) errors put through the Prais-Winsten filter."""
        values = block.weighted(values)
        return Autoregression(block.clock, self.rho).whitened(values) if self.rho else values

    def project(self, block: Block) -> tuple[Floats, Floats]:
        """The block's rows of Q, and its whitened residuals."""
        if id(self) not in block.projections:
            block.projections[id(self)] = self.whitened(block, self.projection @ block.data)
        both = block.projections[id(self)]
        return both[:-1], both[-1]


def variables_of(block: Block, encoding: Encoding) -> Floats:
    """The weighted design and response; a model without an intercept gets a constant after them."""
    data = block.data if encoding.formula.intercept else np.vstack([block.data, np.ones(len(block.frame))])
    return block.weighted(data)


def checked_triangle(variables: Floats, block: Block, encoding: Encoding) -> Floats:
    r = qr.triangle(variables)
    if not np.abs(r).max(initial=0) < 1e150:
        encoding.require_finite(block.frame)
        raise AuditError("The data holds values too large to square (past 1e150). Rescale or correct them.")
    return r


def _partial(block: Block, encoding: Encoding) -> Floats:
    return checked_triangle(variables_of(block, encoding), block, encoding)


def least_squares(design: Design) -> Solution:
    return solve(design, design.scan(partial(_partial, encoding=design.encoding), qr.merge_triangles))


def solve(design: Design, moments: Floats, rho: float = 0.0) -> Solution:
    centre, formula = design.encoder.centre, design.encoding.formula
    response = len(centre) - 1
    data, constant = moments[:, : response + 1], moments[:, 0 if formula.intercept else -1]
    magnitudes = qr.lengths(data + np.outer(constant, centre))
    spread = qr.triangle(np.vstack([constant, data[:, response]]))[1, 1]
    if abs(spread) <= max(qr.ROUNDING * magnitudes[-1], 1e-13 * qr.lengths(data)[-1]) and not formula.offsets:
        raise AuditError(
            f"The response '{formula.response.label}' is constant, so there is nothing to explain."
        )
    independent = qr.independent_columns(data, magnitudes)
    kept = independent[independent < response]
    if not len(kept):
        raise AuditError(
            "Every predictor is zero in all rows and there is no intercept, so nothing can be fitted."
        )
    r = qr.triangle(data[:, [*kept, response]].T)
    perfect = response not in independent
    return Solution(
        design.encoder, design.n, moments, kept, r[:-1, :-1], r[:-1, -1], r[-1, -1] ** 2, perfect, rho
    )
