"""Excel and OpenDocument workbooks."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from auditor.config.schema import DataSpec
from auditor.data import limits
from auditor.data.frame import spell
from auditor.data.headers import folded, match
from auditor.data.sources.extent import Body
from auditor.data.sources.files import File
from auditor.data.sources.layout import SEARCHED_ROWS, best_header, no_header, skipped_note
from auditor.data.sources.markup import (
    hidden_note,
    read_marks,
    refuse_uncalculated,
    refuse_uncalculated_header,
)
from auditor.data.sources.source import Clues, Piece, Plan, Raw, Source, ready
from auditor.data.subtotals import SEARCHED_FOR_LABELS, with_total_labels
from auditor.data.table import Request
from auditor.data.totals import MOST_FOOT_ROWS, split_foot
from auditor.data.types.drafts import arrow_of
from auditor.data.types.markers import Listed
from auditor.errors import AuditError, suggestion
from auditor.results import Assumption
from auditor.wording import listed


def _texts(rows: Sequence[Sequence[Any]]) -> list[list[str]]:
    return [[spell(cell) if isinstance(cell, float) else str(cell) for cell in row] for row in rows]


@dataclass
class Sheet(Source):
    rows: Sequence[Sequence[Any]]

    def pieces(self, plan: Plan) -> Iterator[Piece]:
        last = _texts(self.rows[-MOST_FOOT_ROWS:])
        taken, totals = (0, ()) if self.name in plan.keep_foot else split_foot(last, self.places)
        rows = self.rows[: len(self.rows) - taken]
        cells = list(zip(*rows, strict=True))
        columns = {name: arrow_of(cells[place]) for name, place in self.places.items() if rows}
        step = limits.part_rows(len(self.places))
        for start in range(0, len(rows), step):
            foot = totals if start + step >= len(rows) else ()
            part = {name: column.slice(start, step) for name, column in columns.items()}
            yield partial(ready, Raw(part, min(step, len(rows) - start), foot))


def _candidates(book: CalamineWorkbook, file: File, wanted: str | int | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or names
    if named := [name for name in names if name == str(wanted)] or [
        n for n in names if folded(n) == folded(str(wanted))
    ]:
        return named[:1]
    if isinstance(wanted, int) and 1 <= wanted <= len(names):
        return [names[wanted - 1]]
    counting = " Sheets are counted from 1." if isinstance(wanted, int) else ""
    raise AuditError(
        f"There is no sheet '{wanted}' in {file.name}.{counting} {suggestion(str(wanted), names)}"
    )


def _fill_merged(sheet: Any, rows: list[list[Any]], header: int) -> None:
    """A cell that is merged down over several rows of data holds for each of them."""
    with suppress(CalamineError):  # OpenDocument's are not available
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
            if top > header:
                for row in rows[top + 1 : bottom + 1]:
                    row[left : left + 1] = rows[top][left : left + 1]


def _data_rows(
    rows: Sequence[Sequence[Any]], header: int, spec: DataSpec, name: str
) -> tuple[list[int], list[int], list[Assumption]]:
    """The places of the rows of data, of the filled rows below the table, and what was passed over."""
    top = _texts(rows[header : header + SEARCHED_ROWS])
    body = Body.under(top[0], top[1:], Listed.of(spec).anywhere)
    extra, notes = body.start(top[1:], name)
    first = header + 1 + extra
    # Spelling out a whole sheet is slow, so the search starts just above the first row without a number.
    bare = (index for index in range(first, len(rows)) if float not in map(type, rows[index][1:]))
    searched = max(next(bare, len(rows)) - MOST_FOOT_ROWS, first)
    ending = body.ending(_texts(rows[searched:]), name, are_last=True)
    filled = [
        index
        for index in range(first, len(rows))
        if index - searched not in ending.skipped
        and any(not isinstance(c, str) or c.strip() for c in rows[index])
    ]
    cut = bisect_left(filled, searched + ending.end)
    return filled[:cut], filled[cut:], [*notes, *ending.notes]


@contextmanager
def _calamine_errors(file: File) -> Iterator[None]:
    try:
        with file.errors(CalamineError):
            yield
    except BaseException as error:
        # A panic in Rust is no Exception, and its class cannot be imported.
        if not isinstance(error, OverflowError) and type(error).__name__ != "PanicException":
            raise
        raise AuditError(
            f"Cannot read {file.name} ({error}). Look for a huge number in a cell that is formatted as a "
            "date or a time, or save the sheet as CSV."
        ) from None


def open_file(file: File, spec: DataSpec, request: Request) -> Sheet:
    with file.stored() as stream, _calamine_errors(file):
        book = CalamineWorkbook.from_filelike(stream)
        found = []
        for name in _candidates(book, file, spec.sheet):
            sheet = book.get_sheet_by_name(name, load_merged_cells=file.suffix != ".ods")
            top = _texts(sheet.to_python(skip_empty_area=False, nrows=(spec.header_row or 0) + SEARCHED_ROWS))
            merit, header = best_header(top, request, spec.header_row)
            if merit[0] >= 0:
                found.append((merit, sheet, top, header))
    if not found:
        raise no_header(file.name, spec.header_row)
    merit, sheet, top, header = max(found, key=lambda entry: entry[0])
    name = f"{file.name}, sheet '{sheet.name}'" if len(book.sheet_names) > 1 else file.name
    places = match(top[header], request, name)
    if len(rivals := [f"'{entry[1].name}'" for entry in found if entry[0] == merit]) > 1:
        raise AuditError(
            f"The sheets {listed(rivals)} of {file.name} all hold the columns. Choose one with `sheet` "
            "under `data`."
        )
    with _calamine_errors(file):
        rows = sheet.to_python(skip_empty_area=False)
    _fill_merged(sheet, rows, header)
    filled, beyond, passed_over = _data_rows(rows, header, spec, name)
    body = [rows[index] for index in filled]
    end = len(body) - split_foot(_texts(body[-MOST_FOOT_ROWS:]), places)[0]
    marks = read_marks(file, book.sheet_names.index(sheet.name))
    if request.everything:
        refuse_uncalculated_header(marks, header, name)
    refuse_uncalculated(marks, header, filled[end:] + beyond, places, name)
    notes = [] if spec.header_row else skipped_note(top, header)
    places = with_total_labels(places, zip(*body[:SEARCHED_FOR_LABELS], strict=True))
    return Sheet(
        name, places, body, clues=Clues(notes=(*notes, *passed_over, *hidden_note(marks, filled[:end], name)))
    )
