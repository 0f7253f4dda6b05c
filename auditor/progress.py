"""A progress line on a terminal's standard error, shown only once a run has proved to be long."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import RLock, Timer
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

QUIET_SECONDS = 2.0


@dataclass
class _Line:
    enabled_at: float | None = None
    stages: list[str] = field(default_factory=list)
    done: int = 0
    total: int | None = None
    display: "Progress | None" = None
    lock: RLock = field(default_factory=RLock)

    def show(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

        with self.lock:
            if self.stages and self.display is None:
                columns = SpinnerColumn("line"), TextColumn("{task.description}", markup=False), BarColumn()
                console = Console(stderr=True)
                self.display = Progress(*columns, console=console, transient=True, redirect_stdout=False)
                self.display.add_task(self.stages[-1], total=None)
                self.refresh()
                self.display.start()

    def refresh(self) -> None:
        with self.lock:
            if self.display is None:
                return
            if self.stages:
                task = self.display.tasks[0]
                task.description, task.completed, task.total = self.stages[-1], self.done, self.total
            else:
                self.display.stop()
                self.display = None


_line = _Line()


def enable() -> None:
    """Allow progress to show from now on, if standard error is a terminal."""
    _line.enabled_at = time.monotonic() if sys.stderr.isatty() else None


@contextmanager
def stage(description: str) -> Iterator[None]:
    """Name the work being done. Stages nest, and the line is erased when the outermost ends."""
    if _line.enabled_at is None:
        yield
        return
    timer = Timer(max(0.1, _line.enabled_at + QUIET_SECONDS - time.monotonic()), _line.show)
    timer.daemon = True
    try:
        with _line.lock:
            _line.stages.append(description)
            _line.done, _line.total = 0, None
            _line.refresh()
        timer.start()
        yield
    finally:
        timer.cancel()
        with _line.lock:
            _line.stages.pop()
            _line.refresh()


def tracked(items: Iterable[T], total: int | None) -> Iterator[T]:
    """`items`, moving the current stage's bar as each one arrives."""
    for done, item in enumerate(items, 1):
        _line.done, _line.total = (done, total) if done != total else (0, None)
        _line.refresh()
        yield item
