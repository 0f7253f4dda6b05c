"""A table as CSV that is safe to open in a spreadsheet."""

import csv
import io
import math
import re

from auditor.report.text import printable
from auditor.results import Cell, Table

# A spreadsheet that splits on semicolons or tabs starts a new cell after each, whatever the quotes.
_FORMULA_START = re.compile(r"(^|[;\t\n])(?=[\s\"]*[=+\-@＝＋－＠])")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def render_csv(table: Table) -> str:
    """Numbers keep their full precision. Text that would run as a formula gets a leading apostrophe."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(_inert(name) for name, _ in table.columns)
    writer.writerows((_inert(cell) for cell in row) for row in table.rows)
    return out.getvalue()


def _inert(cell: Cell) -> Cell:
    if isinstance(cell, float):
        return None if math.isnan(cell) else float(cell)
    if isinstance(cell, str) and not _PLAIN_NUMBER.fullmatch(cell):
        return _FORMULA_START.sub(r"\1'", printable(cell))
    return cell
