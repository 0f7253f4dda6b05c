"""Tells whether a scikit-learn model was fitted to the rows at hand, from the traces that fitting leaves.

Some sums are exactly zero over the training rows: the residuals, where there is an intercept; each feature
times the residual, for least squares; each feature less a scaler's mean. Over other rows, ρ times as many,
their score statistic is about (1 + ρ) times a chi-square. Over the training rows and more, it is (ρ − 1)
times one. So only a model that also betrays ρ can have its rows taken for new.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from auditor.arrays import Floats
from auditor.config.schema import Config, RowOrigin
from auditor.data.engines import open_engine
from auditor.deployed.intake import open_given
from auditor.design.design import Block
from auditor.fit.solution import checked_triangle
from auditor.stats import qr
from auditor.stats.tails import chi2_tail

# A score statistic that is only rounding. Other rows come this close once in a million.
EXACT = 1e-12
# The chance below which a statistic is too large for the training rows, alone or with others.
_CLEAR = 1e-3
# The share of new samples that we give up on, for fitting as closely as training rows with unknown weights.
_TOO_CLOSE = 0.05
# Past this ρ, training rows plus rows that have drifted look just like new rows.
_NO_ROOM = 1.1
_CONSTANT, _RESPONSE, _RESIDUAL, _WEIGHTED_RESIDUAL, _FEATURES = range(5)  # places among the terms


@dataclass(frozen=True)
class Traces:
    """What the model keeps of its training rows."""

    centred: bool  # their residuals sum to zero
    orthogonal: bool  # and are unrelated to each feature
    singular_values: Floats | None = None  # of the features, centred if there is an intercept
    means: Floats | None = None  # of the features
    count: float | None = None


class _Score(NamedTuple):
    statistic: float
    df: int

    @property
    def is_zero(self) -> bool:
        return self.df > 0 and self.statistic < EXACT

    def tail(self, inflation: float = 1) -> float:
        return float(chi2_tail(self.statistic / max(inflation, EXACT), self.df)) if self.df else 1.0


def origin_of(traces: Traces, config: Config) -> RowOrigin:
    """`config` states the model by its `coefficients`."""
    with open_engine(config.engine) as engine:
        new = open_given(config, engine)[1]
        if not (design := new.scored):
            return "new"  # training needs outcomes
        centre, encoding = design.encoder.centre, design.encoding
        estimates, first = new.model.centred_estimates(centre), int(encoding.formula.intercept)
        means = None if traces.means is None else traces.means - centre[first:-1]
        terms = partial(_terms, estimates=estimates, orthogonal=traces.orthogonal, means=means)
        sums = design.scan(lambda b: checked_triangle(terms(b), b, encoding), qr.merge_triangles)
        size = None if traces.count is None else design.n / traces.count
        if traces.singular_values is not None:
            root = design.scan(lambda b: qr.triangle(b.weighted(b.data[:-1])), qr.merge_triangles)
            size = _size_by_spread(root[first:, first:], traces.singular_values)

    outcomes = sums[:, _RESPONSE] + centre[-1] * sums[:, _CONSTANT]
    if np.linalg.norm(sums[:, _RESIDUAL]) <= qr.NEGLIGIBLE * np.linalg.norm(outcomes):
        return "unknown"  # residuals that are only rounding say nothing
    features = _FEATURES + np.arange(0 if means is None else len(means))
    products = np.arange(_FEATURES + len(features), sums.shape[1])
    of_the_fit = list(products) if traces.orthogonal else [_WEIGHTED_RESIDUAL] * traces.centred
    if any(_score(sums, places).is_zero for places in ([_RESIDUAL], [_WEIGHTED_RESIDUAL], of_the_fit)):
        return "training"
    if size is not None and not _score(sums, features).is_zero:
        both = _score(sums, [*of_the_fit, *features])
        cannot_hold_training = size < 1 or (size < _NO_ROOM and both.tail(size - 1) < _CLEAR)
        if cannot_hold_training and both.tail(size + 1) < 1 - _TOO_CLOSE:
            return "likely new"
    return "mixed" if _score(sums, of_the_fit).tail() < _CLEAR else "unknown"


def _terms(block: Block, estimates: Floats, orthogonal: bool, means: Floats | None) -> Floats:
    """Each row's part in the sums. Products with the residual come after the features."""
    design = block.data[:-1]
    residuals = block.data[-1] - estimates @ design
    weighted = block.weighted(block.weighted(residuals))
    features = [] if means is None else [design[-len(means) :] - means[:, None]]
    products = [design * weighted] if orthogonal else []
    return np.vstack([np.ones(len(residuals)), block.data[-1], residuals, weighted, *features, *products])


def _score(sums: Floats, places: Any) -> _Score:
    """For these terms summing to zero: how much of a constant they explain, whatever each row's variance."""
    columns, sizes = sums[:, places], qr.lengths(sums[:, places])
    if not sizes.any():
        return _Score(0.0, 0)
    unit = columns[:, sizes > 0] / sizes[sizes > 0]
    slopes, _, rank, _ = np.linalg.lstsq(unit, sums[:, _CONSTANT], rcond=qr.NEGLIGIBLE)
    return _Score(float(np.sum((unit @ slopes) ** 2)), int(rank))


def _size_by_spread(root: Floats, in_training: Floats) -> float | None:
    """The most that ρ can be, since adding rows lowers no singular value."""
    real = in_training[in_training > qr.NEGLIGIBLE * in_training.max()]
    here = np.append(np.linalg.svd(root, compute_uv=False), np.zeros(len(real)))[: len(real)]
    return float(np.min(here / real) ** 2) if len(real) else None
