"""Puts a run of frames in order: with numpy if they fit in memory, else with DuckDB."""

import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, takewhile
from threading import Event
from typing import Any

import numpy as np
import pyarrow as pa

from auditor.data import limits
from auditor.data.frame import Column, Frame, Labels, arrow_numbers, numpy_numbers
from auditor.data.store import Shelf, Store, no_room, scratch_folder, size_of

DUCKDB_MEGABYTES = 300
DUCKDB_MEGABYTES_PER_COLUMN = 4


def sorted_frames(frames: Iterator[Frame], keys: Sequence[str], store: Store) -> list[Callable[[], Frame]]:
    """Sorts the rows into new frames in `store`, and gives the functions that fetch them."""
    held: deque[Frame] = deque()
    size = 0
    for frame in frames:
        held.append(frame)
        size += size_of(frame)
        if size > limits.HELD_BYTES:
            break
    emptying = (held.popleft() for _ in range(len(held)))
    if size > limits.HELD_BYTES:
        return list(map(Shelf(store, True).put, _on_disk(chain(emptying, frames), Layout(frame), keys)))
    return list(map(Shelf(store, False).put, _in_memory(list(emptying), keys)))


def _in_memory(frames: list[Frame], keys: Sequence[str]) -> Iterator[Frame]:
    rows = np.concatenate([frame.rows for frame in frames])
    pieces: dict[str, list[Any]] = {name: [f.columns[name] for f in frames] for name in frames[0].columns}
    frames.clear()
    order = np.lexsort([rows, *(np.concatenate(pieces[key]) for key in reversed(keys))])
    step = limits.part_rows(len(pieces))
    runs = np.split(order, range(step, len(order), step))
    columns: list[dict[str, Column]] = [{} for _ in runs]
    for name in list(pieces):  # a column at a time, so that the table is never held twice
        column = pieces.pop(name)
        whole = Labels.concat(column) if isinstance(column[0], Labels) else np.concatenate(column)
        for part, run in zip(columns, runs, strict=True):
            part[name] = whole[run].compacted() if isinstance(whole, Labels) else whole[run]
    return (Frame(part, rows[run]) for part, run in zip(columns, runs, strict=True))


class Layout:
    """Turns frames into Arrow tables and back, under names that any sorter accepts."""

    def __init__(self, example: Frame) -> None:
        self.names = {name: f"c{index}" for index, name in enumerate(example.columns)}
        self.empty = example.copied(np.arange(0))

    def order(self, keys: Sequence[str]) -> list[str]:
        return [*(self.names[key] for key in keys), "source_row"]

    def table(self, frame: Frame) -> pa.Table:
        arrays = {"source_row": arrow_numbers(frame.rows)}
        for name, column in frame.columns.items():
            if isinstance(column, Labels):
                arrays[self.names[name]] = column.levels.take(pa.array(column.codes, mask=column.codes < 0))
            else:
                arrays[self.names[name]] = pa.array(column, from_pandas=True)
        return pa.table(arrays)

    def frame(self, table: pa.Table) -> Frame:
        if not table.num_rows:
            return self.empty
        columns: dict[str, Column] = {}
        for name, example in self.empty.columns.items():
            array = table[self.names[name]].combine_chunks()
            if isinstance(example, Labels):
                encoded = array.cast(pa.string()).dictionary_encode()
                columns[name] = Labels(numpy_numbers(encoded.indices, -1), encoded.dictionary)
            else:
                columns[name] = array.to_numpy(zero_copy_only=False).astype(example.dtype)
        return Frame(columns, table["source_row"].to_numpy())


def _on_disk(frames: Iterable[Frame], layout: Layout, keys: Sequence[str]) -> Iterator[Frame]:
    import duckdb

    failures: list[Exception] = []
    abandoned = Event()

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            for frame in takewhile(lambda _: not abandoned.is_set(), frames):
                yield from layout.table(frame).to_batches()
                pa.default_memory_pool().release_unused()
        except Exception as error:  # DuckDB would turn it into text
            failures.append(error)

    rows = pa.RecordBatchReader.from_batches(layout.table(layout.empty).schema, batches())
    megabytes = max(DUCKDB_MEGABYTES, DUCKDB_MEGABYTES_PER_COLUMN * len(layout.names))
    order = ", ".join(f"{name} NULLS LAST" for name in layout.order(keys))
    with tempfile.TemporaryDirectory(prefix="audit-", dir=scratch_folder()) as folder:
        settings: dict[str, Any] = {"memory_limit": f"{megabytes}MB", "temp_directory": folder, "threads": 2}
        # DuckDB is called on another thread, so that Ctrl-C reaches this one at once.
        with duckdb.connect(config=settings) as database, ThreadPoolExecutor(1) as thread:
            try:
                database.execute("SET enable_progress_bar = false")
                query = database.from_arrow(rows).order(order)
                result: Any = thread.submit(
                    query.to_arrow_reader, limits.part_rows(len(layout.names))
                ).result()
                while (batch := thread.submit(next, result, None).result()) is not None and not failures:
                    yield layout.frame(pa.Table.from_batches([batch]))
            except (duckdb.IOException, duckdb.OutOfMemoryException, OSError) as error:
                raise no_room(str(error).partition("\n")[0]) from None
            finally:
                abandoned.set()
                database.interrupt()
    if failures:
        raise failures[0]
