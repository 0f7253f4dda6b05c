"""An audit as Python users hold it."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path

from auditor.config import Config
from auditor.config.document import Document
from auditor.config.reader import build_config, keys_of
from auditor.monitor.compare import changes
from auditor.monitor.snapshot import Snapshot, read_snapshot
from auditor.output.destination import Destination, Saved, snapshot_of
from auditor.output.inputs import located
from auditor.results import UNSTORED, Audit


@dataclass(frozen=True, repr=False, kw_only=True)
class Result(Audit):
    config: Config = field(metadata=UNSTORED)
    baseline: Snapshot | None = field(metadata=UNSTORED)

    def save(
        self, folder: str | os.PathLike[str], formats: str | Sequence[str] | None = None
    ) -> tuple[Path, ...]:
        """Write the outputs as `audit run` does, and return their paths."""
        config = self.config
        if formats is not None:
            report = config.report.model_dump(exclude_unset=True) | {"formats": formats}
            keys = {key: getattr(config, key) for key in keys_of(Config) if key in config.model_fields_set}
            config = build_config(Document(keys | {"report": report}), config.folder)
        saved = Destination(Path(folder).expanduser(), config).write(self, self.baseline)
        warn_of_missing_pdf(saved)
        return saved.files

    def __repr__(self) -> str:
        from auditor.report.terminal import render_summary

        return render_summary(self, colour=False)

    def _repr_html_(self) -> str:
        from auditor.report.html import render_notebook

        return render_notebook(self)


def audited(config: Config) -> Result:
    from auditor.pipeline import run_audit

    baseline = baseline_of(config)
    audit = run_audit(config)
    record = {f.name: getattr(audit, f.name) for f in fields(Audit)}
    if baseline is not None:
        record["changes"] = changes(snapshot_of(audit), baseline, ())
    return Result(**record, config=config, baseline=baseline)


def baseline_of(config: Config) -> Snapshot | None:
    return read_snapshot(located(config.baseline, config.folder)) if config.baseline else None


def warn_of_missing_pdf(saved: Saved) -> None:
    if saved.pdf_problem:
        warnings.warn(saved.pdf_problem, stacklevel=3)
