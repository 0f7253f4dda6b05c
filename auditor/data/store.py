"""Keeps frames in memory up to a budget, and the rest in a temporary file."""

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


def no_room(reason: object) -> AuditError:
    return AuditError(
        f"The data is too large to hold in memory, and cannot be written to {tempfile.gettempdir()} "
        f"({reason}). Set TMPDIR to a folder with about 8 bytes free for each cell that the model uses."
    )


class _Holder:
    def __init__(self, frame: Frame) -> None:
        self.frame = frame

    def __call__(self) -> Frame:
        return self.frame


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
                    self._file = tempfile.TemporaryFile(prefix="audit-")  # noqa: SIM115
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


class Store:
    """One budget for all of an engine's tables. A frame's share returns when nothing refers to it."""

    def __init__(self) -> None:
        self._held: weakref.WeakKeyDictionary[_Holder, int] = weakref.WeakKeyDictionary()
        self._spills: weakref.WeakSet[Spill] = weakref.WeakSet()
        self._lock = Lock()

    def shelf(self) -> Callable[[Frame], Callable[[], Frame]]:
        """A function that stores the frames of one table, giving for each a function that fetches it."""
        spill = Spill()
        self._spills.add(spill)
        return partial(self._put, spill)

    def _put(self, spill: Spill, frame: Frame) -> Callable[[], Frame]:
        size = size_of(frame)
        with self._lock:
            if sum(self._held.values()) + size <= limits.HELD_BYTES:
                holder = _Holder(frame)
                self._held[holder] = size
                return holder
        return spill.write(frame)

    def close(self) -> None:
        for spill in self._spills:
            spill.close()
