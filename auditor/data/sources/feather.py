"""Feather and Arrow files."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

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
from auditor.data.sources.files import File
from auditor.data.sources.source import Piece, Plan, Raw, Source, ready
from auditor.data.table import Request


@dataclass
class FeatherTable(Source):
    file: File
    schema: pa.Schema

    def pieces(self, plan: Plan) -> Iterator[Piece]:
        stored = {name: place for name, place in self.places.items() if place < len(self.schema)}
        fields = sorted(set(stored.values()))
        step, row = limits.part_rows(len(self.places)), 0
        if needs_pandas(self.schema):
            register_pandas_types()
        with self.file.stored() as stream:
            reader = pa.ipc.open_file(stream, options=pa.ipc.IpcReadOptions(included_fields=fields))
            for batch in map(reader.get_batch, range(reader.num_record_batches)):
                for part in (batch.slice(start, step) for start in range(0, len(batch), step)):
                    columns = {name: part.column(fields.index(place)) for name, place in stored.items()}
                    yield partial(
                        ready, Raw(with_range(columns, self.places, self.schema, row, len(part)), len(part))
                    )
                    row += len(part)


def _first_rows(stream: Any, schema: pa.Schema, fields: list[str]) -> pa.RecordBatch | None:
    options = pa.ipc.IpcReadOptions(included_fields=sorted(map(schema.get_field_index, fields)))
    reader = pa.ipc.open_file(stream, options=options)
    return reader.get_batch(0) if reader.num_record_batches else None


def open_file(file: File, spec: DataSpec, request: Request) -> FeatherTable:
    with file.stored() as stream:
        schema = pa.ipc.open_file(stream).schema
        places = match([*schema.names, *named_range(schema)], request, file.name)
        clues = clues_in(schema, places, partial(_first_rows, stream, schema))
    return FeatherTable(file.name, places, file, schema, clues=clues)
