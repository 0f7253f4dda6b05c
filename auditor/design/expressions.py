"""Evaluates an expression on a frame. Columns and functions have separate namespaces."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from auditor.arrays import Floats
from auditor.data.frame import Column, Frame, Kind, Labels, is_missing, spell, spelled
from auditor.design import functions
from auditor.design.functions import ELEMENTWISE, EXTREMES, FACTORS, SHIFTS, operands
from auditor.design.syntax import COMPARISONS, Node
from auditor.errors import AuditError

_ARITHMETIC = {"*": np.multiply, "/": np.divide, "^": np.power, "%%": np.mod}
_COMPARE = dict(
    zip(
        COMPARISONS,
        (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge),
        strict=True,
    )
)
_LOGICAL = (*COMPARISONS, "in", "not in", "and", "or", "not")


def slot(node: Node) -> str:
    """The frame column that holds a data column, or a lag or difference worked out beforehand."""
    return node.name if node.kind == "column" else f"\0{node.text}"


def is_transparent(node: Node) -> bool:
    return node.kind == "brackets" or node.calls("I", "offset", *FACTORS)


def require_finite(node: Node, values: Floats, frame: Frame) -> None:
    """Refuses a value that is not a number although all that went into it is there."""
    bad = ~np.isfinite(values)
    if not bad.any():
        return
    inputs = functions.inputs_of(node)
    for needed in inputs:
        bad &= ~is_missing(frame.columns[slot(needed)])
    if bad.any():
        at = np.flatnonzero(bad)[np.argmin(frame.rows[bad])]
        cells = [f"{i.label} = {spelled(frame.columns[slot(i)][at : at + 1])[0]}" for i in inputs[:4]]
        raise AuditError(
            f"{node.label} is not a finite number in row {frame.rows[at]}, "
            f"where {' and '.join(cells) or 'it is'}. "
            "Correct the data, change the expression, or leave such rows out with `where`."
        )


@dataclass(frozen=True)
class Scope:
    kinds: Mapping[str, Kind]
    learned: Mapping[str, Any] = field(default_factory=dict)  # by the text of the call that learned it

    def kind(self, node: Node) -> Kind:
        if node.kind == "column":
            return self.kinds[node.name]
        if node.kind == "text":
            return "text"
        if node.kind == "boolean" or node.applies(*_LOGICAL) or node.calls("is.na"):
            return "boolean"
        if is_transparent(node) or node.calls("lag"):
            return self.kind(node.args[0])
        if node.calls("ifelse") and {self.kind(branch) for branch in node.args[1:]} == {"text"}:
            return "text"
        return "number"

    def is_factor(self, node: Node) -> bool:
        return node.calls(*FACTORS) or self.kind(node) in ("text", "boolean")

    def column(self, node: Node, frame: Frame) -> Column:
        with np.errstate(all="ignore"):
            value = self._value(node, frame)
        if isinstance(value, str):
            return Labels.of(np.zeros(len(frame), np.int32), [value])
        return value if isinstance(value, Labels) or np.ndim(value) else np.full(len(frame), value)

    def numbers(self, node: Node, frame: Frame) -> Floats:
        values = self.column(node, frame)
        if isinstance(values, Labels):
            raise AuditError(f"'{node.label}' is text, and a number is needed here.")
        return values

    def _value(self, node: Node, frame: Frame) -> Any:
        if node.kind == "column" or node.calls(*SHIFTS):
            return frame.columns[slot(node)]
        if node.kind in ("number", "boolean"):
            return np.float64(node.name)
        if node.kind == "text":
            return node.name
        if is_transparent(node):
            return self._value(operands(node)[0], frame)
        if node.applies(*COMPARISONS):
            return self._compared(node.name, node.args[0], node.args[1], frame)
        if node.applies("in", "not in"):
            subject, choices = node.args
            items = choices.args if choices.kind == "list" else [choices]
            found = reduce(np.maximum, (self._compared("==", subject, i, frame=frame) for i in items), 0.0)
            return found if node.name == "in" else 1 - found
        if node.calls("is.na"):
            return is_missing(self.column(operands(node)[0], frame)) * 1.0
        if node.calls("ifelse"):
            return self._chosen(node, frame)
        if node.kind in ("dot", "list") or node.applies(":", "~") or node.calls(*functions.BASES):
            raise AuditError(f"'{node.text}' has no meaning inside an expression.")
        return self._computed(node, [self._number(child, node, frame) for child in operands(node)])

    def _number(self, node: Node, within: Node, frame: Frame) -> Any:
        if self.kind(node) == "text":
            raise AuditError(f"In {within.text}, {node.text} is text, and a number is needed.")
        return self._value(node, frame)

    def _computed(self, node: Node, values: list[Any]) -> Any:
        if node.kind == "call":
            if node.name in EXTREMES:
                return reduce(EXTREMES[node.name], values)
            if node.name in ELEMENTWISE:
                base = functions.settings(node).get("base")
                result = ELEMENTWISE[node.name](values[0])
                return result if base is None else result / np.log(functions.constant(base, node))
            if node.text not in self.learned:
                raise AuditError(f"{node.text} is learned from the fitted rows, so it cannot be used here.")
            centre, spread = self.learned[node.text]
            return (values[0] - centre) / spread
        if node.name == "+":
            return reduce(np.add, values)
        if node.name == "negate":
            return -values[0]
        if node.name in _ARITHMETIC:
            return _ARITHMETIC[node.name](*values)
        # Three-valued logic, as in R and SQL: `missing or true` is true.
        truths = [np.sign(np.abs(value)) for value in values]
        if node.name == "not":
            return 1 - truths[0]
        deciding = float(node.name == "or")
        return np.where((truths[0] == deciding) | (truths[1] == deciding), deciding, np.maximum(*truths))

    def _chosen(self, node: Node, frame: Frame) -> Any:
        test, yes, no = operands(node)
        truth = self.numbers(test, frame)
        if self.kind(node) != "text":
            chosen = np.where(truth != 0, self._number(yes, node, frame), self._number(no, node, frame))
            return np.where(np.isnan(truth), np.nan, chosen)
        branches: list[Any] = [self.column(yes, frame), self.column(no, frame)]
        both = Labels.concat(branches)
        codes = np.where(truth != 0, both.codes[: len(frame)], both.codes[len(frame) :])
        return Labels(np.where(np.isnan(truth), -1, codes), both.levels)

    def _compared(self, name: str, left: Node, right: Node, frame: Frame) -> Any:
        compare = _COMPARE[name]
        a, b = self._comparable(left, right, frame), self._comparable(right, left, frame)
        if not any(isinstance(side, Labels | str) for side in (a, b)):
            return np.where(np.isnan(a) | np.isnan(b), np.nan, compare(a, b))
        if isinstance(a, Labels) and isinstance(b, str):
            *levels, value = (
                _in_their_order([*a.names, b], left) if name not in ("==", "!=") else [*a.names, b]
            )
            return a.looked_up(np.array([compare(level, value) for level in levels], float), np.nan)
        if isinstance(a, str) and isinstance(b, Labels):
            return self._compared(name.translate(str.maketrans("<>", "><")), right, left, frame)
        if not all(isinstance(side, Labels | str) for side in (a, b)):
            raise AuditError(f"Cannot compare {left.text} with {right.text}: one is text and one is not.")
        sides: list[Any] = [
            s if isinstance(s, Labels) else Labels.of(np.zeros(len(frame), int), [s]) for s in (a, b)
        ]
        both = Labels.concat(sides)
        ranks = both.looked_up(np.argsort(np.argsort(both.names)).astype(float), np.nan).reshape(2, -1)
        return np.where(np.isnan(ranks).any(axis=0), np.nan, compare(*ranks))

    def _comparable(self, node: Node, other: Node, frame: Frame) -> Any:
        """A literal takes the type of what it is compared with."""
        wanted = self.kind(other)
        if node.kind == "number" and wanted == "text":
            return spell(float(node.name))
        if wanted == "date" and node.kind != "text" and not functions.inputs_of(node):
            raise AuditError(
                f"{other.text} holds dates. Compare it with a quoted date, such as '2024-01-31'."
            )
        if node.kind != "text" or wanted == "text":
            return self._value(node, frame)
        value = typed_number(node.name, wanted)
        if np.isnan(value):
            held = "dates, written like '2024-01-31'" if wanted == "date" else f"{wanted}s"
            raise AuditError(f"Cannot compare {other.text} with {node.text}: it holds {held}.")
        return value


def _in_their_order(texts: list[str], node: Node) -> list[Any]:
    """Months and quarters that are held as levels must not be put in alphabetical order."""
    from auditor.data.types.dates import looks_like_a_date

    if not any(map(looks_like_a_date, {texts[0], texts[-1]})):
        return texts
    moments = [typed_number(text, "date") for text in texts]
    if unread := [text for text, found in zip(texts, moments, strict=True) if np.isnan(found)]:
        raise AuditError(
            f"Cannot put {node.text} in order: '{unread[0]}' is not a date with a year. "
            f"List the values that you want instead, as in {node.text} in ['{texts[0]}']."
        )
    return moments


@lru_cache(maxsize=4096)
def typed_number(text: str, kind: Kind) -> float:
    """Text from a config as a value of a column of that kind, or NaN."""
    if kind == "date":
        from auditor.data.types.dates import moment

        found = moment(text)
        return np.nan if found is None else found
    try:
        return float({"true": "1", "false": "0"}.get(text.lower(), text))
    except ValueError:
        return np.nan
