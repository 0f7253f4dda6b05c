"""One page that lists the audits of a run over many configs."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from auditor.results import Audit


@dataclass(frozen=True)
class IndexEntry:
    name: str  # the config, as the user named it
    audit: Audit | None = None  # None when it could not run
    link: str | None = None  # the path of its report from the index page, with forward slashes
    error: str = ""


def render_index(entries: Sequence[IndexEntry]) -> str:
    return "".join(f"<p>{escape(entry.name)}</p>" for entry in entries)
