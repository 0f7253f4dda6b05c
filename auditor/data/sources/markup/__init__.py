"""What a sheet's XML tells and its values do not: which rows are hidden, which formulas were never run."""

import zipfile
from collections.abc import Mapping, Sequence
from itertools import groupby
from xml.etree.ElementTree import ParseError

from auditor.data.sources.files import File
from auditor.data.sources.markup import ods, xlsx
from auditor.data.sources.markup.marks import Marks
from auditor.errors import AuditError
from auditor.results import Assumption
from auditor.wording import counted, listed


def read_marks(file: File, position: int) -> Marks:
    """Of the sheet at `position`, from 0. Excel's binary formats have no XML, and give none."""
    with file.stored() as stream, file.errors(zipfile.BadZipFile, ParseError, LookupError, ValueError):
        if not zipfile.is_zipfile(stream):
            return Marks()
        with zipfile.ZipFile(stream) as archive:
            return (ods.marks if ods.CONTENT in archive.namelist() else xlsx.marks)(archive, position)


def refuse_uncalculated(
    marks: Marks, header: int, foot: Sequence[int], places: Mapping[str, int], source: str
) -> None:
    """Such a cell reads as empty or as 0. The rows of `foot` are left out in any case."""
    names = {place: name for name, place in places.items()}
    for rows, columns in marks.uncalculated:
        row = next((row for row in rows if row > header and row not in foot), None)
        if row is not None and (used := [place for place in names if place in columns]):
            raise _no_value(row, used[0], source, f"the column '{names[used[0]]}'")


def refuse_uncalculated_header(marks: Marks, header: int, source: str) -> None:
    """For a formula with a `.`, which would pass over a column that has lost its name."""
    for rows, columns in marks.uncalculated:
        if header in rows:
            raise _no_value(header, columns.start, source, "the header")


def _no_value(row: int, column: int, source: str, where: str) -> AuditError:
    return AuditError(
        f"Cell {xlsx.cell_name(row, column)} of {source}, in {where}, has a formula with no stored value. "
        "Recalculate the workbook in Excel or LibreOffice and save it, or write values in place of formulas."
    )


def hidden_note(marks: Marks, read: Sequence[int], source: str) -> list[Assumption]:
    """Names those of the rows `read` that someone looking at the sheet does not see."""
    if not marks.hidden or not read:
        return []
    hidden = {row for rows in marks.hidden for row in range(rows.start, min(rows.stop, read[-1] + 1))}
    numbers = [row + 1 for row in read if row in hidden]
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    spans = [f"{run[0]}–{run[-1]}" if run[1:] else run[0] for run in runs]
    text = (
        f"The data includes {counted(len(numbers), 'row')} hidden or filtered out in {source}: "
        f"{listed(spans, 8)}, as the sheet numbers them."
    )
    return [Assumption(text, changes_rows=True)] * bool(numbers)
