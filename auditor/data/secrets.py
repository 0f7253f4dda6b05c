"""Keeps the passwords in connection strings out of anything that is shown or saved."""

import re

MASK = "***"

_REFERENCE = r"\$\{\w+\}"
# Up to the last `@`, since people paste passwords that hold `@` and `/` without escaping them.
_AFTER_USER = re.compile(
    rf"(\w://(?![A-Za-z]:[/\\])[^\s:/]*:)(?!{_REFERENCE}@)(\S*(?=@)|(?!\d+(?:[\s/:]|$))[^@\n]*(?=@))"
)
_KEYS = (
    r"password|passwd|pwd|secret|token|passphrase|signature|\bsig|api_?key|(?:access|account|private)_?key"
)
_AS_OPTION = re.compile(
    rf"((?:{_KEYS})(?:=|%3D))(?!{_REFERENCE}(?:$|[\s&;'\"]))(\{{[^}}]*\}}|'[^']*'|[^\s&;'\"]+)",
    re.IGNORECASE,
)


def without_password(text: str) -> str:
    """`text` with the passwords of its URLs masked. A `${VAR}` is no secret, and stays."""
    return _AS_OPTION.sub(rf"\1{MASK}", _AFTER_USER.sub(rf"\1{MASK}", text))


def passwords_in(text: str) -> list[str]:
    return [found[2] for pattern in (_AFTER_USER, _AS_OPTION) for found in pattern.finditer(text)]
