"""Learns the calendar of `order` from the rows, and marks each row with its place on it."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from auditor.arrays import Floats
from auditor.data.frame import Frame
from auditor.data.parts import Parts
from auditor.design.calendar import (
    Calendar,
    Intervals,
    Timetable,
    even_scale,
    is_in_days,
    rolls_over,
    step_in_words,
)
from auditor.design.sequence import GROUP, STEP, numbers
from auditor.results import Assumption
from auditor.wording import counted

_MOST_TIMES = 100_000  # distinct ones; more than three centuries of days are not days


@dataclass(frozen=True)
class Timing:
    order: str
    dated: bool
    times: Floats  # the table's distinct ones, or none if they are too many to be days or periods
    timetable: Timetable | None  # None: the order has no calendar, so rows are counted
    gaps: int = 0

    @property
    def calendar(self) -> Calendar | None:
        return self.timetable.calendar if self.timetable else None

    def marked(self, frame: Frame) -> Frame:
        if not self.timetable:
            return frame
        return frame.including({STEP: self.timetable.position(numbers(frame, self.order))})

    def extended_to(self, frame: Frame) -> "Timing":
        """For rows that carry on from the table, and have holidays of their own."""
        if not self.calendar:
            return self
        return replace(
            self, timetable=Timetable.of(self.calendar, _joined([self.times, _times(frame, self.order)]))
        )

    def assumptions(self, has_lags: bool, filtered: bool) -> list[Assumption]:
        if not self.timetable:
            text = (
                f"'{self.order}' has no regular step, so a lag is the row before, however long ago that was."
            )
            return [Assumption(text, changes_rows=True)] if has_lags else []
        holidays = len(self.timetable.holidays)
        sentences = [f"One step of '{self.order}' is {step_in_words(self.timetable.calendar, self.dated)}."]
        if holidays:
            sentences.append(f"Holidays were taken to explain {counted(holidays, 'day')} with no rows.")
        if self.gaps:
            sentences.append(f"It has {counted(self.gaps, 'gap')}, and rows across a gap are not neighbours.")
        uneven = bool(holidays or self.gaps)
        return (
            [Assumption(" ".join(sentences), has_lags and (uneven or filtered))] if has_lags or uneven else []
        )


def learn_timing(table: Parts | None, kept: Parts, order: str, dated: bool, known: Calendar | None) -> Timing:
    """`kept` are the rows in order, and `table` those before a filter, if there is one.

    `known` is the calendar of an earlier fit.
    """
    times = _joined(list(kept.map(partial(_times, order=order))))
    # A filter that takes whole times leaves gaps in the table's calendar. Any other picks among its series.
    thinned = (
        table is not None and len(times) > 0 and _count(table, order, times) == _count(kept, order, times)
    )
    if table is not None and thinned:
        times = _joined(list(table.map(partial(_times, order=order))))
    scale = replace(known, step=1.0) if known else even_scale(times, dated)
    timetable = Timetable.of(scale, times)
    intervals = _intervals(kept, order, timetable)
    step = known.step if known else intervals.step(is_in_days(scale, dated) and not scale.weekdays)
    if scale.weekdays and step != 1 and not known:  # a weekly or monthly series that avoids weekends
        scale = replace(scale, weekdays=None, time_of_day=0.0)
        timetable = Timetable(scale)
        intervals = _intervals(kept, order, timetable)
        step = intervals.step(is_in_days(scale, dated))
    if step is None and thinned:
        step = Intervals.of(np.diff(timetable.position(times))).step(is_in_days(scale, dated))
    if step is None or (not (known or dated or scale.packing) and rolls_over(times)):
        return Timing(order, dated, times, None)
    timetable = replace(timetable, calendar=replace(scale, step=step))
    return Timing(order, dated, times, timetable, intervals.gaps(step))


def _rows_at(frame: Frame, order: str, times: Floats) -> int:
    return int(np.isin(numbers(frame, order), times).sum())


def _count(parts: Parts, order: str, times: Floats) -> int:
    return sum(parts.map(partial(_rows_at, order=order, times=times)))


def _times(frame: Frame, order: str) -> Floats | None:
    values = np.unique(numbers(frame, order))
    return values[np.isfinite(values)] if len(values) <= _MOST_TIMES else None


def _joined(pieces: list[Floats | None]) -> Floats:
    times = np.zeros(0)
    for piece in pieces:
        if piece is None or len(times := np.union1d(times, piece)) > _MOST_TIMES:
            return np.zeros(0)
    return times


_End = tuple[float, float]  # a row's group and position


def _within_part(frame: Frame, order: str, timetable: Timetable) -> tuple[Intervals, list[_End]]:
    positions = timetable.position(numbers(frame, order))
    groups = numbers(frame, GROUP) if GROUP in frame.columns else np.zeros(len(frame))
    ends = [(float(groups[end]), float(positions[end])) for end in (0, -1) if len(frame)]
    return Intervals.of(np.diff(positions)[groups[1:] == groups[:-1]]), ends


def _intervals(parts: Parts, order: str, timetable: Timetable) -> Intervals:
    found = list(parts.map(partial(_within_part, order=order, timetable=timetable)))
    seams = [(a[1], b[0]) for a, b in pairwise(ends for _, ends in found if ends)]
    across = np.array([first[1] - last[1] for last, first in seams if last[0] == first[0]], float)
    return Intervals.merged([Intervals.of(across), *(within for within, _ in found)])
