"""Generalised least squares with AR(1) errors, by iterated Prais-Winsten.

One pass keeps the triangle of each row beside the row before it, from which any ρ can be fitted.
"""

from functools import partial

import numpy as np

from auditor.arrays import Floats
from auditor.design.design import Block, Design
from auditor.design.encoding import Encoding
from auditor.design.sequence import has_earlier
from auditor.errors import AuditError
from auditor.fit.solution import Solution, checked_triangle, solve, variables_of
from auditor.stats import qr

Triangles = tuple[Floats, Floats]  # of the pairs of neighbours, and of the rows that start a series


def _partial(block: Block, encoding: Encoding) -> Triangles:
    variables = variables_of(block, encoding)
    own = np.arange(block.lead, len(block.frame))
    follows = has_earlier(block.runs, 1)[own]
    pairs = np.vstack([variables[:, own[follows]], variables[:, own[follows] - 1]])
    return checked_triangle(pairs, block, encoding), checked_triangle(
        variables[:, own[~follows]], block, encoding
    )


def _merge(a: Triangles, b: Triangles) -> Triangles:
    return qr.merge_triangles(a[0], b[0]), qr.merge_triangles(a[1], b[1])


def prais_winsten(design: Design) -> Solution:
    pairs, starts = design.scan(partial(_partial, encoding=design.encoding), _merge, lead=1)
    if not len(pairs):
        raise AuditError("`estimator: ar1` needs rows that follow one another, but every group has one row.")
    now, before = np.hsplit(pairs, 2)
    rho = 0.0
    for _ in range(200):
        solution = solve(design, qr.merge_triangles(now - rho * before, np.sqrt(1 - rho**2) * starts), rho)
        if solution.perfect:
            break
        residual = solution.projection[-1]
        later, earlier = now[:, : len(residual)] @ residual, before[:, : len(residual)] @ residual
        previous, rho = rho, float(np.clip(later @ earlier / (earlier @ earlier), -0.999, 0.999))
        if abs(rho - previous) < 1e-11:
            break
    return solution
