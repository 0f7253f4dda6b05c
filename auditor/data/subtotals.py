"""Finds the rows within a table that add up other rows. The figures decide, whatever the labels say."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.data.frame import Frame, Labels
from auditor.data.parts import Parts
from auditor.data.types.markers import is_total

_ROUNDING = 2e-3  # of a total: the figures shown may be rounded apart from it
_LARGER = 1.02  # times its largest row; a total that is less could be a copy of that row, and shows nothing
_MOST_ROWS = 2**20  # a spreadsheet's. A longer table is searched only by its labels
_MOST_COLUMNS = 6
_LONGEST_BLOCK = 20_000  # rows under one subtotal
_MOST_TIERS = 3  # subtotals, totals of those, and a grand total
# Evidence is in bits: one for each halving of the chance that figures agree so well by accident.
_WITH_THE_RESPONSE, _WITHOUT_IT = 16, 40
_TRIAL_BLOCKS = 30  # if so many give no evidence, they are a pattern such as 1, 2, 3
_PLACES = 6


def find_totals(parts: Parts, rows: int, numeric: Sequence[str], levels: Mapping[str, Set[str]]) -> Ints:
    """Their row numbers. The response leads the `numeric` columns."""
    numeric = numeric[:_MOST_COLUMNS]
    if not numeric:
        return np.zeros(0, int)
    found = [_labelled(parts, name, labels, numeric) for name, labels in levels.items()]
    if rows <= _MOST_ROWS:
        values = np.hstack(list(parts.map(partial(_figures, names=numeric))))
        found += [1 + _closing_blocks(values), rows - _closing_blocks(values[:, ::-1])]
    return np.unique(np.concatenate([np.zeros(0, int), *found]))


def _figures(frame: Frame, names: Sequence[str]) -> Floats:
    return np.array([frame.columns[name] for name in names], float)


def _by_label(frame: Frame, name: str, numeric: Sequence[str]) -> tuple[Ints, Floats, int]:
    labels = frame.columns[name]
    assert isinstance(labels, Labels)
    named = labels.looked_up(np.array([is_total(level) for level in labels.names], bool), False)
    values = _figures(frame, numeric)
    return (
        frame.rows[named],
        np.array([np.nansum(values[:, side], axis=1) for side in (named, ~named)]),
        len(frame),
    )


def _labelled(parts: Parts, name: str, levels: Iterable[str], numeric: Sequence[str]) -> Ints:
    """The rows that a column calls totals, wherever they stand, if together they add up the others."""
    if not any(map(is_total, levels)):
        return np.zeros(0, int)
    pieces, sums, counts = zip(*parts.map(partial(_by_label, name=name, numeric=numeric)), strict=True)
    rows, (totals, others) = np.concatenate(pieces), np.sum(sums, axis=0)
    agree = any(_agree(totals, tiers * others).any() for tiers in range(1, _MOST_TIERS + 1))
    # With as many totals as other rows, any column that they share would agree.
    return rows if agree and sum(counts) >= 2.5 * len(rows) else rows[:0]


def _agree(totals: Floats, sums: Floats) -> Mask:
    with np.errstate(invalid="ignore"):
        return np.asarray(
            (np.abs(totals - sums) <= _ROUNDING * np.abs(totals)) & (totals != 0) & np.isfinite(totals)
        )


@dataclass(frozen=True)
class _Block:
    length: int  # with the row that closes it
    bits: float
    adding: Mask  # the columns in which that row is the sum of the others


def _resolution(values: Floats) -> Floats:
    """The last decimal place in each column."""
    known = np.nan_to_num(values, posinf=0, neginf=0)
    coarse = [np.isclose(known, known.round(d), rtol=1e-12, atol=0).all(axis=1) for d in range(_PLACES)]
    return np.asarray(10.0 ** (np.sum(coarse, axis=0, keepdims=True).T - _PLACES))


def _first_block(window: Floats, adding: Mask, resolution: Floats) -> _Block | None:
    known = np.where(np.isfinite(window), window, 0) * adding[:, None]
    totals, sums = known[:, 1:], np.cumsum(known, axis=1)[:, :-1]
    agree = _agree(totals, sums)
    if not (closing := np.flatnonzero(agree.any(axis=0))).size:
        return None
    larger = (np.abs(totals) > _LARGER * np.maximum.accumulate(np.abs(known), axis=1)[:, :-1]) & agree
    precision = np.abs(totals) / np.maximum(np.abs(totals - sums), resolution)
    bits = np.log2(np.where(larger, np.maximum(precision, 1), 1))[:, closing].sum(axis=0)
    at = int(closing[bits.argmax()])
    if not bits.max() and at:
        return None
    return _Block(
        at + 2, max(bits.max() - math.log2(at + 1), 0), adding & (agree[:, at] | (totals[:, at] == 0))
    )


def _closing_blocks(values: Floats) -> Ints:
    """The places of rows that each add up the rows since the last such one, from the top down."""
    head = values[:, :_LONGEST_BLOCK]
    # A column that only grows, such as a doubling dose, meets its own sums by arithmetic.
    with np.errstate(invalid="ignore"):
        adding, resolution = np.asarray((np.diff(head, axis=1) < 0).any(axis=1)), _resolution(head[:, :200])
    places: list[int] = []
    subtotals: list[Floats] = []
    evidence: dict[bytes, float] = {}  # a total that repeats is no new evidence
    start, reach = 0, _LONGEST_BLOCK
    while start < values.shape[1] and (
        len(places) < _TRIAL_BLOCKS or sum(evidence.values()) >= _WITH_THE_RESPONSE
    ):
        windows = (values[:, start : start + length] for length in dict.fromkeys([reach, _LONGEST_BLOCK]))
        if not (block := next(filter(None, (_first_block(w, adding, resolution) for w in windows)), None)):
            break
        adding, start, reach = block.adding, start + block.length, min(20 * block.length, _LONGEST_BLOCK)
        places.append(start - 1)
        subtotals.append(values[:, start - 1])
        evidence[values[adding, start - 1].tobytes()] = block.bits
        while start < values.shape[1] and _adds_up(values[:, start], subtotals, adding):
            places.append(start)
            start += 1
    needed = _WITH_THE_RESPONSE if adding[0] else _WITHOUT_IT
    # The last block may have lost its total as the table's foot.
    return np.array(places if sum(evidence.values()) >= needed and 3 * start >= values.shape[1] else [], int)


def _adds_up(row: Floats, subtotals: Sequence[Floats], adding: Mask) -> bool:
    """Whether the row is the total of the last few subtotals."""
    if not np.abs(row[adding]).sum() > np.abs(subtotals[-1][adding]).sum():
        return False
    sums = np.nancumsum(np.array(subtotals[::-1][:_LONGEST_BLOCK])[:, adding], axis=0)[1:]
    return bool(_agree(row[adding], sums).all(axis=1).any())
