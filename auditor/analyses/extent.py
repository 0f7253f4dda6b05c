"""How far the fitted rows reach. A new row beyond them is an extrapolation."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from auditor.analyses.linear import Basis
from auditor.arrays import Floats, Mask
from auditor.design.design import Block
from auditor.design.encoding import Encoding
from auditor.design.expressions import slot
from auditor.design.functions import inputs_of
from auditor.design.sequence import numbers
from auditor.design.syntax import Node
from auditor.fit.model import Fit

Range = tuple[float, float]


@dataclass(frozen=True)
class Extent:
    ranges: Mapping[str, Range]  # of each numeric input, by its label
    leverage: float | None = None  # the largest, leaving aside the row's own weight
    weights: Range | None = None
    # The same for the measurements alone, with their basis: one rare level's leverage would hide theirs.
    measured: tuple[float, Floats] | None = None

    def remote(self, basis: Basis, columns: Floats) -> Mask:
        """Which of these design rows have more leverage than any fitted row."""
        found = np.zeros(columns.shape[1], bool)
        with np.errstate(all="ignore"):
            for largest, matrix in [(self.leverage, basis.matrix), *filter(None, [self.measured])]:
                if largest:
                    found |= _leverage(matrix, basis.centred(columns)) > largest * (1 + 1e-6)
        return found


def measured_inputs(encoding: Encoding) -> tuple[Node, ...]:
    return inputs_of(*(part for part in encoding.formula.parts if part not in encoding.factors))


def extent_of(fit: Fit) -> Extent:
    """One pass over all the fitted rows: a sample would miss the ends."""
    encoding, matrices = fit.encoding, [fit.solution.projection[:-1, :-1], fit.measured_basis]
    inputs = [node for node in measured_inputs(encoding) if encoding.scope.kind(node) != "text"]
    ends: Floats = fit.design.scan(partial(_ends, inputs=inputs, matrices=matrices), np.fmax)
    weights, *ranges, whole, measured = ((-low, high) for low, high in ends.tolist())
    labels = (node.label for node in inputs)
    return Extent(dict(zip(labels, ranges, strict=True)), whole[1], weights, (measured[1], matrices[1]))


def _leverage(matrix: Floats, centred: Floats) -> Floats:
    q = matrix @ centred
    return np.asarray(np.einsum("ij,ij->j", q, q))


def _ends(block: Block, inputs: list[Node], matrices: list[Floats]) -> Floats:
    series = [block.weighted(np.ones(len(block.frame))) ** 2]
    series += [numbers(block.frame, slot(node)) for node in inputs]
    series += [_leverage(matrix, block.data[:-1]) for matrix in matrices]
    return np.array([(-np.fmin.reduce(values), np.fmax.reduce(values)) for values in series])
