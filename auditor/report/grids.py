"""Tables made ready for a page: formatted, cut short, and measured so that none is clipped."""

from collections.abc import Sequence
from dataclasses import dataclass

from auditor.report.cells import cell_text, is_text
from auditor.report.figures.lettering import text_width
from auditor.report.text import shortened
from auditor.results import CellKind, Table

_PAGE_WIDTH = 650  # pixels
_PADDING, _TEXT_PADDING = 14, 22
_WIDEST_TEXT = 300
_NARROWEST_TEXT = 110
_LONGEST_CELL = 400  # characters


@dataclass(frozen=True)
class Column:
    name: str
    style: str  # a CSS class: "text" or "figure"
    share: float  # of the table's width, in percent


@dataclass(frozen=True)
class Grid:
    title: str
    columns: tuple[Column, ...]
    rows: tuple[tuple[tuple[str, str], ...], ...]  # each cell with the style of its column
    note: str
    slim: bool  # reads better short of the full width
    long: bool  # may break across pages


def grids(table: Table, most: int, rest: str = "audit.json") -> list[Grid]:
    """The first `most` rows; in several parts, each with the first column, if too wide for a page."""
    # Cutting one or two rows saves no more room than saying so takes.
    rows = table.rows if len(table.rows) <= most + 2 else table.rows[:most]
    if not rows:
        return []
    note = table.note
    if len(rows) < len(table.rows):
        note = (
            f"{note} The first {most} of {len(table.rows):,} rows are shown; the rest are in {rest}.".strip()
        )
    cells = [
        [shortened(cell_text(row[index], kind), _LONGEST_CELL) for row in rows]
        for index, (_, kind) in enumerate(table.columns)
    ]
    needs = [_widths(name, kind, column) for (name, kind), column in zip(table.columns, cells, strict=True)]
    parts = _parts(
        [least for least, _ in needs], [index for index, column in enumerate(cells) if any(column)]
    )
    result = []
    for part in parts:
        widths = _shared([needs[index] for index in part])
        columns = tuple(
            Column(
                table.columns[index][0], _style(table.columns[index][1]), round(100 * width / sum(widths), 1)
            )
            for index, width in zip(part, widths, strict=True)
        )
        result.append(
            Grid(
                table.title if part is parts[0] else f"{table.title or 'The table'}, continued",
                columns,
                tuple(
                    tuple((cells[i][row], _style(table.columns[i][1])) for i in part)
                    for row in range(len(rows))
                ),
                note if part is parts[-1] else "",
                slim=sum(widths) < 0.58 * _PAGE_WIDTH,
                long=len(rows) > 14 or sum(len(cell) for i in part for cell in cells[i]) > 900,
            )
        )
    return result


def _style(kind: CellKind) -> str:
    return "text" if is_text(kind) else "figure"


def _widths(name: str, kind: CellKind, cells: Sequence[str]) -> tuple[float, float]:
    """The least width that reads well, and the width at which nothing wraps."""
    widest = max(map(text_width, cells))
    heading = min(1.1 * max(map(text_width, name.split()), default=0), _NARROWEST_TEXT)
    least = max(heading, min(widest, _NARROWEST_TEXT) if is_text(kind) else widest)
    ideal = max(least, min(max(widest, 1.1 * text_width(name)), _WIDEST_TEXT))
    padding = _TEXT_PADDING if is_text(kind) else _PADDING
    return least + padding, ideal + padding


def _parts(least: Sequence[float], columns: Sequence[int]) -> list[list[int]]:
    parts = [list(columns[:1])]
    for index in columns[1:]:
        if len(parts[-1]) > 1 and sum(least[i] for i in (*parts[-1], index)) > _PAGE_WIDTH:
            parts.append([columns[0]])
        parts[-1].append(index)
    return parts if columns else []


def _shared(needs: Sequence[tuple[float, float]]) -> list[float]:
    """Each column's least width, and a share of what is left in step with what more it could use."""
    spare = max(_PAGE_WIDTH - sum(least for least, _ in needs), 0)
    wanted = sum(ideal - least for least, ideal in needs)
    return [least + (ideal - least) * min(1, spare / (wanted or 1)) for least, ideal in needs]
