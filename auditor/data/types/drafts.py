"""A column as a source gives it, turned into numbers if it is typed and into tidy labels if not."""

import unicodedata
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import types

from auditor.arrays import Floats
from auditor.data.frame import Column, Kind, Labels, arrow_numbers, arrow_strings, numpy_numbers, spell
from auditor.data.types.dates import typed_days
from auditor.data.types.shapes import FEW, contents, encoded
from auditor.errors import AuditError

# A float holds every whole number below this.
EXACT = 2.0**53
_EXACT_POWERS = 10.0 ** np.arange(23)

_SPACES = str.maketrans("\xa0\u202f\u2009", "   ", "\0\u200b\ufeff")


def tidied(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.translate(_SPACES)).strip()


def _tidy(labels: Labels, missing: Collection[str]) -> Labels:
    text, bounds = contents(labels.levels)
    if not missing and np.diff(bounds).all():
        ends = np.concatenate([text[bounds[:-1]], text[bounds[1:] - 1]])
        if (ends > ord(" ")).all() and text.all() and (text < 128).all():
            return labels
    names = map(tidied, labels.names)
    return labels.renamed([name if name and name not in missing else None for name in names])


def without_codes(values: Floats, missing: Collection[str]) -> Floats:
    """A code such as -999 means missing however it is spelled."""
    for code in missing:
        with suppress(ValueError):
            values = np.where(values == float(code), np.nan, values)
    return values


def _is_text(type: pa.DataType) -> bool:
    tests = (
        types.is_string,
        types.is_large_string,
        types.is_string_view,
        types.is_binary,
        types.is_large_binary,
    )
    return any(test(type) for test in tests)


def _strings(array: pa.Array) -> pa.Array:
    if types.is_large_string(array.type) and len(array) <= FEW and not array.null_count:
        return arrow_strings(array.to_pylist())
    return array if types.is_string(array.type) else array.cast(pa.string())


def _periods(array: pa.Array) -> pa.Array:
    import pandas as pd

    return pa.Array.from_pandas(pd.PeriodDtype(array.type.freq).__from_arrow__(array).to_timestamp())


def as_typed(narrow: Floats) -> Floats:
    """Floats of 32 or 16 bits as the decimals that they stand for: 0.2, and not 0.20000000298."""
    wide = narrow.astype(float)
    # With this many places decimals are further apart than these floats, so at most one rounds to each.
    places = np.floor((np.finfo(narrow.dtype).nmant + 1 - np.frexp(narrow)[1]) * np.log10(2)).astype(np.int16)
    scale = _EXACT_POWERS.take(places, mode="clip")
    decimal = np.rint(wide * scale) / scale
    return np.where(decimal.astype(narrow.dtype) == narrow, decimal, wide)


def _typed(array: pa.Array) -> tuple[Floats, Kind]:
    type = array.type
    if types.is_null(type):
        return np.full(len(array), np.nan), "number"
    if types.is_boolean(type):
        return _typed(array.cast(pa.int8()))[0], "boolean"
    if types.is_timestamp(type) or types.is_date(type):
        return typed_days(array), "date"
    if types.is_duration(type):
        return _typed(array.cast(pa.duration("us"), safe=False).view(pa.int64()))[0] / 864e8, "number"
    if types.is_decimal(type):  # through text, which rounds correctly where Arrow's own cast does not
        array = array.cast(pa.string()).cast(pa.float64())
    elif not (types.is_floating(type) or types.is_integer(type)):
        raise pa.ArrowNotImplementedError
    if types.is_float32(type) or types.is_float16(type):
        return as_typed(numpy_numbers(array, np.nan).astype(type.to_pandas_dtype(), copy=False)), "number"
    if array.null_count and not types.is_float64(array.type):
        array = array.cast(pa.float64(), safe=False)
    return numpy_numbers(array, np.nan).astype(float, copy=False), "number"


def _draft(array: pa.Array, as_text: bool, missing: Collection[str]) -> tuple[Column, Kind]:
    if isinstance(array, pa.ExtensionArray):
        if array.type.extension_name == "pandas.period":
            array = _periods(array)
        else:
            array = arrow_of(array.to_pylist())
    if types.is_dictionary(array.type):
        if _is_text(array.type.value_type) and not array.dictionary.null_count:
            indices = (
                array.indices.cast(pa.int32())
                if types.is_unsigned_integer(array.type.index_type)
                else array.indices
            )
            labels = Labels(
                numpy_numbers(indices, -1).astype(np.int32, copy=False), _strings(array.dictionary)
            )
            return _tidy(labels.compacted(), missing), "text"
        array = array.dictionary_decode()
    if types.is_time(array.type):
        array = arrow_of(array.to_pylist())
    if _is_text(array.type) or (as_text and types.is_integer(array.type)):
        return _tidy(encoded(_strings(array)), missing), "text"
    if as_text and types.is_decimal(array.type) and not array.type.scale:
        return _tidy(encoded(_strings(array)), missing), "text"
    values, kind = _typed(array)
    if kind == "number":
        values = without_codes(values, missing)
    if not as_text:
        return values, kind
    distinct, codes = np.unique(values, return_inverse=True)
    names = [None if np.isnan(value) else spell(value, kind) for value in distinct.tolist()]
    return _tidy(Labels(codes, arrow_strings([])).renamed(names), missing), "text"


def draft(name: str, array: Any, as_text: bool, missing: Collection[str]) -> tuple[Column, Kind]:
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    try:
        return _draft(array, as_text, missing)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        raise AuditError(
            f"Column '{name}' holds values of type {array.type}, which are not numbers, text or dates. "
            "Convert the column, or leave it out of the config."
        ) from None


def _cell_text(value: Any) -> str:
    if isinstance(value, float | np.floating):
        text = "" if np.isnan(value) else spell(float(value))
        # Among cells of text, a true 1.234 must not pass for a thousand and more.
        return text + "0" if len(text.partition(".")[2]) == 3 else text
    if isinstance(value, bytes | memoryview):
        return bytes(value).hex()
    return "" if value is None else str(value)


def arrow_of(values: Sequence[Any]) -> pa.Array:
    """Python values of any mix of types. All but plain numbers become text, to be settled like any other."""
    kinds = set(map(type, values))
    if str in kinds and len(kinds) > 1:  # a workbook's empty cells are empty strings
        values = [None if type(value) is str and not value else value for value in values]
        kinds = set(map(type, values))
    kinds.discard(type(None))
    if kinds == {timedelta}:
        return arrow_of([None if value is None else value / timedelta(days=1) for value in values])
    if kinds <= {float, int, Decimal}:
        with suppress(OverflowError):
            numbers = np.array(values, float)
            if kinds <= {float} or not (np.abs(numbers) >= EXACT).any():
                return arrow_numbers(numbers)
    if kinds & {list, dict, tuple, set, np.ndarray}:
        return pa.nulls(len(values), pa.list_(pa.null()))
    return arrow_strings([value if type(value) is str else _cell_text(value) for value in values])
