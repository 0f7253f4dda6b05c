"""Tests of a model's errors on new rows. Each gives a p-value, and the rise in error that it amounts to."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from auditor.arrays import Floats
from auditor.config import Config
from auditor.deployed.dependence import Dependence, Layout
from auditor.deployed.large_errors import Tail, least_likely_tail
from auditor.deployed.linkage import of_design, of_errors
from auditor.deployed.model import FrozenModel
from auditor.deployed.moves import Move, moves_in
from auditor.deployed.profile import NORMAL_VARIATION
from auditor.deployed.scores import DESIGN, ERROR, FITTED, Scores, Segmentation
from auditor.stats.tails import f_tail, normal_quantile, t_two_sided

LEAST_IN_SEGMENT = 5
_SLIGHT = 1.25  # a design effect that is not worth refining
_GROSS, _MANY = 2, 20  # times the typical error in training, over so many rows


class Test(NamedTuple):
    p: float
    ratio: float


class Segment(NamedTuple):
    of: Segmentation
    level: str
    rows: int
    bias: float  # on the response's scale
    bias_se: float
    miss: float  # the same, in reference errors
    ratio: float  # its error over the reference
    coverage: float
    p: float  # for its bias alone; NaN with too few rows


@dataclass(frozen=True)
class Accuracy:
    model: FrozenModel
    config: Config
    scores: Scores

    @property
    def n(self) -> int:
        return self.scores.moments.n

    @property
    def ratio(self) -> float:
        return self.scores.moments.rmse / self.scores.unit

    @property
    def has_reference(self) -> bool:
        return bool(self.model.stored) or self.scores.moments.refit_error is not None

    @property
    def r2(self) -> float | None:
        """Against the new rows' own mean, so it can be negative."""
        moments = self.scores.moments
        varies = moments.outcome_spread > 1e-9 * moments.rmse
        return 1 - (moments.rmse / moments.outcome_spread) ** 2 if varies else None

    @property
    def expected_ratio(self) -> float:
        """What the coefficients' own uncertainty adds on these rows."""
        return math.sqrt(1 + self.scores.stated_doubt)

    @property
    def overfitting(self) -> float:
        """What it would add on rows like those of training."""
        return math.sqrt(self.model.solution.n / self.model.solution.df) if self.model.stored else 1.0

    @cached_property
    def _dependence(self) -> tuple[Dependence, Dependence]:
        return of_errors(self.model, self.config, self.scores)

    @cached_property
    def design_effect(self) -> float:
        return self._dependence[0].design_effect(self.scores.timeline.layout)

    @cached_property
    def _effects(self) -> Floats:
        """The design effect of each nested effect: of the bias, then of the slopes."""
        slopes = self.design_effect
        if slopes > _SLIGHT:
            slopes = (
                self._dependence[0]
                .times(of_design(self.config, self.scores))
                .design_effect(self.scores.timeline.layout)
            )
        return np.array([self.design_effect, *[slopes] * (len(self.scores.meat) - 1)])

    @cached_property
    def _df(self) -> float:
        """Of the variance that the errors are set against."""
        if not (stored := self.model.stored):
            return max(
                self.n - (len(self.scores.moments.refit.kept) if self.scores.moments.refit_error else 1), 1
            )
        return self._training_rows + self.n / self._size_effects[0] if stored.rse else math.inf

    @cached_property
    def _size_effects(self) -> tuple[float, float]:
        """The design effects for the errors' sizes, here and in training."""
        assert self.model.stored
        sizes = self._dependence[1]
        return sizes.design_effect(self.scores.timeline.layout), sizes.design_effect(
            self.model.stored.profile.layout
        )

    @property
    def _training_rows(self) -> float:
        """The independent rows that the reference is worth."""
        return max(self.model.solution.df / self._size_effects[1], 1)

    @cached_property
    def _shared_doubt(self) -> Floats:
        """The covariance that the coefficients' own errors give the nested effects."""
        moments = self.scores.moments
        products = moments.triangle[:, moments.nested.kept].T @ moments.triangle[:, DESIGN]
        spread = np.linalg.solve(moments.nested.r.T, products) @ self.model.doubt.T / self.scores.unit
        return np.asarray(spread @ spread.T * self.model.understatement)

    def _covariance(self, places: slice) -> Floats:
        """A sandwich, never below the reference: few or skewed errors can make a sandwich far too small."""
        values, vectors = np.linalg.eigh(self.scores.meat[places, places])
        own = (vectors * np.maximum(values, 1)) @ vectors.T
        scale = np.sqrt(self._effects[places])
        return np.asarray(own * np.outer(scale, scale) + self._shared_doubt[places, places])

    def _systematic(self, places: slice) -> Test:
        moments, unit = self.scores.moments, self.scores.unit
        effects = moments.nested.effects[places] / unit
        statistic = float(effects @ np.linalg.solve(self._covariance(places), effects))
        noise = len(effects) * ((moments.refit_error or unit) / unit) ** 2 if len(effects) > 1 else 0
        ratio = math.sqrt(1 + max(float(effects @ effects) - noise, 0) / self.n)
        return Test(f_tail(statistic / len(effects), len(effects), min(self._df, 1e9)), ratio)

    @cached_property
    def bias(self) -> Test:
        return self._systematic(slice(0, 1))

    @cached_property
    def slope(self) -> float | None:
        """Of the outcome on the prediction."""
        nested = self.scores.moments.nested
        return 1 + float(nested.effects[1] / nested.r[1, 1]) if FITTED in nested.kept and self.n > 2 else None

    @cached_property
    def calibration(self) -> Test | None:
        return None if self.slope is None else self._systematic(slice(1, 2))

    @cached_property
    def refit(self) -> Test | None:
        return None if self.scores.moments.refit_error is None else self._systematic(slice(None))

    @cached_property
    def typical(self) -> Test | None:
        """Two samples of clipped absolute errors, which heavy tails cannot upset as they do squares."""
        if not self.model.stored:
            return None
        scores, reference, doubt = self.scores, self.model.stored.reference, self._shared_doubt
        variation = max(reference.variation, scores.variation, NORMAL_VARIATION) ** 2
        shared = float(np.vdot(doubt, doubt) / (self.n + np.trace(doubt)) ** 2) / 2
        here = variation * self._size_effects[0] / self.n + shared
        p = f_tail(
            scores.typical_size / reference.typical_size, 2 / here, 2 * self._training_rows / variation
        )
        return Test(p, self.ratio / self.expected_ratio)

    @property
    def gross(self) -> bool:
        """Very persistent errors make any result chance. Past some size, that is no comfort."""
        stored = self.model.stored
        return bool(
            stored and self.n >= _MANY and self.scores.typical_size > _GROSS * stored.reference.typical_size
        )

    @cached_property
    def tails(self) -> Tail | None:
        stored = self.model.stored
        return least_likely_tail(self.scores, stored, *self._size_effects) if stored else None

    @property
    def wild_share(self) -> float:
        """Of the squared error, in a few rows that are far out. One such row can bend every other measure."""
        tail, squares = self.tails, self.scores.sampled[ERROR] ** 2
        if not tail or tail.beyond < 5 or tail.rows > max(0.1 * self.n, 1):
            return 0.0
        return float(np.sort(squares)[-tail.rows :].sum()) / self.n / self.scores.moments.rmse**2

    @property
    def widening(self) -> float:
        """How many times wider normal intervals must be for their coverage to come back to 95%."""
        return float(normal_quantile(0.975) / normal_quantile(0.5 + max(self.scores.coverage, 0.02) / 2))

    def _segment_effect(self, rows: int) -> float:
        whole = self.scores.timeline.layout
        groups = None if whole.group_mates is None else min(whole.group_mates, rows - 1)
        return self._dependence[0].design_effect(Layout(rows, groups, min(whole.time_mates, rows - 1)))

    @cached_property
    def segments(self) -> list[Segment]:
        found, unit = [], self.scores.unit
        for of in self.scores.segmentations:
            present = np.flatnonzero(of.rows)
            for at in present.tolist() if len(present) > 1 else ():
                rows, weight = int(of.rows[at]), float(of.weight[at])
                effect = float(of.total[at]) / math.sqrt(weight)
                own = max((float(of.squares[at]) - effect**2) / max(rows - 1, 1), 1)
                error = math.sqrt(own * self._segment_effect(rows) + of.doubt[at])
                p = (
                    float(t_two_sided(effect / error, min(rows + 3, self._df)))
                    if rows >= LEAST_IN_SEGMENT
                    else math.nan
                )
                scale = unit / math.sqrt(weight)
                figures = math.sqrt(of.squares[at] / rows), float(of.covered[at]) / rows, p
                found.append(
                    Segment(
                        of,
                        of.levels[at],
                        rows,
                        effect * scale,
                        error * scale,
                        effect / math.sqrt(rows),
                        *figures,
                    )
                )
        return found

    @cached_property
    def moves(self) -> list[Move]:
        return moves_in(self.model, self.scores, self.design_effect, float(self._effects[-1]))
