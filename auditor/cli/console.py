"""Exit codes, and the two output streams."""

import os
import sys
from pathlib import Path
from typing import TextIO

PASSED, GATE_FAILED, COULD_NOT_RUN = 0, 1, 2


def say(text: str, gap: bool = False) -> None:
    _write(text.rstrip("\n") + "\n" * gap, sys.stdout)


def note(text: str) -> None:
    from auditor.report.terminal import printable

    _write("\n".join(map(printable, text.splitlines())), sys.stderr)


def complain(message: str, about: str = "") -> None:
    note(f"Error: {message}" if message.startswith(about) else f"Error: {about}: {message}")


def described(error: BaseException) -> str:
    """The error's message. Under AUDIT_DEBUG, its traceback is printed too."""
    from auditor.data.urls import with_urls_masked
    from auditor.output.failure import describe_failure

    if os.environ.get("AUDIT_DEBUG"):
        import traceback

        note(with_urls_masked("".join(traceback.format_exception(error))))
    return describe_failure(error)


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def open_closed_streams() -> None:
    """Point any closed standard stream at nothing, or the next file to be opened would take its place."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            stream = Path(os.devnull).open(mode, errors="replace")  # noqa: SIM115
            os.set_inheritable(stream.fileno(), True)
            setattr(sys, name, stream)


def flush_streams() -> None:
    """Python exits with 120 if it cannot write what a library left in one."""
    for stream in (sys.stdout, sys.stderr):
        _write("", stream, end="")


def _write(text: str, stream: TextIO, end: str = "\n") -> None:
    try:
        print(text, file=stream, end=end, flush=True)
    except OSError:
        # A reader such as `head` has seen enough, or the log is full. The exit code stands.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
