"""The one pass that all checks share: sums for every classical statistic, and the sample."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditor.arrays import Floats
from auditor.design.design import Block, Design
from auditor.design.scans import Passenger
from auditor.diagnosis.repeats import fingerprints, merge_fingerprints
from auditor.diagnosis.sample import Draw, Sampler
from auditor.fit.covariance import FULL_LEVERAGE
from auditor.fit.solution import Solution

LJUNG_BOX_LAGS = 10
FULL_WHITE_COLUMNS = 8  # with more, White's test uses the fitted value and its square


@dataclass(frozen=True)
class Sums:
    """Residuals in them are in units of the RSE."""

    totals: dict[str, Floats]
    maxima: Floats  # |studentized residual|, leverage, Cook's distance, |DFFITS|
    fingerprints: Floats
    draw: Draw


def deletion_statistics(residuals: Floats, leverage: Floats, rank: int, df: int) -> tuple[Floats, Floats]:
    """Externally studentized residuals and Cook's distances, from residuals in units of the RSE.

    Both are 0 for a row of leverage 1, which has no residual to judge.
    """
    left = np.where(leverage > FULL_LEVERAGE, np.inf, 1 - leverage)
    internal = residuals**2 / left
    studentized = np.sqrt(internal * (df - 1) / np.maximum(df - internal, 1e-14 * df))
    return np.copysign(studentized, residuals), internal * leverage / (left * rank)


@dataclass(frozen=True)
class _Pass:
    solution: Solution
    sampler: Sampler
    keys: tuple[str, ...]  # columns that tell rows apart, beside the model's own
    classical: bool

    @cached_property
    def fitted_scale(self) -> tuple[float, float]:
        """The mean and spread of the fitted values, so that their powers do not depend on units."""
        solution = self.solution
        first = int(solution.encoder.encoding.formula.intercept)
        constant = float(np.linalg.norm(solution.moments[:, 0 if first else -1]))
        spread = float(np.linalg.norm(solution.effects[first:])) / constant
        return first * solution.effects[0] / solution.r[0, 0], spread or 1.0

    def partial(self, block: Block) -> Sums:
        solution, own = self.solution, slice(block.lead, None)
        q, residuals = solution.project(block)
        residuals = residuals / (solution.rse or 1)
        leverage = np.einsum("ij,ij->j", q[:, own], q[:, own])
        studentized, cook = deletion_statistics(residuals[own], leverage, solution.rank, solution.df)
        focus = self.sampler.focus
        surprise = (residuals - focus.shift @ q)[own] / focus.scale if focus else studentized
        draw = self.sampler.draw(block, leverage, surprise)
        prints = fingerprints(block, self.keys, solution.n)
        if not self.classical:
            return Sums({}, np.zeros(4), prints, draw)
        sizes, average = np.abs(studentized), solution.rank / solution.n
        dffits = sizes * np.sqrt(leverage / np.maximum(1 - leverage, 1 - FULL_LEVERAGE))
        counts = [sizes > 3, leverage > 2 * average, leverage > 3 * average, cook > 1]
        weights = np.ones(1) if block.root_weights is None else block.root_weights[own]
        totals = {
            "counts": np.array([np.count_nonzero(rows) for rows in counts]),
            "log_weights": 2 * np.log(weights).sum(keepdims=True),
            **self.auxiliary(block, q, residuals),
            **self.serial(block, q, residuals),
        }
        return Sums(totals, np.array([sizes.max(), leverage.max(), cook.max(), dffits.max()]), prints, draw)

    def auxiliary(self, block: Block, q: Floats, residuals: Floats) -> dict[str, Floats]:
        """Inner products for RESET, Breusch-Godfrey, Breusch-Pagan, White and Jarque-Bera."""
        solution, own = self.solution, slice(block.lead, None)
        mean, spread = self.fitted_scale
        fitted = (block.offset - mean - solution.projection[-1, :-1] @ block.data[:-1]) / spread
        squared = fitted * fitted
        powers = solution.whitened(block, np.array([squared, squared * fitted]))
        mean_side = np.vstack([powers, block.clock.lagged(residuals, 1), residuals])[:, own]
        q, e = q[:, own], residuals[own]
        plain = q if block.root_weights is None else q / block.root_weights[own]
        white = [fitted[own], squared[own]]
        if solution.rank <= FULL_WHITE_COLUMNS:
            white = [plain[i] * plain[j] for i in range(solution.rank) for j in range(i + 1)]
        variance_side = np.array([np.ones(len(e)), *white, e * e])
        totals = {
            "mean_side": np.vstack([q @ mean_side.T, mean_side @ mean_side.T]),
            "variance_side": np.vstack([plain @ variance_side.T, variance_side @ variance_side.T]),
            "moments": np.array(
                [e.sum(), e @ e, variance_side[-1] @ e, variance_side[-1] @ variance_side[-1]]
            ),
        }
        return totals if block.root_weights is None else totals | {"unweighted": plain @ plain.T}

    @staticmethod
    def serial(block: Block, q: Floats, residuals: Floats) -> dict[str, Floats]:
        """Sums for Durbin-Watson and Ljung-Box, within groups."""
        own, lags = slice(block.lead, None), range(1, LJUNG_BOX_LAGS + 1)
        paired = block.clock.has_earlier(1)
        steps = np.empty_like(q)
        np.subtract(q[:, 1:], q[:, :-1], out=steps[:, 1:])
        steps[:, ~paired] = 0
        first = max(block.lead, 1)
        bends = np.einsum("ij,ij->", steps[:, first:], steps[:, first - 1 : -1])
        moves = (np.diff(residuals, prepend=0) * paired)[own]
        triples, gaps = (block.clock.unbroken_for[own] >= 2).sum(), block.clock.after_gap[own].sum()
        return {
            "steps": steps[:, own] @ steps[:, own].T,
            "durbin_watson": np.array([moves @ moves, bends, triples, gaps]),
            "products": np.array([residuals[own] @ block.clock.lagged(residuals, k)[own] for k in lags]),
            "pairs": np.array([np.count_nonzero(block.clock.has_earlier(k)[own]) for k in lags]),
        }

    def merge(self, a: Sums, b: Sums) -> Sums:
        return Sums(
            {name: total + b.totals[name] for name, total in a.totals.items()},
            np.maximum(a.maxima, b.maxima),
            merge_fingerprints(a.fingerprints, b.fingerprints),
            self.sampler.merge(a.draw, b.draw),
        )


def survey(
    design: Design, solution: Solution, keys: tuple[str, ...], sampler: Sampler, classical: bool
) -> Passenger[Sums]:
    work = _Pass(solution, sampler, keys, classical)
    return Passenger(design, work.partial, work.merge, bool(solution.rho) + LJUNG_BOX_LAGS * classical)
