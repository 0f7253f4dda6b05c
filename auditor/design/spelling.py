"""Levels that are spelled almost alike: in the data, or in the config and the data."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import takewhile

from auditor.config import Config
from auditor.data.frame import Frame, Labels
from auditor.data.table import Declared, Loaded
from auditor.design.expressions import underlying_column
from auditor.design.functions import walk
from auditor.design.syntax import Node
from auditor.errors import AuditError

Twins = tuple[tuple[str, ...], ...]

# One letter tells short words and codes apart: west and wet, GOOG and GOOGL.
_SHORTEST_SWAP, _SHORTEST_SLIP, _SHORTEST_WRONG_LETTER, _LONGEST_CODE = 3, 4, 5, 5
_KEYS, _VOWELS = "qwertyuiop asdfghjkl zxcvbnm", "aeiouy"
_ROMAN = re.compile("[ivx]+")
_MOST_CHECKED = 20  # absent values of one column; a longer list was not typed by hand


def _gist(level: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", level).casefold().rstrip(".,;。").split())


def twins(levels: Iterable[str]) -> Twins:
    """The sets of levels that differ only in case, spacing, letter width or a final stop."""
    spellings: dict[str, list[str]] = {}
    for level in levels:
        spellings.setdefault(_gist(level), []).append(level)
    return tuple(sorted(tuple(sorted(same)) for same in spellings.values() if len(same) > 1))


def _words(level: str) -> list[str]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", _gist(level)) if not unicodedata.combining(c))
    return [word.lstrip("0") or "0" for word in re.findall(r"\d+|[^\W\d_]+|(?<!\w)-|-$|[^\w\s.'’-]", plain)]


def _shared_start(a: str, b: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, a, b)))


def _is_slip(typed: str, meant: str, is_code: bool) -> bool:
    """Two letters swapped, or one added, dropped or wrong."""
    length = max(len(typed), len(meant))
    if not (typed + meant).isalpha() or _ROMAN.fullmatch(typed + meant):
        return False
    head = _shared_start(typed, meant)
    tail = _shared_start(typed[head:][::-1], meant[head:][::-1])
    ours, theirs = typed[head : len(typed) - tail], meant[head : len(meant) - tail]
    if len(ours) == 2 and ours == theirs[::-1]:
        return length >= _SHORTEST_SWAP + is_code
    if is_code or length < _SHORTEST_SLIP:
        return False
    if len(ours) == len(theirs) == 1:  # the next key or another vowel; Iceland is no slip for Ireland
        is_near = ours + theirs in _KEYS or theirs + ours in _KEYS or (ours in _VOWELS and theirs in _VOWELS)
        return length >= _SHORTEST_WRONG_LETTER and head > 0 and is_near
    return len(ours + theirs) == 1 and (head > 0 or length > _SHORTEST_SLIP)


def is_near_miss(typed: str, level: str) -> bool:
    """Another number is another value: store 17 is no slip for store 18."""
    ours, theirs = _words(typed), _words(level)
    if ours == theirs or ("".join(ours) == "".join(theirs) and "".join(ours).isalpha()):
        return True
    differing = [(a, b) for a, b in zip(ours, theirs, strict=False) if a != b]
    is_code = typed.isupper() and len(typed) <= _LONGEST_CODE
    return len(ours) == len(theirs) and len(differing) == 1 and _is_slip(*differing[0], is_code)


def _named_levels(expressions: Iterable[Node]) -> Iterator[tuple[str, str]]:
    for node in (inner for expression in expressions for inner in walk(expression)):
        if node.applies("==", "!=", "in", "not in"):
            for side, other in (node.args, node.args[::-1]):
                if name := underlying_column(side):
                    yield from ((name, item.name) for item in other.choices if item.kind == "text")


def named_twins(loaded: Loaded, condition: Node) -> dict[str, Twins]:
    """The sets of twins of which a filter names some and not the others."""
    named: dict[str, set[str]] = {}
    for name, value in _named_levels([condition]):
        named.setdefault(name, set()).add(value)
    return {
        name: tuple(
            same for same in twins(loaded.levels.get(name, ())) if 0 < len(values & set(same)) < len(same)
        )
        for name, values in named.items()
    }


def _matches(levels: Collection[str], named: Sequence[str]) -> dict[str, str]:
    """Each named value that is a level, with itself; the others, with a level that they nearly are."""
    found = {value: value for value in named if value in levels}
    for value in [value for value in named if value not in levels][:_MOST_CHECKED]:
        digits = re.findall("[1-9]", value)
        alike = (level for level in levels if all(digit in level for digit in digits))
        if near := sorted(level for level in alike if level not in named and is_near_miss(value, level)):
            found[value] = near[0]
    return found


def _matches_in(frame: Frame, name: str, named: Sequence[str]) -> dict[str, str]:
    values = frame.columns[name]
    return _matches(set(values.names), named) if isinstance(values, Labels) else {}


def refuse_near_misses(loaded: Loaded, expressions: Iterable[Node], config: Config) -> None:
    """A value that is merely absent is no fault."""
    pairs = [*_named_levels(expressions)]
    pairs += [(config.id, str(value)) for item in config.exclude for value in item.ids if config.id]
    for name in dict.fromkeys(name for name, _ in pairs if loaded.kinds.get(name) == "text"):
        named = list(
            dict.fromkeys(
                value
                for column, value in pairs
                if column == name and value not in loaded.blanks.get(name, ())
            )
        )
        declared = loaded.declared.get(name, Declared()).levels
        found = [_matches({*declared, *loaded.levels.get(name, ())}, named)]
        if name not in loaded.levels:
            found += loaded.parts.map(partial(_matches_in, name=name, named=named))
        for value in named:
            near = {matches[value] for matches in found if value in matches}
            if near and value not in near:
                raise AuditError(
                    f"The config names '{value}', but column '{name}' has no such value. "
                    f"Did you mean '{min(near)}'? If both are real, name both in the config."
                )
