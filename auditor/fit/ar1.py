"""Generalised least squares with AR(1) errors, by iterated Prais-Winsten.

One pass keeps the triangle of each row beside the row before it, for each length of step between them. Any ρ
can be fitted from those.
"""

from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from auditor.arrays import Floats
from auditor.design.design import Block, Design
from auditor.design.encoding import Encoding
from auditor.errors import AuditError
from auditor.fit.solution import Solution, checked_triangle, solve, variables_of
from auditor.stats import qr
from auditor.stats.clock import LONGEST_BRIDGED, NEW_SERIES, shock_scale


@dataclass(frozen=True)
class _Pairs:
    count: int
    triangle: Floats  # the later rows' variables, then the earlier rows'; at a series' start, its own alone

    def __add__(self, other: "_Pairs") -> "_Pairs":
        return _Pairs(self.count + other.count, qr.merge_triangles(self.triangle, other.triangle))


_ByStep = dict[int, _Pairs]


def _partial(block: Block, encoding: Encoding) -> _ByStep:
    variables, own = variables_of(block, encoding), np.arange(block.lead, len(block.frame))
    steps = np.where(block.clock.steps > LONGEST_BRIDGED, NEW_SERIES, block.clock.steps)[own]
    found = {}
    for step in np.unique(steps).tolist():
        rows = own[steps == step]
        sides = [variables[:, rows]] if step == NEW_SERIES else [variables[:, rows], variables[:, rows - 1]]
        found[step] = _Pairs(len(rows), checked_triangle(np.vstack(sides), block, encoding))
    return found


def _merge(a: _ByStep, b: _ByStep) -> _ByStep:
    return a | b | {step: a[step] + b[step] for step in a.keys() & b.keys()}


def _fitted(design: Design, by_step: _ByStep, rho: float) -> Solution:
    triangles, log_determinant = [], 0.0
    for step, pairs in sorted(by_step.items()):
        carried, unforeseen = 0.0, pairs.triangle
        if step != NEW_SERIES:
            carried, (now, before) = rho**step, np.hsplit(pairs.triangle, 2)
            unforeseen = now - carried * before
        scale = float(shock_scale(rho, np.array(carried)))
        triangles.append(scale * unforeseen)
        log_determinant -= 2 * pairs.count * float(np.log(scale))
    return replace(solve(design, reduce(qr.merge_triangles, triangles), rho), log_determinant=log_determinant)


def prais_winsten(design: Design) -> Solution:
    by_step = design.scan(partial(_partial, encoding=design.encoding), _merge, lead=1)
    if 1 not in by_step:
        raise AuditError(
            "`estimator: ar1` needs rows that follow one another, but no two rows of a series are neighbours."
        )
    now, before = np.hsplit(by_step[1].triangle, 2)
    rho = 0.0
    for _ in range(200):
        solution = _fitted(design, by_step, rho)
        if solution.perfect:
            break
        residual = solution.projection[-1]
        later, earlier = now[:, : len(residual)] @ residual, before[:, : len(residual)] @ residual
        previous, rho = rho, float(np.clip(later @ earlier / (earlier @ earlier), -0.999, 0.999))
        if abs(rho - previous) < 1e-11:
            break
    return solution
