"""Set up .venv and use it. Needs only Python 3.11 or later.

python scripts/dev.py example          audit examples/carseats.yaml
python scripts/dev.py test [ARGS...]   run the tests; ARGS go to pytest
python scripts/dev.py lint             ruff, mypy and the import contract
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")


def run(*command: object) -> None:
    environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ.get('PATH', '')}"}
    if code := subprocess.call([str(part) for part in command], cwd=ROOT, env=environment):
        sys.exit(code)


def install(extra: str = "") -> None:
    """Once for each extra, and again when pyproject.toml changes or the checkout moves."""
    stamp = VENV / f"installed-{extra or 'base'}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {VENV}. This takes a few minutes, once.", file=sys.stderr, flush=True)
    run(sys.executable, "-m", "venv", VENV)
    pip = (BIN / "python", "-m", "pip", "--disable-pip-version-check")
    run(*pip, "install", "--quiet", "--editable", f".[{extra}]" if extra else ".")
    run(BIN / "python", "-m", "compileall", "-q", "auditor")  # pip compiles all but an editable package
    stamp.write_text(wanted)


def example(*arguments: str) -> None:
    install()
    run(BIN / "python", "-m", "auditor", "run", "examples/carseats.yaml", *arguments)


def test(*arguments: str) -> None:
    install("test")
    run(BIN / "python", "-m", "pytest", "--numprocesses=auto", "--maxprocesses=8", "-q", "-rsfE", *arguments)


def lint() -> None:
    install("test")
    install("lint")
    run(BIN / "ruff", "check", ".")
    run(BIN / "ruff", "format", "--check", ".")
    run(BIN / "mypy")
    run(BIN / "lint-imports")


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (any Python may start this script)
        sys.exit("The auditor needs Python 3.11 or later.")
    tasks = {"example": example, "test": test, "lint": lint}
    if len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    tasks[sys.argv[1]](*sys.argv[2:])


if __name__ == "__main__":
    main()
