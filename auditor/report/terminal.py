"""The summary on standard output."""

import shutil
import textwrap

from auditor.report.cells import cell_text, is_text
from auditor.report.outline import Outline, brief_config_lines
from auditor.report.text import one_line, printable
from auditor.results import Audit, Check, Section, Table
from auditor.wording import counted

__all__ = ["printable", "render_section", "render_summary"]

_STYLES = {"title": "1", "fail": "1;31", "warn": "1;33", "note": "36", "pass": "32", "skipped": "2"}
_WIDEST = 110


def render_summary(audit: Audit, colour: bool) -> str:
    """Findings and notes get a sentence each; passed and skipped checks are only named."""
    outline = Outline(audit)
    # Colour means a terminal. A log keeps each statement on one line, for grep.
    width = min(shutil.get_terminal_size().columns, _WIDEST) if colour else None

    def painted(text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour else text

    def entry(status: str, text: str) -> str:
        return f"  {painted(f'{status.upper():<7}', status)}  {_wrapped(text, width, 11)}"

    model = f"{outline.formula(80)}, {counted(audit.data.rows_used, 'row')}"
    lines = [f"{painted(one_line(audit.provenance.title), 'title')} ({one_line(model)})"]
    lines += [_wrapped(f"Assumed in reading: {notice}", width) for notice in audit.data.notices]
    lines += [_wrapped(audit.headline, width), ""]
    told = [check for check in outline.ranked if _needs_a_sentence(check, audit)]
    lines += [entry(check.status, f"{check.name}: {outline.account(check)}") for check in told]
    for status in ("pass", "skipped"):
        if names := [
            c.name for c in outline.others if c.status == status and not _needs_a_sentence(c, audit)
        ]:
            lines.append(entry(status, ", ".join(names)))
    lines.append("")
    if remedy := outline.recommended:
        lines.append(_wrapped(f"Recommended: {remedy.title}", width))
        lines += [f"  {printable(line)}" for line in brief_config_lines(remedy.changes).split("\n")]
    if audit.changes:
        lines.append(_wrapped(f"{audit.changes.question} {audit.changes.answer}", width))
    return "\n".join([*lines, one_line(outline.gate)])


def render_section(section: Section) -> str:
    lines = [one_line(line) for line in (section.question, section.answer, *section.details)]
    for table in section.tables:
        lines += ["", *_table(table)]
    return "\n".join(lines)


def _needs_a_sentence(check: Check, audit: Audit) -> bool:
    return check.status not in ("pass", "skipped") or check.name in (*audit.gate.failing, *audit.gate.unmet)


def _wrapped(text: str, width: int | None, indent: int = 0) -> str:
    if width is None:
        return one_line(text)
    lines = textwrap.wrap(one_line(text), max(width - indent, 30), break_on_hyphens=False)
    return f"\n{' ' * indent}".join(lines)


def _table(table: Table) -> list[str]:
    columns = []
    for index, (name, kind) in enumerate(table.columns):
        cells = [one_line(text) for text in (name, *(cell_text(row[index], kind) for row in table.rows))]
        width = max(map(len, cells))
        columns.append([cell.ljust(width) if is_text(kind) else cell.rjust(width) for cell in cells])
    rows = [f"  {'  '.join(row)}".rstrip() for row in zip(*columns, strict=True)]
    return [one_line(table.title), *rows, *[one_line(table.note)] * bool(table.note)]
