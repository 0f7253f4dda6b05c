"""Where parts are kept and scanned: in this process, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol, TypeVar

from auditor.config.schema import DaskEngine
from auditor.data.frame import Frame
from auditor.data.local import open_local
from auditor.data.parts import Parts
from auditor.data.sources.source import missing_extra

T = TypeVar("T")


class Engine(Protocol):
    @property
    def remote(self) -> bool:
        """Whether the work is done by other processes, so that it has to pickle."""

    def run(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """The jobs' results, worked out where the data is."""

    def start(self, job: Callable[[], T]) -> Callable[[], T]:
        """Begin `job` in the background. The function returned waits for its result."""

    def keep(
        self,
        jobs: Iterable[Callable[[], tuple[Frame, T]]],
        again: Callable[[], Iterable[Callable[[], Frame]]] | None = None,
    ) -> tuple[Parts, list[T]]:
        """Keep each job's frame as a part, and hand back what the job says about it.

        `again` offers to make the same frames afresh at each scan, in place of keeping them.
        """

    def rework(
        self, parts: Parts, function: Callable[..., tuple[Frame, T]], *each: Sequence[Any]
    ) -> tuple[Parts, list[T]]:
        """As `keep`, for `function(frame, *arguments)` on kept parts, which it uses up."""


def open_engine(choice: Literal["local"] | DaskEngine = "local") -> AbstractContextManager[Engine]:
    if not isinstance(choice, DaskEngine):
        return open_local()
    try:
        from auditor.data.cluster import open_cluster
    except ImportError:
        raise missing_extra("The Dask engine", "dask") from None
    return open_cluster(choice.dask)
