"""One page that lists the audits of a run over many configs."""

from collections.abc import Sequence
from dataclasses import dataclass

from auditor.report.outline import USES, Outline
from auditor.results import SEVERITY, Audit


@dataclass(frozen=True)
class IndexEntry:
    name: str  # the config, as the user named it
    audit: Audit | None = None  # None when it could not run
    link: str | None = None  # the path of its report from the index page, with forward slashes
    error: str = ""


def render_index(entries: Sequence[IndexEntry]) -> str:
    """Those that could not run come first, then those that failed their gate, then the rest by status."""
    from auditor.report.templating import render

    audits = [entry.audit for entry in entries if entry.audit]
    return render(
        "index.html.j2",
        entries=[(entry, entry.audit and Outline(entry.audit)) for entry in sorted(entries, key=_urgency)],
        broken=len(entries) - len(audits),
        failed=sum(not audit.gate.passed for audit in audits),
        uses=USES,
    )


def _urgency(entry: IndexEntry) -> tuple[int, int]:
    return (1 + entry.audit.gate.passed, -SEVERITY[entry.audit.status]) if entry.audit else (0, 0)
