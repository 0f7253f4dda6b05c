"""Numbers as people write them: either decimal mark, groups of thousands, units and brackets."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np
import pyarrow as pa

from auditor.arrays import Floats
from auditor.data.frame import arrow_numbers, numpy_numbers
from auditor.data.types.markers import FLAG
from auditor.data.types.shapes import shapes_of

Mark = Literal[".", ","]
MARKS: tuple[Mark, Mark] = (".", ",")

_UNIT = (
    r"%|[A-Z]{0,2}\$|[€£¥￥₹₩₽₺₪₫฿₱₦₴円元]|zł|Kč|kr(?:\.(?!\d))?|"
    r"USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|BRL|MXN|ZAR"
)
_DIGITS = r"(?P<digits>[.,]?[0-9](?:[0-9.,'’ ]*[0-9])?(?:\.?[eE][-+]?[0-9]+)?)"
_DRESS = rf"(?:{_UNIT}|[-+−–() ]){{0,6}}"
_NUMBER = re.compile(rf"(?P<before>{_DRESS}){_DIGITS}\.?(?P<after>{_DRESS})")
# Statistical offices mark a figure as provisional, estimated or revised.
_FLAGGED = re.compile(rf"(?P<number>.*\d)(?: {FLAG}| ?\({FLAG}\)| ?\[{FLAG}\]| ?\*{{1,3}})")
_INFINITY = re.compile(r"[-+]?inf(?:inity)?", re.IGNORECASE)
# What may stand around the digits once units and spaces are gone, and the sign that it gives.
_SIGNS = {"|": 1, "+|": 1, "-|": -1, "−|": -1, "–|": -1, "|-": -1, "(|)": -1}
_GROUPED = r"[1-9]\d{0,2}(?P<gap>[_'’ ])\d{3}(?:(?P=gap)\d{3})*|[1-9]\d?(?:_\d\d)+_\d{3}"
_WELL_FORMED = re.compile(rf"(?:\d*|{_GROUPED})(?:\.\d*)?(?:[eE][-+]?\d+)?")
_AS_POINT = {".": str.maketrans(",", "_"), ",": str.maketrans(".,", "_.")}


@dataclass(frozen=True)
class Spelling:
    digits: str
    marks: tuple[Mark, ...]  # the decimal marks under which the digits make sense
    sign: int = 1
    unit: str = ""
    dressed: bool = False  # more than a CSV parser takes for a number
    flag: str = ""


@lru_cache(maxsize=8192)
def spelling(shape: str) -> Spelling | None:
    if _INFINITY.fullmatch(shape):
        return Spelling("", MARKS, -1 if shape[0] == "-" else 1)
    if not (found := _NUMBER.fullmatch(shape)):
        bare = spelling(flagged["number"]) if (flagged := _FLAGGED.fullmatch(shape)) else None
        return replace(bare, dressed=True, flag=shape[flagged.end("number") :]) if bare and flagged else None
    digits, dress = found["digits"], f"{found['before']}|{found['after']}"
    units = re.findall(_UNIT, dress)
    sign = _SIGNS.get(re.sub(f"{_UNIT}| ", "", dress))
    marks = tuple(mark for mark in MARKS if _WELL_FORMED.fullmatch(digits.translate(_AS_POINT[mark])))
    if sign is None or len(units) > 1 or not marks:
        return None
    dressed = (
        dress not in ("|", "-|", "+|")
        or len(re.findall(r"[.,]", digits)) > 1
        or bool(set(digits) & set(" '’"))
    )
    return Spelling(digits, marks, sign, "".join(units), dressed)


def read_numbers(cells: pa.Array, mark: Mark) -> Floats:
    """NaN for a cell that is no number under this decimal mark. 12% is 0.12."""
    import pyarrow.compute as pc

    shapes = shapes_of(cells)
    spellings = [
        found if (found := spelling(shape)) and mark in found.marks else None for shape in shapes.names
    ]
    divisors = [(s.sign * (100 if s.unit == "%" else 1)) if s else np.nan for s in spellings]
    has_digits = np.array([bool(s and s.digits) for s in spellings], bool)[shapes.codes]
    digits = cells if has_digits.all() else cells.take(arrow_numbers(np.flatnonzero(has_digits)))
    gaps = {",": ".", ".": ","}[mark]
    if any(s and s.dressed for s in spellings):
        digits, gaps = pc.extract_regex(digits, _DIGITS).field(0), gaps + " '’"
    for old, new in [*((gap, "") for gap in gaps), *([(",", ".")] if mark == "," else [])]:
        if any(old in shape for shape in shapes.names):
            digits = pc.replace_substring(digits, old, new)
    sizes = np.full(len(cells), np.inf)
    sizes[has_digits] = np.abs(numpy_numbers(digits.cast(pa.float64()), np.nan))
    values: Floats = sizes / np.array(divisors, float)[shapes.codes]
    return values
