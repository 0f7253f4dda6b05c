"""Columns that were computed from other columns before the data was saved: `expersq`, or last year's y."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from auditor.arrays import Floats
from auditor.diagnosis.predictors import Grouping, Measure, Predictor
from auditor.diagnosis.specimen import Specimen

# What a formula may leave of a column's spread, which lets rounded columns pass, and of the sum of squares
# that its inputs leave by themselves.
_EXACT, _BETTER = 0.01, 1e-3
_ROWS = 200
_MOST_PARTNERS = 5  # measures, and factors; a column that is not like its inputs has no high VIF with them
_MOST_LEVELS = 12


def _left_by(columns: Sequence[Floats], target: Floats) -> float:
    design = np.column_stack([np.ones(len(target)), *columns])
    design /= np.maximum(np.linalg.norm(design, axis=0), 1e-300)
    left = target - design @ np.linalg.lstsq(design, target)[0]
    return float(left @ left)


def _formulas(
    others: Sequence[Predictor], rows: slice
) -> Iterator[tuple[tuple[Predictor, ...], list[Floats], list[Floats]]]:
    """Each likely formula's inputs, their plain columns, and the columns that it adds to those."""
    plain: dict[Predictor, list[Floats]] = {}
    for other in others:
        if isinstance(other, Grouping):
            plain[other] = [(other.codes[rows] == code) * 1.0 for code in range(1, len(other.levels))]
            continue
        x = other.standard[rows]
        plain[other] = [x]
        yield (other,), [x], [x**2]
        yield (other,), [x], [x**2, x**3, x**4]
        if other.values.min() > 0:
            yield (other,), [x], [np.log(other.values[rows])]
    for a, b in combinations(plain, 2):
        yield (a, b), plain[a] + plain[b], [first * second for first in plain[a] for second in plain[b]]


def sources_of(measure: Measure, specimen: Specimen) -> tuple[Predictor, ...]:
    """The predictors that this one is a power, a log or a product of."""
    rows = slice(None, None, max(len(specimen) // _ROWS, 1))
    target = measure.standard[rows]

    def likeness(other: Measure) -> float:
        values = other.standard[rows] - other.standard[rows].mean()
        return float(abs(values @ target) / (np.linalg.norm(values) + 1e-300))

    measures = sorted((m for m in specimen.measures if m is not measure), key=likeness, reverse=True)
    factors = [factor for factor in specimen.factors if len(factor.levels) <= _MOST_LEVELS]
    for inputs, plain, added in _formulas([*measures[:_MOST_PARTNERS], *factors[:_MOST_PARTNERS]], rows):
        # With hardly more rows or values than columns, anything at all would fit exactly.
        settings = len(np.unique(plain[0])) if len(inputs) == 1 else len(target)
        if settings > len(plain) + len(added) + 1:
            left = _left_by(plain + added, target)
            if left < _EXACT**2 * len(target) * target.var() and left < _BETTER * _left_by(plain, target):
                return inputs
    return ()


def is_lagged_response(measure: Measure, specimen: Specimen) -> bool:
    paired = np.flatnonzero(specimen.clock.has_earlier(1))
    same = np.isclose(measure.values[paired], specimen.response[paired - 1], rtol=1e-5, atol=0)
    return bool(specimen.time and measure.distinct > 2 and len(paired) and same.mean() > 0.9)
