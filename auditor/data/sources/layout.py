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
from auditor.data.sources.extent import COMMENT, Body, Row, figure_in, filled_cells, is_filled
from auditor.data.table import Request
from auditor.data.types.markers import Listed
from auditor.errors import AuditError
from auditor.results import Assumption

DELIMITERS = ",\t;|"
BLANKS = " "  # as a delimiter: any run of spaces and tabs
SEARCHED_ROWS = 200
_JOINING = re.compile(r"vs\.?|versus|against|and|by|of|on|over|per|is|for|in|[~=+]", re.IGNORECASE)
_UNITS = re.compile(r" +(?:\[[^\]]*\]|\([^)]*\))")
_COMPARED_ROWS = 20  # with the header, for their width


def _filled(row: Row) -> int:
    return len(filled_cells(row))


def best_header(
    rows: Sequence[Row], request: Request, header_row: int | None
) -> tuple[tuple[int, bool], int]:
    """The likeliest header: how many wanted names it holds and whether it spans the table, and its index.

    Of equal ones the first wins, unless it is a title: a later one, still above the data, moves the names.
    """
    wanted = {folded(name) for name in request.columns}
    widths = sorted(filter(None, map(_filled, rows[-_COMPARED_ROWS:])))
    usual = widths[len(widths) // 2] if widths else 0
    best, past_figures = ((-1, False), 0), False
    for index in range(len(rows)) if header_row is None else range(len(rows))[header_row - 1 : header_row]:
        if filled := _filled(rows[index]):
            merit = len(wanted & set(map(folded, rows[index]))), filled >= max(2, usual - 1) and usual > 1
            moves = _places(rows[index], request) != _places(rows[best[1]], request)
            if merit > best[0] or (merit == best[0] and moves and not past_figures):
                best, past_figures = (merit, index), False
            past_figures |= index > best[1] and any(map(figure_in, filled_cells(rows[index])))
            if past_figures and best[0] == (len(wanted), True):
                break
    return best


def _places(row: Row, request: Request) -> list[tuple[int, str]]:
    wanted = {folded(name) for name in request.columns}
    return [(place, name) for place, name in enumerate(map(folded, row)) if name in wanted]


def _is_a_sentence(names: Row, request: Request) -> bool:
    """Such as 'y against x', which names the columns but not in their order."""
    return any(_JOINING.fullmatch(name) and name not in request.columns for name in names[1:-1])


def no_header(name: str, header_row: int | None) -> AuditError:
    if header_row is None:
        return AuditError(f"{name} is empty: it has no header and no rows.")
    return AuditError(f"Row {header_row} of {name} is empty or past the end. Correct `header_row`.")


def skipped_note(rows: Sequence[Row], index: int) -> list[Assumption]:
    text = f"The header was found in row {index + 1}, and the rows above it were left out."
    return [Assumption(text, changes_rows=True)] if any(map(is_filled, rows[:index])) else []


def rows_with_ends(text: str, delimiter: str) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, and where in `text` it ends."""
    stream = io.StringIO(text.replace("\t", " ") if delimiter == BLANKS else text, newline="")
    stream.seek(1 if text.startswith("\ufeff") else 0)
    lines: Iterator[str] = iter(stream.readline, "")
    if delimiter == BLANKS:
        lines = (re.sub(r" +(?=[\r\n]*$)", "", line) for line in lines)
    return ((row, stream.tell()) for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


def split_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return (row for row, _ in rows_with_ends(text, delimiter))


@dataclass(frozen=True)
class Layout:
    delimiter: str
    body: Body
    start: int  # of the first row of data, in bytes
    rows: Sequence[Row]  # the first few rows of data
    notes: Sequence[Assumption]


def _names_in_comment(row: Row, delimiter: str, width: int, request: Request) -> Row:
    """The names of `width` columns, which a comment may separate otherwise than the data does."""
    if delimiter != BLANKS and (row[0].strip() == "#" or folded(row[0]) in map(folded, request.columns)):
        return row  # a column called "#" or "# of items"
    text = COMMENT.sub("", delimiter.join(row), count=1)
    text = _UNITS.sub("", text) if delimiter == BLANKS else text  # as in "# x [m] y [s]"
    labelled = re.sub(r"^[\w ]+: ", "", text)  # as in "# Columns: x y z"
    for names in (text, labelled):
        for gap in (delimiter, *DELIMITERS, BLANKS):
            if len(cells := next(split_rows(names, gap), [])) == width and not cells[0].endswith(":"):
                return [cell.strip(" ,;") for cell in cells]
    return next(split_rows(text, delimiter), [])


def _with_row_names(header: Row, rows: Sequence[Row], is_quoted: bool) -> Row:
    """R and pandas give row names no header. They count up, or R has quoted them and the header."""
    starts = [row[0] for row in rows]
    counted = any(starts == [str(first + k) for k in range(len(rows))] for first in (0, 1))
    from_r = is_quoted and len(set(starts)) == len(starts)
    one_longer = all(len(row) == len(header) + 1 and row[-1].strip() for row in rows)
    return ["", *header] if len(rows) > 2 and (counted or from_r) and one_longer else header


def _refuse_rival_comments(comments: Sequence[Row], request: Request, name: str) -> None:
    """The last of `comments` is the header. No earlier one may put the same names elsewhere."""
    *earlier, chosen = comments
    places = _places(chosen, request)
    for row in earlier:
        rival = _places(row, request)
        if len(row) == len(chosen) and len(rival) == len(places) == len(request.columns) and rival != places:
            raise AuditError(
                f"Two comments in {name} could be its header: '{' '.join(row)}' and '{' '.join(chosen)}'. "
                "Give the right one's row as `header_row` under `data`."
            )


_Merit = tuple[int, bool, int, bool, int]  # names found, spans the table, earliness, even rows, width


def _layout(
    head: str, name: str, delimiter: str, spec: DataSpec, request: Request
) -> tuple[_Merit, Layout] | None:
    rows: list[Row] = []
    ends = []
    with suppress(csv.Error):  # under the wrong delimiter, a cell can outgrow the reader's limit
        for row, end in islice(rows_with_ends(head, delimiter), (spec.header_row or 0) + SEARCHED_ROWS):
            rows.append(row)
            ends.append(end)
    comments = [index for index, row in enumerate(rows) if row and COMMENT.match(row[0])]
    names = list(rows)
    for index in comments:
        data = (rows[k] for k in range(index, len(rows)) if k not in comments and is_filled(rows[k]))
        names[index] = _names_in_comment(rows[index], delimiter, len(next(data, ())), request)
    if delimiter == BLANKS and not spec.header_row:
        names = [() if _is_a_sentence(row, request) else row for row in names]
    (found, spans), index = best_header(names, request, spec.header_row)
    if index in comments and found and not spec.header_row:
        _refuse_rival_comments([names[k] for k in comments if k <= index], request, name)
    if found < 0:
        return None
    missing = Listed.of(spec).anywhere
    is_quoted = all(head[end : end + 1] == '"' for end in [0, *ends][index : index + 2])
    header = _with_row_names(
        names[index], list(filter(is_filled, rows[index + 1 :]))[:_COMPARED_ROWS], is_quoted
    )
    below = [row for k, row in enumerate(rows) if k > index and k not in comments]
    body = Body.under(header, below, missing)
    extra, notes = body.start(rows[index + 1 :], name)
    first = list(filter(is_filled, rows[index + 1 + extra :]))[:_COMPARED_ROWS]
    even = all(len(row) == len(header) for row in first[:3])
    start = len(head[: ends[index + extra]].encode(errors="surrogateescape"))
    notes = [*([] if spec.header_row else skipped_note(rows, index)), *notes]
    return (found, spans, -index, even, len(header)), Layout(delimiter, body, start, first, notes)


def find_layout(head: str, name: str, spec: DataSpec, request: Request) -> Layout:
    declared = re.match(r'\ufeff?"?sep=([^\w\r\n"])"?[\r\n]', head, re.IGNORECASE)
    given = spec.delimiter or (declared[1] if declared else "")
    if len(given.encode()) > 1 or given in ('"', "\r", "\n", "\0"):
        raise AuditError(f"The `delimiter` {given!r} cannot be used. Give one plain character, such as ';'.")
    best = None
    # Blanks come last, and must do better than the others, since a title or a sentence splits at them too.
    for delimiter in given or DELIMITERS + BLANKS:
        found = _layout(head, name, delimiter, spec, request)
        if found and (not best or _outdoes(found[0], best[0], delimiter)):
            best = found
        if best and request.columns and best[0][:4] == (len(request.columns), True, 0, True):
            break
    if not best:
        raise no_header(name, spec.header_row)
    names = filled_cells(best[1].body.header)
    if request.columns and not best[0][0] and all(map(figure_in, names)):
        raise AuditError(
            f"No row of {name} names its columns: the table starts with {', '.join(names[:3])}. Add a "
            "header, or give its row as `header_row` under `data`."
        )
    return best[1]


def _outdoes(merit: _Merit, rival: _Merit, delimiter: str) -> bool:
    if delimiter != BLANKS:
        return merit > rival
    (found, spans, _, even, _), (rival_found, rival_spans, _, rival_even, _) = merit, rival
    return (found, spans, even) > (rival_found, rival_spans, rival_even) and (even or not rival_spans)
