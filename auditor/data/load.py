"""Reads the table that a `DataSpec` names."""

import hashlib
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from auditor.config.schema import DataSpec
from auditor.data import limits
from auditor.data.engines import Engine
from auditor.data.frame import Column, Frame, Kind, Labels, numpy_numbers
from auditor.data.headers import match
from auditor.data.table import Loaded, Request
from auditor.errors import AuditError


def load(spec: DataSpec, request: Request, engine: Engine, folder: Path) -> Loaded:
    import pyarrow.csv
    import pyarrow.parquet

    source = spec.path or "the data frame"
    if spec.path is None:
        table = pa.table(spec.frame)
    elif spec.path.endswith(".parquet"):
        table = pyarrow.parquet.ParquetFile(folder / spec.path).read()
    else:
        table = pyarrow.csv.read_csv(folder / spec.path)
    if not table.num_rows:
        raise AuditError(f"There are no rows in {source}.")
    places = match(table.column_names, request, source)
    kinds: dict[str, Kind] = {name: _kind(table[place].type) for name, place in places.items()}

    def part(start: int) -> tuple[Frame, int]:
        piece = table.slice(start, step)
        columns = {
            name: _column(piece[place].combine_chunks(), kinds[name]) for name, place in places.items()
        }
        return Frame(columns, np.arange(len(piece)) + start + 1), len(piece)

    def digest() -> str:
        content = (folder / spec.path).read_bytes() if spec.path else repr(table.to_pydict()).encode()
        return hashlib.sha256(content).hexdigest()

    step = limits.part_rows(len(places))
    parts, sizes = engine.keep(partial(part, start) for start in range(0, table.num_rows, step))
    return Loaded(parts, tuple(sizes), kinds, source, digest, ())


def _kind(type: pa.DataType) -> Kind:
    if pa.types.is_temporal(type):
        return "date"
    if pa.types.is_boolean(type):
        return "boolean"
    return "number" if pa.types.is_integer(type) or pa.types.is_floating(type) else "text"


def _column(array: pa.Array, kind: Kind) -> Column:
    if kind == "text":
        encoded = array.cast(pa.string()).dictionary_encode()
        return Labels(numpy_numbers(encoded.indices, -1), encoded.dictionary)
    if kind == "date":
        array = array.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
    values: Column = numpy_numbers(array.cast(pa.float64(), safe=False), np.nan) / (
        864e8 if kind == "date" else 1
    )
    return values
