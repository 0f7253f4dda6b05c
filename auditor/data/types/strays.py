"""Refuses a column whose cells disagree about its type, before it can turn into a factor."""

import re

from auditor.data.table import Request
from auditor.data.types import dates
from auditor.data.types.evidence import Evidence, Seen
from auditor.data.types.numbers import spelling
from auditor.errors import AuditError

# More distinct numbers than this are a measurement, however many words lie among them.
MOST_NUMBER_LEVELS = 20
_QUANTITY = re.compile(r"[<>~≤≥]? ?[-+]?\d[\d.,]* ?(?:(?:°|[^\W\d])[\w/°.]{0,9})?")


def refuse_strays(name: str, column: Evidence, request: Request) -> None:
    """Returns only if the column may be taken as text."""
    present = column.kinds()
    most = max(present, key=lambda kind: (column.count(kind), kind == "word"))
    if name == request.order and most == "word":
        raise AuditError(
            f"Column '{name}' gives the order, so it must hold numbers or dates, but it has "
            f"{column.seen('word', 'total')}. If that is a date, give its spelling as `date_format` "
            "under `data`, such as %d/%m/%Y. If it means missing, list it under `missing`."
        )
    if name in request.valued and most == "word":
        raise AuditError(
            f"Column '{name}' is used as a number, but holds text such as {column.seen('word', 'total')}. "
            "Use a numeric column. If that text means missing, list it under `missing` in `data`."
        )
    if name not in request.valued:
        if name in request.factors | request.identifiers:
            return
        if most == "date" and not column.details("date").keys() & {"", *dates.DAYS}:
            return
        if most == "word":
            _refuse_measurements(name, column, request)
            return
    if stray := column.seen(*(kind for kind in present if kind != most)):
        raise stray_error(name, stray, most, request)


def stray_error(name: str, stray: Seen, among: str, request: Request) -> AuditError:
    others = f" and {stray.count - 1:,} more such" if stray.count > 1 else ""
    factor = "" if name in request.valued else f" If the column holds categories, write C({name})."
    return AuditError(
        f"Column '{name}' holds {among}s, but has {stray}{others}. Correct the data or, if that means "
        f"missing, list it under `missing` in `data`.{factor}"
    )


def _refuse_measurements(name: str, column: Evidence, request: Request) -> None:
    names = column.names or set()
    numbers = sum(spelling(cell) is not None for cell in names) if column.seen("number") else 0
    if numbers > max(MOST_NUMBER_LEVELS, len(names) - numbers) and (word := column.seen("word")):
        raise stray_error(name, word, "number", request)
    words = names - column.details("marker").keys()
    if (word := column.seen("word")) and words and all(map(_QUANTITY.fullmatch, words)):
        refuse_units(name, word, column, request)


def refuse_units(name: str, example: Seen, column: Evidence, request: Request) -> None:
    """Returns only if the cells are few enough to be levels, such as 36 months and 60 months."""
    if name in request.valued or column.names is None or len(column.names) > MOST_NUMBER_LEVELS:
        raise AuditError(
            f"Column '{name}' holds numbers with units, such as {example}. Remove the units "
            f"from the data or, if these are categories, write C({name})."
        )
