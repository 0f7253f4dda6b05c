"""Puts rows in time order within groups, and works out lags and differences along it."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from auditor.arrays import Floats
from auditor.data.frame import Column, Frame, Labels, numpy_numbers, spell
from auditor.data.parts import Parts
from auditor.design.calendar import steps_between
from auditor.design.expressions import Scope, require_finite, slot
from auditor.design.functions import SHIFTS, walk, whole_setting
from auditor.design.syntax import Node
from auditor.errors import AuditError
from auditor.stats.clock import NEW_SERIES, Clock

# Columns that the auditor adds to a frame. No file can name a column so.
GROUP = "\0group"  # a number for each group
POSITION = "\0position"  # among the fitted rows, in their order; only a sample has it
STEP = "\0step"  # the time, in steps of its calendar; absent if it has none
MAX_LAG = 2_000


def group_names(parts: Parts, group: str) -> Any:
    """The distinct labels as a sorted Arrow array, or None if the groups are numbers."""
    levels = [labels for labels in parts.map(partial(_distinct, name=group)) if labels is not None]
    return Labels.concat(levels).levels.sort() if levels else None


def arranged(parts: Parts, order: str | None, group: str | None, names: Any) -> Parts:
    """The rows sorted by group, then by order, so that each group is one run. `names` are the groups'."""
    if group:
        parts = parts.derive(partial(_with_group_numbers, name=group, names=names))
    keys = [GROUP] * bool(group) + [order] * bool(order)
    wanted = [key for key in keys if key]
    if not wanted:
        return parts
    edges = list(parts.map(partial(_ends_if_sorted, keys=wanted)))
    in_order = None not in edges and all(a <= b for a, b in pairwise(end for e in edges for end in e or ()))
    return parts if in_order else parts.sorted(wanted)


def _distinct(frame: Frame, name: str) -> Labels | None:
    values = frame.columns[name]
    if not isinstance(values, Labels):
        return None
    levels = values.compacted().levels
    return Labels(np.arange(len(levels)), levels)


def _with_group_numbers(frame: Frame, name: str, names: Any) -> Frame:
    values = frame.columns[name]
    if isinstance(values, Labels):
        import pyarrow.compute

        ranks = numpy_numbers(pyarrow.compute.index_in(values.levels, names), -1)
        values = values.looked_up(ranks.astype(float), np.nan)
    return frame.including({GROUP: values})


def _ends_if_sorted(frame: Frame, keys: Sequence[str]) -> list[tuple[float, ...]] | None:
    columns = [np.nan_to_num(numbers(frame, key), nan=np.inf) for key in keys]
    if not len(frame):
        return []
    tied = np.ones(len(frame) - 1, bool)
    for values in columns:
        if (tied & (values[1:] < values[:-1])).any():
            return None
        tied &= values[1:] == values[:-1]
    return [tuple(float(values[end]) for values in columns) for end in (0, -1)]


def numbers(frame: Frame, name: str) -> Floats:
    values = frame.columns[name]
    assert not isinstance(values, Labels)
    return values


def clock_of(frame: Frame) -> Clock:
    """Counts steps in time where the order has a calendar, and otherwise rows."""
    steps = np.ones(len(frame), np.int64)
    if STEP in frame.columns:
        steps[1:] = steps_between(np.diff(numbers(frame, STEP)))
    for name, usual in ((GROUP, 0), (POSITION, 1)):
        if name in frame.columns:
            steps[1:][np.diff(numbers(frame, name)) != usual] = NEW_SERIES
    steps[:1] = NEW_SERIES
    return Clock(steps)


def tail(frame: Frame, count: int) -> Frame:
    return frame.copied(np.arange(max(len(frame) - count, 0), len(frame)))


def lead_ins(tails: Iterable[Frame], count: int) -> list[Frame]:
    """For each part, the `count` rows before it, given the last rows of every part."""
    leads: list[Frame] = []
    for last in tails:
        leads = leads or [last[:0]]
        leads.append(tail(Frame.concat([leads[-1], last]), count))
    return leads[:-1]


def shifts_in(expressions: Iterable[Node]) -> list[Node]:
    return list(dict.fromkeys(n for expression in expressions for n in walk(expression) if n.calls(*SHIFTS)))


def with_shifts(parts: Parts, shifts: Sequence[Node], scope: Scope, order: str | None) -> Parts:
    if not shifts:
        return parts
    reach = reach_of(shifts)
    leads = lead_ins(parts.map(partial(tail, count=reach)), reach)
    return parts.derive(partial(_shifted, shifts=shifts, scope=scope, order=order), leads)


def _steps(node: Node) -> int:
    return whole_setting(node, "k", 1, MAX_LAG)


def reach_of(shifts: Sequence[Node]) -> int:
    return max(sum(_steps(inner) for inner in shifts_in([node])) for node in shifts)


def _shifted(frame: Frame, lead: Frame, shifts: Sequence[Node], scope: Scope, order: str | None) -> Frame:
    frame = Frame.concat([lead, frame]) if len(lead) else frame
    clock = clock_of(frame)
    timed = np.ones(len(frame), bool)
    if order:
        times = numbers(frame, order)
        timed = ~np.isnan(times)
        repeated = clock.repeats(times)
        if len(repeated):
            at = repeated[0]
            raise AuditError(
                f"{shifts[0].text} needs one row for each time, but rows {frame.rows[at - 1]} and "
                f"{frame.rows[at]} both have {order} = {spell(times[at], scope.kinds[order])}. "
                "Set `group` to the column that tells the series apart."
            )
    for node in shifts:
        if slot(node) in frame.columns:
            continue  # a sample keeps the lags that were worked out on all the rows
        steps = _steps(node)
        known = clock.has_earlier(steps) & timed
        now = scope.column(node.args[0], frame) if node.calls("lag") else scope.numbers(node.args[0], frame)
        result: Column
        if isinstance(now, Labels):
            result = Labels(np.where(known, clock.earlier(now.codes, steps), -1), now.levels)
        else:
            require_finite(node.args[0], now, frame)
            earlier = np.where(known, clock.earlier(now, steps), np.nan)
            result = earlier if node.calls("lag") else now - earlier
        frame = frame.including({slot(node): result})
    return frame[len(lead) :]
