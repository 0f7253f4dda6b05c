"""Text cells reduced to their shapes, so that a million numbers need only a few dozen looks.

A shape is a cell with its digits turned to 9, bar a zero that starts or ends a run of digits:
`$1,250.05` has the shape `$9,990.09`.
"""

from typing import Any

import numpy as np
import pyarrow as pa

from auditor.data.frame import Labels, numpy_numbers

# Up to this many cells, Python is quicker than importing Arrow's kernels.
FEW = 4000


def contents(cells: pa.Array) -> tuple[Any, Any]:
    """The bytes of an array of strings, and where in them each string starts and the last ends."""
    if not len(cells):
        return np.zeros(0, np.uint8), np.zeros(1, np.int32)
    _, offsets, data = cells.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    return np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0]


def encoded(cells: pa.Array) -> Labels:
    if len(cells) <= FEW:
        return Labels(np.arange(len(cells), dtype=np.int32), cells).renamed(cells.to_pylist())
    dictionary = cells.dictionary_encode()
    return Labels(numpy_numbers(dictionary.indices, -1), dictionary.dictionary)


def shapes_of(cells: pa.Array) -> Labels:
    text, bounds = contents(cells)
    digit = (text >= ord("0")) & (text <= ord("9"))
    joined = np.zeros(len(text) + 1, bool)  # whether digits lie on both sides of each gap between bytes
    joined[1:-1] = digit[1:] & digit[:-1]
    joined[bounds] = False
    hidden = digit & ((text != ord("0")) | (joined[:-1] & joined[1:]))
    shapes = np.where(hidden, np.uint8(ord("9")), text)
    return encoded(pa.StringArray.from_buffers(len(cells), pa.py_buffer(bounds), pa.py_buffer(shapes)))
