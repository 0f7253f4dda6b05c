"""The work done on each part while a table loads: first a survey of its cells, then their conversion."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from auditor.data.frame import Column, Frame, Kind, Labels
from auditor.data.sources.source import Foot, Piece, Raw, RowError
from auditor.data.totals import Tally
from auditor.data.types.drafts import draft, without_codes
from auditor.data.types.evidence import Evidence, evidence_of
from auditor.data.types.markers import Listed, is_marker, is_total
from auditor.data.types.settle import Reading
from auditor.errors import AuditError
from auditor.results import Assumption


@dataclass(frozen=True)
class Survey:
    source: int  # which of the table's sources the part is from
    length: int = 0
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    tallies: Mapping[str, Tally] = field(default_factory=dict)
    texts: frozenset[str] = frozenset()  # columns that are held as labels
    foot: tuple[Foot, ...] = ()
    notes: tuple[Assumption, ...] = ()
    ends_table: bool = False
    zones: Mapping[str, str] = field(default_factory=dict)
    fault: RowError | None = None


@dataclass(frozen=True)
class Surveyor:
    names: tuple[str, ...]
    as_text: frozenset[str]
    labels: frozenset[str]  # columns that one word settles as text
    missing: Listed

    def _drafted(self, raw: Raw, constants: Mapping[str, str]) -> tuple[Frame, dict[str, Kind]]:
        columns: dict[str, Column] = {}
        kinds: dict[str, Kind] = {}
        for name in self.names:
            if name in raw.columns:
                array = raw.columns[name]
            else:
                array = pa.repeat(constants[name], raw.length) if name in constants else pa.nulls(raw.length)
            columns[name], kinds[name] = draft(name, array, name in self.as_text, self.missing.under(name))
        return Frame(columns, np.arange(1, raw.length + 1)), kinds

    def frame(self, piece: Piece, source: int, constants: Mapping[str, str]) -> Frame:
        return self._drafted(piece(), constants)[0]

    def survey(self, piece: Piece, source: int, constants: Mapping[str, str]) -> tuple[Frame, Survey]:
        try:
            raw = piece()
        except RowError as fault:
            return Frame({}, np.arange(0)), Survey(source, fault=fault)
        frame, kinds = self._drafted(raw, constants)
        evidence = {n: evidence_of(c, kinds[n], n not in self.labels) for n, c in frame.columns.items()}
        texts = frozenset(name for name, kind in kinds.items() if kind == "text")
        zones = {
            name: zone for name, array in raw.columns.items() if (zone := getattr(array.type, "tz", None))
        }
        return frame, Survey(
            source, raw.length, evidence, _tallies(frame), texts, raw.foot, raw.notes, raw.ends_table, zones
        )


def _tallies(frame: Frame) -> dict[str, Tally]:
    return {n: Tally.of(c) for n, c in frame.columns.items() if not isinstance(c, Labels) and len(frame)}


def _converted(name: str, column: Column, reading: Reading, rows_before: int) -> Column:
    if not isinstance(column, Labels):
        return Labels.of(np.full(len(column), -1, np.int32), []) if reading.read is None else column
    if reading.read is None:
        if not reading.missing:
            return column
        return column.renamed([None if level in reading.missing else level for level in column.names])
    values = reading.read(column.levels)
    blank = {k: column.levels[k].as_py() for k in np.flatnonzero(np.isnan(values)).tolist()}
    unread = [k for k, cell in blank.items() if not (is_marker(cell) or is_total(cell))]
    if unread:
        row = int(np.isin(column.codes, unread).argmax())
        raise AuditError(
            f"Column '{name}' has '{column.names[column.codes[row]]}' in row {rows_before + row + 1}, "
            "which is not a date spelled as the others are or as `date_format` says. Correct the data, "
            "set `date_format` under `data` or, if that means missing, list it under `missing`."
        )
    converted: Column = column.looked_up(without_codes(values, reading.missing), np.nan)
    return converted


def convert(
    readings: Mapping[str, Reading], frame: Frame, rows_before: int
) -> tuple[Frame, dict[str, Tally]]:
    columns = {name: _converted(name, c, readings[name], rows_before) for name, c in frame.columns.items()}
    frame = Frame(columns, frame.rows)
    return frame, _tallies(frame)


def numbered(frame: Frame, rows_before: int, length: int) -> Frame:
    """The part's first `length` rows, with their numbers in the whole table."""
    kept = frame if length == len(frame) else frame.copied(np.arange(length))
    return Frame(kept.columns, kept.rows + rows_before)
