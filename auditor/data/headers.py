"""Finds the columns of a request among a source's headers."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches

from auditor.data.table import Request
from auditor.errors import AuditError, suggestion

# What pandas calls an index that had no name, on the way out and on the way back in.
_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__|__null_dask_index__")
_MISSPELT = 0.75  # likeness; a name that is less like any header may be a column of another file


def tidied(header: str) -> str:
    return " ".join(unicodedata.normalize("NFC", header).replace("\ufeff", "").replace("\u200b", "").split())


def folded(header: str) -> str:
    return tidied(header).casefold()


def match(headers: Sequence[str], request: Request, source: str) -> dict[str, int]:
    """The position of each column to read, under the request's name for it, in the source's order."""
    tidy = [tidied(header) for header in headers]
    fold = [header.casefold() for header in tidy]
    found: dict[str, int] = {}
    for name in request.columns:
        places = _places(tidied(name), tidy) or _places(folded(name), fold)
        if len(places) > 1:
            places = _places(name, headers) or places
        if len(places) > 1:
            raise _repeated(name, places, source)
        if places:
            found[name] = places[0]
        elif name not in request.optional:
            known = [header for header in tidy if not _UNNAMED.fullmatch(header)]
            hint = suggestion(name, known) if known else "It has no named columns."
            raise AuditError(f"There is no column '{name}' in {source}. {hint}")
    for name in sorted(request.mentioned):
        if folded(name) not in fold and get_close_matches(folded(name), fold, 1, _MISSPELT):
            raise AuditError(
                f"`missing` names '{name}', which is no column of {source}. {suggestion(name, tidy)}"
            )
    if request.everything:
        taken = set(found.values())
        for place, name in enumerate(tidy):
            if place not in taken and not _UNNAMED.fullmatch(name):
                if name in found:
                    raise _repeated(name, [found[name], place], source)
                found[name] = place
    return dict(sorted(found.items(), key=lambda entry: entry[1]))


def _places(name: str, headers: Sequence[str]) -> list[int]:
    return [place for place, header in enumerate(headers) if header == name]


def _repeated(name: str, places: Sequence[int], source: str) -> AuditError:
    return AuditError(
        f"The header '{name}' appears twice in {source}, as columns {places[0] + 1} and {places[1] + 1}. "
        "Rename or remove one of them."
    )
