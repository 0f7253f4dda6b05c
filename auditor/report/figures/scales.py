"""Axes: from values to pixels, with round ticks."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count, pairwise

import numpy as np

from auditor.arrays import Floats
from auditor.report.figures.lettering import text_width

Ticks = list[tuple[float, str]]

_SECONDS_A_DAY = 86_400
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
# Each unit of numpy's calendar, its length in days, and the round numbers of it.
_CALENDAR = (
    ("s", 1 / _SECONDS_A_DAY, (1, 5, 15, 30)),
    ("m", 1 / 1440, (1, 5, 15, 30)),
    ("h", 1 / 24, (1, 3, 6, 12)),
    ("D", 1, (1, 2, 7, 14)),
    ("M", 30.44, (1, 2, 3, 6)),
    ("Y", 365.25, (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)),
)


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    kind: str = "linear"
    whole: bool = False  # the values are whole numbers, so the ticks are too
    start: float = 0  # the pixel of `low`
    end: float = 1

    @classmethod
    def covering(cls, values: Iterable[Floats], kind: str = "linear", margin: float = 0.04) -> "Scale":
        pooled = np.concatenate([np.empty(0), *(np.ravel(part) for part in values)])
        pooled = pooled[np.isfinite(pooled) & ((pooled > 0) | (kind != "log"))]
        if not pooled.size:
            return cls(1, 10, kind) if kind == "log" else cls(0, 1, kind)
        low, high = float(pooled.min()), float(pooled.max())
        if kind == "log":
            factor = (high / low) ** margin if high > low else 2
            return cls(low / factor, min(high * factor, 1e307), kind)
        flat = high - low <= max(1e-14 * abs(high), 2 / _SECONDS_A_DAY if kind == "date" else 0)
        slack = (1 if kind == "date" else abs(high) / 10 or 1) if flat else margin * (high - low)
        return cls(low - slack, high + slack, kind, whole=bool((pooled == pooled.round()).all()))

    def between(self, start: float, end: float) -> "Scale":
        return replace(self, start=start, end=end)

    def __call__(self, values: Floats) -> Floats:
        """Pixels. A value that has no place on the scale gives one that is not finite."""
        with np.errstate(all="ignore"):
            if self.kind == "log":
                share = np.log(np.asarray(values) / self.low) / math.log(self.high / self.low)
            else:
                share = (np.asarray(values) - self.low) / (self.high - self.low)
            return np.asarray(self.start + share * (self.end - self.start), dtype=float)

    def at(self, value: float) -> float:
        return float(self(np.array(value, dtype=float)))

    def clamped(self, values: Floats) -> Floats:
        return self(np.clip(values, self.low, self.high))

    def ticks(self, most: int) -> Ticks:
        """The finest round ticks of which there are at most `most`."""
        return next(ticks for ticks in self._choices() if len(ticks) <= most)

    def ticks_across(self) -> Ticks:
        """The finest round ticks whose labels fit side by side."""
        return next(ticks for ticks in self._choices() if len(ticks) <= 7 and self._clear(ticks))

    def _clear(self, ticks: Ticks) -> bool:
        return all(
            self.at(right) - self.at(left) > (text_width(before) + text_width(after)) / 2 + 12
            for (left, before), (right, after) in pairwise(ticks)
        )

    def _choices(self) -> Iterator[Ticks]:
        """Ever coarser ticks, down to none."""
        if self.kind == "date" and max(-self.low, self.high) < 1e7:
            yield from _date_ticks(self.low, self.high)
        elif self.kind == "log" and self.high > 8 * self.low:
            yield from _log_ticks(self.low, self.high)
        else:
            yield from _linear_ticks(self.low, self.high, self.whole)
        yield []


def _linear_ticks(low: float, high: float, whole: bool) -> Iterator[Ticks]:
    finest = math.floor(math.log10((high - low) / 8))
    for power in count(max(finest, 0) if whole else finest):
        for factor in (1, 2, 5):
            step = factor * 10.0**power
            first, last = math.ceil(low / step), math.floor(high / step)
            if last - first < 10:
                largest = max(abs(first), abs(last)) * step
                yield [(i * step, _tick_text(i * step, power, largest)) for i in range(first, last + 1)]


def _log_ticks(low: float, high: float) -> Iterator[Ticks]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    plans = [((1, 2, 5), 1), ((1, 3), 1), *(((1,), stride) for stride in (1, 2, 3, 5, 10, 25, 100))]
    for factors, stride in plans:
        marks = [
            (factor * 10.0**power, power) for power in powers if power % stride == 0 for factor in factors
        ]
        yield [(value, _tick_text(value, power, value)) for value, power in marks if low <= value <= high]


def _tick_text(value: float, power: int, largest: float) -> str:
    """`value` down to the digit for 10 ** `power`, in the notation that suits the largest tick."""
    if value == 0:
        return "0"
    if largest >= 1e15 or largest < 1e-4:
        mantissa, exponent = f"{value:.{max(0, math.floor(math.log10(largest)) - power)}e}".split("e")
        text = f"{mantissa}e{int(exponent)}"
    elif largest >= 1e6 and power >= 4:
        unit = math.floor(math.log10(largest)) // 3 * 3
        text = f"{value / 10**unit:.{max(0, unit - power)}f}{'MBT'[unit // 3 - 2]}"
    else:
        # Years are four-digit numbers too, and read wrongly with a comma.
        text = f"{value:{',' if largest >= 1e4 else ''}.{max(0, -power)}f}"
    return text.replace("-", "−")


def _date_ticks(low: float, high: float) -> Iterator[Ticks]:
    ends = (np.array([low, high]) * _SECONDS_A_DAY).astype("datetime64[s]")
    for unit, days, steps in _CALENDAR:
        first, last = ends.astype(f"datetime64[{unit}]").astype(np.int64).tolist()
        for step in steps:
            if (high - low) / (days * step) > 10:
                continue
            origin = 1970 if unit == "Y" else 0
            marks = np.arange(first - (first + origin) % step, last + 1, step).astype(f"datetime64[{unit}]")
            moments = marks.astype("datetime64[s]")
            moments = moments[(moments >= ends[0]) & (moments <= ends[1])]
            places = (moments.astype(np.int64) / _SECONDS_A_DAY).tolist()
            yield [
                (place, _date_text(str(moment), unit)) for place, moment in zip(places, moments, strict=True)
            ]


def _date_text(moment: str, unit: str) -> str:
    day, time = moment.split("T")
    year, month, date = day.rsplit("-", 2)
    month = _MONTHS[int(month) - 1]
    if unit in "YMD":
        return {"Y": year, "M": f"{month} {year}", "D": f"{int(date)} {month} {year}"}[unit]
    if time == "00:00:00":
        return f"{int(date)} {month}"
    return time if unit == "s" else time[:5]
