"""The index page of a run over many configs."""

from collections.abc import Sequence
from pathlib import Path

from auditor.config import Config
from auditor.output.folder import Folder
from auditor.output.formats import INDEX
from auditor.output.inputs import input_files
from auditor.report.index import IndexEntry, render_index


def write_index(path: Path, entries: Sequence[IndexEntry], configs: Sequence[Config], clear: bool) -> Path:
    """With `clear`, the report of a lone config that wrote here before goes, bar what `configs` read."""
    page = render_index(entries).encode(errors="replace")
    folder = Folder(path, [file for config in configs for file in input_files(config)])
    with folder.locked():
        folder.replace({INDEX: page}, clear=clear)
    return path / INDEX
