"""Keeps the outputs of many configs apart."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from auditor.api.job import Job


def shared_folder(jobs: Sequence[Job]) -> Path:
    """The deepest folder that holds every config."""
    return Path(os.path.commonpath([_absolute(job).parent for job in jobs]))


def folders_apart(jobs: Sequence[Job], out: Path | None) -> list[Path]:
    """A folder for each job. Those that would share one get subfolders named after their configs."""
    root = shared_folder(jobs)
    folders = wanted = [out or job.folder for job in jobs]
    names = [_spellings(_absolute(job).relative_to(root)) for job in jobs]
    for spelled in zip(*names, strict=True):
        folders = [
            base / name if shared else folder
            for base, name, folder, shared in zip(wanted, spelled, folders, _shared(folders), strict=True)
        ]
    return [
        folder.with_name(f"{folder.name}-{position}") if shared else folder
        for position, (folder, shared) in enumerate(zip(folders, _shared(folders), strict=True), 1)
    ]


def _absolute(job: Job) -> Path:
    return job.path.parent.resolve() / job.path.name


def _spellings(config: Path) -> tuple[str, ...]:
    """Names for a config's folder, shortest first."""
    return config.stem, "-".join([*config.parent.parts, config.stem]), "-".join(config.parts)


def _shared(folders: Sequence[Path]) -> list[bool]:
    # Letter case does not keep folders apart on Windows or macOS.
    keys = [str(folder.resolve()).casefold() for folder in folders]
    counts = Counter(keys)
    return [counts[key] > 1 for key in keys]
