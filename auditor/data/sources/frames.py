"""Tables in memory: pandas, and anything that speaks Arrow, such as Polars or a DuckDB relation."""

import hashlib
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from auditor.data import limits
from auditor.data.headers import match
from auditor.data.sources.columnar import declared_order
from auditor.data.sources.source import Clues, Piece, Plan, Raw, Source, ready
from auditor.data.subtotals import SEARCHED_FOR_LABELS, with_total_labels
from auditor.data.table import Request
from auditor.data.types.drafts import arrow_of
from auditor.errors import AuditError

NAME = "the data frame"


def arrow_column(column: Any) -> Any:
    """A pandas series, or an Arrow column as it is."""
    if isinstance(column, pa.ChunkedArray):
        return column
    import pandas as pd

    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(getattr(column.dtype, "categories", None), pd.IntervalIndex):  # from pd.cut
        column = column.cat.rename_categories(str)
    try:
        return pa.Array.from_pandas(column)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        return arrow_of(column.astype(object).where(column.notna(), None).tolist())


@dataclass
class FrameTable(Source):
    headers: Sequence[str]
    columns: Sequence[Any]
    length: int

    def pieces(self, plan: Plan) -> Iterator[Piece]:
        step = limits.part_rows(len(self.places))
        for start in range(0, self.length, step):
            rows = slice(start, start + step)
            chosen = {name: self.columns[place] for name, place in self.places.items()}
            columns = {
                name: arrow_column(getattr(column, "iloc", column)[rows]) for name, column in chosen.items()
            }
            yield partial(ready, Raw(columns, min(step, self.length - start)))

    def sha256(self) -> str:
        digest = hashlib.sha256(repr((list(self.headers), self.length)).encode())
        for column in self.columns:
            digest.update(np.ascontiguousarray(_fingerprints(column)).data)
        return digest.hexdigest()


def _fingerprints(column: Any) -> Any:
    from pandas.util import hash_pandas_object

    series = column.to_pandas() if isinstance(column, pa.ChunkedArray) else column
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
        return series.to_numpy()
    try:
        return hash_pandas_object(series, index=False).to_numpy()
    except (TypeError, ValueError, NotImplementedError):  # cells such as lists
        return hash_pandas_object(series.map(ascii), index=False).to_numpy()


def _pandas_columns(frame: Any) -> tuple[list[str], list[Any]]:
    headers = [
        " ".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in frame.columns
    ]
    columns = [column for _, column in frame.items()]
    for level, label in enumerate(frame.index.names):
        if label is not None and str(label) not in headers:
            headers.append(str(label))
            columns.append(frame.index.get_level_values(level).to_series())
    return headers, columns


def _first_words(column: Any) -> list[Any]:
    if isinstance(column, pa.ChunkedArray):
        return [] if pa.types.is_primitive(column.type) else list(column[:SEARCHED_FOR_LABELS].to_pylist())
    return list(column.iloc[:SEARCHED_FOR_LABELS].tolist()) if column.dtype.kind == "O" else []


def open_frame(frame: Any, request: Request) -> FrameTable:
    is_pandas = "pandas" in sys.modules and isinstance(frame, sys.modules["pandas"].DataFrame)
    if is_pandas:
        headers, columns = _pandas_columns(frame)
        is_categorical = [column.dtype.name == "category" for column in columns]
    else:
        try:
            frame = pa.table(frame)
        except (TypeError, ValueError, pa.ArrowException):
            raise AuditError(
                f"The data is of type {type(frame).__name__}, which is not a table. "
                "Give a path, a pandas or Polars data frame, or an Arrow table."
            ) from None
        headers, columns = frame.column_names, frame.columns
        is_categorical = [pa.types.is_dictionary(column.type) for column in columns]
    places = match(headers, request, NAME)
    declared = {
        name: declared_order(arrow_column(getattr(columns[place], "iloc", columns[place])[:1]), is_pandas)
        for name, place in places.items()
        if is_categorical[place]
    }
    clues = Clues(categorical=frozenset(declared), declared=declared)
    places = with_total_labels(places, map(_first_words, columns))
    return FrameTable(NAME, places, headers, columns, len(frame), clues=clues)
