"""Audits many small models side by side. A large one needs every core, and the memory, for itself."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path

from auditor import report
from auditor.api.job import Job
from auditor.cli import process
from auditor.cli.outcome import Outcome, attempt
from auditor.data.local import thread_count
from auditor.errors import AuditError
from auditor.output.inputs import input_files

JOBS_PER_WORKER = 4  # fewer would not repay its imports
SMALL_BYTES = 5_000_000


def outcomes(jobs: Sequence[Job], folders: Sequence[Path]) -> Generator[Outcome, None, None]:
    """In the order of `jobs`."""
    count = min(thread_count(), len(jobs) // JOBS_PER_WORKER)
    written = {folder.resolve() for folder in folders}
    if count < 2 or not all(_stands_alone(job, written) for job in jobs):
        report.warm_up({name for job in jobs for name in job.formats or ()})
        yield from map(attempt, jobs, folders)
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), initializer=_start_worker)
    try:
        # Workers inherit this. The command handles Ctrl-C, and lets the audits under way finish.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            pending = [pool.submit(attempt, job, folder) for job, folder in zip(jobs, folders, strict=True)]
        finally:
            signal.signal(signal.SIGINT, handler)
        for job, folder, future in zip(jobs, folders, pending, strict=True):
            try:
                yield future.result()
            except BrokenExecutor:
                yield attempt(job, folder)
    finally:
        pool.shutdown(cancel_futures=True)


def _stands_alone(job: Job, written: set[Path]) -> bool:
    """Whether it reads only small local files, none of which this run writes."""
    config = job.config
    if isinstance(config, AuditError):
        return True
    if config.engine != "local" or any(spec.path is None for spec in config.sources()):
        return False
    try:
        return all(
            file.is_file() and file.stat().st_size < SMALL_BYTES and file.resolve().parent not in written
            for file in input_files(config)
        )
    except OSError:
        return False


def _start_worker() -> None:
    process.tune()
    process.defer_unused_imports()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
