"""Which files a path, a folder or a glob names, on this machine or behind an fsspec URL."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from auditor.data.secrets import Secrets, expanded
from auditor.data.sources.files import FORMATS, LOOSE_FORMATS, File, file_system, is_hidden, is_url
from auditor.data.sources.logged_tables import refuse_logged_tables
from auditor.data.urls import shown_path
from auditor.errors import AuditError, suggestion
from auditor.wording import listed


def target_of(path: str) -> File:
    """The config's `path`, before it is known to be one file. Its variables are this machine's."""
    shown = shown_path(path)
    if not is_url(path) and not path.startswith("${"):
        return File(path, shown)
    if not is_url(url := expanded(path)):
        raise AuditError(f"{shown} must give a URL. Name a file on this machine in `path`, or with --data.")
    return File(url, shown, secrets=Secrets.of(path, shown))


def find_files(target: File, folder: Path) -> list[File]:
    """The files that `target` names, as they are now, in natural order: part2 comes before part10."""
    with target.errors(ValueError, ImportError):
        kind, found = _listing(target.location, folder)
        if kind == "file":
            return [replace(target, location=location).pinned() for location in found.values()]
        names = [name for name in found if not is_hidden(name.rpartition("/")[2])]
        if kind == "folder":
            names = [name for name in names if all("=" in step for step in name.split("/")[:-1])]
        files = [
            File(found[name], _shown_name(name, target, kind), _partition(name), target.secrets)
            for name in sorted(names, key=lambda name: (_natural(name), name))
        ]
        whole = target.location if is_url(target.location) else _local(target.location, folder)
        refuse_logged_tables(target.name, files, whole if kind == "folder" else None)
    if kind == "folder":
        files = _tables(files, target.name)
    if not files:
        raise _nothing_found(target, kind, folder)
    return [file.pinned() for file in files]


def _local(path: str, folder: Path) -> str:
    return str((folder / os.path.expanduser(path)).absolute())  # noqa: PTH111


def _natural(name: str) -> list[tuple[str, int]]:
    return [(text.casefold(), int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", name)]


def _listing(path: str, folder: Path) -> tuple[str, dict[str, str]]:
    """Whether `path` is a file, folder or glob, and the location of each file by its name."""
    if is_url(path):
        system, bare = file_system(path)
        system.invalidate_cache()  # an earlier audit in this process may have listed it
        if system.isfile(bare):
            return "file", {path: path}
        # The URL's own start is kept, since it may name a host or a user that the listing leaves out.
        start = path.rstrip("/").removesuffix(bare.rstrip("/"))
        if system.isdir(bare):
            return "folder", {n.removeprefix(bare.rstrip("/") + "/"): start + n for n in system.find(bare)}
        return "glob", {n: start + n for n in system.glob(bare) if _is_meant(n, bare) and system.isfile(n)}
    target = Path(_local(path, folder))
    if target.is_dir():
        return "folder", {f.relative_to(target).as_posix(): str(f) for f in _in_folder(target)}
    if target.is_file():
        return "file", {path: str(target)}
    pattern = os.path.expanduser(path)  # noqa: PTH111
    names = (Path(name).as_posix() for name in glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
    return "glob", {
        name: str((folder / name).absolute())
        for name in names
        if _is_meant(name, Path(pattern).as_posix()) and (folder / name).is_file()
    }


def _is_meant(name: str, pattern: str) -> bool:
    """Writers keep drafts and logs in hidden folders, so a match may pass only those its pattern spells."""
    passed, spelled = (sum(map(is_hidden, path.split("/")[:-1])) for path in (name, pattern))
    return passed <= spelled


def _in_folder(folder: Path) -> Iterator[Path]:
    for entry in folder.iterdir():
        if not entry.is_dir():
            yield entry
        elif "=" in entry.name:
            yield from _in_folder(entry)


def _shown_name(name: str, target: File, kind: str) -> str:
    """A glob's matches start as its URL does. If that has secrets, they are named from the wildcard on."""
    if kind != "glob" or not target.secrets:
        return name
    fixed = re.split(r"[*?\[]", file_system(target.location)[1])[0].count("/")
    return name.split("/", fixed)[-1].partition("?")[0]


def _partition(name: str) -> dict[str, str]:
    pairs = (step.split("=", 1) for step in name.split("/")[:-1] if "=" in step)
    return {unquote(key): unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for key, value in pairs}


def _tables(files: Sequence[File], shown: str) -> list[File]:
    tables = [f for f in files if f.suffix in FORMATS] or [f for f in files if f.suffix in LOOSE_FORMATS]
    if len(formats := sorted({file.format for file in tables})) > 1:
        raise AuditError(
            f"The folder {shown} holds {listed(formats)} files. Choose among them with a glob, such as "
            f"{shown.rstrip('/')}/*{tables[0].suffix}."
        )
    return tables


def _nothing_found(target: File, kind: str, folder: Path) -> AuditError:
    shown = target.name
    if kind == "folder":
        return AuditError(f"The folder {shown} holds no data files. For those in its subfolders, use a glob.")
    if is_url(target.location) or shown != target.location:
        return AuditError(f"There is no file at {shown}. Check the path.")
    path = (folder / shown).absolute()
    nearby = sorted(Path(name).name for name in glob.glob(glob.escape(str(path.parent)) + "/*"))  # noqa: PTH207
    hint = suggestion(path.name, nearby) if nearby else "Paths start at the config's folder."
    return AuditError(f"There is no file {shown} (looked for {path}). {hint}")
