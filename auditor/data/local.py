"""The engine that works in this process, on a thread for each core."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from operator import itemgetter
from threading import Thread
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from auditor import progress
from auditor.data.frame import Frame
from auditor.data.parts import Parts
from auditor.data.store import Shelf, Store

T = TypeVar("T")
Fetch = Callable[[], Frame]

# Each thread holds a part and its working arrays, so more threads than this would cost the flat memory.
MOST_THREADS = 8


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_THREADS)


def in_order(jobs: Iterable[Callable[[], T]]) -> Iterator[T]:
    """The jobs' results, never more than a few ahead of whoever takes them."""
    jobs = iter(jobs)
    first = deque(islice(jobs, 2))
    if len(first) < 2:
        yield from (job() for job in first)
        return
    threads = thread_count()
    pool = ThreadPoolExecutor(threads, "audit")
    running: deque[Future[T]] = deque()
    # A BLAS that was loaded after the engine opened has not been limited yet.
    with threadpool_limits(1, "blas"):
        try:
            for job in chain((first.popleft() for _ in range(2)), jobs):
                running.append(pool.submit(copy_context().run, job))  # numpy's error state is in the context
                if len(running) > threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def _applied(function: Callable[..., T], fetch: Callable[[], Any], *arguments: Any) -> T:
    return function(fetch(), *arguments)


@dataclass(frozen=True)
class LocalParts:
    fetches: Callable[[], Iterable[Fetch]]  # called once for each scan
    count: int
    store: Store
    held: list[Fetch] = field(default_factory=list)

    @classmethod
    def holding(cls, held: list[Fetch], store: Store) -> "LocalParts":
        return cls(held.copy, len(held), store, held)

    def __len__(self) -> int:
        return self.count

    def jobs(self, function: Callable[..., T], *each: Sequence[Any]) -> Iterator[Callable[[], T]]:
        return (partial(_applied, function, *one) for one in zip(self.fetches(), *each, strict=True))

    def map(self, function: Callable[..., T], *each: Sequence[Any]) -> Iterator[T]:
        return progress.tracked(in_order(self.jobs(function, *each)), len(self))

    def derive(self, function: Callable[..., Frame], *each: Sequence[Any]) -> "LocalParts":
        return LocalParts(partial(self.jobs, function, *each), self.count, self.store)

    def sorted(self, keys: Sequence[str]) -> "LocalParts":
        from auditor.data.sorting import sorted_frames

        with progress.stage("Sorting the rows"):
            return LocalParts.holding(
                sorted_frames(self.map(lambda frame: frame), keys, self.store), self.store
            )

    def used_up(self) -> "LocalParts":
        """These parts for one last scan, which frees each frame as it passes."""
        held = deque(self.held)
        self.held.clear()
        return (
            LocalParts(lambda: (held.popleft() for _ in range(self.count)), self.count, self.store)
            if held
            else self
        )


@dataclass(frozen=True)
class LocalEngine:
    store: Store = field(default_factory=Store)
    remote: bool = False

    def run(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        return [job() for job in jobs]

    def start(self, job: Callable[[], T]) -> Callable[[], T]:
        outcome: Future[T] = Future()

        def work() -> None:
            try:
                outcome.set_result(job())
            except Exception as error:
                outcome.set_exception(error)

        # A daemon, so that an error or Ctrl-C does not wait for it.
        Thread(target=work, daemon=True).start()
        return outcome.result

    def keep(
        self,
        jobs: Iterable[Callable[[], tuple[Frame, T]]],
        again: Callable[[], Iterable[Fetch]] | None = None,
    ) -> tuple[Parts, list[T]]:
        if again is not None:
            summaries = list(in_order(partial(_applied, itemgetter(1), job) for job in jobs))
            return LocalParts(again, len(summaries), self.store), summaries
        shelf = Shelf(self.store, False)

        def stored(job: Callable[[], tuple[Frame, T]]) -> tuple[Fetch, T]:
            frame, summary = job()
            return shelf.put(frame), summary

        kept = list(in_order(partial(stored, job) for job in jobs))
        if len(kept) > 1:
            pa.default_memory_pool().release_unused()
        return LocalParts.holding([fetch for fetch, _ in kept], self.store), [summary for _, summary in kept]

    def rework(
        self, parts: Parts, function: Callable[..., tuple[Frame, T]], *each: Sequence[Any]
    ) -> tuple[Parts, list[T]]:
        assert isinstance(parts, LocalParts)
        return self.keep(parts.used_up().jobs(function, *each))


@contextmanager
def open_local() -> Iterator[LocalEngine]:
    # glibc returns freed memory to the system unless it has seen a larger piece freed. Each block would
    # then be paged in afresh.
    np.empty(31 * 2**20, np.uint8)
    engine = LocalEngine()
    try:
        with threadpool_limits(1, "blas"):
            yield engine
    finally:
        engine.store.close()
