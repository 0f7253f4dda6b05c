"""What pandas records in an Arrow schema: categories, and a named index that it does not store."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from auditor.data.frame import arrow_numbers


def _pandas(schema: pa.Schema, key: str) -> list[Any]:
    return list((schema.pandas_metadata or {}).get(key, []))


def categorical_in(schema: pa.Schema, places: Mapping[str, int]) -> frozenset[str]:
    fields = {field.name for field in schema if pa.types.is_dictionary(field.type)}
    fields |= {
        c.get("field_name") for c in _pandas(schema, "columns") if c.get("pandas_type") == "categorical"
    }
    return frozenset(
        name for name, place in places.items() if place < len(schema) and schema[place].name in fields
    )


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
