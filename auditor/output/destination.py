"""Where one config's outputs go, and the writing of a finished or a failed run."""

from dataclasses import dataclass, replace
from pathlib import Path

from auditor.config import Config
from auditor.errors import AuditError
from auditor.monitor.compare import changes
from auditor.monitor.history import History
from auditor.monitor.snapshot import Snapshot
from auditor.output.folder import Folder
from auditor.output.formats import FILE_NAMES, FLAGGED_ROWS, HISTORY, MODEL, PREDICTIONS, rendered
from auditor.output.inputs import input_files, refuse_feedback
from auditor.output.naming import config_name
from auditor.output.remedy_files import remedy_files
from auditor.results import Audit, Section


class PdfMissing(AuditError):
    """The PDF was asked for by name and cannot be made here. The other formats are written."""


@dataclass(frozen=True)
class Saved:
    files: tuple[Path, ...]
    changes: Section | None
    pdf_problem: str | None


class Destination:
    def __init__(self, path: Path, config: Config, config_file: Path | None = None) -> None:
        refuse_feedback(path, config)
        self._config = config
        self._name = config_name(config_file) if config_file else None
        self._formats = config.report.formats
        self._folder = Folder(path, [*input_files(config), *filter(None, [config_file])])

    def refuse_clashes(self) -> None:
        """Fail now, before the audit's work, where writing would fail later."""
        names = [FLAGGED_ROWS, *(FILE_NAMES[name] for name in self._formats)]
        names += [PREDICTIONS] * (self._config.predict is not None)
        if self._folder.path.exists():
            with self._folder.locked():
                self._folder.refuse_clashes([*names, *[MODEL] * (not self._holds_the_frozen_model())])
                History(self._folder.path / HISTORY)

    def write(self, audit: Audit, baseline: Snapshot | None) -> Saved:
        folder = self._folder
        with folder.locked():
            history = History(folder.path / HISTORY)
            now = snapshot_of(audit)
            audit = replace(audit, changes=changes(now, baseline, history.recent))
            files, pdf_problem = rendered(audit, self._config, self._formats, self._name)
            if self._holds_the_frozen_model():
                del files[MODEL]
            files = remedy_files(audit.remedies, self._config, folder.path, folder.is_users) | files
            folder.replace(files, clear=True, ledgers={HISTORY: history.including(now)})
        if pdf_problem and "formats" in self._config.report.model_fields_set:
            raise PdfMissing(pdf_problem)
        return Saved(tuple(folder.path / name for name in (*files, HISTORY)), audit.changes, pdf_problem)

    def _holds_the_frozen_model(self) -> bool:
        return self._config.frozen is not None and self._folder.is_input(MODEL)


def snapshot_of(audit: Audit) -> Snapshot:
    return Snapshot.model_validate(replace(audit, remedies=(), sections=(), predictions=()).to_dict())
