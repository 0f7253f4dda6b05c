"""Sandwich covariances. In the orthonormal basis the bread is the identity, so each is its meat alone."""

import operator
from dataclasses import dataclass
from functools import partial

import numpy as np

from auditor.arrays import Floats
from auditor.config import Covariance
from auditor.design.design import Block, Design
from auditor.design.scans import Scan
from auditor.design.sequence import GROUP, numbers
from auditor.errors import AuditError
from auditor.fit.huber import Huber
from auditor.fit.solution import Solution
from auditor.stats.clusters import ClusterSums
from auditor.stats.serial import bartlett_past, default_lags
from auditor.wording import counted

FULL_LEVERAGE = 1 - 1e-9


@dataclass(frozen=True)
class Uncertainty:
    matrix: Floats  # the covariance of the effects
    df: int  # for t and F tests
    name: str
    lags: int = 0  # of a HAC covariance


@dataclass(frozen=True)
class _Scores:
    solution: Solution
    huber: Huber | None

    def of(self, block: Block) -> tuple[Floats, Floats]:
        q, residuals = self.solution.project(block)
        return q, self.huber.scores(q, residuals) if self.huber else residuals

    def heteroscedastic(self, block: Block, power: float) -> Floats:
        """Σ qqᵀ e² / (1 − h)^power. A row of leverage 1 has no residual, and is given the common variance."""
        q, residuals = (values[..., block.lead :] for values in self.of(block))
        leverage = np.einsum("ij,ij->j", q, q)
        alone = leverage > FULL_LEVERAGE
        scores = q * np.where(
            alone, self.solution.rse, residuals / np.where(alone, 1, 1 - leverage) ** (power / 2)
        )
        return scores @ scores.T

    def clustered(self, block: Block) -> ClusterSums:
        q, residuals = self.of(block)
        return ClusterSums.of(numbers(block.frame, GROUP)[block.lead :], (q * residuals)[:, block.lead :])

    def serial(self, block: Block, lags: int) -> Floats:
        """Newey and West: Σ sₜsₜᵀ + Σₖ (1 − k/(lags+1)) (sₜsₜ₋ₖᵀ + sₜ₋ₖsₜᵀ)."""
        q, residuals = self.of(block)
        scores = q * residuals
        own = scores[:, block.lead :]
        half = own @ (own / 2 + bartlett_past(scores, block.clock, lags)[:, block.lead :]).T
        return half + half.T

    def persistence(self, block: Block) -> Floats:
        residuals = self.of(block)[1]
        own = residuals[block.lead :]
        return np.array([own @ block.clock.lagged(residuals, 1)[block.lead :], own @ own])


def uncertainty(
    design: Design, solution: Solution, choice: Covariance, huber: Huber | None, scan: Scan
) -> Uncertainty:
    scores, n, df = _Scores(solution, huber), solution.n, solution.df
    lead = int(bool(solution.rho))
    if choice.type == "classical" or solution.perfect:
        return Uncertainty(
            np.eye(solution.rank) * (huber.variance if huber else solution.rse**2), df, "classical"
        )
    if choice.type == "cluster":
        groups = design.rows.groups
        if groups < 2:
            raise AuditError("`covariance: cluster` needs at least two groups in the `group` column.")
        meat = scan(scores.clustered, ClusterSums.merge, lead).outer()
        name = f"cluster, {groups:,} groups"
        return Uncertainty(meat * groups / (groups - 1) * (n - 1) / df, min(groups - 1, df), name)
    if choice.type == "HAC":
        lags = choice.lags
        if lags is None:
            product, squares = scan(scores.persistence, operator.add, lead + 1)
            lags = default_lags(n, product / squares)
        if lags >= n:
            raise AuditError(f"`covariance` asks for {lags} lags, but there are only {n} rows.")
        meat = scan(partial(scores.serial, lags=lags), operator.add, lead + lags)
        return Uncertainty(meat, df, f"HAC, {counted(lags, 'lag')}", lags)
    power = {"HC2": 1, "HC3": 2}.get(choice.type, 0)
    meat = scan(partial(scores.heteroscedastic, power=power), operator.add, lead)
    return Uncertainty(meat * (n / df if choice.type == "HC1" else 1), df, choice.type)
