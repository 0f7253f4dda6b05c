"""An output folder whose files are replaced whole, by one run at a time, and only if the auditor wrote them.

The manifest lists the hash of each file that the auditor wrote. A file's next hash is listed before the file
is replaced, so whenever a run is killed the next one can still tell its own files from the user's.
"""

import hashlib
import json
import os
import re
import shutil
import signal
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from auditor.errors import AuditError

MANIFEST = "audit-manifest.json"
LOCK_WAIT_SECONDS = 600

_LOCK = ".audit.lock"
_STAGING = ".audit-staging"
_OWN_NAME = re.compile(r"(remedies/)?[\w-]+\.\w+")


class Folder:
    def __init__(self, path: Path, inputs: Collection[Path] = ()) -> None:
        self.path = path
        self._inputs = inputs

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder. Trouble with the disk leaves as an AuditError."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path / _LOCK, timeout=LOCK_WAIT_SECONDS):
                yield
        except Timeout:
            raise AuditError(f"Another run is still writing to {self.path}. Wait for it or end it.") from None
        except OSError as error:
            raise AuditError(
                f"Cannot write to {self.path}: {error.strerror or error}. "
                "Check the free space and the permissions, or choose another output folder."
            ) from None

    def is_input(self, name: str) -> bool:
        target = self.path / name
        return target.exists() and any(path.exists() and target.samefile(path) for path in self._inputs)

    def is_users(self, name: str) -> bool:
        """Whether a file of this name exists, and is an input or differs from what the auditor wrote."""
        target = self.path / name
        if not target.exists():
            return False
        return self.is_input(name) or _hash_of(target) not in self._manifest().get(name, ())

    def is_foreign(self, name: str) -> bool:
        """Whether a file of this name exists that the auditor never wrote."""
        return (self.path / name).exists() and name not in self._manifest()

    def refuse_clashes(self, names: Collection[str]) -> None:
        for name in names:
            if self.is_input(name):
                cause = "is an input of this audit"
            elif self.is_foreign(name):
                cause = "is not on record as the auditor's own file"
            else:
                continue
            raise AuditError(
                f"{self.path / name} {cause}, and this run would overwrite it. "
                "Move it, or choose another output folder with --out or report.dir."
            )

    def replace(
        self, files: Mapping[str, bytes], *, clear: bool, ledgers: Mapping[str, bytes] | None = None
    ) -> None:
        """Put `files` in place. With `clear`, the other files of earlier runs go.

        `ledgers` grow from run to run and vouch for themselves, so they stay off the manifest.
        """
        self.refuse_clashes(files)
        before = self._manifest()
        now = {name: [hashlib.sha256(content).hexdigest()] for name, content in files.items()}
        going = [
            name
            for name in before
            if (clear or name in files) and (self.path / name).is_file() and not self.is_input(name)
        ]
        edited = [name for name in going if _hash_of(self.path / name) not in before[name]]
        kept = {n: hashes for n, hashes in before.items() if n not in going and (self.path / n).exists()}
        either = before | {name: [*before.get(name, ()), *now[name]] for name in now}

        with self._staging() as stage:
            steps = [(MANIFEST, _listing(either, complete=False)), *files.items(), *(ledgers or {}).items()]
            steps.append((MANIFEST, _listing(kept | now, complete=True)))
            notice, *staged = [
                (_written(stage / str(i), content, like=self.path / name), self.path / name)
                for i, (name, content) in enumerate(steps)
            ]
            for _, target in staged:
                target.parent.mkdir(exist_ok=True)
            # All is on disk by now. What is left takes no space and very little time.
            with _uninterrupted():
                notice[0].replace(notice[1])
                for name in going:
                    if name in edited:
                        self._set_aside(name)
                    elif name not in files:
                        (self.path / name).unlink()
                for source, target in staged:
                    source.replace(target)

    def _set_aside(self, name: str) -> None:
        """An edited remedy is the user's config now and stays. An edited report must not pass for ours."""
        path = self.path / name
        if path.parent == self.path:
            path.replace(path.with_stem(f"{path.stem}.edited-{_hash_of(path)[:8]}"))

    @contextmanager
    def _staging(self) -> Iterator[Path]:
        stage = self.path / _STAGING
        stage.mkdir(exist_ok=True)
        try:
            yield stage
        finally:
            shutil.rmtree(stage, ignore_errors=True)

    def _manifest(self) -> dict[str, list[str]]:
        path = self.path / MANIFEST
        if not path.exists():
            return {}
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            files = json.loads(path.read_bytes())["files"]
            return {name: list(hashes) for name, hashes in files.items() if _OWN_NAME.fullmatch(name)}
        raise AuditError(f"{path} is damaged. Choose another output folder, or move this one's files away.")


def _listing(files: Mapping[str, list[str]], complete: bool) -> bytes:
    listing = {"schema_version": 1, "complete": complete, "files": files}
    return json.dumps(listing, indent=1, sort_keys=True).encode() + b"\n"


def _hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _written(path: Path, content: bytes, like: Path) -> Path:
    path.unlink(missing_ok=True)
    with path.open("wb") as file:
        if like.exists():
            shutil.copymode(like, path)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return path


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C and a scheduler's request to stop until the block ends."""
    on_main = threading.current_thread() is threading.main_thread()
    caught: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main else ()
    handlers = {n: signal.signal(n, lambda number, _: caught.append(number)) for n in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])
