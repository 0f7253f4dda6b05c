"""Values such as 9999 or -999 that stand for "missing", and were read as measurements.

A likely code looks like one, lies beyond the column's other values, and is not borne out by its rows. A real
price of 999 passes: either the other prices come near it, or the response shows it to be as high as it says.
"""

import re
from dataclasses import dataclass

import numpy as np

from auditor.arrays import Floats, Mask
from auditor.data.frame import spell
from auditor.design.expressions import slot
from auditor.design.formula import Formula
from auditor.design.functions import columns_of, inputs_of, walk
from auditor.design.sequence import numbers
from auditor.design.syntax import Node, column
from auditor.diagnosis.specimen import Specimen

# Runs of one digit as questionnaires use them, small negative numbers, and the ends of storage types.
_CODE = re.compile(
    r"-?(?:9+[6-9]?(?:\.9+)?|8+|7+|[67]999+)|-(?:[1-8]|66+|11+|3276[78]|2147483648)|255|32767|65535|2147483647"
)
_HUGE, _FILL = 1e15, 1e12  # a fill value, as in netCDF files, is so large and so many times any other
_MOST_STACKED = 4  # codes at one end of a column, such as 97, 98 and 99
_FAR, _ABSURD = 5, 100  # times the range of the other values
_APART, _WIDER = 0.1, 3  # the gap below a pile of rows: as a share of that range, and over the gaps before it
_PILE, _PILE_SHARE = 3, 0.005  # rows at each code, and their share if it is not far
_LONG = 97  # a lone 9 or -1 may be chance; a lone 99 or -999 far from the rest is not
_TOP_VALUES = 5  # whose spacing the gap is compared with
_CLEAR = 3.0  # standard errors
_PRICE_LIST = 0.75  # of the other values end in 9 too, as 199 and 299 do
_FAR_END = 0.9  # quantile of the other rows' fitted values
_LEAST_CLEAN = 5  # rows, beyond the coefficients


@dataclass(frozen=True)
class Code:
    column: str
    values: tuple[float, ...]
    rows: Mask  # of the sample
    low: float  # the range of the other values
    high: float
    far: bool  # so that its rows must speak for it; otherwise they must speak against it
    absurd: bool  # so that only the model's own extrapolation can speak for it

    @property
    def edge(self) -> float:
        return self.high if self.values[0] > self.high else self.low


def _looks_like_a_code(value: float) -> bool:
    return abs(value) >= _HUGE or bool(_CODE.fullmatch(spell(value)))


def _beyond(name: str, values: Floats, side: int) -> Code | None:
    """The values at one end that look like codes and stand apart from the rest."""
    if not _looks_like_a_code(side * float(np.fmax.reduce(side * values))):
        return None
    ranked, counts = map(np.flip, np.unique(side * values[~np.isnan(values)], return_counts=True))
    for count in range(min(_MOST_STACKED, len(ranked) - 2), 0, -1):
        codes, rest = side * ranked[:count], ranked[count:]
        if not all(map(_looks_like_a_code, codes.tolist())):
            continue
        if codes[0] != 9 and np.isin(codes, (7, 8)).any():
            continue  # these are codes only beside 9
        if abs(codes[0]) >= _HUGE and (count > 1 or abs(codes[0]) < _FILL * np.abs(rest).max()):
            continue
        low, high = sorted(side * rest[[0, -1]])
        gap, span = ranked[count - 1] - rest[0], rest[0] - rest[-1]
        pile, is_long = counts[:count].sum(), np.abs(codes).min() >= _LONG
        is_pile = pile >= _PILE * count
        # Among many values of which none is negative, a negative one is out of place however near it lies.
        wrong_sign = bool(codes.max() < 0 <= low and len(rest) > 2 * _TOP_VALUES)
        far = bool((gap > _FAR * span and (is_pile or is_long)) or (wrong_sign and is_long))
        apart = gap > _APART * span and gap >= (_WIDER - (count > 1)) * -np.diff(rest[:_TOP_VALUES]).mean()
        crowded = wrong_sign and pile >= _PILE * np.median(counts)
        if np.mean(rest % 10 == 9) > _PRICE_LIST and gap < _ABSURD * span and not wrong_sign:
            return None
        if far or ((apart or crowded) and is_pile and pile >= _PILE_SHARE * len(values)):
            absurd = far and bool(wrong_sign or gap > _ABSURD * span)
            return Code(name, tuple(sorted(codes.tolist())), np.isin(values, codes), low, high, far, absurd)
    return None


def _is_handled(code: Code, formula: Formula) -> bool:
    """Whether the formula tests the column, as in ifelse(x == 999, 0, x)."""
    nodes = (node for part in (formula.response, *formula.parts) for node in walk(part))
    return any(node.applies("==", "!=", "in", "not in") and code.column in columns_of(node) for node in nodes)


def _candidates(specimen: Specimen) -> list[Code]:
    encoding, frame = specimen.fit.encoding, specimen.sample.frame
    formula = encoding.formula
    measured = [formula.response, *(p for p in formula.parts if p not in encoding.factors), *formula.offsets]
    measured += filter(None, [specimen.fit.design.spec.weights])
    names = [name for name in columns_of(*measured) if encoding.scope.kinds[name] == "number"]
    found = (_beyond(name, numbers(frame, name), side) for name in names for side in (1, -1))
    return [code for code in found if code and not _is_handled(code, formula)]


def likely_codes(specimen: Specimen) -> list[Code]:
    candidates = _candidates(specimen)
    if not candidates:
        return []
    tainted = np.sum([code.rows for code in candidates], axis=0)
    if np.count_nonzero(tainted == 0) < len(specimen.q) + _LEAST_CLEAN:
        return [code for code in candidates if code.far]
    others = _Others.of(specimen, tainted == 0)
    return [code for code in candidates if others.speak_against(code, alone=tainted == 1)]


@dataclass(frozen=True)
class _Others:
    """The model fitted to the rows that hold no candidate."""

    specimen: Specimen
    clean: Mask
    root: Floats  # takes a design row to a vector whose length is its fitted value's error, in RSEs
    coefficients: Floats
    rse: float

    @classmethod
    def of(cls, specimen: Specimen, clean: Mask) -> "_Others":
        block = specimen.fit.solution.encoder.block(specimen.sample.frame[clean])
        design, response = np.split(block.weighted(block.data), [-1])
        sizes = np.where(design.any(axis=1), np.linalg.norm(design, axis=1), 1)
        directions, lengths, rows = np.linalg.svd(design / sizes[:, None], full_matrices=False)
        # What these rows cannot estimate gets no coefficient, and a huge error.
        known = lengths > 1e-10
        root = (directions / np.where(known, lengths, 1e-10)).T / sizes
        coefficients = (rows @ response[0] * known) @ root
        left = response[0] - coefficients @ design
        return cls(
            specimen, clean, root, coefficients, float(np.sqrt(left @ left / (len(left) - known.sum())))
        )

    def _misses(self, rows: Mask, changed: dict[Node, float]) -> tuple[Floats, Floats]:
        """The design and the weighted residuals of these rows, with an input set to another value."""
        frame = self.specimen.sample.frame[rows]
        frame = frame.including({slot(node): np.full(len(frame), value) for node, value in changed.items()})
        block = self.specimen.fit.solution.encoder.block(frame)
        data = block.weighted(block.data)
        return data[:-1], data[-1] - self.coefficients @ data[:-1]

    def speak_against(self, code: Code, alone: Mask) -> bool:
        """`alone` are the rows that hold only one candidate."""
        formula, node = self.specimen.fit.encoding.formula, column(code.column)
        if node not in inputs_of(formula.response, *formula.parts):
            return code.far
        if not (rows := code.rows & alone).any():
            return code.far or self._are_missed(code.rows)
        if node in inputs_of(formula.response):
            return self._are_missed(rows) and (code.absurd or not self._are_expected_beyond(rows))
        # Do the rows answer as if their value lay past the edge of the others, or short of it?
        middle = float(np.nanmedian(numbers(self.specimen.sample.frame, code.column)[self.clean]))
        middle = middle if middle != code.edge else (code.low + code.high) / 2
        design, at_edge = self._misses(rows, {node: code.edge})
        inner, at_middle = self._misses(rows, {node: middle})
        outwards = np.where(at_middle >= at_edge, 1.0, -1.0)
        past_the_edge = self._standardised(design, at_edge, outwards)
        as_written = self._standardised(*self._misses(rows, {}), outwards)
        if not code.far:
            return past_the_edge < -_CLEAR and abs(as_written) > _CLEAR
        rise = float(outwards @ (at_middle - at_edge))
        has_direction = rise > _CLEAR * self.rse * np.linalg.norm(self.root @ ((design - inner) @ outwards))
        if code.absurd:
            return not (has_direction and past_the_edge > _CLEAR and abs(as_written) < _CLEAR)
        return (past_the_edge if has_direction else abs(past_the_edge)) <= _CLEAR

    def _are_missed(self, rows: Mask) -> bool:
        design, misses = self._misses(rows, {})
        errors = self.rse * np.sqrt(1 + ((self.root @ design) ** 2).sum(axis=0))
        return bool(np.median(np.abs(misses) - (_CLEAR + 1) * errors) > 0)

    def _are_expected_beyond(self, rows: Mask) -> bool:
        """Whether the predictors already put these rows at that end of the response."""
        block = self.specimen.fit.solution.encoder.block(self.specimen.sample.frame)
        fitted = self.coefficients @ block.data[:-1]
        side = np.sign(np.median((block.data[-1] - fitted)[rows]))
        return bool(
            np.count_nonzero(rows) >= _PILE
            and np.median(side * fitted[rows]) > np.quantile(side * fitted[self.clean], _FAR_END)
        )

    def _standardised(self, design: Floats, misses: Floats, signs: Floats) -> float:
        """The signed sum of the misses, in its standard errors."""
        error = self.rse * np.sqrt(len(misses) + ((self.root @ (design @ signs)) ** 2).sum())
        return float(signs @ misses / max(error, 1e-300))
