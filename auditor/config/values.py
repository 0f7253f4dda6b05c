"""Types that take a value as people type it: any letter case, a lone item for a list, 20% for 0.2."""

import os
import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field


def any_case(*choices: str, **synonyms: str) -> BeforeValidator:
    by_folded = {choice.casefold(): choice for choice in choices} | synonyms
    return BeforeValidator(lambda v: by_folded.get(v.strip().casefold(), v) if isinstance(v, str) else v)


def _scalar(value: Any) -> Any:
    if isinstance(value, date):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if getattr(value, "ndim", None) == 0 else value


def _items(value: Any) -> Any:
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    return list(value) if several and not hasattr(value, "model_fields_set") else [value]


def _cells(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(name): [] if cells is None else _cells(cells) for name, cells in value.items()}
    return [_scalar(item) for item in _items(value)]


def _words(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else _items(value)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty. Give it a value or remove it.")
    return text.strip()


def _location(text: str) -> str:
    if re.search(r"[\x00-\x1f]", text):
        raise ValueError("holds a control character. Put a path with backslashes in single quotes.")
    return text


def _share(value: Any) -> Any:
    percent = re.fullmatch(r"\s*(\d+\.?\d*)\s*%\s*", value) if isinstance(value, str) else None
    return float(percent[1]) / 100 if percent else value


def _day(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.date()
    if isinstance(value, date):
        return value
    # pydantic would read a bare year as seconds since 1970.
    if parts := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)([T ][\d:.Z+-]+)?", str(value)):
        return f"{parts[1]}-{parts[2]:0>2}-{parts[3]:0>2}"
    raise ValueError(f"is '{value}'. Write the date year first, as in 2030-06-30.")


def _switch(value: Any) -> Any:
    word = str(value).casefold() if isinstance(value, str | bool) else None
    return "off" if word in ("off", "false", "no") else {} if word in ("on", "true", "yes") else value


SCALAR = BeforeValidator(_scalar)
ONE_OR_MORE = BeforeValidator(_items)
WORDS = BeforeValidator(_words)  # also "html, pdf"
SWITCH = BeforeValidator(_switch)

Text = Annotated[str, SCALAR, AfterValidator(_not_blank)]
Location = Annotated[Text, AfterValidator(_location)]
CheckName = Annotated[Text, AfterValidator(lambda name: name.lower())]
Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_share)]
Share = Annotated[float, Field(gt=0, lt=1), BeforeValidator(_share)]
MissingCells = Annotated[tuple[str, ...] | dict[str, tuple[str, ...]], BeforeValidator(_cells)]
Day = Annotated[date, BeforeValidator(_day)]
