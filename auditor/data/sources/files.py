"""A file on this machine or behind an fsspec URL: opening it, hashing it and noticing that it changed."""

import hashlib
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa

from auditor.data.secrets import Secrets, raise_unchained
from auditor.data.sources.source import missing_extra
from auditor.data.urls import with_urls_masked
from auditor.errors import AuditError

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
# What the fsspec stores call a file's size, version and time of writing. Other entries vary between reads.
_VERSION_KEYS = {
    *("size", "etag", "generation", "md5", "crc", "mtime", "created", "updated", "modify"),
    *("lastmodified", "last_modified", "last_write_time", "modificationtime"),
}


@dataclass(frozen=True)
class File:
    location: str = field(repr=False)
    name: str  # as messages call it
    partition: dict[str, str] = field(default_factory=dict)  # from folders named like year=2020
    secrets: Secrets = field(default_factory=Secrets)
    version: object = None  # as it was found

    @property
    def _ending(self) -> str:
        """The location in lower case, without the parameters that follow the name in a signed URL."""
        return re.sub(r"(https?://[^?#]*).*", r"\1", self.location.lower())

    @property
    def compression(self) -> str:
        return next((suffix for suffix in COMPRESSED if self._ending.endswith(suffix)), "")

    @property
    def suffix(self) -> str:
        return PurePosixPath(self._ending.removesuffix(self.compression)).suffix

    @property
    def format(self) -> str:
        return (FORMATS | LOOSE_FORMATS).get(self.suffix, "text")

    def pinned(self) -> "File":
        """This file as it is now, to be refused if it changes."""
        with self.errors():
            return replace(self, version=self._current_version())

    def refuse_if_changed(self) -> None:
        with self.errors():
            if self._current_version() != self.version:
                raise_unchained(
                    f"{self.name} changed during the audit. Run it again once the file is fully written."
                )

    def _current_version(self) -> object:
        try:
            if not is_url(self.location):
                # The last of these moves even if the writer puts the time of modification back.
                status = Path(self.location).stat()
                return status.st_size, status.st_mtime_ns, status.st_ctime_ns
            system, path = file_system(self.location)
            system.invalidate_cache(path)
            return {key: value for key, value in system.info(path).items() if key.lower() in _VERSION_KEYS}
        except FileNotFoundError:
            return None

    @contextmanager
    def errors(self, *kinds: type[Exception]) -> Iterator[None]:
        """Turn the errors of reading into one that names the file, and holds none of its URL's secrets."""
        if self.secrets:
            kinds = (Exception,)  # each store has errors of its own, and any may quote the URL
        try:
            yield
        except (AuditError, MemoryError):
            raise
        except (OSError, EOFError, zlib.error, pa.ArrowException, *kinds) as error:
            if isinstance(error, OSError) and error.errno:
                advice = f"{os.strerror(error.errno)}. Check the path and its permissions"
            else:
                said = self.secrets.masked(str(error).strip()).partition("\n")[0].rstrip(".")
                check = "the URL, and " * is_url(self.location) + f"that it is a whole {self.format} file"
                advice = f"{with_urls_masked(said)}. Check {check}, as its name says"
            raise_unchained(f"Cannot read {self.name}: {advice}.")

    @contextmanager
    def stored(self) -> Iterator[Any]:
        self.refuse_if_changed()
        with self.errors():
            if is_url(self.location):
                system, path = file_system(self.location)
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
                    name for name in archive.namelist() if not name.endswith("/") and not is_hidden(name)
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


def file_system(url: str) -> tuple[Any, str]:
    try:
        from fsspec.core import url_to_fs
    except ImportError:
        raise missing_extra("Reading from a URL", "dask") from None
    return url_to_fs(url)  # type: ignore[no-any-return]


def is_hidden(relative: str) -> bool:
    return any(step.startswith((".", "_", "~$")) and "=" not in step for step in relative.split("/"))


def refuse_changed(files: Sequence[File]) -> None:
    for file in files:
        file.refuse_if_changed()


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
