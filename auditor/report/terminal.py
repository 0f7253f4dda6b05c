"""The summary on standard output."""

from auditor.report.text import one_line, printable
from auditor.results import Audit, Section

__all__ = ["printable", "render_section", "render_summary"]


def render_summary(audit: Audit, colour: bool) -> str:
    lines = [audit.provenance.title, audit.headline]
    lines += [f"{check.status} {check.name}: {check.summary}" for check in audit.checks.values()]
    return "\n".join(map(one_line, lines))


def render_section(section: Section) -> str:
    return "\n".join(map(one_line, [section.question, section.answer, *section.details]))
