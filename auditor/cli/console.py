"""Exit codes, and the two output streams."""

import os
import sys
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
    from auditor.data.secrets import without_password
    from auditor.output.failure import describe_failure

    if os.environ.get("AUDIT_DEBUG"):
        import traceback

        note(without_password("".join(traceback.format_exception(error))))
    return describe_failure(error)


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _write(text: str, stream: TextIO) -> None:
    try:
        print(text, file=stream, flush=True)
    except OSError:
        # A reader such as `head` has seen enough, or the log is full. The exit code stands.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
