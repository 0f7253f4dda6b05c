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
from threading import Thread
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from auditor import progress
from auditor.data.frame import Frame
from auditor.data.parts import Parts
from auditor.data.store import Store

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


def _applied(function: Callable[..., T], fetch: Fetch, *arguments: Any) -> T:
    return function(fetch(), *arguments)


@dataclass(frozen=True)
class LocalParts:
    fetches: list[Fetch]
    store: Store

    def __len__(self) -> int:
        return len(self.fetches)

    def jobs(self, function: Callable[..., T], *each: Sequence[Any]) -> list[Callable[[], T]]:
        return [partial(_applied, function, *one) for one in zip(self.fetches, *each, strict=True)]

    def map(self, function: Callable[..., T], *each: Sequence[Any]) -> Iterator[T]:
        return progress.tracked(in_order(self.jobs(function, *each)), len(self))

    def derive(self, function: Callable[..., Frame], *each: Sequence[Any]) -> "LocalParts":
        return LocalParts(self.jobs(function, *each), self.store)

    def sorted(self, keys: Sequence[str]) -> "LocalParts":
        from auditor.data.sorting import sorted_frames

        with progress.stage("Sorting the rows"):
            frames = sorted_frames(self.map(lambda frame: frame), keys)
            return LocalParts(list(map(self.store.shelf(), frames)), self.store)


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

    def keep(self, jobs: Iterable[Callable[[], tuple[Frame, T]]]) -> tuple[Parts, list[T]]:
        put = self.store.shelf()

        def stored(job: Callable[[], tuple[Frame, T]]) -> tuple[Fetch, T]:
            frame, summary = job()
            return put(frame), summary

        kept = list(in_order(partial(stored, job) for job in jobs))
        return LocalParts([fetch for fetch, _ in kept], self.store), [summary for _, summary in kept]

    def rework(
        self, parts: Parts, function: Callable[..., tuple[Frame, T]], *each: Sequence[Any]
    ) -> tuple[Parts, list[T]]:
        assert isinstance(parts, LocalParts)
        jobs = deque(parts.jobs(function, *each))
        parts.fetches.clear()  # so that each old frame is freed as its successor is made
        return self.keep(jobs.popleft() for _ in range(len(jobs)))


@contextmanager
def open_local() -> Iterator[LocalEngine]:
    engine = LocalEngine()
    try:
        with threadpool_limits(1, "blas"):
            yield engine
    finally:
        engine.store.close()
