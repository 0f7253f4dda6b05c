"""The one error that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class AuditError(Exception):
    """The audit cannot run. The message names the cause and the fix."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence naming the nearest right name, or else some of the choices."""
    by_folded = {choice.casefold(): choice for choice in known}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    choices = list(by_folded.values())
    more = f" and {len(choices) - 12} more" if len(choices) > 12 else ""
    return f"The choices are: {', '.join(choices[:12])}{more}."
