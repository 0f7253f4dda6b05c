"""JSON Lines, and a JSON file that is one list of records."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json

from auditor.config.schema import DataSpec
from auditor.data import limits
from auditor.data.headers import folded, match
from auditor.data.sources.blocks import HEAD_BYTES, Text
from auditor.data.sources.files import File
from auditor.data.sources.source import Piece, Plan, Raw, RowError, Source
from auditor.data.table import Request
from auditor.data.types.drafts import arrow_of
from auditor.errors import AuditError

BOM = b"\xef\xbb\xbf"


def _records(block: bytearray, name: str) -> list[dict[str, Any]]:
    text = block.removeprefix(BOM).strip()
    records = []
    try:
        if text.startswith(b"["):
            records = json.loads(text)
        else:
            for line in filter(bytearray.strip, text.splitlines()):
                records.append(json.loads(line))
        row = next((row for row, record in enumerate(records) if not isinstance(record, dict)), None)
    except (ValueError, RecursionError):
        row = len(records)
    if row is not None:
        advice = ' is not a JSON record. Write one to a line, such as {"x": 1, "y": 2}, or one list of them.'
        raise RowError(row + 1, f"In {name}, row ", advice)
    return records


def _blocks(text: Text, size: int) -> Iterator[bytearray]:
    if text.read(0, 1000).removeprefix(BOM).lstrip().startswith(b"["):
        with text.open() as stream:
            yield bytearray(stream.read())
    else:
        yield from (block for block, _ in text.blocks(0, size, None))


@dataclass
class Records(Source):
    text: Text
    keys: Sequence[str]
    row_bytes: int

    def pieces(self, plan: Plan) -> Iterator[Piece]:
        size = min(limits.PART_BYTES, self.row_bytes * limits.part_rows(len(self.places)))
        return (partial(self._read, plan, block) for block in _blocks(self.text, size))

    def _read(self, plan: Plan, block: bytearray) -> Raw:
        block = self.text.as_utf8(block)
        keys = {name: self.keys[place] for name, place in self.places.items()}
        with suppress(pa.ArrowInvalid):  # Arrow is quicker, but refuses a column of mixed types
            table = arrow_json.read_json(pa.BufferReader(pa.py_buffer(block)))
            columns = {name: table.column(key) for name, key in keys.items() if key in table.column_names}
            # It also reads some text as times and the longest whole numbers as floats.
            lossy = (pa.timestamp("s"), pa.float64())
            if not any(name in plan.as_text and column.type in lossy for name, column in columns.items()):
                return Raw(columns, table.num_rows)
        records = _records(block, self.name)
        return Raw(
            {name: arrow_of([r.get(key) for r in records]) for name, key in keys.items()}, len(records)
        )


def open_file(file: File, spec: DataSpec, request: Request) -> Records:
    text = Text.of(file, spec.encoding)
    keys: dict[str, None] = {}
    rows = size = 0
    wanted = {folded(name) for name in request.columns}
    for block in _blocks(text, HEAD_BYTES):  # a record may leave out its empty cells
        try:
            records = _records(text.as_utf8(block), file.name)
        except RowError as fault:
            raise fault.placed(rows) from None
        keys.update(dict.fromkeys(key for record in records for key in record))
        rows, size = rows + len(records), size + len(block)
        if wanted <= set(map(folded, keys)) and not request.everything:
            break
    if not rows:
        raise AuditError(f"There are no rows of data in {file.name}.")
    return Records(file.name, match(list(keys), request, file.name), text, list(keys), max(2, size // rows))
