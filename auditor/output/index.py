"""The index page of a run over many configs."""

from collections.abc import Sequence
from pathlib import Path

from auditor.output.folder import Folder
from auditor.output.formats import INDEX
from auditor.report.index import IndexEntry, render_index


def write_index(path: Path, entries: Sequence[IndexEntry]) -> Path:
    page = render_index(entries).encode(errors="replace")
    folder = Folder(path)
    with folder.locked():
        folder.replace({INDEX: page}, clear=False)
    return path / INDEX
