"""Least squares for the working model: the user's design plus extra terms, under an error structure."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.design.sequence import has_earlier
from auditor.diagnosis.predictors import Predictor
from auditor.diagnosis.specimen import Specimen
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


def follows_used(runs: Ints, used: Mask, lag: int) -> Mask:
    return has_earlier(runs, lag) & np.roll(used, lag)


def filtered(values: Floats, follows: Mask, lag: int, rho: float) -> Floats:
    return np.where(follows, values - rho * np.roll(values, lag, axis=-1), np.sqrt(1 - rho**2) * values)


def group_totals(values: Floats, groups: Ints) -> Floats:
    return np.add.reduceat(values, np.flatnonzero(np.diff(groups, prepend=-1)), axis=-1)


@dataclass(frozen=True, eq=False)
class Errors:
    """Which rows count, how widely each scatters, and how they are correlated."""

    specimen: Specimen
    used: Mask
    spread: Floats | float = 1.0
    correlation: Correlation = Correlation()
    _remainders: dict[Extra, tuple[Floats, Floats, Floats]] = field(default_factory=dict, init=False)

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.used))

    @cached_property
    def _follows(self) -> list[Mask]:
        return [follows_used(self.specimen.runs, self.used, lag) for lag, _ in self.correlation.lags]

    @cached_property
    def _pooling(self) -> tuple[Floats, Floats]:
        """Each group's used rows, and the share of its mean that whitening removes."""
        assert self.specimen.groups is not None
        sizes, shared = group_totals(self.used * 1.0, self.specimen.groups), self.correlation.within_group
        return sizes, 1 - 1 / np.sqrt(1 + np.maximum(sizes, 1) * shared / (1 - shared))

    def innovations(self, values: Floats) -> Floats:
        """What is new in each row, used or not, given the used rows around it."""
        values = values / self.spread
        for (lag, rho), follows in zip(self.correlation.lags, self._follows, strict=True):
            values = filtered(values, follows, lag, rho)
        if self.correlation.within_group and (groups := self.specimen.groups) is not None:
            sizes, pooling = self._pooling
            means = (group_totals(values * self.used, groups) / np.maximum(sizes, 1))[..., groups]
            values = values - pooling[groups] * np.where(sizes[groups] > 0, means, values)
        return values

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
        total = -sum(
            np.count_nonzero(self.used & ~follows) * np.log1p(-(rho**2))
            for (_, rho), follows in zip(self.correlation.lags, self._follows, strict=True)
        )
        if self.correlation.within_group:
            sizes, pooling = self._pooling
            total -= 2 * np.log1p(-pooling[sizes > 0]).sum()
        return float(total)

    @cached_property
    def design(self) -> Floats:
        return self.whiten(self.specimen.basis)

    @cached_property
    def root(self) -> Floats:
        if self.is_plain and self.specimen.sample.complete:
            return self.specimen.root_on(self.used)
        return scaled_inverse_root(self.design @ self.design.T)

    def split(self, values: Floats) -> tuple[Floats, Floats]:
        """Whitened values less their fit on the user's design, and the coefficients of that fit."""
        white = self.whiten(values)
        coefficients = (white @ self.design.T) @ self.root.T @ self.root
        return white - coefficients @ self.design, coefficients

    @cached_property
    def response(self) -> tuple[Floats, Floats]:
        return self.split(self.specimen.residuals)

    def remainder(self, term: Extra) -> tuple[Floats, Floats, Floats]:
        """`split` of a term's columns, and their sums of squares before it."""
        if term not in self._remainders:
            left, coefficients = self.split(term.columns)
            squares = np.einsum("ij,ij->i", term.columns, term.columns * (self.used / self.spread**2))
            self._remainders[term] = left, coefficients, squares
        return self._remainders[term]


@dataclass(frozen=True, eq=False)
class Regression:
    errors: Errors
    terms: Sequence[Extra] = ()

    @cached_property
    def _extra(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The terms made orthonormal, and how: from their columns, and from the user's design."""
        size = len(self.errors.used)
        if not self.terms:
            return (
                np.zeros((0, size)),
                np.zeros((0, size)),
                np.zeros((0, 0)),
                np.zeros((0, len(self.errors.design))),
            )
        left, shares, squares = (
            np.concatenate(x) for x in zip(*map(self.errors.remainder, self.terms), strict=True)
        )
        root = scaled_inverse_root(left @ left.T, squares)
        return root @ left, np.concatenate([term.columns for term in self.terms]), root, root @ shares

    @property
    def directions(self) -> Floats:
        return self._extra[0]

    @cached_property
    def _effects(self) -> Floats:
        return self.directions @ self.errors.response[0]

    @cached_property
    def white(self) -> Floats:
        """Whitened residuals; 0 for a row that is not used."""
        return self.errors.response[0] - self._effects @ self.directions

    def contribution(self, wanted: Sequence[Extra]) -> Floats:
        """What these of the terms add to each row's mean."""
        _, columns, root, _ = self._extra
        chosen = np.repeat([term in wanted for term in self.terms], [len(t.columns) for t in self.terms])
        return np.asarray((self._effects @ root * chosen) @ columns)

    @cached_property
    def residuals(self) -> Floats:
        """Of every row, before whitening."""
        specimen = self.errors.specimen
        on_design = self.errors.response[1] - self._effects @ self._extra[3]
        return specimen.residuals - on_design @ specimen.basis - self.contribution(self.terms)

    def leverage(self, at: Ints) -> Floats:
        """Of these rows, whether used or not. Correlation is left out of it."""
        errors = self.errors
        _, columns, root, shares = self._extra
        design = errors.specimen.basis[:, at]
        scores = np.vstack([errors.root @ design, root @ columns[:, at] - shares @ design])
        found = (scores**2).sum(axis=0) / np.broadcast_to(errors.spread, len(errors.used))[at] ** 2
        return np.asarray(found * np.prod([(1 - abs(rho)) ** 2 for _, rho in errors.correlation.lags]))

    @cached_property
    def rss(self) -> float:
        return max(float(self.white @ self.white), 1e-300)

    @property
    def df(self) -> int:
        return self.errors.count - len(self.errors.root) - len(self.directions)

    @property
    def scale(self) -> float:
        return float(np.sqrt(self.rss / max(self.df, 1)))

    @property
    def deviance(self) -> float:
        return float(self.errors.count * np.log(self.rss)) + self.errors.log_determinant

    def new_directions(self, term: Extra) -> Floats:
        """An orthonormal basis for what `term` would add."""
        left, _, squares = self.errors.remainder(term)
        if len(self.directions):
            left = left - (left @ self.directions.T) @ self.directions
        return scaled_inverse_root(left @ left.T, squares) @ left
