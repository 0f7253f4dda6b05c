"""Keeps frames in memory up to a budget, and the rest in a temporary file."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Lock
from typing import IO

import numpy as np

from auditor.data import limits
from auditor.data.frame import Frame, Labels
from auditor.errors import AuditError


def size_of(frame: Frame) -> int:
    sizes = (
        c.codes.nbytes + c.levels.nbytes if isinstance(c, Labels) else c.nbytes
        for c in frame.columns.values()
    )
    return int(sum(sizes)) + frame.rows.nbytes


def scratch_folder() -> str:
    """Many systems keep /tmp in memory, and /var/tmp on disk."""
    usual = tempfile.gettempdir()
    return (
        "/var/tmp"
        if usual == "/tmp" and not os.getenv("TMPDIR") and os.access("/var/tmp", os.W_OK)
        else usual
    )


def no_room(reason: object) -> AuditError:
    return AuditError(
        f"The data is too large to hold in memory, and cannot be written to {scratch_folder()} "
        f"({reason}). Set TMPDIR to a folder with about 16 bytes free for each cell that the model uses."
    )


class _Holder:
    def __init__(self, fetch: Callable[[], Frame]) -> None:
        self.fetch = fetch

    def __call__(self) -> Frame:
        return self.fetch()


class Spill:
    """A private file with no name, so the system removes it however the process ends."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._lock = Lock()

    def write(self, frame: Frame) -> Callable[[], Frame]:
        buffers: list[pickle.PickleBuffer] = []
        outline = pickle.dumps(frame, protocol=5, buffer_callback=buffers.append)
        with self._lock:
            try:
                if self._file is None:
                    self._file = tempfile.TemporaryFile(prefix="audit-", dir=scratch_folder())  # noqa: SIM115
                    weakref.finalize(self, _discard, self._file)
                start = self._file.seek(0, 2)
                sizes = [self._file.write(buffer.raw()) for buffer in buffers]
                self._file.flush()
            except OSError as error:
                raise no_room(error.strerror) from None
        return partial(self._read, outline, start, sizes)

    def _read(self, outline: bytes, start: int, sizes: list[int]) -> Frame:
        assert self._file is not None
        buffers = [np.empty(size, np.uint8) for size in sizes]
        with self._lock:
            self._file.seek(start)
            for buffer in buffers:
                self._file.readinto(buffer)  # type: ignore[attr-defined]
        frame: Frame = pickle.loads(outline, buffers=buffers)
        return frame

    def close(self) -> None:
        if self._file is not None:
            _discard(self._file)


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing flushes, which fails again on a full disk
        file.close()


class Shelf:
    """Stores the frames of one table. Once one does not fit in memory, all go to disk."""

    def __init__(self, store: "Store", overflowed: bool) -> None:
        self._store, self._overflowed = store, overflowed
        self._spill = Spill()
        self._holders: list[_Holder] = []
        store.spills.add(self._spill)

    def put(self, frame: Frame) -> Callable[[], Frame]:
        """A function that fetches the frame."""
        size = size_of(frame)
        with self._store.lock:
            if not self._overflowed and sum(self._store.held.values()) + size <= limits.HELD_BYTES:
                holder = _Holder(lambda: frame)
                self._store.held[holder] = size
                self._holders.append(holder)
                return holder
            self._overflowed = True
            while self._holders:
                holder = self._holders.pop()
                holder.fetch = self._spill.write(holder())
                del self._store.held[holder]
        return self._spill.write(frame)


class Store:
    """One budget for all of an engine's tables. A frame's share returns when nothing refers to it."""

    def __init__(self) -> None:
        self.held: weakref.WeakKeyDictionary[_Holder, int] = weakref.WeakKeyDictionary()
        self.spills: weakref.WeakSet[Spill] = weakref.WeakSet()
        self.lock = Lock()

    def close(self) -> None:
        for spill in self.spills:
            spill.close()
