"""A linear model reduced to what it takes to evaluate it: at new rows, or along a contrast."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from auditor.arrays import Floats, Mask
from auditor.design.encoding import Encoding
from auditor.design.syntax import Node
from auditor.fit.model import Fit
from auditor.stats import qr
from auditor.stats.tails import t_bound, t_two_sided

_OFF_THE_PLANE = 1e-7  # beyond rounding, as a share of the values that should cancel


class Estimates(NamedTuple):
    """With 95% intervals. NaN stands for whatever cannot be estimated."""

    value: Floats
    se: Floats
    low: Floats
    high: Floats
    p: Floats

    @classmethod
    def of(cls, value: Floats, se: Floats, df: Any) -> "Estimates":
        """`df` is one number, or one for each estimate."""
        reach = np.array([t_bound(0.05, each) for each in np.ravel(df).tolist()]) * se
        with np.errstate(all="ignore"):
            return cls(value, se, value - reach, value + reach, t_two_sided(value / se, df))


@dataclass(frozen=True)
class Basis:
    """A fit's orthonormal coordinates, in which large or collinear values cost no digits."""

    centre: Floats  # of the design columns
    matrix: Floats  # from the centred design to the coordinates
    level: float  # the centre of the response
    aliasing: Floats  # a row for each aliased column; an estimable row of the design is orthogonal to all
    slack: Floats  # the rounding to allow in each of those products

    def centred(self, columns: Floats) -> Floats:
        """The first row is the intercept: 1 for a data row, 0 for a difference. Without one, no centre."""
        return columns - np.outer(self.centre, columns[0])

    def estimable(self, centred: Floats) -> Mask:
        allowed = _OFF_THE_PLANE * (np.abs(self.aliasing) @ np.abs(centred) + self.slack[:, None])
        return np.asarray((np.abs(self.aliasing @ centred) <= allowed).all(axis=0))


@dataclass(frozen=True)
class LinearModel:
    """`coefficients` and `covariance` follow `encoding.names`, with zeros for an aliased column.

    Without a covariance or an RSE there are no intervals.
    """

    encoding: Encoding
    coefficients: Floats
    covariance: Floats | None = None
    rse: float | None = None
    df: float = math.inf  # of the t distribution
    weights: Node | None = None
    rho: float = 0.0  # of AR(1) errors, whose `rse` is that of the innovations
    basis: Basis | None = None  # if given, the coefficients and covariance are in its coordinates

    @classmethod
    def of(cls, fit: Fit) -> "LinearModel":
        solution, centre = fit.solution, fit.solution.encoder.centre
        kept, width = solution.kept, len(centre) - 1
        matrix = solution.projection[:-1, :-1]
        lost = np.setdiff1d(np.arange(width), kept, assume_unique=True)
        aliasing = np.zeros((len(lost), width))
        aliasing[np.arange(len(lost)), lost] = 1
        if len(lost):
            q = solution.moments[:, kept] @ solution.r_inverse
            aliasing[:, kept] = -(solution.r_inverse @ (q.T @ solution.moments[:, lost])).T
        unit = qr.lengths(solution.moments[:, [0 if fit.encoding.formula.intercept else -1]])
        sizes = qr.lengths(solution.moments[:, :width]) / unit + 1e-7 * np.abs(centre[:-1])
        basis = Basis(centre[:-1], matrix, float(centre[-1]), aliasing, np.abs(aliasing) @ sizes)
        return cls(
            fit.encoding,
            fit.effects,
            None if solution.perfect else fit.uncertainty.matrix,
            None if solution.perfect else fit.rse,
            fit.uncertainty.df,
            fit.design.spec.weights,
            solution.rho,
            basis,
        )

    @property
    def spread(self) -> float:
        """The standard deviation of one outcome of weight 1, with no neighbour's error known."""
        return math.nan if self.rse is None else self.rse / math.sqrt(1 - self.rho**2)

    def coordinates(self, columns: Floats) -> Floats:
        return self.basis.matrix @ self.basis.centred(columns) if self.basis else columns

    def at(self, columns: Floats, offset: Floats | float = 0.0) -> Estimates:
        """`columns` has one row a design column, and one column a data row or a difference of data rows."""
        with np.errstate(all="ignore"):
            z = self.coordinates(columns)
            value = self.coefficients @ z + offset
            if basis := self.basis:
                value += basis.level * columns[0]
                value[~basis.estimable(basis.centred(columns))] = np.nan
            value[~np.isfinite(value)] = np.nan
            se = np.full(len(value), np.nan)
            if self.covariance is not None:
                se = np.sqrt(np.maximum(np.einsum("ij,ij->j", self.covariance @ z, z), 0)) + 0 * value
            return Estimates.of(value, se, self.df)
