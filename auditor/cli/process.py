"""Settings for a process that exists only to audit. The Python API leaves its host's alone."""

import gc
import io
import os
import signal
import sys
from importlib.util import LazyLoader, find_spec, module_from_spec
from typing import NoReturn

from auditor.cli.console import flush_streams, open_closed_streams


def tune() -> None:
    open_closed_streams()
    # Imports make many objects and little garbage; the default threshold walks them again and again.
    gc.set_threshold(50_000, 20, 100)
    # OpenBLAS's idle threads otherwise spin, on a core that has other work.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    signal.signal(signal.SIGTERM, _stop)
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, _stop)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


def defer_unused_imports() -> None:
    """scipy touches every part of numpy as it loads, which runs two large ones that an audit never uses."""
    import numpy

    for name in ("numpy.f2py", "numpy.testing"):
        if name not in sys.modules and (spec := find_spec(name)) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            sys.modules[name] = module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
            setattr(numpy, name.removeprefix("numpy."), sys.modules[name])


def finish(code: int) -> NoReturn:
    flush_streams()
    gc.freeze()  # spares the collector a last walk over every loaded library
    sys.exit(code)


def _stop(number: int, frame: object) -> NoReturn:
    signal.signal(number, signal.SIG_DFL)  # a second request ends the process at once
    raise KeyboardInterrupt
