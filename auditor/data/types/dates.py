"""Dates, times, months and quarters in their common spellings, as days since 1970 in UTC."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from auditor.arrays import Floats
from auditor.data.frame import arrow_numbers, arrow_strings, numpy_numbers
from auditor.data.types.centuries import LAST_YEAR, full_year
from auditor.data.types.shapes import encoded, shapes_of
from auditor.errors import AuditError

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NAME = (
    r"(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)? ?"
    r"(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?"
)
_TIME = rf"(?:(?:T|,? +|:){_CLOCK})?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_YEAR, _ANY_YEAR = r"(?P<year>\d{4})", r"(?P<year>\d{4}|\d\d)"
_FISCAL, _NEXT_YEAR = r"(?:FY ?)?", r"[-/–]\d\d(?:\d\d)?"
_MONTH, _DAY = r"(?P<month>\d\d?)", r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"

# Each is read both by Python, on shapes, and by Arrow, on cells.
DAYS = {
    "year first": rf"{_YEAR}[-/.年]{_MONTH}[-/.月]{_DAY}日?{_TIME}",
    "year last": rf"(?P<first>\d\d?)(?:[-/]|\. ?)(?P<middle>\d\d?)(?:[-/]|\. ?){_ANY_YEAR}{_TIME}",
    "day name year": rf"{_WEEKDAY}{_DAY}[-/ ]?{_NAME},?[-/ ]?{_ANY_YEAR}{_TIME}",
    "name day year": rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY}(?:, ?|[-/ ]){_ANY_YEAR}{_TIME}",
    "year name day": rf"{_YEAR}[-/ ]{_NAME}[-/ ]{_DAY}{_TIME}",
}
PERIODS = {
    "year month": rf"{_FISCAL}{_YEAR}(?:[-/年]|[- ]?[MP]){_MONTH}月?",
    "month year": rf"{_MONTH}[-/]{_YEAR}",
    "name year": rf"{_NAME},?[-/ ]?{_YEAR}",
    "name short year": rf"{_NAME}(?:[-/]| ?')?(?P<year>\d\d)",  # but Jan 15 may be a day
    "year name": rf"{_YEAR}[-/ ]?{_NAME}",
    "year quarter": rf"{_FISCAL}{_ANY_YEAR}(?:{_NEXT_YEAR})?[-/ :.]?Q(?P<quarter>\d)",
    "quarter year": rf"Q(?P<quarter>\d)[-/ ]?(?:FY ?|')?{_ANY_YEAR}(?:{_NEXT_YEAR})?",
    "number quarter year": rf"(?P<quarter>\d)Q[-/ ]?{_ANY_YEAR}",
    "year half": rf"{_FISCAL}{_YEAR}[- ]?[HS](?P<semester>\d)",
    "half year": rf"H(?P<semester>\d)[-/ ]{_FISCAL}{_YEAR}",
    "fiscal year": rf"FY ?{_ANY_YEAR}(?:{_NEXT_YEAR})?",
    "span of years": rf"{_YEAR}(?:[-/–]\d{{4}}|–\d\d)",
    "year week": rf"{_YEAR}[- ]?W(?P<week>\d\d?)",
}
# With no year these are plain numbers: months from 1, quarters from 1, hours from 0.
CYCLES = {"months": _NAME, "quarters": r"Q(?P<quarter>\d)", "hours": _CLOCK}
_FORMS = DAYS | PERIODS | CYCLES


@cache
def _any_form() -> re.Pattern[str]:
    unnamed = (re.sub(r"\?P<\w+>", "?:", pattern) for pattern in _FORMS.values())
    return re.compile("|".join(f"({pattern})" for pattern in unnamed), re.IGNORECASE | re.ASCII)


def form_of(shape: str) -> str | None:
    if "9" not in shape and shape[:3].lower() not in _MONTHS and "0" not in shape:
        return None  # most words, at no cost of compiling
    found = _any_form().fullmatch(shape)
    return list(_FORMS)[found.lastindex - 1] if found and found.lastindex else None


def has_zone(shape: str) -> bool:
    return bool(re.search(r":\d\d(?:\.\d+)? ?(?:[AP]M ?)?(?:Z|UTC|GMT|[+-][\d:]+)$", shape, re.IGNORECASE))


def _word_value(field: str, word: str) -> float:
    if field == "name":
        return _MONTHS.index(word[:3]) + 1
    if field == "half":
        return {"am": 0, "pm": 12}.get(word, np.nan)
    clock = word[1:].replace(":", "").ljust(4, "0")
    return (
        (int(clock[:2]) + int(clock[2:]) / 60) * (1 if word[0] == "+" else -1)
        if word[:1] in ("+", "-")
        else 0
    )


def fields_of(cells: pa.Array, form: str) -> tuple[Any, dict[str, Any]]:
    """Which cells are of this form, and their fields as numbers."""
    import pyarrow.compute as pc

    shapes = shapes_of(cells)
    which = np.flatnonzero(np.array([form_of(shape) == form for shape in shapes.names], bool)[shapes.codes])
    found = pc.extract_regex(cells.take(arrow_numbers(which)), f"(?i)^{_FORMS[form]}$")
    fields = {}
    for name in (field.name for field in found.type):
        if name in ("name", "half", "zone"):
            words = encoded(found.field(name))
            fields[name] = np.array([_word_value(name, word.lower()) for word in words.names], float)[
                words.codes
            ]
        else:
            fields[name] = numpy_numbers(pc.utf8_lpad(found.field(name), 1, "0").cast(pa.float64()), np.nan)
    return which, fields


def _hours(fields: dict[str, Any]) -> Any:
    hour, minute, second, half = (fields[name] for name in ("hour", "minute", "second", "half"))
    valid = (hour <= np.where(np.isnan(half), 24, 12)) & (minute < 60) & (second < 61)
    hour = np.where(np.isnan(half), hour, hour % 12 + half)
    return np.where(valid, hour - fields["zone"] + minute / 60 + second / 3600, np.nan)


def first_day(year: Any, month: Any) -> Any:
    return ((year - 1970) * 12 + month - 1).astype(np.int64).astype("M8[M]").astype("M8[D]").astype(float)


def weekday(days: Any) -> Any:
    """Monday is 0. 1970 began on a Thursday."""
    return (days + 3) % 7


def monday_of(year: Any, week: Any) -> Any:
    fourth = first_day(year, 1) + 3  # 4 January is always in week 1
    return fourth - weekday(fourth) + 7 * (week - 1)


def _values(fields: dict[str, Any], day_first: bool, last_year: int) -> Any:
    if "first" in fields:
        fields["day"], fields["month"] = (fields["first"], fields["middle"])[:: 1 if day_first else -1]
    if "year" not in fields:
        return _hours(fields) if "hour" in fields else fields.get("name", fields.get("quarter"))
    year = fields["year"]
    year = np.where(year < 100, full_year(year, last_year), year)
    if "week" in fields:
        return np.where(fields["week"] <= 53, monday_of(year, fields["week"]), np.nan)
    month: Any = fields.get("month", fields.get("name", 1))
    for period, months in (("quarter", 3), ("semester", 6)):
        month = months * (fields[period] - 1) + 1 if period in fields else month
    day = fields.get("day", 1)
    days = first_day(year, month) + day - 1
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (days < first_day(year, month + 1))
    hours = _hours(fields) if "hour" in fields else 0
    # Through whole microseconds, so that a moment is the same number however it was stored.
    return np.where(valid, (days * 864e8 + np.round(hours * 36e8)) / 864e8, np.nan)


def typed_days(moments: pa.Array) -> Floats:
    """Arrow dates or timestamps."""
    microseconds = moments.cast(pa.timestamp("us", getattr(moments.type, "tz", None)), safe=False)
    days: Floats = numpy_numbers(microseconds.view(pa.int64()), np.nan) / 864e8
    return days


def read_dates(cells: pa.Array, day_first: bool = True, last_year: int = LAST_YEAR) -> Floats:
    """NaN for a cell that is no date."""
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):  # ISO 8601 throughout is many times quicker
            if not len(cells) or cells.slice(0, 1).cast(pa.timestamp("us", zone)):
                return typed_days(cells.cast(pa.timestamp("us", zone)))
    values = np.full(len(cells), np.nan)
    for form in filter(None, {form_of(shape) for shape in shapes_of(cells).names}):
        which, fields = fields_of(cells, form)
        values[which] = _values(fields, day_first, last_year)
    return values


def read_formatted(cells: pa.Array, date_format: str, last_year: int = LAST_YEAR) -> Floats:
    import pandas as pd

    try:
        if "%" not in date_format:
            raise ValueError("it has no % codes")
        moments = pd.to_datetime(cells.to_pandas(), format=date_format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise AuditError(
            f"The date_format '{date_format}' cannot be used: {error}. Write it as for strptime, such as "
            "%d/%m/%Y."
        ) from None
    if "%y" in date_format:  # strptime turns the century at 1969
        shifts = full_year(moments.dt.year, last_year) - moments.dt.year
        moments = moments.mask(shifts < 0, moments - pd.DateOffset(years=100))
        moments = moments.mask(shifts > 0, moments + pd.DateOffset(years=100))
    return typed_days(pa.Array.from_pandas(moments))


def place_in_cycle(texts: Sequence[str]) -> Floats:
    """The number of each month, quarter or hour that has no year; NaN for any other text."""
    cells = arrow_strings(texts)
    shapes = shapes_of(cells)
    is_cycle = np.array([form_of(shape) in CYCLES for shape in shapes.names], bool)[shapes.codes]
    return np.where(is_cycle, read_dates(cells), np.nan) if is_cycle.any() else np.full(len(texts), np.nan)


def looks_like_a_date(text: str) -> bool:
    return form_of(shapes_of(arrow_strings([text.strip()])).names[0]) is not None


def moment(text: str, zone: str = "") -> float | None:
    """A date or period typed in an expression, unless it leaves day and month in doubt.

    It is a local time of `zone`, unless it names its own.
    """
    fiscal = re.fullmatch(r"(\d{4})[-/](00|1[3-9]|[2-9]\d)", text.strip())
    is_fiscal = fiscal and (int(fiscal[1]) + 1) % 100 == int(fiscal[2])
    cells = arrow_strings([f"FY{fiscal[1]}" if fiscal and is_fiscal else text.strip()])
    if form_of(shapes_of(cells).names[0]) in (None, *CYCLES):
        return None
    readings = {
        float(value) for first in (True, False) for value in read_dates(cells, first) if not np.isnan(value)
    }
    if len(readings) != 1:
        return None
    if not zone or has_zone(text.strip()):
        return readings.pop()
    import pyarrow.compute as pc

    local = pa.array([round(readings.pop() * 864e8)], pa.timestamp("us"))
    return float(typed_days(pc.assume_timezone(local, zone, ambiguous="earliest", nonexistent="latest"))[0])
