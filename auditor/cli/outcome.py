"""How one config's run ended, and what the terminal says of it."""

import os
from dataclasses import dataclass
from pathlib import Path

from auditor.api.job import Job
from auditor.cli.console import (
    COULD_NOT_RUN,
    GATE_FAILED,
    PASSED,
    complain,
    described,
    note,
    say,
    wants_colour,
)
from auditor.report.index import IndexEntry
from auditor.report.terminal import printable, render_summary
from auditor.results import Audit

_REPORTS = ("report.html", "report.pdf", "audit.json")  # in order of preference


@dataclass(frozen=True)
class Outcome:
    config: Path
    report: Path
    audit: Audit | None = None
    message: str = ""  # the error, or else a warning

    @property
    def exit_code(self) -> int:
        return COULD_NOT_RUN if self.audit is None else PASSED if self.audit.gate.passed else GATE_FAILED

    def tell(self, quiet: bool, among_others: bool) -> None:
        if self.audit is None:
            complain(self.message, str(self.config) if among_others else "")
            return
        if not quiet or self.audit.gate.reasons:
            if among_others:
                say(printable(str(self.config)))
            say(render_summary(self.audit, wants_colour()))
            say(f"Report: {printable(str(self.report))}", gap=among_others)
        if self.message:
            note(self.message)

    def index_entry(self, index: Path) -> IndexEntry:
        if self.audit is None:
            return IndexEntry(str(self.config), error=self.message)
        link = Path(os.path.relpath(self.report.resolve(), index.resolve())).as_posix()
        return IndexEntry(str(self.config), self.audit, link)


def attempt(job: Job, folder: Path) -> Outcome:
    try:
        result, saved = job.run(folder)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # such as a panic in a library's Rust code
        return Outcome(job.path, folder, message=described(error))
    report = next((folder / name for name in _REPORTS if folder / name in saved.files), folder)
    return Outcome(job.path, report, result, saved.pdf_problem or "")
