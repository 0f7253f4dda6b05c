"""Audits a linear regression: finds what is wrong, tries the cures, and writes the report."""

from typing import TYPE_CHECKING, Any

from auditor.errors import AuditError

if TYPE_CHECKING:
    from auditor.api import Result, audit, run

    __version__: str

__all__ = ["AuditError", "Result", "audit", "run"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `import auditor` and `audit --help` stay quick.
    if name == "__version__":
        from importlib.metadata import version

        return version("regression-auditor")
    if name in __all__:
        from auditor import api

        return getattr(api, name)
    raise AttributeError(f"module 'auditor' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
