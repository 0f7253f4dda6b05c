"""Whether a slope rests on one or two rows. That is a fact about the fit, and needs no outlier test.

Deleting the rows S moves a coefficient by cₛᵀ(I − Hₛₛ)⁻¹eₛ, where c is its row of (XᵀX)⁻¹Xᵀ and H the hat
matrix. For normal errors that move is normal too, which says how often chance would give it.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.diagnosis.specimen import Specimen
from auditor.diagnosis.working import WorkingModel
from auditor.stats.sampling import largest
from auditor.stats.tails import t_two_sided

DECIDES, DECIDES_SHARE = 2.0, 0.3  # a move of a slope: in standard errors, and as a share of it
_MOST_SLOPES, _MOST_PAIRED = 40, 30  # coefficients looked at, and the rows with most say in each
_MOST_CROSSED = 4  # a slope for each of more levels than this always rests on few rows somewhere
_FULL = 1 - 1e-6  # the leverage of rows that are fitted exactly, and have no residual to move anything


@dataclass(frozen=True)
class Influence:
    at: Ints  # the rows, strongest first
    place: int  # the coefficient that they move
    shift: float  # in standard errors, of the fit without them and allowing for unequal variance
    share: float  # of the coefficient


@dataclass(frozen=True)
class Single(Influence):
    studentized: float  # its size
    cook: float


@dataclass(frozen=True)
class Pair(Influence):
    chance: float  # of so large a move by any pair of rows, in any slope


def slopes_of(specimen: Specimen) -> Ints:
    """The coefficients of measurements. A level's mean is moved only by an outlier."""
    fit = specimen.fit
    measured = {name for measure in specimen.measures if measure.distinct > 3 for name in measure.columns}
    places = [
        fit.places(term)
        for term in fit.encoding.terms
        if len(term.names) <= _MOST_CROSSED
        and measured & set(term.variables)
        and not all(part in fit.encoding.factors for part in term.parts)
    ]
    return np.concatenate([np.zeros(0, int), *places])


@dataclass(frozen=True, eq=False)
class Deletions:
    """The user's design without the stray rows, and with the missed terms taken out of the response."""

    specimen: Specimen
    working: WorkingModel
    _pairs_found: dict[tuple[float, float], Pair | None] = field(default_factory=dict)

    @cached_property
    def _rows(self) -> Mask:
        return ~self.working.strays

    @cached_property
    def _root(self) -> Floats:
        return self.specimen.root_on(self._rows)

    @cached_property
    def _q(self) -> Floats:
        if self.specimen.orthonormal and self.specimen.rebasing is None and self._rows.all():
            return self.specimen.q
        return self._root @ self.specimen.basis * self._rows

    @cached_property
    def _residuals(self) -> Floats:
        left = self.working.uncorrelated.residuals * self._rows
        return np.asarray(left - (self._q @ (self.specimen.sample.mass * left)) @ self._q)

    @cached_property
    def _leverage(self) -> Floats:
        return np.asarray(np.einsum("ij,ij->j", self._q, self._q))

    @cached_property
    def _df(self) -> float:
        return float(self.specimen.sample.mass @ self._rows - len(self._q))

    @cached_property
    def _spread(self) -> Floats:
        """Of each row's error, with a mean square of 1."""
        spread = np.broadcast_to(self.working.regression.errors.spread, len(self._rows))
        mean_square = np.average(spread**2, weights=self.specimen.sample.mass * self._rows)
        return np.asarray(spread / np.sqrt(mean_square))

    def _rse_without(self, removed: Floats, count: int) -> Floats:
        rss = self.specimen.sample.mass @ self._residuals**2
        return np.asarray(np.sqrt(np.maximum(rss - removed, 1e-12 * rss + 1e-300) / (self._df - count)))

    def _unit_errors(self, say: Floats) -> Floats:
        """Standard errors for an RSE of 1. Unequal variance may widen them, but never narrows them."""
        mass = self.specimen.sample.mass
        return np.asarray(np.sqrt(np.maximum(say**2 @ (mass * self._spread**2), say**2 @ mass) + 1e-300))

    @cached_property
    def _suspects(self) -> Ints:
        """The rows that move the fit most, by Cook's distance."""
        free = np.where(self._leverage < _FULL, 1 - self._leverage, np.inf)
        return largest(self._residuals**2 * self._leverage / free**2, _MOST_PAIRED)

    @cached_property
    def _places(self) -> Ints:
        """The slopes that those rows move most."""
        places = slopes_of(self.specimen)
        bread = self._bread(places)
        moves = bread @ self._q[:, self._suspects] * self._residuals[self._suspects]
        sizes = np.abs(moves).max(axis=1, initial=0) / (np.linalg.norm(bread, axis=1) + 1e-300)
        return places[largest(sizes, _MOST_SLOPES)]

    def _bread(self, places: Ints) -> Floats:
        return self.specimen.basis_to_coefficients[places] @ self._root.T

    @cached_property
    def _say(self) -> Floats:
        """How each row's residual enters each slope."""
        return self._bread(self._places) @ self._q

    def _shares(self, moves: Floats) -> Floats:
        """`moves` has a row for each slope."""
        before = self._estimates[:, None]
        return np.asarray(np.abs(moves) / (np.maximum(np.abs(before), np.abs(before - moves)) + 1e-300))

    @cached_property
    def _estimates(self) -> Floats:
        return self.specimen.refit(self._rows).estimates[self._places]

    @property
    def _measurable(self) -> bool:
        return not self.specimen.fit.solution.perfect and self._df >= 5 and len(self._places) > 0

    @cached_property
    def singles(self) -> list[Single]:
        """Each suspect row, with the slope that it moves most."""
        if not self._measurable:
            return []
        at = self._suspects[self._leverage[self._suspects] < _FULL]
        residuals, leverage = self._residuals[at], self._leverage[at]
        deleted = residuals / (1 - leverage)
        moves = self._say[:, at] * deleted
        rse = self._rse_without(residuals * deleted, 1)
        shifts, shares = np.abs(moves) / np.outer(self._unit_errors(self._say), rse), self._shares(moves)
        deleted /= np.maximum(self._spread[at], 1)
        cook = (deleted / self._rse_without(np.zeros(1), 0)) ** 2 * leverage / len(self._q)
        studentized = np.abs(deleted) * np.sqrt(1 - leverage) / rse
        best = np.argmax(shifts * np.minimum(shares, DECIDES_SHARE), axis=0)
        return [
            Single(at[[i]], int(self._places[j]), shifts[j, i], shares[j, i], studentized[i], cook[i])
            for i, j in enumerate(best)
        ]

    def _pairs(self, at: Ints) -> tuple[Ints, Floats, Floats]:
        """Every pair of these rows that can be deleted, with its I − H and the inverse."""
        pairs = at[np.column_stack(np.triu_indices(len(at), 1))]
        q = self._q.T[pairs]
        left = np.eye(2) - q @ q.transpose(0, 2, 1)
        possible = np.linalg.det(left) > 1 - _FULL
        return pairs[possible], left[possible], np.linalg.inv(left[possible])

    def strongest_pair(self, least_shift: float, least_share: float) -> Pair | None:
        """The two rows that move a slope most, if they move it that far."""
        if (key := (least_shift, least_share)) not in self._pairs_found:
            self._pairs_found[key] = self._strongest_pair(*key)
        return self._pairs_found[key]

    def _strongest_pair(self, least_shift: float, least_share: float) -> Pair | None:
        if not self._measurable:
            return None
        pairs, _, inverses = self._pairs(self._suspects)
        residuals = self._residuals[pairs]
        deleted = np.einsum("pij,pj->pi", inverses, residuals)
        pulls = self._say[:, pairs] * deleted
        moves = pulls.sum(axis=2)
        rse = self._rse_without((residuals * deleted).sum(axis=1), 2)
        shares = self._shares(moves)
        shifts = np.abs(moves) / np.outer(self._unit_errors(self._say), rse) * (shares >= least_share)
        if shifts.max(initial=0) < least_shift:
            return None
        slope, pair = np.unravel_index(np.argmax(shifts), shifts.shape)
        shift, at = float(shifts[slope, pair]), pairs[pair][np.argsort(-np.abs(pulls[slope, pair]))]
        return Pair(at, int(self._places[slope]), shift, shares[slope, pair], self._chance(shift))

    def _chance(self, shift: float) -> float:
        """Bonferroni's bound, over each slope and the pairs of rows with most say in it."""
        total = 0.0
        for say, error in zip(self._say, self._unit_errors(self._say), strict=True):
            pairs, left, inverses = self._pairs(largest(np.abs(say) * self._spread, _MOST_PAIRED))
            weights = np.einsum("pij,pj->pi", inverses, say[pairs]) * self._spread[pairs]
            spreads = np.sqrt(np.einsum("pi,pij,pj->p", weights, left, weights)) / error
            total += float(t_two_sided(shift / (spreads + 1e-300), self._df - 2).sum())
        return min(total, 1.0)
