"""Opens whatever a `DataSpec` names as one table, made of one source or of a source for each file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib import import_module
from pathlib import Path

from auditor.config.schema import DataSpec
from auditor.data.engines import Engine
from auditor.data.headers import folded
from auditor.data.sources.files import File, files_sha256, refuse_changed
from auditor.data.sources.finding import find_files, target_of
from auditor.data.sources.source import Piece, Plan, Source
from auditor.data.subtotals import TOTAL_LABELS
from auditor.data.table import Request
from auditor.errors import AuditError
from auditor.wording import counted

# Imported only when needed. Each has `open_file(file, spec, request) -> Source`.
READERS = {
    "text": "text",
    "Parquet": "parquet",
    "Feather": "feather",
    "workbook": "workbook",
    "JSON": "records",
    "statistics": "statistics",
}
# A cluster's workers read these themselves. Other formats are read by the client.
SHARED_FORMATS = ("text", "Parquet")


@dataclass(frozen=True)
class Opened:
    name: str
    sources: Sequence[Source]
    constants: Sequence[Mapping[str, str]]  # for each source, the columns that its path gives
    sha256: Callable[[], str]
    by_workers: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        names = [name for source in self.sources for name in source.places]
        return tuple(dict.fromkeys(names + [name for constants in self.constants for name in constants]))

    def pieces(self, plan: Plan, engine: Engine) -> Iterator[tuple[int, Piece]]:
        if self.by_workers:
            listed = engine.run([partial(source.references, plan) for source in self.sources])
            return ((index, piece) for index, pieces in enumerate(listed) for piece in pieces)
        return ((index, piece) for index, source in enumerate(self.sources) for piece in source.pieces(plan))


@contextmanager
def open_table(spec: DataSpec, request: Request, engine: Engine, folder: Path) -> Iterator[Opened]:
    if spec.url is not None:
        from auditor.data.sources.sql import open_query

        with open_query(spec, request, folder) as query:
            yield Opened(query.name, [query], [{}], query.sha256)
    elif spec.path is not None:
        target = target_of(spec.path)
        (files,) = engine.run([partial(find_files, target, folder.absolute())])
        try:
            yield _open_files(target.name, files, spec, request, engine)
        except Exception:
            _refuse_changes(files, engine)  # a half-written file explains any other error
            raise
        _refuse_changes(files, engine)
    else:
        from auditor.data.sources.frames import open_frame

        frame = open_frame(spec.frame, request)
        yield Opened(
            frame.name, [frame], [{}], cache(frame.sha256) if engine.remote else engine.start(frame.sha256)
        )


def _open_file(file: File, spec: DataSpec, request: Request) -> tuple[Source, dict[str, str]]:
    spelled = {folded(name): name for name in request.columns}
    wanted = {
        key: value for key, value in file.partition.items() if request.everything or folded(key) in spelled
    }
    constants = {spelled.get(folded(key), key): value for key, value in wanted.items()}
    reader = import_module(f"auditor.data.sources.{READERS[file.format]}")
    return reader.open_file(
        file, spec, replace(request, optional=request.optional | set(constants))
    ), constants


def _refuse_changes(files: Sequence[File], engine: Engine) -> None:
    engine.run([partial(refuse_changed, files)])


def _open_files(path: str, files: Sequence[File], spec: DataSpec, request: Request, engine: Engine) -> Opened:
    by_workers = engine.remote and all(file.format in SHARED_FORMATS for file in files)
    hashed = engine.start(partial(files_sha256, files))

    def sha256() -> str:
        """The hash comes from a reading of its own, so it is that of the rows only if no file changed."""
        digest = hashed()
        _refuse_changes(files, engine)
        return digest

    def opened(some: Sequence[File], wanted: Request) -> list[tuple[Source, dict[str, str]]]:
        jobs = [partial(_open_file, file, spec, wanted) for file in some]
        return engine.run(jobs) if by_workers else [job() for job in jobs]

    found = opened(files[:1], request)
    first = found[0][0]
    if request.everything:
        names = [name for name in first.places if name != TOTAL_LABELS]
        request = replace(request, columns=tuple(dict.fromkeys([*request.columns, *names])))
    found += opened(files[1:], request)
    for source, _ in found:
        if extra := [name for name in source.places if name not in (*request.columns, TOTAL_LABELS)]:
            raise AuditError(
                f"{source.name} has a column '{extra[0]}' that {first.name} lacks. "
                "Name the formula's columns in place of the `.`, or give the files the same columns."
            )
    name = first.name if len(files) == 1 else f"{path} ({counted(len(files), 'file')})"
    return Opened(
        name, [source for source, _ in found], [constants for _, constants in found], sha256, by_workers
    )
