"""A summary for a pull request."""

import re

from auditor.report.text import one_line
from auditor.results import Audit


def render_markdown(audit: Audit) -> str:
    lines = [f"## {_text(audit.provenance.title)}", "", _text(audit.headline), ""]
    lines += [f"- **{check.status}** {check.name}: {_text(check.summary)}" for check in audit.checks.values()]
    return "\n".join(lines) + "\n"


def render_markdown_error(title: str, message: str) -> str:
    return f"## {_text(title)}\n\n**The audit could not run.** {_text(message)}\n"


def _text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|~$&#@])", r"\\\1", one_line(text))
