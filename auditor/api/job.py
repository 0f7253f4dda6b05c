"""One config file, from reading it to its outputs on disk."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from auditor.api.result import Result, audited
from auditor.config import Config
from auditor.config.document import Document
from auditor.config.reader import build_config, read_document
from auditor.errors import AuditError
from auditor.output.destination import Destination, PdfMissing, Saved
from auditor.output.failure import describe_failure, write_failure
from auditor.output.inputs import located
from auditor.output.naming import config_name


@dataclass(frozen=True)
class Overrides:
    """What the command line sets in place of the config."""

    data: str | os.PathLike[str] | None = None
    formats: str | Sequence[str] | None = None
    fail_on: str | None = None

    def applied(self, document: Document) -> Document:
        values = dict(document.values)
        if self.data is not None:
            # The config's reading options, such as the delimiter, describe this file too.
            options = _mapping(values.get("data"))
            values["data"] = {k: v for k, v in options.items() if k not in ("url", "query")}
            values["data"]["path"] = _as_source(self.data)
        if self.formats is not None and isinstance(values.get("report") or {}, dict):
            values["report"] = _mapping(values.get("report")) | {"formats": self.formats}
        if self.fail_on is not None:
            values["fail_on"] = self.fail_on
        return replace(document, values=values)


@dataclass(frozen=True)
class Job:
    path: Path
    config: Config | AuditError  # a broken config still has a folder, to which its error goes
    folder: Path  # the config's own choice
    formats: tuple[str, ...] | None  # None where a broken config does not tell

    @classmethod
    def prepared(cls, path: Path, overrides: Overrides) -> "Job":
        document = overrides.applied(Document({}))
        config: Config | AuditError
        try:
            document = overrides.applied(read_document(path))
            config = build_config(document, path.absolute().parent)
            where, formats = config.report.dir, config.report.formats
        except AuditError as error:
            config, where, formats = error, _salvaged(document, "dir"), _salvaged(document, "formats")
        folder = located(where, path.parent) if where else path.parent / "reports" / path.stem
        return cls(path, config, folder, formats)

    def run(self, out: Path) -> tuple[Result, Saved]:
        try:
            if isinstance(self.config, AuditError):
                raise self.config
            destination = Destination(out, self.config, self.path)
            destination.refuse_clashes()
            result = audited(self.config)
            saved = destination.write(result, result.baseline)
        except PdfMissing:
            raise  # the other formats are this run's own
        except BaseException as error:
            self.record_failure(out, error)
            raise
        return replace(result, changes=saved.changes), saved

    def record_failure(self, out: Path, error: BaseException) -> str:
        message = describe_failure(error)
        with suppress(AuditError):
            write_failure(out, config_name(self.path), message, self.formats)
        return message


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _as_source(path: str | os.PathLike[str]) -> str:
    return str(path) if "://" in str(path) else str(Path(path).expanduser().absolute())


def _salvaged(document: Document, key: str) -> Any:
    """One report option of a broken config, if that much of it is sound."""
    if (value := _mapping(document.values.get("report")).get(key)) is None:
        return None
    with suppress(AuditError):
        stand_in = Document({"data": "-", "formula": "-", "report": {key: value}})
        return getattr(build_config(stand_in, Path()).report, key)
    return None
