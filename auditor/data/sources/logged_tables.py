"""Refuses tables whose log says which files count. Their folders also hold deleted and replaced rows."""

import glob
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from auditor.data.sources.files import File, file_system, is_url
from auditor.errors import AuditError

# What marks a table's top folder, and how to get its current rows.
_KINDS = {
    "_delta_log": ("a Delta", "deltalake.DeltaTable(path).to_pyarrow_table()"),
    "metadata/*.metadata.json*": ("an Iceberg", "PyIceberg's table.scan().to_arrow()"),
    ".hoodie": ("a Hudi", "Spark's read.format('hudi')"),
}


def refuse_logged_tables(shown: str, files: Sequence[File], folder: str | None) -> None:
    """Looks in and above the folder of each Parquet file, or else in the `folder` that gave no file."""
    inside = [file.location for file in files if file.format == "Parquet"]
    if not files and folder:
        inside = [f"{folder.rstrip('/')}/-"]
    if not inside:
        return
    matches: Callable[[str], list[str]] = glob.glob
    if is_url(inside[0]):
        matches = file_system(inside[0])[0].glob
        homes = {file_system(location)[1].rpartition("/")[0] for location in inside}
    else:
        homes = {home.resolve().as_posix() for home in {Path(location).parent for location in inside}}
    for top in sorted({top for home in homes for top in _with_parents(home)}):
        for marker, (kind, reader) in _KINDS.items():
            with suppress(OSError):  # the folders above the data need not be readable
                if matches(f"{glob.escape(top)}/{marker}"):
                    raise AuditError(
                        f"{shown} reaches into {kind} table, whose files may hold deleted and replaced rows. "
                        f"Get its current rows, as with {reader}, and save them elsewhere as Parquet or "
                        "pass them to auditor.audit. Or query the table with `url` and `query`."
                    )


def _with_parents(folder: str) -> list[str]:
    """Of a folder's path or of a URL, whose scheme is no folder."""
    steps = folder.split("/")
    return ["/".join(steps[:count]) for count, step in enumerate(steps, 1) if step and not step.endswith(":")]
