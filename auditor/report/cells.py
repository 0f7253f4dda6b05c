"""How a table's cell reads."""

from auditor import wording
from auditor.results import Cell, CellKind


def cell_text(value: Cell, kind: CellKind) -> str:
    if value is None:
        return "" if kind in ("text", "code") else "–"
    if isinstance(value, str) or kind in ("text", "code", "row"):
        return str(value)
    if kind == "p":
        return wording.p_value(value)
    if kind == "percent":
        return wording.percent(value)
    return f"{value:,.0f}" if kind == "count" else wording.number(value)
