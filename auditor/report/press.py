"""WeasyPrint in a process of its own, so that it loads on another core while the audit runs."""

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
import threading
from pathlib import Path


class Press:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._owner = 0
        self._lock = threading.Lock()

    def start(self) -> None:
        if self._process is not None:
            return
        # -P keeps the script's folder, with its own csv.py and html.py, off the import path.
        command = [sys.executable, "-P", str(Path(__file__).with_name("typesetter.py"))]
        with contextlib.suppress(OSError):
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
            self._owner = os.getpid()
            atexit.register(self.stop)

    def typeset(self, html: str) -> bytes | None:
        """None if the process is not running or fails; the caller then does the work and sees any error."""
        with self._lock:
            process = self._process
            if process is None or not (process.stdin and process.stdout) or self._owner != os.getpid():
                return None
            pdf = None
            try:
                with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
                    pickle.dump(html, process.stdin)
                    process.stdin.flush()
                    pdf = bytes(pickle.load(process.stdout))
            finally:
                # Also after an interrupt: a late answer must never pass for the next page's.
                if pdf is None:
                    self.stop()
            return pdf

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None and self._owner == os.getpid():
            process.kill()
            with contextlib.suppress(OSError), process:
                pass


PRESS = Press()
