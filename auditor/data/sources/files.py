"""Files on this machine or behind an fsspec URL: finding them, opening them and hashing them."""

import glob
import hashlib
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from auditor.data.secrets import without_password
from auditor.data.sources.source import missing_extra
from auditor.errors import AuditError, suggestion
from auditor.wording import listed

COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip")
FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".psv"], "text"),
    **dict.fromkeys([".parquet", ".pq", ".parq"], "Parquet"),
    **dict.fromkeys([".feather", ".arrow", ".ipc"], "Feather"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "workbook"),
    **dict.fromkeys([".jsonl", ".ndjson"], "JSON"),
    **dict.fromkeys([".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt"], "statistics"),
}
# Often something other than a table, so in a folder these count only when nothing above is there.
LOOSE_FORMATS = {".txt": "text", ".dat": "text", ".json": "JSON"}


@dataclass(frozen=True)
class File:
    location: str
    name: str  # as messages call it
    partition: dict[str, str] = field(default_factory=dict)  # from folders named like year=2020

    @property
    def compression(self) -> str:
        return next((suffix for suffix in COMPRESSED if self.location.lower().endswith(suffix)), "")

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.location.lower().removesuffix(self.compression)).suffix

    @property
    def format(self) -> str:
        return (FORMATS | LOOSE_FORMATS).get(self.suffix, "text")

    def version(self) -> int:
        """Changes when a local file is written again."""
        with self.errors():
            return 0 if is_url(self.location) else Path(self.location).stat().st_mtime_ns

    @contextmanager
    def errors(self, *kinds: type[Exception]) -> Iterator[None]:
        """Turn the errors of reading into one that names the file."""
        try:
            yield
        except MemoryError:
            raise
        except (OSError, EOFError, zlib.error, pa.ArrowException, *kinds) as error:
            if isinstance(error, OSError) and error.errno:
                advice = f"{os.strerror(error.errno)}. Check the path and its permissions"
            else:
                reason = without_password(str(error).strip().partition("\n")[0]).rstrip(".")
                advice = f"{reason}. Check that it is a whole {self.format} file, as its name says"
            raise AuditError(f"Cannot read {self.name}: {advice}.") from None

    @contextmanager
    def stored(self) -> Iterator[Any]:
        with self.errors():
            if is_url(self.location):
                system, path = _file_system(self.location)
                stream = system.open(path, "rb")
            else:
                stream = Path(self.location).open("rb")  # noqa: SIM115
            with stream:
                yield stream

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The file's bytes, decompressed."""
        with self.stored() as stream, ExitStack() as stack:
            if self.compression == ".zip":
                import zipfile

                stack.enter_context(self.errors(zipfile.BadZipFile, RuntimeError))
                archive = zipfile.ZipFile(stream)
                members = [
                    name for name in archive.namelist() if not name.endswith("/") and not _hidden(name)
                ]
                if len(members) != 1:
                    raise AuditError(
                        f"{self.name} holds {len(members)} files, not one. Unpack it into a folder."
                    )
                stream = stack.enter_context(archive.open(members[0]))
            elif self.compression == ".xz":
                import lzma

                stack.enter_context(self.errors(lzma.LZMAError))
                stream = stack.enter_context(lzma.open(stream))
            elif self.compression:
                codec = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}[self.compression]
                stream = stack.enter_context(pa.CompressedInputStream(stream, codec))
            yield stream


def is_url(path: str) -> bool:
    return bool(re.match(r"[\w+:]{2,}://", path))


def _file_system(url: str) -> tuple[Any, str]:
    try:
        from fsspec.core import url_to_fs
    except ImportError:
        raise missing_extra("Reading from a URL", "dask") from None
    try:
        return url_to_fs(url)  # type: ignore[no-any-return]
    except (ImportError, ValueError) as error:
        raise AuditError(without_password(f"Cannot read {url} ({error}).")) from None


def _hidden(relative: str) -> bool:
    return any(step.startswith((".", "_", "~$")) and "=" not in step for step in relative.split("/"))


def _natural(name: str) -> list[tuple[str, int]]:
    return [(text.casefold(), int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", name)]


def _listing(path: str, folder: Path) -> tuple[str, dict[str, str]]:
    """Whether `path` is a file, folder or glob, and the location of each file by its name."""
    if is_url(path):
        system, bare = _file_system(path)
        if system.isfile(bare):
            return "file", {path: path}
        kind, found = ("folder", system.find(bare)) if system.isdir(bare) else ("glob", system.glob(bare))
        # The URL's own start is kept, since it may name a host or a user that the listing leaves out.
        start = path.rstrip("/").removesuffix(bare.rstrip("/"))
        root = bare.rstrip("/") + "/" if kind == "folder" else ""
        return kind, {
            name.removeprefix(root): start + name for name in found if kind == "folder" or system.isfile(name)
        }
    path = os.path.expanduser(path)  # noqa: PTH111
    target = (folder / path).absolute()
    if target.is_dir():
        return "folder", {f.relative_to(target).as_posix(): str(f) for f in _in_folder(target)}
    if target.is_file():
        return "file", {path: str(target)}
    names = glob.glob(path, root_dir=folder, recursive=True)  # noqa: PTH207
    return "glob", {Path(n).as_posix(): str((folder / n).absolute()) for n in names if (folder / n).is_file()}


def _in_folder(folder: Path) -> Iterator[Path]:
    for entry in folder.iterdir():
        if not entry.is_dir():
            yield entry
        elif "=" in entry.name:
            yield from _in_folder(entry)


def _partition(name: str) -> dict[str, str]:
    pairs = (step.split("=", 1) for step in name.split("/")[:-1] if "=" in step)
    return {unquote(key): unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for key, value in pairs}


def _tables(files: Sequence[File], shown: str) -> list[File]:
    files = [file for file in files if all("=" in step for step in file.name.split("/")[:-1])]
    tables = [f for f in files if f.suffix in FORMATS] or [f for f in files if f.suffix in LOOSE_FORMATS]
    if len(formats := sorted({file.format for file in tables})) > 1:
        raise AuditError(
            f"The folder {shown} holds {listed(formats)} files. Choose among them with a glob, such as "
            f"{shown.rstrip('/')}/*{tables[0].suffix}."
        )
    return tables


def find_files(path: str, folder: Path) -> list[File]:
    """The files that `path` names, in natural order: part2 comes before part10."""
    shown = without_password(path)
    with File(path, shown).errors(ValueError):
        kind, found = _listing(path, folder)
    if kind == "file":
        return [File(location, shown) for location in found.values()]
    names = sorted(
        (name for name in found if not _hidden(name.rpartition("/")[2])), key=lambda n: (_natural(n), n)
    )
    files = [File(found[name], name, _partition(name)) for name in names]
    if kind == "folder":
        files = _tables(files, shown)
    if files:
        return files
    if kind == "folder":
        raise AuditError(f"The folder {shown} holds no data files. For those in its subfolders, use a glob.")
    if is_url(path):
        raise AuditError(f"There is no file at {shown}. Check the path.")
    target = (folder / path).absolute()
    nearby = sorted(Path(name).name for name in glob.glob(glob.escape(str(target.parent)) + "/*"))  # noqa: PTH207
    hint = suggestion(target.name, nearby) if nearby else "Paths start at the config's folder."
    raise AuditError(f"There is no file {shown} (looked for {target}). {hint}")


def files_sha256(files: Sequence[File]) -> str:
    """Of the one file, or else of the files' own hashes and partitions, in order."""
    lines = []
    for file in files:
        digest = hashlib.sha256()
        with file.stored() as stream:
            while block := stream.read(2**22):
                digest.update(block)
        lines.append(digest.hexdigest() + "".join(f" {key}={value}" for key, value in file.partition.items()))
    return digest.hexdigest() if len(files) == 1 else hashlib.sha256("\n".join(lines).encode()).hexdigest()
