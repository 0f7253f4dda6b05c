"""What the levels of a text column stand for: their order, and their numbers."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from auditor.arrays import Floats
from auditor.data.frame import Kind
from auditor.data.table import Declared
from auditor.data.types.dates import looks_like_a_date, moment, place_in_cycle
from auditor.design.syntax import Node
from auditor.errors import AuditError, suggestion

_WORD = re.compile(r"[^\W\d]{3}\D*")
_GRADE = re.compile(r"[A-Ha-h][-+]?|.*\d.*")  # or a code or a band with a number in it


@lru_cache(maxsize=4096)
def typed_number(text: str, kind: Kind, zone: str = "") -> float:
    """Text from a config as a value of a column of that kind, or NaN."""
    if kind == "date":
        found = moment(text, zone)
        return np.nan if found is None else found
    try:
        return float({"true": "1", "false": "0"}.get(text.lower(), text))
    except ValueError:
        return np.nan


def in_order(levels: Iterable[Any], declared: Declared) -> list[Any]:
    """As the source declares them; else by number, or alphabetical whatever the case, as R mostly sorts."""
    found = sorted(levels, key=lambda v: (v.casefold(), v.swapcase()) if isinstance(v, str) else v)
    if all(np.isfinite(typed_number(str(level), "number")) for level in found):
        found.sort(key=lambda level: typed_number(str(level), "number"))
    places = {level: place for place, level in enumerate(declared.levels)}
    return sorted(found, key=lambda level: places.get(level, len(places)))


def level_numbers(levels: Sequence[str], declared: Declared) -> Floats:
    """Each level's code, or the number or month that it spells; NaN if it has none."""
    numbers = np.array([declared.values.get(level, typed_number(level, "number")) for level in levels], float)
    return place_in_cycle(levels) if np.isnan(numbers).all() else numbers


def ranks(levels: Sequence[str], node: Node, declared: Declared) -> Floats:
    """Numbers by which levels of `node` compare. The last of `levels` is what they are compared with."""
    if declared.levels:
        places = {level: place for place, level in enumerate(declared.levels)}
        if unknown := [level for level in levels if level not in places]:
            hint = suggestion(unknown[0], declared.levels)
            raise AuditError(f"'{unknown[0]}' has no place in the order of the levels of {node.text}. {hint}")
        return np.array([places[level] for level in levels], float)
    instead = f"List the values that you want instead, as in {node.text} in ['{levels[-1]}']."
    if any(map(looks_like_a_date, {levels[0], levels[-1]})):
        moments = np.array([typed_number(level, "date") for level in levels])
        if np.isnan(moments).any():
            unread = levels[int(np.isnan(moments).argmax())]
            raise AuditError(
                f"Cannot put {node.text} in order: '{unread}' is not a date with a year. {instead}"
            )
        return moments
    # low, mid and high are not in alphabetical order, and neither are S, M and L.
    is_level = levels[-1] in levels[:-1]
    if _WORD.fullmatch(levels[-1]) or (is_level and not _GRADE.fullmatch(levels[-1])):
        raise AuditError(f"The data does not say in which order the levels of {node.text} come. {instead}")
    places = {level: place for place, level in enumerate(sorted(set(levels), key=_natural))}
    return np.array([places[level] for level in levels], float)


def _natural(level: str) -> list[tuple[str, float]]:
    """By the numbers within it: <5, 5-9, 10-14."""
    pieces = re.findall(r"(\D*)(\d+(?:\.\d+)?|$)", re.sub(r"^[<>≤≥=$€£ ]+", "", level.casefold()))
    return [(text, float(number or -1)) for text, number in pieces]
