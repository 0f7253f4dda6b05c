"""Runs or validates the configs that the command names, carrying on past a broken one."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from auditor import progress, report
from auditor.api.job import Job, Overrides
from auditor.api.result import baseline_of
from auditor.cli.console import COULD_NOT_RUN, GATE_FAILED, PASSED, complain, described, say
from auditor.cli.folders import folders_apart, shared_folder
from auditor.cli.outcome import Outcome, attempt
from auditor.errors import AuditError
from auditor.output.index import write_index
from auditor.report.terminal import printable


def run_all(paths: Sequence[Path], out: Path | None, overrides: Overrides, quiet: bool) -> int:
    jobs = _jobs(paths, overrides)
    if not quiet:
        progress.enable()
    if len(jobs) > 1:
        return _run_many(jobs, out, quiet)
    report.warm_up(jobs[0].formats or ())
    outcome = attempt(jobs[0], out or jobs[0].folder)
    outcome.tell(quiet, among_others=False)
    return outcome.exit_code


def _run_many(jobs: Sequence[Job], out: Path | None, quiet: bool) -> int:
    from auditor.cli.workers import outcomes

    folders = folders_apart(jobs, out)
    home = out or shared_folder(jobs) / "reports"
    homes = {job.path.parent.resolve() for job in jobs}
    ended: list[Outcome] = []
    running = outcomes(jobs, folders)
    try:
        for outcome in running:
            ended.append(outcome)
            outcome.tell(quiet, among_others=True)
    except KeyboardInterrupt as stop:
        running.close()
        # Those not reached still hold an earlier run's verdict.
        for job, folder in zip(jobs[len(ended) :], folders[len(ended) :], strict=True):
            ended.append(Outcome(job.path, folder, message=job.record_failure(folder, stop)))
        raise
    finally:
        configs = [job.config for job in jobs if not isinstance(job.config, AuditError)]
        # Clear nothing that a broken config may read, nor the report whose remedies are being run.
        clear = out is not None and len(configs) == len(jobs) and out.resolve() / "remedies" not in homes
        index = write_index(home, [outcome.index_entry(home) for outcome in ended], configs, clear)
    codes = Counter(outcome.exit_code for outcome in ended)
    if not quiet or max(codes) != PASSED:
        say(
            f"{len(jobs)} models: {codes[PASSED]} passed the gate, {codes[GATE_FAILED]} failed it, "
            f"{codes[COULD_NOT_RUN]} could not run. Index: {printable(str(index))}"
        )
    return max(codes)


def validate_all(paths: Sequence[Path], overrides: Overrides) -> int:
    from auditor.pipeline import validate

    code = PASSED
    for job in _jobs(paths, overrides):
        try:
            if isinstance(job.config, AuditError):
                raise job.config
            baseline_of(job.config)
            say("\n".join(map(printable, [f"{job.path} is valid.", *validate(job.config)])))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            complain(described(error), str(job.path))
            code = COULD_NOT_RUN
    return code


def _jobs(paths: Sequence[Path], overrides: Overrides) -> list[Job]:
    distinct: dict[Path, Path] = {}
    for path in paths:
        distinct.setdefault(path.parent.resolve() / path.name, path)
    return [Job.prepared(path, overrides) for path in distinct.values()]
