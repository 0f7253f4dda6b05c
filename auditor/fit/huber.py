"""Huber's M-estimator by reweighted least squares, with the scale from the median absolute residual."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from auditor.arrays import Floats
from auditor.design.design import Block, Design
from auditor.errors import AuditError
from auditor.fit.solution import Solution
from auditor.stats.sampling import lottery

BEND = 1.345  # 95% as efficient as least squares when errors are normal
SCALE_ROWS = 100_000  # past this, the median is taken over a fixed subset


@dataclass(frozen=True)
class Huber:
    shift: Floats  # from the least-squares effects
    cap: float  # residuals count for no more than this
    inside: float  # the share of rows within the cap
    variance: float  # stands in for σ² in the classical covariance

    def scores(self, q: Floats, residuals: Floats) -> Floats:
        """What stands in for the residuals in a sandwich covariance."""
        return np.clip(residuals - self.shift @ q, -self.cap, self.cap) / self.inside


_Sums = tuple[Floats, Floats, Floats]


def _step(block: Block, solution: Solution, shift: Floats, cap: float) -> _Sums:
    q, residuals = solution.project(block)
    residuals = residuals - shift @ q
    sizes = np.abs(residuals)
    beyond = sizes > cap
    capped = np.clip(residuals, -cap, cap)
    eased = q[:, beyond] * np.sqrt(1 - cap / sizes[beyond])
    chosen = lottery(np.arange(len(sizes)) + block.start) < SCALE_ROWS / solution.n
    return eased @ eased.T, np.append(q @ capped, [capped @ capped, beyond.sum()]), sizes[chosen]


def _merge(a: _Sums, b: _Sums) -> _Sums:
    return a[0] + b[0], a[1] + b[1], np.append(a[2], b[2])


def huber(design: Design, solution: Solution) -> Huber:
    shift, cap = np.zeros(solution.rank), math.inf
    tolerance = 1e-7 if solution.n <= SCALE_ROWS else 1e-2  # in standard errors
    for _ in range(200):
        eased, sums, sizes = design.scan(partial(_step, solution=solution, shift=shift, cap=cap), _merge)
        step = np.linalg.solve(np.eye(solution.rank) - eased, sums[:-2])
        used, cap = cap, BEND * float(np.median(sizes)) / 0.6745
        if cap <= 1e-9 * solution.rse:
            raise AuditError(
                "`estimator: huber` has no scale to work with: half the rows fit exactly. Use ols."
            )
        shift = shift + step
        if max(np.abs(step).max(), abs(cap - used)) < tolerance * cap:
            break
    inside = 1 - sums[-1] / solution.n
    correction = 1 + solution.rank * (1 - inside) / (inside * (solution.n - 1))
    return Huber(shift, cap, inside, sums[-2] / solution.df * (correction / inside) ** 2)
