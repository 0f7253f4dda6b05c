"""The engine that keeps parts on the workers of a Dask cluster. Only the results of `map` come back."""

import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.util import find_spec
from typing import Any, TypeVar

import dask
import numpy as np
from distributed import Client, KilledWorker
from threadpoolctl import threadpool_limits

from auditor import progress
from auditor.data.frame import Frame
from auditor.data.parts import Held, Parts
from auditor.data.secrets import expanded, raise_unchained
from auditor.data.sorting import Layout
from auditor.data.urls import shown_url
from auditor.errors import AuditError

T = TypeVar("T")

CONNECT_SECONDS = 4
# How long a cluster may have no workers, as while it scales up, before the run gives up.
IDLE_SECONDS = 60


@dataclass(frozen=True, repr=False)  # workers log a failed call, and its arguments may hold a URL
class _Step:
    """A call that Dask cannot look into, or it would take tuples and strings in it for tasks and keys."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    before: "_Step | None" = None

    def __call__(self, *value: Any) -> Any:
        return self.function(*((self.before(*value),) if self.before else value), *self.arguments)


def _item(pair: tuple[Any, Any], index: int) -> Any:
    return pair[index]


@dataclass(frozen=True)
class Cluster:
    client: Any = field(repr=False)
    name: str
    remote: bool = True
    started: list[Callable[[], Any]] = field(default_factory=list)

    def submit(self, step: _Step, *inputs: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # rows that only the client could read
            return self.client.submit(step, *inputs, pure=False)

    def threads(self) -> int:
        return sum(self.client.nthreads().values())

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker:
            raise AuditError(
                f"The workers of {self.name} keep dying on one part of the data. Give them more memory."
            ) from None
        except (CancelledError, OSError, RuntimeError):
            if self.client.status == "running" and not self.client.scheduler_comm.comm.closed():
                raise
            raise_unchained(f"The connection to {self.name} was lost. Check it, and run again.")

    def result(self, future: Any) -> Any:
        last_alive = time.monotonic()
        with self.errors():
            while True:
                try:
                    return future.result(timeout=1)
                except TimeoutError:
                    if future.status == "error":
                        raise
                if self.threads():
                    last_alive = time.monotonic()
                elif time.monotonic() - last_alive > IDLE_SECONDS:
                    raise AuditError(f"There are no workers at {self.name}. Start some with `dask worker`.")

    def results(self, futures: Iterable[Any]) -> Iterator[Any]:
        """In order, submitting only enough ahead to keep the workers busy."""
        running: deque[Any] = deque()
        with self.errors():
            ahead = 2 * self.threads() + 2
            for future in futures:
                running.append(future)
                if len(running) > ahead:
                    yield self.result(running.popleft())
        while running:
            yield self.result(running.popleft())

    def run(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        return list(self.results(self.submit(_Step(job)) for job in jobs))

    def start(self, job: Callable[[], T]) -> Callable[[], T]:
        self.started.append(cache(partial(self.result, self.submit(_Step(job)))))
        return self.started[-1]

    def _kept(self, pairs: Iterable[Any]) -> tuple[Parts, list[Any]]:
        kept: list[tuple[Any, _Step | None]] = []

        def summaries() -> Iterator[Any]:
            for pair in pairs:
                kept.append((pair, _Step(_item, (0,))))
                yield self.submit(_Step(_item, (1,)), pair)

        found = list(self.results(summaries()))
        return ClusterParts(self, kept), found

    def keep(
        self,
        jobs: Iterable[Callable[[], tuple[Frame, T]]],
        again: Callable[[], Iterable[Callable[[], Frame]]] | None = None,
    ) -> tuple[Parts, list[T]]:
        return self._kept(self.submit(_Step(job)) for job in jobs)

    def rework(
        self, parts: Parts, function: Callable[..., tuple[Frame, T]], *each: Sequence[Any]
    ) -> tuple[Parts, list[T]]:
        assert isinstance(parts, ClusterParts)
        return self._kept(parts.submitted(function, *each))


@dataclass(frozen=True)
class ClusterParts:
    """Dask remembers how each future was made, and makes it again if its worker dies."""

    cluster: Cluster
    parts: Sequence[tuple[Any, _Step | None]]  # a future, and how to get the frame from its value

    def __len__(self) -> int:
        return len(self.parts)

    def _then(self, function: Callable[..., Any], *each: Sequence[Any]) -> list[tuple[Any, _Step]]:
        rows = zip(self.parts, *each, strict=True)
        return [(future, _Step(function, tuple(arguments), step)) for (future, step), *arguments in rows]

    def submitted(self, function: Callable[..., Any], *each: Sequence[Any]) -> Iterator[Any]:
        return (self.cluster.submit(step, future) for future, step in self._then(function, *each))

    def map(self, function: Callable[..., T], *each: Sequence[Any]) -> Iterator[T]:
        return progress.tracked(self.cluster.results(self.submitted(function, *each)), len(self))

    def derive(self, function: Callable[..., Frame], *each: Sequence[Any]) -> "ClusterParts":
        return ClusterParts(self.cluster, self._then(function, *each))

    def sorted(self, keys: Sequence[str]) -> "ClusterParts":
        import dask.dataframe as dd

        client = self.cluster.client
        layout = next(ClusterParts(self.cluster, self.parts[:1]).map(Layout))
        settings = {"scheduler": client, "dataframe.convert-string": False}
        with progress.stage("Sorting the rows"), self.cluster.errors(), dask.config.set(settings):
            to_pandas = partial(_as_pandas, layout, keys[0])
            table = dd.from_delayed(
                list(self.submitted(to_pandas)), meta=to_pandas(layout.empty), verify_meta=False
            )
            # Dask divides the rows by one key alone, keeping equal ones together.
            pieces = table.sort_values("divider", shuffle_method="tasks").to_delayed()
            step = _Step(_as_sorted_frame, (layout, tuple(keys)))
            futures = [
                self.cluster.submit(step, *client.futures_of(piece)) for piece in client.persist(pieces)
            ]
        return ClusterParts(self.cluster, [(future, None) for future in futures])


def _as_pandas(layout: Layout, key: str, frame: Frame) -> Any:
    values = np.asarray(frame.columns[key], float)
    finite = np.nan_to_num(np.clip(values, -1e300, 1e300), nan=1e301)
    return layout.table(frame).to_pandas().assign(divider=finite)


def _as_sorted_frame(table: Any, layout: Layout, keys: Sequence[str]) -> Frame:
    import pyarrow as pa

    return Held([layout.frame(pa.Table.from_pandas(table, preserve_index=False))]).sorted(keys).frames[0]


class _Client(Client):
    def start(self, **options: Any) -> None:
        """One that fails is closed at once. Left to the collector, it can deadlock the start of the next."""
        try:
            super().start(**options)  # type: ignore[no-untyped-call]
        except BaseException:
            self.close()  # type: ignore[no-untyped-call]
            raise


def _connected(address: str, name: str) -> Any:
    try:
        return _Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except Exception:
        raise_unchained(
            f"Cannot reach {name}. Check that it is running and that `engine` gives its address, "
            "such as tcp://scheduler:8786."
        )


@contextmanager
def open_cluster(address: str) -> Iterator[Cluster]:
    name = f"the Dask scheduler {shown_url(address)}"
    client = _connected(expanded(address), name)
    try:
        if lacking := [worker for worker, found in client.run(find_spec, "auditor").items() if found is None]:
            raise AuditError(
                f"The Dask worker {lacking[0]} lacks regression-auditor. Install it on every worker."
            )
        with threadpool_limits(1, "blas"):
            yield (cluster := Cluster(client, name))
        for result in cluster.started:  # so that they can still be had once the client has closed
            result()
    finally:
        with suppress(Exception):
            client.close(timeout=CONNECT_SECONDS)
