"""Stata, SPSS and SAS files."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa

from auditor.arrays import Floats
from auditor.config.schema import DataSpec
from auditor.data import limits
from auditor.data.headers import match
from auditor.data.sources.files import File
from auditor.data.sources.frames import arrow_column
from auditor.data.sources.source import Clues, Piece, Plan, Raw, Source, missing_extra, ready
from auditor.data.sources.value_labels import Labelled
from auditor.data.table import Request
from auditor.data.types.dates import first_day
from auditor.data.types.evidence import MOST_NAMES
from auditor.data.types.markers import Listed
from auditor.results import Assumption
from auditor.wording import listed

READERS = {
    ".dta": "dta",
    ".sav": "sav",
    ".zsav": "sav",
    ".por": "por",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}
_STATA_DATE = re.compile(r"%-?(?:t([cCdwmqh])|d)")
_STATA_DAYS = {"d": 1.0, "c": 1 / 864e5, "C": 1 / 864e5}
_STATA_PERIODS = {"w": 52, "m": 12, "q": 4, "h": 2}  # in a year


def _read(file: File, encoding: str | None, **options: Any) -> tuple[Any, Any]:
    try:
        import pyreadstat
    except ImportError:
        raise missing_extra(f"Reading {file.name}", "stats-files") from None
    if encoding:
        options["encoding"] = encoding
    with (
        file.stored(),
        file.errors(pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, TypeError),
    ):
        return getattr(pyreadstat, f"read_{READERS[file.suffix]}")(file.location, **options)  # type: ignore[no-any-return]


def _chunks(file: File, encoding: str | None, headers: Collection[str]) -> Iterator[Any]:
    step = limits.part_rows(len(headers))
    for start in count(0, step):
        frame, _ = _read(file, encoding, usecols=list(headers), row_offset=start, row_limit=step)
        if len(frame):
            yield frame
        if len(frame) < step:
            return


def _stata_days(values: Floats, unit: str) -> Floats:
    """Stata counts its periods from 1960."""
    if unit in _STATA_DAYS:
        return np.asarray(first_day(np.array(1960), 1) + values * _STATA_DAYS[unit])
    years, periods = np.divmod(np.nan_to_num(values), _STATA_PERIODS[unit])
    if unit == "w":
        days = first_day(1960 + years, 1) + 7 * periods
    else:
        days = first_day(1960 + years, 1 + periods * 12 / _STATA_PERIODS[unit])
    return np.where(np.isnan(values), np.nan, days)


@dataclass(frozen=True)
class _Variable:
    header: str
    is_single: bool  # stored in 32 bits
    period: str | None  # the letter of a Stata date format
    labelled: Labelled | None
    as_factor: bool

    def cells(self, frame: Any) -> Any:
        column = frame[self.header]
        if self.labelled:
            column = column.mask(column.isin(self.labelled.missing))
            if self.as_factor:
                return arrow_column(column.map(self.labelled.level, na_action="ignore").astype(object))
        if self.period and not isinstance(next(iter(column.dropna()), 0), date):
            microseconds = _stata_days(column.to_numpy(float, na_value=np.nan), self.period) * 864e8
            return pa.array(np.rint(microseconds), from_pandas=True).cast(pa.int64()).cast(pa.timestamp("us"))
        return arrow_column(column.astype("float32") if self.is_single and not self.period else column)


@dataclass
class StatisticsTable(Source):
    file: File
    encoding: str | None
    variables: Mapping[str, _Variable]

    def pieces(self, plan: Plan) -> Iterator[Piece]:
        for frame in _chunks(self.file, self.encoding, {v.header for v in self.variables.values()}):
            yield partial(
                ready, Raw({name: v.cells(frame) for name, v in self.variables.items()}, len(frame))
            )


def _measures(metadata: Any) -> Mapping[str, str]:
    """Where every number is marked as a scale, nobody set the marks."""
    types = metadata.readstat_variable_types
    marks = {header: mark for header, mark in metadata.variable_measure.items() if types[header] != "string"}
    return {} if set(marks.values()) == {"scale"} else marks


def open_file(file: File, spec: DataSpec, request: Request) -> StatisticsTable:
    _, metadata = _read(file, spec.encoding, metadataonly=True)
    places = match(metadata.column_names, request, file.name)
    headers = {name: metadata.column_names[place] for name, place in places.items()}
    seen: dict[str, set[Any]] = {h: set() for h in headers.values() if metadata.variable_value_labels.get(h)}
    for frame in _chunks(file, spec.encoding, seen) if seen else ():
        for header, codes in seen.items():
            codes.update(frame[header].dropna().unique()[: max(MOST_NAMES - len(codes), 0)].tolist())
    variables, declared, measures, missing = {}, {}, _measures(metadata), Listed.of(spec)
    for name, header in headers.items():
        labelled, as_factor = None, False
        if header in seen:
            labels, measure = metadata.variable_value_labels[header], measures.get(header, "")
            labelled = Labelled.of(labels, seen[header], measure, missing.under(name))
            as_factor = name not in request.valued and (
                labelled.is_factor or name in request.text | request.factors
            )
            declared[name] = labelled.declared(seen[header], as_factor)
        dated = _STATA_DATE.match(metadata.original_variable_types.get(header) or "")
        period = dated[1] or "d" if dated and name not in request.numbers else None
        is_single = metadata.readstat_variable_types[header] == "float"
        variables[name] = _Variable(header, is_single, period, labelled, as_factor)
    factors = [name for name, variable in variables.items() if variable.as_factor]
    sentences = {
        "Value labels stand in for the codes of {}.": factors,
        "In spite of their value labels, the codes of {} were read as numbers.": declared.keys() - factors,
    }
    notes = [
        Assumption(text.format(listed(map(repr, sorted(names)))))
        for text, names in sentences.items()
        if names
    ]
    clues = Clues(categorical=frozenset(factors), declared=declared, notes=tuple(notes))
    return StatisticsTable(file.name, places, file, spec.encoding, variables, clues=clues)
