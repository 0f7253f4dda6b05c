"""Least squares for the working model: the user's design plus extra terms, under an error structure."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.diagnosis.whitening import Errors, Extra, Remainder
from auditor.stats.qr import scaled_inverse_root


@dataclass(frozen=True)
class Addition:
    """What one more term would do to a regression."""

    columns: int  # that are new
    explained: float  # sum of squares
    directions: Callable[[], Floats]  # an orthonormal basis for what is new


@dataclass(frozen=True, eq=False)
class Regression:
    errors: Errors
    terms: Sequence[Extra] = ()

    @cached_property
    def _remainders(self) -> list[Remainder]:
        return [self.errors.remainder(term) for term in self.terms]

    @cached_property
    def _root(self) -> Floats:
        """Orthonormalises the terms' remainders."""
        if not self.terms:
            return np.zeros((0, 0))
        squares = np.concatenate([remainder.squares for remainder in self._remainders])
        return scaled_inverse_root(self.errors.products(self.terms, self.terms), squares)

    @cached_property
    def _effects(self) -> Floats:
        scores: Floats = np.concatenate([np.zeros(0), *(remainder.scores for remainder in self._remainders)])
        return self._root @ scores

    def _combined(self, coefficients: Floats, blocks: Iterable[Floats]) -> Floats | float:
        """`coefficients` times the terms' blocks, without stacking them."""
        total: Floats | float = 0.0
        start = 0
        for block in blocks:
            total, start = total + coefficients[..., start : start + len(block)] @ block, start + len(block)
        return total

    @property
    def extra_columns(self) -> int:
        return len(self._root)

    @cached_property
    def coefficients(self) -> Floats:
        """Of the terms' columns, in order."""
        return self._effects @ self._root

    @cached_property
    def white(self) -> Floats:
        """Whitened residuals; 0 for a row that is not used."""
        return self.errors.response[0] - self._combined(self.coefficients, (r.left for r in self._remainders))

    def contribution(self, wanted: Sequence[Extra]) -> Floats:
        """What these of the terms add to each row's mean."""
        chosen = np.repeat([term in wanted for term in self.terms], [len(t.columns) for t in self.terms])
        added = self._combined(self.coefficients * chosen, (term.columns for term in self.terms))
        return np.broadcast_to(added, len(self.errors.used))

    @cached_property
    def residuals(self) -> Floats:
        """Of every row, before whitening."""
        specimen = self.errors.specimen
        on_design = self.errors.response[1] - self._combined(
            self.coefficients, (r.shares for r in self._remainders)
        )
        return specimen.residuals - on_design @ specimen.basis - self.contribution(self.terms)

    def leverage(self, at: Ints) -> Floats:
        """Of these rows, whether used or not. Correlation is allowed for only roughly."""
        errors = self.errors
        design = errors.specimen.basis[:, at]
        left = (
            t.columns[:, at] - r.shares @ design for t, r in zip(self.terms, self._remainders, strict=True)
        )
        squares = ((errors.root @ design) ** 2).sum(axis=0) + (
            np.atleast_2d(self._combined(self._root, left)) ** 2
        ).sum(axis=0)
        found = squares / np.broadcast_to(errors.spread, len(errors.used))[at] ** 2
        return np.asarray(found * np.prod([(1 - abs(rho)) ** 2 for _, rho in errors.correlation.lags]))

    @cached_property
    def rss(self) -> float:
        return max(float(self.white @ self.white), 1e-300)

    @property
    def df(self) -> int:
        return self.errors.count - len(self.errors.root) - self.extra_columns

    @property
    def scale(self) -> float:
        return float(np.sqrt(self.rss / max(self.df, 1)))

    @property
    def deviance(self) -> float:
        return self.errors.deviance(self.rss)

    def adding(self, term: Extra) -> Addition:
        new = self.errors.remainder(term)
        shared = self.errors.products([term], self.terms) @ self._root.T
        root = scaled_inverse_root(self.errors.products([term], [term]) - shared @ shared.T, new.squares)
        effects = root @ (new.scores - shared @ self._effects)

        def directions() -> Floats:
            return root @ new.left - self._combined(
                root @ shared @ self._root, (r.left for r in self._remainders)
            )

        return Addition(len(root), float(effects @ effects), directions)
