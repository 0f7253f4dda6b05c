"""A run that did not finish: its message, and that message where CI looks for the run's result."""

from collections.abc import Collection
from pathlib import Path

from auditor.data.urls import with_urls_masked
from auditor.errors import AuditError
from auditor.output.folder import Folder
from auditor.output.formats import FILE_NAMES, rendered_error


def describe_failure(error: BaseException) -> str:
    if isinstance(error, AuditError):
        return with_urls_masked(str(error))
    if isinstance(error, KeyboardInterrupt):
        return "The run was stopped before it finished."
    if isinstance(error, MemoryError):
        return "The audit ran out of memory. Free some, or audit a model with fewer columns."
    return with_urls_masked(
        f"The auditor hit a fault of its own ({type(error).__name__}: {error}). "
        "Run it with AUDIT_DEBUG=1 to see where, and report that."
    )


def write_failure(path: Path, config_name: str, message: str, formats: Collection[str] | None) -> None:
    """The last good report stays. Unknown `formats` are taken to be those of the run before."""
    folder = Folder(path)
    if formats is None:
        formats = [name for name, file in FILE_NAMES.items() if (path / file).exists()]
    if not (files := rendered_error(config_name, message, formats)):
        return
    with folder.locked():
        files = {name: content for name, content in files.items() if not folder.is_foreign(name)}
        try:
            folder.replace(files, clear=False)
        except OSError:
            # With no room for the error, no result is better than an earlier run's.
            for name in files:
                if not folder.is_users(name):
                    (path / name).unlink(missing_ok=True)
