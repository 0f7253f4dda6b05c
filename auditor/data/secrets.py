"""Fills in `${VAR}` from the environment, and keeps what is secret out of other programs' messages."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NoReturn
from urllib.parse import quote, unquote, unquote_plus

from auditor.data.urls import MASK, REFERENCE
from auditor.errors import AuditError

# A shorter run of characters turns up in other words by chance, so it is masked only as a word of its own.
TELLING_LENGTH = 4

_WORD = r"[^\W_]+"
_SCHEME_OR_PARAMETER_NAME = r"^[\w+]+://|(?<=[?&])[a-z_]+=(?=[^=&])"


def _value(reference: str) -> str:
    if (name := reference[2:-1]) not in os.environ:
        raise AuditError(f"The environment variable {name}, which the config uses, is not set. Set it.")
    return os.environ[name]


def expanded(text: str) -> str:
    return re.sub(REFERENCE, lambda reference: _value(reference[0]), text)


def expanded_url(url: str) -> str:
    """SQLAlchemy decodes the login and the parameters' values, so what goes into those is escaped."""
    login = re.match(r"[^/?]*://([^:/]*(?::[^@]*)?)@", url)

    def escaped(reference: re.Match[str]) -> str:
        value = _value(reference[0])
        if login and login.start(1) <= reference.start() < login.end(1):
            return quote(value, safe=":" if reference[0] == login[1] else "")
        is_parameter = re.search(r"\?(?:.*&)?[^&=]*=[^&]*$", url[: reference.start()])
        return quote(value, safe="") if is_parameter else value

    return re.sub(REFERENCE, escaped, url)


@dataclass(frozen=True)
class Secrets:
    """A library may quote a secret in pieces, cut short, escaped or in another case, so each word counts."""

    values: frozenset[str] = field(default=frozenset(), repr=False)  # of variables
    words: frozenset[str] = field(default=frozenset(), repr=False)
    public: frozenset[str] = frozenset()

    @classmethod
    def of(cls, typed: str, shown: str) -> "Secrets":
        """All that the config's text `typed` holds or stands for, beyond what is `shown` of it."""
        values = {_value(reference).strip() for reference in re.findall(REFERENCE, typed)} - {""}
        hidden = [re.sub(_SCHEME_OR_PARAMETER_NAME, " ", text) for text in (typed, *values)]
        public = _words([shown])
        words = _words([*hidden, *(quote(value, safe="") for value in values if "://" not in value)])
        return cls(frozenset(values), words - public, public)

    def __or__(self, other: "Secrets") -> "Secrets":
        return Secrets(self.values | other.values, self.words | other.words, self.public | other.public)

    def __bool__(self) -> bool:
        return bool(self.values or self.words)

    def masked(self, message: str) -> str:
        whole = [
            re.escape(value) if len(value) >= TELLING_LENGTH else rf"(?<!\w){re.escape(value)}(?!\w)"
            for value in sorted(self.values, key=len, reverse=True)
        ]
        for pattern in filter(None, ["|".join(whole)]):
            message = re.sub(f"({REFERENCE})|{pattern}", lambda found: found[1] or MASK, message)
        message = re.sub(_WORD, lambda word: MASK if self._betrays(word[0].casefold()) else word[0], message)
        return re.sub(r"\*{3}(?:[^\w\s]*\*{3}|_+\*{3})+", MASK, message)

    def _betrays(self, word: str) -> bool:
        if word in self.words or word in self.public:
            return word in self.words
        return any(
            min(len(word), len(secret)) >= TELLING_LENGTH and (word in secret or secret in word)
            for secret in self.words
        )


def _words(texts: Iterable[str]) -> frozenset[str]:
    forms = (form(text) for text in texts for form in (str, unquote, unquote_plus))
    return frozenset(word.casefold() for form in forms for word in re.findall(_WORD, form))


def raise_unchained(message: str) -> NoReturn:
    """`from None` would only hide the error being handled, which may quote a secret. This drops it."""
    error = AuditError(message)
    try:
        raise error
    finally:
        error.__context__ = None
