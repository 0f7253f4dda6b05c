"""Finds the rows within a table that add up other rows. The figures decide, whatever the labels say."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, islice

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.data.frame import Frame, Labels
from auditor.data.parts import Parts
from auditor.data.types.markers import NAMES_A_TOTAL, is_total

# A column that the config does not use, read because it calls some rows totals. No file can name one so.
TOTAL_LABELS = "\0labels"
SEARCHED_FOR_LABELS = 5_000  # rows

_ROUNDING = 2e-3  # of a total: the figures shown may be rounded apart from it
_LARGER = 1.02  # times its largest row; a total that is less could be a copy of that row, and shows nothing
_MOST_ROWS = 2**20  # a spreadsheet's. In a longer table, totals need labels
_MOST_COLUMNS = 6
_LONGEST_BLOCK = 20_000  # rows under one subtotal
_MOST_TIERS = 3  # subtotals, totals of those, and a grand total
# Evidence is in bits: one for each halving of the chance that figures agree so well by accident.
_WITH_A_LABEL, _WITH_THE_RESPONSE, _WITHOUT_IT = 6, 16, 40
_TRIAL_BLOCKS = 30  # enough to judge by: if so many give no evidence, they are a pattern such as 1, 2, 3
_PLACES = 6
_MOST_MULTIPLES, _NEAR_A_MULTIPLE = 50, 0.1  # of a unit price, in a column of amounts


def with_total_labels(places: dict[str, int], columns: Iterable[Iterable[object]]) -> dict[str, int]:
    """With the first unused column that calls some of its cells totals. `columns` hold its first rows."""
    for place, cells in enumerate(columns):
        words = (
            {cell.strip() for cell in cells if isinstance(cell, str)} if place not in places.values() else ()
        )
        if len(words) > 1 and any(NAMES_A_TOTAL.search(word) and is_total(word) for word in words):
            return {**places, TOTAL_LABELS: place}
    return places


def find_totals(
    parts: Parts, sizes: Sequence[int], numeric: Sequence[str], labelled: Sequence[str], lost_foot: bool
) -> Ints:
    """Their row numbers. The response leads the `numeric` columns, and the `labelled` ones name totals."""
    numeric, rows = numeric[:_MOST_COLUMNS], sum(sizes)
    found = [np.zeros(0, int)]
    if not numeric:
        return found[0]
    figures = partial(_figures_between, parts, sizes, numeric)
    found += [_labelled(parts, name, numeric, figures(0, _MOST_ROWS)) for name in labelled]
    if rows <= _MOST_ROWS:
        if _opens_a_block(figures(0, _LONGEST_BLOCK)):
            found.append(1 + _in_blocks(figures(0, rows), lost_foot))
        if _opens_a_block(figures(rows - _LONGEST_BLOCK, rows)[:, ::-1]):
            found.append(rows - _in_blocks(figures(0, rows)[:, ::-1], False))
    return np.unique(np.concatenate(found))


def _figures(frame: Frame, names: Sequence[str]) -> Floats:
    return np.array([frame.columns[name] for name in names], float)


def _figures_in(frame: Frame, rows: slice, names: Sequence[str]) -> Floats:
    return _figures(frame[rows], names)


def _figures_between(
    parts: Parts, sizes: Sequence[int], names: Sequence[str], start: int, stop: int
) -> Floats:
    before = list(accumulate(sizes[:-1], initial=0))
    shares = [slice(max(start - rows, 0), max(stop - rows, 0)) for rows in before]
    return np.hstack(
        list(islice(parts.map(partial(_figures_in, names=names), shares), bisect_left(before, stop)))
    )


def _opens_a_block(end: Floats) -> bool:
    """Whether one end of a table is reason to look at all of it."""
    adding, resolution = _can_add(end), _resolution(end)
    return any(_first_block(end[:, skipped:], adding, resolution) for skipped in (0, 1))


def _can_add(values: Floats) -> Mask:
    """A column that only grows, such as a doubling dose, meets its own sums by arithmetic."""
    with np.errstate(invalid="ignore"):
        return np.asarray((np.diff(values[:, :_LONGEST_BLOCK], axis=1) < 0).any(axis=1))


def _by_label(frame: Frame, name: str, numeric: Sequence[str]) -> tuple[Ints, Floats, int]:
    labels = frame.columns[name]
    assert isinstance(labels, Labels)
    named = labels.looked_up(np.array([is_total(level) for level in labels.names], bool), False)
    sums = [np.nansum(_figures(frame, numeric)[:, side], axis=1) for side in (named, ~named)]
    return frame.rows[named], np.array(sums), len(frame)


def _labelled(parts: Parts, name: str, numeric: Sequence[str], values: Floats) -> Ints:
    """The rows that a column calls totals, if they add up all the others, or mostly the rows next to them."""
    pieces, sums, counts = zip(*parts.map(partial(_by_label, name=name, numeric=numeric)), strict=True)
    rows, (totals, others) = np.concatenate(pieces), np.sum(sums, axis=0)
    if 2.5 * len(rows) > sum(counts):  # with as many totals as other rows, any column that they share agrees
        return rows[:0]
    if any(_agree(totals, tiers * others).any() for tiers in range(1, _MOST_TIERS + 1)):
        return rows
    bounds = [-1, *(rows[rows <= values.shape[1]] - 1)[: _TRIAL_BLOCKS + 1].tolist(), values.shape[1]]
    resolution, bits = _resolution(values), []
    for before, at, after in zip(bounds, bounds[1 : _TRIAL_BLOCKS + 1], bounds[2:], strict=False):
        sides = values[:, before + 1 : at][:, ::-1], values[:, at + 1 : after]
        runs = (np.nan_to_num(side[:, :_LONGEST_BLOCK]) for side in sides)
        bits.append(max(_evidence(values[:, at : at + 1], run, resolution)[1].max(initial=0) for run in runs))
    return rows if 2 * np.count_nonzero(bits) >= len(bits) and sum(bits) >= _WITH_A_LABEL else rows[:0]


def _agree(totals: Floats, sums: Floats) -> Mask:
    with np.errstate(invalid="ignore"):
        close = np.abs(totals - sums) <= _ROUNDING * np.abs(totals)
    return np.asarray(close & (totals != 0) & np.isfinite(totals))


def _evidence(totals: Floats, run: Floats, resolution: Floats) -> tuple[Mask, Floats]:
    """For each length of `run`: the columns in which it adds up to `totals`, and the bits that this gives."""
    with np.errstate(all="ignore"):
        sums = np.cumsum(run, axis=1)
        agree = _agree(totals, sums)
        if not agree.any():
            return agree, np.zeros(run.shape[1])
        telling = agree & (np.abs(totals) > _LARGER * np.maximum.accumulate(np.abs(run), axis=1))
        precision = np.abs(totals) / np.maximum(np.abs(totals - sums), resolution)
        return agree, np.log2(np.where(telling, np.maximum(precision, 1), 1)).sum(axis=0)


@dataclass(frozen=True)
class _Block:
    length: int  # with the row that closes it
    bits: float
    adding: Mask  # the columns in which that row is the sum of the others


def _resolution(values: Floats) -> Floats:
    """The last decimal place in each column, or the unit price of which its amounts are multiples."""
    sizes = np.abs(np.nan_to_num(values[:, :200], posinf=0, neginf=0))
    with np.errstate(all="ignore"):
        coarse = [np.isclose(sizes, sizes.round(d), rtol=1e-12, atol=0).all(axis=1) for d in range(_PLACES)]
        last_place = 10.0 ** (np.sum(coarse, axis=0, keepdims=True).T - _PLACES)
        price = np.where(sizes > 0, sizes, np.inf).min(axis=1, keepdims=True)
        counts = sizes / price
        is_multiple = np.abs(counts - np.rint(counts)) <= _NEAR_A_MULTIPLE * np.sqrt(counts)
    is_amount = (is_multiple & (counts <= _MOST_MULTIPLES)).all(axis=1, keepdims=True) & np.isfinite(price)
    return np.asarray(np.where(is_amount, price, last_place))


def _first_block(window: Floats, adding: Mask, resolution: Floats) -> _Block | None:
    known = np.where(np.isfinite(window), window, 0) * adding[:, None]
    agree, bits = _evidence(known[:, 1:], known[:, :-1], resolution)
    if not (closing := np.flatnonzero(agree.any(axis=0))).size:
        return None
    at = int(closing[bits[closing].argmax()])
    if at and not bits[at]:  # only a lone row's total may show nothing
        return None
    return _Block(
        at + 2, max(bits[at] - math.log2(at + 1), 0), adding & (agree[:, at] | (known[:, at + 1] == 0))
    )


def _in_blocks(values: Floats, lost_foot: bool) -> Ints:
    """The places of the totals, where each closes a block. A grand total may come before them all."""
    with np.errstate(all="ignore"):
        rest = np.nansum(values[:, 1:], axis=1)
    leads = any(_agree(tiers * values[:, 0], rest).any() for tiers in range(2, _MOST_TIERS + 1))
    if leads and len(found := _closing_blocks(values[:, 1:], lost_foot)):
        return np.append(0, found + 1)
    return _closing_blocks(values, lost_foot)


def _closing_blocks(values: Floats, lost_foot: bool) -> Ints:
    """The places of rows that each add up the rows since the last such one, from the top to the end."""
    adding = _can_add(values)
    places: list[int] = []
    subtotals: list[Floats] = []
    evidence: dict[bytes, float] = {}  # a total that repeats is no new evidence
    start, reach, bits, resolution = 0, _LONGEST_BLOCK, 0.0, _resolution(values)
    while start < values.shape[1] and (len(places) < _TRIAL_BLOCKS or bits >= _WITH_THE_RESPONSE):
        windows = (values[:, start : start + length] for length in dict.fromkeys([reach, _LONGEST_BLOCK]))
        if not (block := next(filter(None, (_first_block(w, adding, resolution) for w in windows)), None)):
            break
        adding, start, reach = block.adding, start + block.length, min(20 * block.length, _LONGEST_BLOCK)
        places.append(start - 1)
        subtotals.append(values[:, start - 1])
        if len(places) <= _TRIAL_BLOCKS:
            evidence[values[adding, start - 1].tobytes()] = block.bits
            bits = sum(evidence.values())
        while start < values.shape[1] and _adds_up(values[:, start], subtotals, adding):
            places.append(start)
            start += 1
    # Blocks that stop short of the end need more evidence, unless the last one lost its total as the foot.
    is_whole = start == values.shape[1] or lost_foot
    needed = _WITH_THE_RESPONSE if adding[0] and is_whole else _WITHOUT_IT
    return np.array(places if bits >= needed else [], int)


def _adds_up(row: Floats, subtotals: Sequence[Floats], adding: Mask) -> bool:
    """Whether the row is the total of the last few subtotals."""
    if not np.abs(row[adding]).sum() > np.abs(subtotals[-1][adding]).sum():
        return False
    sums = np.nancumsum(np.array(subtotals[::-1][:_LONGEST_BLOCK])[:, adding], axis=0)[1:]
    return bool(_agree(row[adding], sums).all(axis=1).any())
