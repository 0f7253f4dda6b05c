"""How far the fitted rows reach. A new row beyond them is an extrapolation."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from auditor.analyses.linear import LinearModel
from auditor.arrays import Floats
from auditor.design.design import Block, Design
from auditor.design.encoding import Encoding
from auditor.design.expressions import slot
from auditor.design.functions import inputs_of
from auditor.design.sequence import numbers
from auditor.design.syntax import Node

Range = tuple[float, float]


@dataclass(frozen=True)
class Extent:
    ranges: Mapping[str, Range]  # of each numeric input, by its label
    leverage: float | None = None  # the largest, leaving aside the row's own weight
    weights: Range | None = None


def measured_inputs(encoding: Encoding) -> tuple[Node, ...]:
    return inputs_of(*(part for part in encoding.formula.parts if part not in encoding.factors))


def extent_of(design: Design, model: LinearModel) -> Extent:
    """One pass over all the fitted rows: a sample would miss the ends."""
    encoding = design.encoding
    inputs = [node for node in measured_inputs(encoding) if encoding.scope.kind(node) != "text"]
    assert model.basis
    ends: Floats = design.scan(partial(_ends, inputs=inputs, matrix=model.basis.matrix), np.maximum)
    leverage, weights, *ranges = ((-low, high) for low, high in ends.tolist())
    return Extent(dict(zip((node.label for node in inputs), ranges, strict=True)), leverage[1], weights)


def _ends(block: Block, inputs: list[Node], matrix: Floats) -> Floats:
    q = matrix @ block.data[:-1]
    series = [np.einsum("ij,ij->j", q, q), block.weighted(np.ones(len(block.frame))) ** 2]
    series += [numbers(block.frame, slot(node)) for node in inputs]
    return np.array([(-values.min(), values.max()) for values in series])
