"""What an Arrow schema records beside the values: categories, periods, and an index that is not stored."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from auditor.data.frame import arrow_numbers, spelled
from auditor.data.sources.source import Clues
from auditor.data.table import Declared
from auditor.data.types.drafts import draft
from auditor.data.types.evidence import MOST_NAMES


def _pandas(schema: pa.Schema, key: str) -> list[Any]:
    return list((schema.pandas_metadata or {}).get(key, []))


def needs_pandas(schema: pa.Schema) -> bool:
    """Whether a column is of a type, such as a period, that is bare numbers until pandas explains it."""
    names = ((field.metadata or {}).get(b"ARROW:extension:name", b"") for field in schema)
    return any(name.startswith(b"pandas.") for name in names)


def register_pandas_types() -> None:
    import pandas.core.arrays.arrow.extension_types  # noqa: F401


def declared_order(column: Any, is_deliberate: bool) -> Declared:
    """Of a categorical's levels. Unless it `is_deliberate`, an unordered one has them as they were met."""
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks else pa.nulls(0)
    if not pa.types.is_dictionary(column.type) or not (is_deliberate or column.type.ordered):
        return Declared()
    if len(column.dictionary) > MOST_NAMES:
        return Declared()
    levels = tuple(dict.fromkeys(filter(None, spelled(draft("", column.dictionary, True, ())[0]))))
    return Declared(levels) if column.type.ordered or list(levels) != sorted(levels) else Declared()


def clues_in(schema: pa.Schema, places: Mapping[str, int], first_rows: Callable[[list[str]], Any]) -> Clues:
    """`first_rows(fields)` is a batch, or None, and holds the levels of the categoricals among them."""
    fields = {field.name for field in schema if pa.types.is_dictionary(field.type)}
    fields |= {
        c.get("field_name") for c in _pandas(schema, "columns") if c.get("pandas_type") == "categorical"
    }
    stored = {name: schema[place].name for name, place in places.items() if place < len(schema)}
    categorical = {name: field for name, field in stored.items() if field in fields}
    batch = first_rows(sorted(set(categorical.values()))) if categorical else None
    from_factors = bool({b"pandas", b"r"} & (schema.metadata or {}).keys())
    declared = {
        name: declared_order(batch.column(field), from_factors)
        for name, field in categorical.items()
        if batch is not None
    }
    return Clues(categorical=frozenset(categorical), declared=declared)


def named_range(schema: pa.Schema) -> dict[str, dict[str, Any]]:
    """An index of evenly spaced whole numbers, such as years, of which only the ends were saved."""
    indexes = [index for index in _pandas(schema, "index_columns") if isinstance(index, dict)]
    return {str(index["name"]): index for index in indexes if index.get("name") not in (None, *schema.names)}


def with_range(
    columns: dict[str, Any], places: Mapping[str, int], schema: pa.Schema, row: int, length: int
) -> dict[str, Any]:
    """`columns`, which start at `row`, and that index if it is wanted."""
    for name in places.keys() - columns.keys():
        (index,) = named_range(schema).values()
        columns[name] = arrow_numbers(index["start"] + index["step"] * np.arange(row, row + length))
    return columns
