"""Stata, SPSS and SAS files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from auditor.config.schema import DataSpec
from auditor.data import limits
from auditor.data.headers import match
from auditor.data.sources.files import File
from auditor.data.sources.frames import arrow_column
from auditor.data.sources.source import Clues, Piece, Plan, Raw, Source, missing_extra, ready
from auditor.data.table import Request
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


@dataclass
class StatisticsTable(Source):
    file: File
    encoding: str | None
    headers: Sequence[str]
    labels: Mapping[str, Mapping[Any, str]]  # for each column that is read by its value labels

    def pieces(self, plan: Plan) -> Iterator[Piece]:
        step = limits.part_rows(len(self.places))
        wanted = list({self.headers[place] for place in self.places.values()})
        for start in count(0, step):
            frame, _ = _read(self.file, self.encoding, usecols=wanted, row_offset=start, row_limit=step)
            columns = {name: frame[self.headers[place]] for name, place in self.places.items()}
            for name, labels in self.labels.items():
                named = columns[name].map(labels).astype(object)
                columns[name] = named.where(named.notna(), columns[name])
            if len(frame):
                yield partial(ready, Raw({name: arrow_column(c) for name, c in columns.items()}, len(frame)))
            if len(frame) < step:
                return


def open_file(file: File, spec: DataSpec, request: Request) -> StatisticsTable:
    _, metadata = _read(file, spec.encoding, metadataonly=True)
    headers = metadata.column_names
    places = match(headers, request, file.name)
    labels = {
        name: found
        for name, place in places.items()
        if (found := metadata.variable_value_labels.get(headers[place])) and name not in request.valued
    }
    notes = (
        (Assumption(f"Value labels stand in for the codes of {listed(map(repr, labels))}."),)
        if labels
        else ()
    )
    return StatisticsTable(file.name, places, file, spec.encoding, headers, labels, clues=Clues(notes=notes))
