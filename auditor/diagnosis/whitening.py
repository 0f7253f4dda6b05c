"""The working model's error structure, and the whitening that lets least squares fit under it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Literal

import numpy as np

from auditor.arrays import Floats, Mask
from auditor.diagnosis.predictors import Predictor
from auditor.diagnosis.specimen import Specimen
from auditor.stats.clock import Autoregression
from auditor.stats.clusters import group_totals
from auditor.stats.qr import scaled_inverse_root

TermKind = Literal["curve", "product", "bend", "break", "trend"]  # a bend is a curve in the fitted value


@dataclass(frozen=True, eq=False)
class Extra:
    """Columns that the user's formula lacks."""

    kind: TermKind
    predictors: tuple[Predictor, ...]
    form: str
    columns: Floats
    level: float  # the p-value it must reach, given how many like it were looked at
    moment: float | None = None  # the first time after a break


@dataclass(frozen=True)
class Correlation:
    lags: tuple[tuple[int, float], ...] = ()  # AR filters, applied in turn
    within_group: float = 0.0  # the share of variance that a group's rows have in common, after them

    def __bool__(self) -> bool:
        return bool(self.lags or self.within_group)

    @property
    def shape(self) -> tuple[tuple[int, ...], bool]:
        return tuple(lag for lag, _ in self.lags), bool(self.within_group)


NO_CORRELATION = Correlation()


@dataclass(frozen=True)
class Remainder:
    """A term's whitened columns less their fit on the user's design."""

    left: Floats
    shares: Floats  # the coefficients of that fit
    squares: Floats  # of the columns before it
    scores: Floats  # inner products with the residuals


@dataclass(frozen=True, eq=False)
class Errors:
    """Which rows count, how widely each scatters, and how they are correlated."""

    specimen: Specimen
    used: Mask
    spread: Floats | float = 1.0
    correlation: Correlation = NO_CORRELATION
    of_shocks: bool = False  # the spread is that of each new shock, rather than of the error as a whole
    _remainders: dict[Extra, Remainder] = field(default_factory=dict, init=False)
    _products: dict[tuple[Extra, Extra], Floats] = field(default_factory=dict, init=False)

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.used))

    @cached_property
    def _filters(self) -> list[Autoregression]:
        return [
            Autoregression(self.specimen.clock, rho, lag, self.used) for lag, rho in self.correlation.lags
        ]

    @cached_property
    def _pooling(self) -> tuple[Floats, Floats]:
        """Each group's used rows, and the share of its mean that whitening removes."""
        assert self.specimen.groups is not None
        sizes, shared = group_totals(self.used * 1.0, self.specimen.groups), self.correlation.within_group
        return sizes, 1 - 1 / np.sqrt(1 + np.maximum(sizes, 1) * shared / (1 - shared))

    def levelled(self, values: Floats) -> Floats:
        """On the scale on which they are correlated."""
        return values if self.of_shocks else values / self.spread

    def innovations(self, values: Floats) -> Floats:
        """What is new in each row, used or not, given the used rows around it."""
        values = self.levelled(values)
        for process in self._filters:
            values = process.whitened(values)
        if self.correlation.within_group and (groups := self.specimen.groups) is not None:
            sizes, pooling = self._pooling
            means = (group_totals(values * self.used, groups) / np.maximum(sizes, 1))[..., groups]
            values = values - pooling[groups] * np.where(sizes[groups] > 0, means, values)
        return values / self.spread if self.of_shocks else values

    def whiten(self, values: Floats) -> Floats:
        if self.correlation:
            return self.innovations(values) * self.used
        return values if self.is_plain else values * (self.used / self.spread)

    @cached_property
    def is_plain(self) -> bool:
        return not self.correlation and isinstance(self.spread, float) and self.count == len(self.used)

    @cached_property
    def log_determinant(self) -> float:
        """Of the correlation matrix, so that fits under different correlations can be compared."""
        total = -2 * sum(np.log(process.scale[self.used]).sum() for process in self._filters)
        if self.correlation.within_group:
            sizes, pooling = self._pooling
            total -= 2 * np.log1p(-pooling[sizes > 0]).sum()
        return float(total)

    @cached_property
    def design(self) -> Floats:
        return self.whiten(self.specimen.basis)

    def deviance(self, rss: float) -> float:
        return float(self.count * np.log(max(rss, 1e-300))) + self.log_determinant

    @cached_property
    def gram(self) -> Floats:
        if self.is_plain and self.specimen.sample.complete and self.specimen.rebasing is None:
            return self.specimen.gram
        return self.design @ self.design.T

    @cached_property
    def root(self) -> Floats:
        return scaled_inverse_root(self.gram)

    def split(self, values: Floats) -> tuple[Floats, Floats]:
        """Whitened values less their fit on the user's design, and the coefficients of that fit."""
        white = self.whiten(values)
        coefficients = (white @ self.design.T) @ self.root.T @ self.root
        return white - coefficients @ self.design, coefficients

    @cached_property
    def response(self) -> tuple[Floats, Floats]:
        return self.split(self.specimen.residuals)

    def remainder(self, term: Extra) -> Remainder:
        if term not in self._remainders:
            left, shares = self.split(term.columns)
            squares = np.einsum("ij,ij->i", left, left) + ((shares @ self._fitted_root) ** 2).sum(axis=1)
            self._remainders[term] = Remainder(left, shares, squares, left @ self.response[0])
        return self._remainders[term]

    @cached_property
    def _fitted_root(self) -> Floats:
        return self.gram @ self.root.T

    def products(self, first: Sequence[Extra], second: Sequence[Extra]) -> Floats:
        """Inner products of the terms' remainders. Each pair is worked out once."""
        for a, b in product(first, second):
            if (a, b) not in self._products:
                self._products[a, b] = self.remainder(a).left @ self.remainder(b).left.T
                self._products[b, a] = self._products[a, b].T
        if not first or not second:
            return np.zeros((sum(len(t.columns) for t in first), sum(len(t.columns) for t in second)))
        return np.concatenate([np.concatenate([self._products[a, b] for b in second], axis=1) for a in first])
