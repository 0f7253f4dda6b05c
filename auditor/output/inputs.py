"""The files that an audit reads, which its outputs must stay clear of."""

import glob
import os
from fnmatch import fnmatch
from pathlib import Path

from auditor.config import Config
from auditor.errors import AuditError
from auditor.monitor.snapshot import result_file
from auditor.output.formats import FLAGGED_ROWS, HISTORY, MODEL, PREDICTIONS


def located(path: str, folder: Path) -> Path:
    return folder / os.path.expanduser(path)  # noqa: PTH111 (Path.expanduser refuses ~$book.xlsx)


def input_files(config: Config) -> list[Path]:
    files = [located(spec.path, config.folder) for spec in config.sources() if spec.path]
    if config.frozen:
        frozen = located(config.frozen, config.folder)
        files.append(frozen / MODEL if frozen.is_dir() else frozen)
    if config.baseline:
        files.append(result_file(located(config.baseline, config.folder)))
    return files


def refuse_feedback(out: Path, config: Config) -> None:
    """A folder or glob of data that takes in the outputs would feed them to the next run as rows."""
    tables = [FLAGGED_ROWS, HISTORY, *[PREDICTIONS] * (config.predict is not None)]
    for spec in config.sources():
        if spec.path and any(_takes_in(spec.path, config.folder, out.resolve() / name) for name in tables):
            raise AuditError(
                f"The output folder {out} is within the data '{spec.path}', so the next run would read this "
                "run's files as data. Choose another folder with --out or report.dir."
            )


def _takes_in(path: str, folder: Path, file: Path) -> bool:
    if os.path.exists(source := located(path, folder)):  # noqa: PTH110 (Path.exists raises on a long name)
        return source.resolve() == file.parent
    pattern = os.path.normpath(located(path, Path(glob.escape(str(folder.resolve())))))
    return fnmatch(str(file), pattern.replace(f"**{os.sep}", "*")) if "**" in path else file.match(pattern)
