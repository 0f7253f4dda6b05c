"""Finds the step of a time order: a year, a month, a trading day, a whole number, or none.

One rule serves every calendar. Times are first put on an even scale, which matters only for periods packed
into a number (201512, 201601) and for days on which nothing is open. The step is then the longest interval
of which nearly all those between a series' rows are multiples.
"""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.data.types.centuries import LAST_YEAR, full_year
from auditor.data.types.dates import first_day, monday_of, weekday
from auditor.stats.clock import NEW_SERIES
from auditor.wording import counted

_SLACK = 0.2  # of a step: months differ in length, and a week's report may come a day late
_REGULAR = 0.9  # of the intervals must be whole steps
_NEIGHBOURLY = 0.1  # and this share one step. With fewer, the times are those of events
_LONG_GAP = 20  # steps; a longer interval is too loosely measured to be called whole or not
_BINS_PER_E = 100  # intervals within 1% of one another are counted together
_CANDIDATES = 8  # the commonest intervals, of which the step is one

_MONTH, _NEAR_MONTHS = 365.25 / 12, 0.03
_HOLIDAYS = 0.08  # of the open days, beside the two of any Christmas: about as many as any exchange has
_LONGEST_HOLIDAY = 4  # open days in a row
_MOSTLY_ABSENT = 0.75  # of the open days: such a series is not a daily one
_LEAST_SERIAL = 10_000  # a spreadsheet numbers the days since 1927 from here
_RARELY_OPEN = 0.05  # of the busiest weekday's count
# The chance of so many absences on the same weekdays: below it, those weekdays are closed.
_CLOSED_WEEKEND, _CLOSED_OTHER = 0.05, 1e-4

Packing = Literal["2015.1", "2015.01", "20151", "201501", "20150131", "150131"]
# What one year and one period add to such a number, and the counts of periods that a year may have.
_PACKINGS: dict[Packing, tuple[int, float, tuple[int, ...]]] = {
    "2015.1": (1, 0.1, (2, 4)),
    "2015.01": (1, 0.01, (4, 12)),
    "20151": (10, 1, (2, 3, 4)),
    "201501": (100, 1, (4, 12, 13, 53)),
    "20150131": (10_000, 1, (1231,)),
    "150131": (10_000, 1, (1231,)),
}
_OF_DAYS = ("20150131", "150131")
_YEARS, _SHORT_YEARS = (1500, 2200), (10, 99)
_LEAST_CARRY = 30  # what a number skips when its last two digits roll over, as from 1250 to 1300
_WEEKS, _LAST_WEEKS = 53, 50  # periods are weeks only if they run to the year's last few


@dataclass(frozen=True)
class Calendar:
    step: float = 1.0  # on the even scale
    packing: Packing | None = None
    periods: int = 0  # in a year, under `packing`
    weekdays: str | None = None  # those that are open, from Monday, as in 1111100
    time_of_day: float = 0.0  # of the rows, as a share of a day, where only some days are open

    def __post_init__(self) -> None:
        if not self.step > 0 or (self.weekdays and not re.fullmatch("(?=.*1)[01]{7}", self.weekdays)):
            raise ValueError("this is no calendar")


@dataclass(frozen=True, eq=False)
class Timetable:
    """A calendar, with the days on which one table departs from its week."""

    calendar: Calendar
    holidays: Ints = field(default_factory=lambda: np.zeros(0, int))
    extra_days: Ints = field(default_factory=lambda: np.zeros(0, int))

    @classmethod
    def of(cls, calendar: Calendar, times: Floats) -> "Timetable":
        """`times` are all the distinct ones that the table has."""
        if not calendar.weekdays or not len(times):
            return cls(calendar)
        week, days = calendar.weekdays, np.unique(_whole_days(_unpacked(times, calendar), calendar))
        usual = np.is_busday(days.astype("M8[D]"), week)
        numbered = np.busday_count(np.datetime64(0, "D"), days[usual].astype("M8[D]"), week)
        absent = np.diff(numbered) - 1
        short = np.flatnonzero((absent > 0) & (absent <= _LONGEST_HOLIDAY))
        if absent[short].sum() > _HOLIDAYS * len(days) + 2:
            short = short[:0]  # too many to be holidays, so none can be told from a gap
        skipped = [numbered[at] + k for at in short for k in range(1, absent[at] + 1)]
        holidays = np.busday_offset(np.datetime64(0, "D"), np.array(skipped, int), "forward", week)
        return cls(calendar, holidays.astype(int), days[~usual])

    def position(self, times: Floats) -> Floats:
        """Each time in steps, from any origin."""
        calendar, known = self.calendar, np.isfinite(times)
        even = _unpacked(np.where(known, times, 0), calendar)
        if calendar.weekdays:
            days = _whole_days(even, calendar)
            even = np.busday_count(np.datetime64(0, "D"), days.astype("M8[D]"), calendar.weekdays) + (
                np.searchsorted(self.extra_days, days) - np.searchsorted(self.holidays, days)
            )
        return np.where(known, even / calendar.step, np.nan)


def steps_between(intervals: Floats) -> Ints:
    """Whole steps, for intervals measured in steps. Rows that share a time stay neighbours.

    An interval that is off the calendar becomes a gap that no lag spans.
    """
    whole = np.rint(intervals)
    regular = (np.abs(intervals - whole) <= _SLACK) & (whole >= 1) & (whole < NEW_SERIES)
    return np.where(regular, whole, np.where(intervals == 0, 1, NEW_SERIES - 1)).astype(np.int64)


@dataclass(frozen=True)
class Intervals:
    """The times between the successive rows of each series, as a histogram that parts can merge."""

    lengths: Floats
    counts: Floats

    @classmethod
    def of(cls, lengths: Floats, counts: Floats | None = None) -> "Intervals":
        usable = np.isfinite(lengths) & (lengths > 0)
        lengths = lengths[usable]
        counts = np.ones(len(lengths)) if counts is None else counts[usable]
        bins = np.rint(np.log(lengths) * _BINS_PER_E).astype(int)
        bins -= bins.min(initial=0)
        totals, sums = np.bincount(bins, counts), np.bincount(bins, counts * lengths)
        return cls(sums[totals > 0] / totals[totals > 0], totals[totals > 0] * 1.0)

    @classmethod
    def merged(cls, pieces: Iterable["Intervals"]) -> "Intervals":
        lengths, counts = zip(*((piece.lengths, piece.counts) for piece in pieces), strict=True)
        return cls.of(np.concatenate(lengths), np.concatenate(counts))

    def count_near(self, length: float) -> float:
        return float(self.counts[np.abs(self.lengths / length - 1) <= _SLACK].sum())

    def gaps(self, step: float) -> int:
        return round(float(self.counts.sum()) - self.count_near(step))

    def step(self, in_days: bool) -> float | None:
        commonest = np.sort(self.lengths[np.argsort(-self.counts, kind="stable")[:_CANDIDATES]])[::-1]
        # Months of four or five weeks, and half-months, have no one usual length.
        steps = [*(self._usual(length, in_days) for length in commonest), *[_MONTH, _MONTH / 2] * in_days]
        return next(filter(self._is_step, steps), None)

    def _usual(self, length: float, in_days: bool) -> float:
        near = np.abs(self.lengths / length - 1) <= _SLACK
        median = np.searchsorted(np.cumsum(self.counts[near]), self.counts[near].sum() / 2)
        step = float(f"{self.lengths[near][median]:.9g}")
        months = max(round(step / _MONTH), 1) * _MONTH
        return months if in_days and abs(step / months - 1) < _NEAR_MONTHS else step

    def _is_step(self, step: float) -> bool:
        multiples, total = self.lengths / step, self.counts.sum()
        whole = (steps_between(multiples) < _LONG_GAP) | (multiples >= _LONG_GAP - 1)
        return bool(
            self.counts[whole].sum() >= _REGULAR * total and self.count_near(step) >= _NEIGHBOURLY * total > 0
        )


def rolls_over(times: Floats) -> bool:
    """Whether numbers skip only where their last two digits start again, as hours and minutes do."""
    steps = np.diff(times)
    carries = (np.diff(times // 100) > 0) & (steps >= _LEAST_CARRY)
    usual = steps[~carries]
    return bool(
        carries.any()
        and len(usual) > carries.sum()
        and np.median(usual) < _LEAST_CARRY
        and carries[np.diff(times // 100) > 0].all()
    )


def even_scale(times: Floats, dated: bool) -> Calendar:
    """The packing and the open weekdays that these distinct times show. The step is still to be found."""
    calendar = Calendar() if dated else _packed(times)
    days = _unpacked(times, calendar)
    if (calendar.packing and not is_in_days(calendar, dated)) or len(days) < 2:
        return calendar
    calendar = replace(calendar, time_of_day=float(days[0] % 1))
    whole = _whole_days(days, calendar)
    is_daily = np.abs(days - calendar.time_of_day - whole).max() <= _SLACK and np.diff(whole).min() >= 1
    weekdays = _open_weekdays(whole, is_in_days(calendar, dated)) if is_daily else None
    return replace(calendar, weekdays=weekdays) if weekdays else replace(calendar, time_of_day=0.0)


def is_in_days(calendar: Calendar, dated: bool) -> bool:
    return dated or calendar.packing in _OF_DAYS


def _open_weekdays(days: Ints, dated: bool) -> str | None:
    """Bare numbers are looked at too, since a spreadsheet's dates come as such."""
    counts = np.bincount(weekday(days), minlength=7)
    is_open = counts > _RARELY_OPEN * counts.max()
    weeks = (days[-1] - days[0] + 1) / 7
    absence = 1 - (counts[is_open].sum() + 1) / (math.ceil(weeks) * is_open.sum() + 2)
    if is_open.all() or is_open.sum() < 2 or absence > _MOSTLY_ABSENT:
        return None
    two_adjacent = is_open.sum() == 5 and (~is_open & ~np.roll(is_open, 1)).any()
    if not dated and not (two_adjacent and days[0] >= _LEAST_SERIAL):
        return None
    is_weekend = dated and is_open[:5].all()
    chance = absence ** (math.floor(weeks) * (7 - is_open.sum()))
    closed = chance < (_CLOSED_WEEKEND if is_weekend else _CLOSED_OTHER)
    return "".join("01"[int(day)] for day in is_open) if closed else None


def _whole_days(days: Floats, calendar: Calendar) -> Ints:
    return np.asarray(np.rint(np.clip(days - calendar.time_of_day, -1e15, 1e15)), np.int64)


def _year_and_period(times: Floats, packing: Packing) -> tuple[Floats, Floats]:
    year, period, _ = _PACKINGS[packing]
    return np.floor(times / year), times % year / period


def _packed(times: Floats) -> Calendar:
    for packing, (_, _, choices) in _PACKINGS.items() if len(times) else ():
        years, periods = _year_and_period(times, packing)
        whole = np.rint(periods)
        count = next((count for count in choices if count >= whole.max()), None)
        first, last = _SHORT_YEARS if packing == "150131" else _YEARS
        if not count or years[0] < first or years[-1] > last or whole.min() < 1:
            continue
        if packing in _OF_DAYS:
            plausible = whole.min() > 100 and (whole % 100).min() >= 1 and (whole % 100).max() <= 31
            plausible &= packing == "20150131" or len(np.unique(times // 100)) > 1
        else:
            plausible = years[0] < years[-1] and (count != _WEEKS or whole.max() >= _LAST_WEEKS)
        if plausible and np.allclose(periods, whole, rtol=0, atol=1e-6):
            return Calendar(packing=packing, periods=count)
    return Calendar()


def _unpacked(times: Floats, calendar: Calendar) -> Floats:
    if not calendar.packing:
        return times
    years, periods = (np.rint(part).astype(np.int64) for part in _year_and_period(times, calendar.packing))
    if calendar.packing in _OF_DAYS:
        if calendar.packing == "150131":
            years = full_year(years * 1.0, LAST_YEAR).astype(np.int64)
        return np.asarray(first_day(years, periods // 100) + periods % 100 - 1)
    if calendar.periods == _WEEKS:
        return np.asarray(monday_of(years, periods) // 7)
    return np.asarray(years * calendar.periods + periods, float)


def step_in_words(calendar: Calendar, dated: bool) -> str:
    step = calendar.step
    if calendar.weekdays:
        return counted(round(step), "working day")
    if is_in_days(calendar, dated):
        units = {
            "year": 12 * _MONTH,
            "month": _MONTH,
            "week": 7,
            "day": 1,
            "hour": 1 / 24,
            "minute": 1 / 1440,
        }
        whole = (
            unit
            for unit, days in units.items()
            if math.isclose(step / days, round(step / days), rel_tol=1e-4)
        )
        unit = next(whole, None)
        if math.isclose(step, _MONTH / 2):
            return "half a month"
        return counted(round(step / units[unit]), unit) if unit else f"{step * 86_400:,.6g} seconds"
    if calendar.packing:
        unit = {2: "half-year", 4: "quarter", 12: "month", _WEEKS: "week"}.get(calendar.periods, "period")
        return counted(round(step), unit)
    return f"{step:.4g}"
