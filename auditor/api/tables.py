"""Config keys given from Python, where a source may be a table in memory."""

import os
from collections.abc import Mapping, Sized
from pathlib import Path
from typing import Any

from auditor.config import Config, DataSpec
from auditor.config.document import Document
from auditor.config.reader import build_config
from auditor.errors import AuditError


def config_of(keys: Mapping[str, Any]) -> Config:
    values = {
        key: _source(value, key) if key in ("data", "predict") else value for key, value in keys.items()
    }
    if isinstance(holdout := values.get("holdout"), Mapping) and "data" in holdout:
        values["holdout"] = {**holdout, "data": _source(holdout["data"], "holdout")}
    return build_config(Document(values), Path.cwd())


def is_file_or_query(source: Any) -> bool:
    """A mapping of equal-length columns is a table, even if a column is called `path` or `frame`."""
    if isinstance(source, Mapping):
        return not source or not all(map(_is_column, source.values()))
    return isinstance(source, str | os.PathLike)


def _is_column(value: Any) -> bool:
    return isinstance(value, Sized) and not isinstance(value, str | bytes) and getattr(value, "ndim", 1) == 1


def _source(source: Any, key: str) -> Any:
    if source is None or is_file_or_query(source):
        return source
    plain = isinstance(source, Mapping | list | tuple) or hasattr(source, "dtype")
    return DataSpec(frame=as_pandas(source, key) if plain else source)


def as_pandas(table: Any, key: str = "data") -> Any:
    import pandas as pd
    import pyarrow as pa

    if isinstance(table, pd.DataFrame):
        return table
    try:
        if hasattr(table, "__arrow_c_stream__") and not isinstance(table, pd.Series):
            return pa.table(table).to_pandas()
        if isinstance(table, list | tuple) and all(isinstance(row, str | os.PathLike) for row in table):
            raise ValueError("a list must hold one mapping a row; for several files use a folder or a glob")
        return pd.DataFrame(dict(table) if isinstance(table, Mapping) else table)
    except (ValueError, TypeError) as error:
        raise AuditError(
            f"'{key}' is not a table ({error}). Pass a data frame or a dict of columns."
        ) from None
