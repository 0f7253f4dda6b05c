"""The ways in which people write that a value is missing."""

import re

# Never a level: a spreadsheet's errors, in the languages it is most used in, and programs' own nulls.
_ALWAYS = re.compile(
    r"#(?:N/[ABD]|NV|SAKNAS!|[¡¿]?(?:DIV/0|VALUE|REF|NAME|NUM|NULL|SPILL|CALC|ERROR|WERT|BEZUG|ZAHL|VALEUR|VALOR)"
    r"[!?])|Err:\d{3}|<NA>|\\N"
)
# Missing among numbers, but maybe a level among words. A dash is left out: accountants mean zero by it.
_AMONG_NUMBERS = frozenset(
    ["?", ".", "..", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "(null)", "none"]
)


def never_a_level(cell: str) -> bool:
    return bool(_ALWAYS.fullmatch(cell))


def is_marker(cell: str) -> bool:
    return cell.lower() in _AMONG_NUMBERS or never_a_level(cell)
