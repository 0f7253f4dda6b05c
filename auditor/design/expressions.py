"""Evaluates an expression on a frame. Columns and functions have separate namespaces."""

import operator
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from auditor.arrays import Floats, Mask
from auditor.data.frame import Column, Frame, Kind, Labels, is_missing, spell, spelled
from auditor.data.table import Declared
from auditor.design import functions
from auditor.design.functions import ELEMENTWISE, EXTREMES, FACTORS, SHIFTS, operands
from auditor.design.levels import level_numbers, ranks, typed_number
from auditor.design.syntax import COMPARISONS, Node, literal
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
    """The frame column that holds a data column, or an expression whose values are given, such as a lag."""
    return node.name if node.kind == "column" else f"\0{node.text}"


def is_transparent(node: Node) -> bool:
    return node.kind == "brackets" or node.calls("I", "offset", *FACTORS)


def underlying_column(node: Node) -> str | None:
    """The column whose own values an expression gives."""
    if is_transparent(node) or node.calls("lag"):
        return underlying_column(node.args[0])
    return node.name if node.kind == "column" else None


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
            "Correct the data, change the expression, list a code under `missing`, or leave such "
            "rows out with `where`."
        )


@dataclass(frozen=True)
class Scope:
    kinds: Mapping[str, Kind]
    learned: Mapping[str, Any] = field(default_factory=dict)  # by the text of the call that learned it
    declared: Mapping[str, Declared] = field(default_factory=dict)
    blanks: Mapping[str, Set[str]] = field(default_factory=dict)  # what was read as missing, by column
    filtering: bool = False  # as in `where`, for which a blank cell is known to differ from any word

    def declared_for(self, node: Node) -> Declared:
        return self.declared.get(underlying_column(node) or "", Declared())

    def holds(self, condition: Node, frame: Frame) -> Floats:
        """For `where`: 1 or 0, or NaN where a missing value leaves it open."""
        return np.sign(np.abs(replace(self, filtering=True).numbers(condition, frame)))

    def lacking(self, requirements: Iterable[Node], frame: Frame) -> Iterator[tuple[Node, Mask]]:
        """Each input, with the rows that cannot do without it and do not have it."""
        for node in requirements:
            inputs, unknown = functions.inputs_of(node), np.array(True)
            if inputs != (node,):
                # Whatever scale() is yet to learn, it leaves the same rows missing.
                unlearned = {inner.text: [0.0, 1.0] for inner in functions.walk(node)}
                unknown = is_missing(replace(self, learned={**unlearned, **self.learned}).column(node, frame))
            yield from ((needed, unknown & is_missing(frame.columns[slot(needed)])) for needed in inputs)

    def kind(self, node: Node) -> Kind:
        if node.kind == "column":
            return self.kinds[node.name]
        if node.kind == "text":
            return "text"
        if node.kind == "boolean" or node.applies(*_LOGICAL) or node.calls("is.na"):
            return "boolean"
        if is_transparent(node) or node.calls("lag"):
            return self.kind(node.args[0])
        if node.calls("ifelse"):
            kinds = {self.kind(branch) for branch in node.args[1:] if branch.kind != "number"}
            if kinds == {"text"}:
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
        return self._as_numbers(values, node) if isinstance(values, Labels) else values

    def _as_numbers(self, values: Labels, node: Node) -> Floats:
        values = values.compacted()
        numbers = level_numbers(values.names, self.declared_for(node))
        if np.isnan(numbers).any():
            word = values.names[int(np.isnan(numbers).argmax())]
            raise AuditError(f"{node.text} is text, such as '{word}', and a number is needed here.")
        return np.asarray(values.looked_up(numbers, np.nan))

    def _value(self, node: Node, frame: Frame) -> Any:
        if node.kind == "column" or node.calls(*SHIFTS) or slot(node) in frame.columns:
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
            subject, items = node.args[0], node.args[1].choices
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
        if node.kind == "text":
            raise AuditError(f"In {within.text}, {node.text} is text, and a number is needed.")
        return self.numbers(node, frame) if self.kind(node) == "text" else self._value(node, frame)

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
        branches: list[Any] = [self.column(self._as_level(*sides), frame) for sides in ((yes, no), (no, yes))]
        both = Labels.concat(branches)
        codes = np.where(truth != 0, both.codes[: len(frame)], both.codes[len(frame) :])
        return Labels(np.where(np.isnan(truth), -1, codes), both.levels)

    def _as_level(self, node: Node, other: Node) -> Node:
        """Beside a factor, a number is the code of one of its levels."""
        if node.kind != "number":
            return node
        by_code = {code: label for label, code in self.declared_for(other).values.items()}
        return literal(by_code.get(float(node.name)) or spell(float(node.name)))

    def _compared(self, name: str, left: Node, right: Node, frame: Frame) -> Any:
        is_equality = name in ("==", "!=")
        subject, value = (right, left) if left.kind == "text" else (left, right)
        blanks = {"", *self.blanks.get(underlying_column(subject) or "", ())}
        if is_equality and value.kind == "text" and value.name in blanks:
            return (is_missing(self.column(subject, frame)) == (name == "==")) * 1.0
        if self.kind(left) == self.kind(right) == "text":
            a, b = self._as_ranks(left, right, frame, is_equality)
        else:
            a, b = (self._comparable(*sides, frame, is_equality) for sides in ((left, right), (right, left)))
        found = _COMPARE[name](a, b) * 1.0
        if is_equality and self.filtering and value.kind == "text":
            return found
        return np.where(np.isnan(a) | np.isnan(b), np.nan, found)

    def _as_ranks(self, left: Node, right: Node, frame: Frame, is_equality: bool) -> list[Floats]:
        """Two texts as numbers that compare as they do."""
        sides: list[Any] = [
            Labels.of(np.zeros(1, int), [side.name]) if side.kind == "text" else self.column(side, frame)
            for side in (left, right)
        ]
        subject, (own, other) = (right, sides[::-1]) if left.kind == "text" else (left, sides)
        levels = own.names + other.names
        keys = np.arange(len(levels), dtype=float)
        if levels and not is_equality:
            keys = ranks(levels, subject, self.declared_for(subject))
        by_level = dict(zip(levels, keys.tolist(), strict=True))
        return [side.looked_up(np.array([by_level[n] for n in side.names], float), np.nan) for side in sides]

    def _comparable(self, node: Node, other: Node, frame: Frame, is_equality: bool) -> Any:
        """A literal takes the type of what it is compared with, and a level stands for its number."""
        wanted, declared = self.kind(other), self.declared_for(other)
        spellings = declared.values
        if node.name in spellings and (node.kind == "text" or (node.kind == "number" and declared.periods)):
            return spellings[node.name]
        if wanted == "date" and node.kind != "text" and not functions.inputs_of(node):
            raise AuditError(
                f"{other.text} holds dates. Compare it with a quoted date, such as '2024-01-31'."
            )
        if node.kind == "text":
            value = typed_number(node.name, wanted, declared.zone)
            # A column that is blank throughout was taken for numbers, for want of any sign.
            if np.isnan(value) and not is_missing(self.column(other, frame)).all():
                held = "dates, written like '2024-01-31'" if wanted == "date" else f"{wanted}s"
                raise AuditError(f"Cannot compare {other.text} with {node.text}: it holds {held}.")
            return value
        values = self._value(node, frame)
        if not isinstance(values, Labels):
            return values
        if not is_equality:
            return self._as_numbers(values, node)
        numbers = level_numbers(values.names, self.declared_for(node))
        numbers = np.where(np.isnan(numbers), np.inf, numbers)  # a word equals no number
        return values.looked_up(numbers, np.nan)
