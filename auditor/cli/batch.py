"""Runs or validates configs one after another, carrying on past a broken one."""

import os
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from auditor import progress, report
from auditor.api.job import Job, Overrides
from auditor.api.result import baseline_of
from auditor.cli.console import COULD_NOT_RUN, GATE_FAILED, PASSED, complain, note, say, wants_colour
from auditor.errors import AuditError
from auditor.output.index import write_index
from auditor.report.index import IndexEntry
from auditor.report.terminal import printable, render_summary


def run_all(paths: Sequence[Path], out: Path | None, overrides: Overrides, quiet: bool) -> int:
    jobs = _jobs(paths, overrides)
    report.warm_up({name for job in jobs for name in job.formats or ()})
    if sys.stderr.isatty() and not quiet:
        progress.enable()
    if len(jobs) == 1:
        return _exit_code(_run_one(jobs[0], out or jobs[0].folder, None, quiet))

    root = Path(os.path.commonpath([_absolute(job).parent for job in jobs]))
    home = out or root / "reports"
    folders = folders_apart(jobs, out, root)
    entries = [_run_one(job, folder, home, quiet) for job, folder in zip(jobs, folders, strict=True)]
    codes = Counter(map(_exit_code, entries))
    index = write_index(home, entries)
    if not quiet or max(codes) != PASSED:
        say(
            f"{len(jobs)} models: {codes[PASSED]} passed the gate, {codes[GATE_FAILED]} failed it, "
            f"{codes[COULD_NOT_RUN]} could not run. Index: {printable(str(index))}"
        )
    return max(codes)


def folders_apart(jobs: Sequence[Job], out: Path | None, root: Path) -> list[Path]:
    """A folder for each job. Those that would share one get subfolders named after their configs."""
    wanted = [out or job.folder for job in jobs]
    names = [_spellings(_absolute(job).relative_to(root)) for job in jobs]
    folders = wanted
    for spelled in zip(*names, strict=True):
        folders = [
            base / name if shared else folder
            for base, name, folder, shared in zip(wanted, spelled, folders, _shared(folders), strict=True)
        ]
    return [
        folder.with_name(f"{folder.name}-{position}") if shared else folder
        for position, (folder, shared) in enumerate(zip(folders, _shared(folders), strict=True), 1)
    ]


def _absolute(job: Job) -> Path:
    return job.path.parent.resolve() / job.path.name


def _spellings(config: Path) -> tuple[str, ...]:
    """Names for a config's folder, shortest first."""
    return config.stem, "-".join([*config.parent.parts, config.stem]), "-".join(config.parts)


def _shared(folders: Sequence[Path]) -> list[bool]:
    # Letter case does not keep folders apart on Windows or macOS.
    keys = [str(folder.resolve()).casefold() for folder in folders]
    counts = Counter(keys)
    return [counts[key] > 1 for key in keys]


def _jobs(paths: Sequence[Path], overrides: Overrides) -> list[Job]:
    distinct = {os.path.realpath(path): path for path in paths}
    return [Job.prepared(path, overrides) for path in distinct.values()]


def _run_one(job: Job, folder: Path, index: Path | None, quiet: bool) -> IndexEntry:
    name = str(job.path)
    try:
        result, saved = job.run(folder)
    except Exception as error:
        return IndexEntry(name, error=complain(error, name if index else ""))
    reports = [path for path in saved.files if path.name in ("report.html", "report.pdf", "audit.json")]
    main = min(reports, key=lambda path: (path.suffix != ".html", path.suffix != ".pdf"), default=folder)
    if not (quiet and result.gate.passed):
        if index:
            say(printable(name))
        say(render_summary(result, wants_colour()))
        say(f"Report: {printable(str(main))}", gap=index is not None)
    if saved.pdf_problem:
        note(saved.pdf_problem)
    link = Path(os.path.relpath(main.resolve(), index.resolve())).as_posix() if index else None
    return IndexEntry(name, result, link)


def _exit_code(entry: IndexEntry) -> int:
    return COULD_NOT_RUN if entry.audit is None else PASSED if entry.audit.gate.passed else GATE_FAILED


def validate_all(paths: Sequence[Path], overrides: Overrides) -> int:
    from auditor.pipeline import validate

    code = PASSED
    for job in _jobs(paths, overrides):
        try:
            if isinstance(job.config, AuditError):
                raise job.config
            baseline_of(job.config)
            say("\n".join(map(printable, [f"{job.path} is valid.", *validate(job.config)])))
        except Exception as error:
            complain(error, str(job.path))
            code = COULD_NOT_RUN
    return code
