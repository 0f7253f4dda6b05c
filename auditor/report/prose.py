"""The little markup that the project's own sentences carry."""

import re
from typing import NamedTuple

from markupsafe import Markup, escape

from auditor.checks.catalog import NAMES
from auditor.config.schema import Config
from auditor.report.text import printable

# Only our own names count as code, so that the backticks of a user's formula stay as typed.
_OURS = "|".join([*Config.model_fields, *NAMES, "audit"])
_CODE = re.compile(rf"`((?:{_OURS})(?:[.:] ?[\w.]+| explain \w+| compare)?)`")
_SHORT_PARAGRAPH = 160


class Block(NamedTuple):
    text: Markup
    items: list[Markup]  # the list that follows the paragraph


def prose(sentence: str) -> Markup:
    return _marked(_CODE, sentence)


def blocks(page: str) -> list[Block]:
    """A check's page, which holds no text of the user's. A short paragraph joins its neighbour."""
    found: list[tuple[str, list[str]]] = []
    for paragraph in re.split(r"\n\s*\n(?!- )", page.strip()):
        text, *items = (" ".join(part.split()) for part in re.split(r"\n- ", paragraph))
        if found and not items and not found[-1][1] and min(len(text), len(found[-1][0])) < _SHORT_PARAGRAPH:
            text = f"{found.pop()[0]} {text}"
        found.append((text, items))
    any_code = re.compile("`([^`]+)`")
    return [
        Block(_marked(any_code, text), [_marked(any_code, item) for item in items]) for text, items in found
    ]


def _marked(code: re.Pattern[str], text: str) -> Markup:
    return Markup(code.sub(r"<code>\1</code>", str(escape(printable(text)))))
