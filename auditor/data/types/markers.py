"""The ways in which people write that a value is missing."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from auditor.config.schema import ALL_COLUMNS, DataSpec, missing_by_column
from auditor.data.headers import folded

# Never a level: a spreadsheet's errors, in the languages it is most used in, and programs' own nulls.
_ALWAYS = re.compile(
    r"#(?:N/[ABD]|NV|SAKNAS!|[¡¿]?(?:DIV/0|VALUE|REF|NAME|NUM|NULL|SPILL|CALC|ERROR|WERT|BEZUG|ZAHL|VALEUR|VALOR)"
    r"[!?])|Err:\d{3}|<NA>|\\N"
)
# Missing among numbers, but maybe a level among words. A dash is left out: accountants mean zero by it.
_AMONG_NUMBERS = frozenset(
    ["?", ".", "..", "...", "…", "---", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "(null)", "none"]
)
# Statistical offices write a colon, maybe with a flag, or the reason's letter in brackets.
FLAG = r"[bcdefnprsuz]{1,3}"
_WITHHELD = re.compile(rf":(?: ?{FLAG})?|\[[cuxz]\]")

SUM = (
    r"(?:grand |sub-? ?)?total[se]?(?: général| general)?|(?:sub|eind)?totaal|totalt|sum|suma"
    r"|(?:zwischen)?summe|sous-total|gesamt(?:summe|ergebnis)?|insgesamt|итого|合計|合计|总计|小計|小计"
)
_TOTAL = re.compile(rf"(?:{SUM})(?:\W.*)?|.*\W(?:{SUM}):?", re.IGNORECASE)
NAMES_A_TOTAL = re.compile(r"tota|sum|gesamt|итого|[合总小][計计]", re.IGNORECASE)  # a quick first look


def is_total(cell: str) -> bool:
    """Such as 'Subtotal', 'Total for 2019' or 'East Total'."""
    return bool(_TOTAL.fullmatch(cell))


def never_a_level(cell: str) -> bool:
    return bool(_ALWAYS.fullmatch(cell))


def is_marker(cell: str) -> bool:
    return cell.lower() in _AMONG_NUMBERS or never_a_level(cell) or bool(_WITHHELD.fullmatch(cell))


@dataclass(frozen=True)
class Listed:
    """The cells that the config says mean missing."""

    everywhere: frozenset[str]
    by_column: Mapping[str, frozenset[str]]

    @classmethod
    def of(cls, spec: DataSpec) -> "Listed":
        by_column: dict[str, frozenset[str]] = {}
        for name, cells in missing_by_column(spec.missing).items():
            by_column[folded(name)] = by_column.get(folded(name), frozenset()) | set(cells)
        return cls(by_column.pop(ALL_COLUMNS, frozenset()), by_column)

    @property
    def anywhere(self) -> frozenset[str]:
        return self.everywhere.union(*self.by_column.values())

    def under(self, column: str) -> frozenset[str]:
        return self.everywhere | self.by_column.get(folded(column), frozenset())

    def settles(self, column: str, cell: str) -> bool:
        """Whether the config speaks of this column or of this cell, so that nothing need be inferred."""
        return folded(column) in self.by_column or any(cell in cells for cells in self.by_column.values())
