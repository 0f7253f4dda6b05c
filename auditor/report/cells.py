"""How a value reads in a table."""

import numbers
import re
from collections.abc import Iterator, Mapping
from typing import Any

from auditor import wording
from auditor.results import Cell, CellKind, plain

_MOST_NESTED = 12
_CAPITALISED = "Bonferroni White Chow F SE CV VIF GVIF RESET RSE RSS RMSE DFFITS DFBETAS ADF KPSS PSI AIC BIC"
_PROPER_NAMES = {
    "breusch pagan": "Breusch–Pagan",
    "breusch godfrey": "Breusch–Godfrey",
    "durbin watson": "Durbin–Watson",
    "ljung box": "Ljung–Box",
    "jarque bera": "Jarque–Bera",
    "shapiro wilk": "Shapiro–Wilk",
    "dickey fuller": "Dickey–Fuller",
    "engle granger": "Engle–Granger",
    "box cox": "Box–Cox",
    "cooks": "Cook’s",
    "max abs studentized": "largest studentized residual",
    "max abs": "largest",
    "max": "largest",
    "min": "smallest",
    "r2": "R²",
    **{name.lower(): name for name in _CAPITALISED.split()},
}
_PROPER = re.compile(rf"\b({'|'.join(_PROPER_NAMES)})\b")


def is_text(kind: CellKind) -> bool:
    return kind in ("text", "code", "row")


def cell_text(value: Cell, kind: CellKind) -> str:
    if value is None:
        return "" if kind in ("text", "code") else "–"
    if isinstance(value, str):
        return value
    if is_text(kind):
        return f"{value:.12g}"
    if kind == "p":
        return wording.p_value(value)
    if kind == "percent":
        return "–" if value != value else wording.percent(value)
    if isinstance(value, numbers.Integral) or (kind == "count" and value % 1 == 0):
        return f"{value:,.0f}".replace("-", "−")
    return wording.number(float(value))


def statistic_lines(statistics: Mapping[str, Any]) -> list[tuple[str, str]]:
    """A label and a value for each statistic. Keys inside a nested mapping are the data's own names."""
    lines = []
    for key, value in plain(statistics).items():
        label = _PROPER.sub(lambda match: _PROPER_NAMES[match[0]], key.replace("_", " "))
        nested = list(_flattened(label if label == "p" else label[:1].upper() + label[1:], value, _is_p(key)))
        lines += nested[:_MOST_NESTED]
        if len(nested) > _MOST_NESTED:
            lines.append((f"{len(nested) - _MOST_NESTED:,} more", "in audit.json"))
    return lines


def _is_p(key: str) -> bool:
    return key == "p" or key.endswith("_p")


def _flattened(label: str, value: Any, is_p: bool) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        # A record names its own p-value; in a mapping of numbers, `p` may be a column of the data.
        for key, item in value.items():
            if isinstance(item, dict):
                for name, part in item.items():
                    yield from _flattened(f"{label}: {key}, {name}", part, _is_p(name))
            else:
                yield from _flattened(f"{label}: {key}", item, is_p)
    elif isinstance(value, list):
        if value and not any(isinstance(item, dict | list) for item in value):
            yield label, wording.listed((_scalar(item, is_p) for item in value), 4)
    else:
        yield label, _scalar(value, is_p)


def _scalar(value: Any, is_p: bool) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return cell_text(value, "p" if is_p else "number")
