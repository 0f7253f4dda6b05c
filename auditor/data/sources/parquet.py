"""Parquet files, decoded a part at a time however large their row groups are."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from auditor.config.schema import DataSpec
from auditor.data import limits
from auditor.data.headers import match
from auditor.data.sources.columnar import (
    clues_in,
    named_range,
    needs_pandas,
    register_pandas_types,
    with_range,
)
from auditor.data.sources.files import File, is_url
from auditor.data.sources.source import Piece, Plan, Raw, Source, ready
from auditor.data.table import Request

# In nanoseconds, Spark's and Hive's timestamps wrap round past the year 2262.
_READING = {"buffer_size": 2**18, "pre_buffer": False, "coerce_int96_timestamp_unit": "us"}


@contextmanager
def _opened(file: File, labels: Sequence[str] = ()) -> Iterator[pq.ParquetFile]:
    with file.stored() as stream:
        # Given a path, Arrow reads without taking Python's lock.
        source = stream if is_url(file.location) else pa.OSFile(file.location)
        with pq.ParquetFile(source, read_dictionary=labels, **_READING) as parquet:
            yield parquet


@dataclass
class ParquetTable(Source):
    file: File
    schema: pa.Schema
    group_sizes: Sequence[int]

    def _batches(self, groups: Sequence[int]) -> Iterator[Raw]:
        stored = {name: self.schema[place] for name, place in self.places.items() if place < len(self.schema)}
        labels = [field.name for field in stored.values() if field.type in (pa.string(), pa.large_string())]
        if needs_pandas(self.schema):
            register_pandas_types()
        row = sum(self.group_sizes[: groups[0]]) if groups else 0
        with _opened(self.file, labels) as parquet:
            names = list({field.name for field in stored.values()})
            for batch in parquet.iter_batches(limits.part_rows(len(self.places)), groups, names):
                columns = {name: batch.column(field.name) for name, field in stored.items()}
                yield Raw(with_range(columns, self.places, self.schema, row, len(batch)), len(batch))
                row += len(batch)

    def pieces(self, plan: Plan) -> Iterator[Piece]:
        return (partial(ready, raw) for raw in self._batches(range(len(self.group_sizes))))

    def references(self, plan: Plan) -> list[Piece]:
        step = limits.part_rows(len(self.places))
        runs: list[list[int]] = []
        size = step
        for group, rows in enumerate(self.group_sizes):
            if size + rows > step:
                runs.append([])
                size = 0
            if runs:
                runs[-1].append(group)
            size += rows
        return [partial(self._whole, run) for run in runs]

    def _whole(self, groups: Sequence[int]) -> Raw:
        raws = list(self._batches(groups))
        names = raws[0].columns if raws else {}
        columns = {name: pa.chunked_array([raw.columns[name] for raw in raws]) for name in names}
        return Raw(columns, sum(raw.length for raw in raws))


def open_file(file: File, spec: DataSpec, request: Request) -> ParquetTable:
    with _opened(file) as parquet:
        schema, metadata = parquet.schema_arrow, parquet.metadata
        sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
        places = match([*schema.names, *named_range(schema)], request, file.name)
        clues = clues_in(schema, places, lambda fields: next(parquet.iter_batches(1, columns=fields), None))
    size = 0 if is_url(file.location) else 8 * (len(places) + 1) * sum(sizes)
    return ParquetTable(file.name, places, file, schema, sizes, clues=clues, rereadable_bytes=size)
