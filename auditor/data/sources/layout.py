"""Finds the header of a table among the rows above it, and the delimiter, by the columns wanted."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from auditor.config.schema import DataSpec
from auditor.data.headers import folded
from auditor.data.table import Request
from auditor.errors import AuditError
from auditor.results import Assumption

DELIMITERS = ",\t;|"
SEARCHED_ROWS = 200

Row = Sequence[str]


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def best_header(
    rows: Sequence[Row], request: Request, header_row: int | None
) -> tuple[tuple[int, bool], int]:
    """The likeliest header: how many wanted names it holds and whether it spans the table, and its index."""
    wanted = {folded(name) for name in request.columns}
    widths = sorted(filter(None, map(_filled, rows[-20:])))
    usual = widths[len(widths) // 2] if widths else 0
    best = (-1, False), 0
    for index in range(len(rows)) if header_row is None else range(len(rows))[header_row - 1 : header_row]:
        if filled := _filled(rows[index]):
            merit = len(wanted & set(map(folded, rows[index]))), filled >= max(2, usual - 1) and usual > 1
            best = max(best, (merit, index), key=lambda entry: entry[0])
            if merit == (len(wanted), True):
                break
    return best


def no_header(name: str, header_row: int | None) -> AuditError:
    if header_row is None:
        return AuditError(f"{name} is empty: it has no header and no rows.")
    return AuditError(f"Row {header_row} of {name} is empty or past the end. Correct `header_row`.")


def skipped_note(rows: Sequence[Row], index: int) -> list[Assumption]:
    return [
        Assumption(f"The header was found in row {index + 1}, and the rows above it were left out.", True)
    ] * any(map(_filled, rows[:index]))


def split_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


@dataclass(frozen=True)
class Layout:
    delimiter: str
    headers: Row
    start: int  # of the first row of data, in bytes
    rows: Sequence[Row]  # the first few rows of data
    notes: Sequence[Assumption]


def _layout(head: str, delimiter: str, spec: DataSpec, request: Request) -> tuple[tuple[int, ...], Layout]:
    stream = io.StringIO(head, newline="")
    stream.seek(1 if head.startswith("\ufeff") else 0)
    reader = csv.reader(iter(stream.readline, ""), delimiter=delimiter, skipinitialspace=True)
    rows: list[Row] = []
    ends = []
    with suppress(csv.Error):  # under the wrong delimiter, a cell can outgrow the reader's limit
        for row in islice(reader, (spec.header_row or 0) + SEARCHED_ROWS):
            rows.append(row)
            ends.append(stream.tell())
    merit, index = best_header(rows, request, spec.header_row)
    if merit[0] < 0:
        return (-1, False), Layout(delimiter, (), 0, (), ())
    body = [row for row in rows[index + 1 : index + 21] if _filled(row)]
    start = len(head[: ends[index]].encode(errors="surrogateescape"))
    notes = [] if spec.header_row else skipped_note(rows, index)
    even = all(len(row) == len(rows[index]) for row in body[:3])
    return (*merit, -index, even, len(rows[index])), Layout(delimiter, rows[index], start, body, notes)


def find_layout(head: str, name: str, spec: DataSpec, request: Request) -> Layout:
    declared = re.match(r'\ufeff?"?sep=([^\w\r\n"])"?[\r\n]', head, re.IGNORECASE)
    given = spec.delimiter or (declared[1] if declared else "")
    if len(given.encode()) > 1 or given in ('"', "\r", "\n", "\0"):
        raise AuditError(f"The `delimiter` {given!r} cannot be used. Give one plain character, such as ';'.")
    found = []
    for delimiter in given or DELIMITERS:
        found.append(_layout(head, delimiter, spec, request))
        if found[-1][0][:4] == (len(request.columns), True, 0, True) and request.columns:
            break
    merit, layout = max(found, key=lambda entry: entry[0])
    if not given and merit[:2] == (0, False):
        # Spaces come last, since a title or a sentence splits at them too.
        merit, layout = max(
            (merit, layout), _layout(head, " ", spec, request), key=lambda entry: entry[0][:2]
        )
    if merit[0] < 0:
        raise no_header(name, spec.header_row)
    return layout
