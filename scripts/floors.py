"""Print the lowest version that pyproject.toml allows of each dependency, as requirements for pip."""

import re
import sys
import tomllib
from pathlib import Path

PYPROJECT = Path(__file__).resolve().parent.parent / "pyproject.toml"
# Users never install these extras, so they promise no floors.
DEVELOPMENT = ("test", "lint")


def pinned(requirement: str) -> str:
    if not (match := re.fullmatch(r"([\w.-]+(?:\[[\w,-]+\])?)>=([\d.]+)", requirement)):
        sys.exit(
            f"pyproject.toml gives '{requirement}' no floor that can be tested. Write it as NAME>=VERSION."
        )
    return f"{match[1]}=={match[2]}"


def main() -> None:
    project = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))["project"]
    extras = [group for name, group in project["optional-dependencies"].items() if name not in DEVELOPMENT]
    for group in (project["dependencies"], *extras):
        print(*map(pinned, group), sep="\n")


if __name__ == "__main__":
    main()
