"""Numbers and lists as a reader wants them in a sentence or a table."""

import math
from collections.abc import Iterable

_LARGEST_RATIO = 100  # past it the digits tell a reader nothing more


def number(value: float | None, digits: int = 3) -> str:
    """`digits` significant digits, keeping every digit before the point up to a billion."""
    if value is None or math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if value == 0:
        return "0"
    rounded = float(f"{value:.{digits}g}")
    if not 1e-4 <= abs(rounded) < 1e9:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        return f"{mantissa}e{int(exponent)}".replace("-", "−")
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(rounded))))
    return f"{value:,.{decimals}f}".replace("-", "−")


def percent(share: float) -> str:
    size = abs(share)
    if 0 < size < 0.0005:
        return "under 0.1%"
    if size > _LARGEST_RATIO:
        return f"{'over ' if share > 0 else 'below −'}{_LARGEST_RATIO:,.0%}"
    decimals = 1 if 0 < size < 0.095 or 0.99 < size < 1 else 0
    return f"{share:,.{decimals}%}".replace("-", "−")


def times(ratio: float) -> str:
    return f"over {_LARGEST_RATIO} times" if ratio > _LARGEST_RATIO else f"{number(ratio, 2)} times"


def p_value(p: float | None) -> str:
    """A p-value for a table cell."""
    if p is None or math.isnan(p):
        return "–"
    return "< 0.0001" if p < 1e-4 else f"{p:.4f}" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_clause(p: float) -> str:
    """A p-value for a sentence: 'p = 0.03' or 'p < 0.0001'."""
    text = p_value(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 5) -> str:
    """'a, b and c', cut to `most` with a count of the rest."""
    names = [str(item) for item in items]
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
