"""Typed columns with their source row numbers: the one table type downstream of reading.

pyarrow imports pandas as soon as it is handed a numpy array or a list, which costs more than a small
audit does. The conversions here go through buffers instead.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from auditor.arrays import Floats, Ints, Mask

# Dates are days since 1970-01-01 UTC and booleans are 0 or 1; both are held as numbers.
Kind = Literal["number", "text", "date", "boolean"]
Selector = slice | Ints | Mask


def arrow_numbers(values: Floats | Ints) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def arrow_strings(names: Sequence[str]) -> pa.Array:
    encoded = [name.encode(errors="replace") for name in names]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(names), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def numpy_numbers(array: pa.Array, missing: float) -> Any:
    """An Arrow array of numbers, with `missing` in place of nulls."""
    valid, data = array.buffers()
    values = np.from_dlpack(pa.Array.from_buffers(array.type, len(array), [None, data], offset=array.offset))
    if not array.null_count:
        return values
    bits = np.unpackbits(np.frombuffer(valid, np.uint8), count=array.offset + len(array), bitorder="little")
    return np.where(bits[array.offset :], values, missing)


@dataclass(frozen=True)
class Labels:
    """A text column. Each part of a table has its own `levels`, distinct and in no set order."""

    codes: Ints  # positions in `levels`; -1 is missing
    levels: pa.Array

    @classmethod
    def of(cls, codes: Ints, names: Sequence[str]) -> "Labels":
        return cls(codes, arrow_strings(names))

    @classmethod
    def concat(cls, pieces: Sequence["Labels"]) -> "Labels":
        pieces = [piece.compacted() for piece in pieces]
        united = pa.concat_arrays([piece.levels for piece in pieces]).dictionary_encode()
        ends = np.cumsum([len(piece.levels) for piece in pieces])
        moves = np.split(numpy_numbers(united.indices, -1), ends[:-1])
        codes = [piece.looked_up(move, -1) for piece, move in zip(pieces, moves, strict=True)]
        return cls(np.concatenate(codes), united.dictionary)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, which: Selector) -> "Labels":
        return Labels(self.codes[which], self.levels)

    @cached_property
    def names(self) -> list[str]:
        return list(self.levels.to_pylist())

    def looked_up(self, by_level: Any, missing: float) -> Any:
        """Each row's entry in `by_level`, which has one entry a level."""
        return np.append(by_level, np.array(missing, by_level.dtype))[self.codes]

    def renamed(self, names: Sequence[str | None]) -> "Labels":
        """With a new name for each level. Levels of one name merge, and None makes a level missing."""
        places: dict[str, int] = {}
        moves = [-1 if name is None else places.setdefault(name, len(places)) for name in names]
        return Labels.of(self.looked_up(np.array(moves, np.int32), -1), list(places))

    def compacted(self) -> "Labels":
        """The same column, keeping only the levels that occur in it."""
        used = np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:] > 0
        if used.all():
            return self
        codes = self.looked_up(np.cumsum(used, dtype=np.int32) - 1, -1)
        return Labels(codes, self.levels.take(arrow_numbers(np.flatnonzero(used))))


Column = Floats | Labels  # NaN is a missing number


def is_missing(column: Column) -> Mask:
    return column.codes < 0 if isinstance(column, Labels) else np.isnan(column)


def spell(value: float, kind: Kind = "number") -> str:
    """A number as the name of a level, a row or a moment."""
    if kind == "boolean":
        return str(bool(value))
    if kind == "date":
        moment = np.datetime64(round(value * 86_400), "s")
        return str(moment).removesuffix("T00:00:00").replace("T", " ")
    return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(float(value))


def spelled(column: Column, kind: Kind = "number") -> list[str]:
    """Each cell as text; a missing one is empty."""
    if isinstance(column, Labels):
        column = column.compacted()
        return [column.names[code] if code >= 0 else "" for code in column.codes]
    return ["" if np.isnan(value) else spell(value, kind) for value in column.tolist()]


@dataclass(frozen=True)
class Frame:
    columns: Mapping[str, Column]
    rows: Ints  # each row's 1-based position among the source's data rows

    @classmethod
    def concat(cls, frames: Sequence["Frame"]) -> "Frame":
        if len(frames) == 1:
            return frames[0]
        columns: dict[str, Column] = {}
        for name, first in frames[0].columns.items():
            pieces: list[Any] = [frame.columns[name] for frame in frames]
            columns[name] = Labels.concat(pieces) if isinstance(first, Labels) else np.concatenate(pieces)
        return cls(columns, np.concatenate([frame.rows for frame in frames]))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Selector) -> "Frame":
        return Frame({name: column[which] for name, column in self.columns.items()}, self.rows[which])

    def copied(self, which: Ints) -> "Frame":
        """These rows, holding on to nothing else of this frame: fit to keep or to send."""
        taken = self[which]
        columns = {n: c.compacted() if isinstance(c, Labels) else c for n, c in taken.columns.items()}
        return Frame(columns, taken.rows)

    def including(self, columns: Mapping[str, Column]) -> "Frame":
        return Frame({**self.columns, **columns}, self.rows)
