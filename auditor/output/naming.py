"""A config's name in CI, which merges the tests of one name and follows each name from run to run."""

import hashlib
import os
from pathlib import Path
from string import ascii_lowercase

# Among a thousand folders, the chance that two share a tag is about 2 in a million.
TAG_LETTERS = 8


def config_name(config: Path) -> str:
    """Its path in the repository, the same in every checkout, or else its name and a tag for its folder."""
    folder = Path(os.path.realpath(config.parent))
    # The outermost, so that submodules stay apart.
    for root in reversed([folder, *folder.parents]):
        if os.path.exists(root / ".git"):  # noqa: PTH110 (Path.exists raises on a long name)
            return (folder / config.name).relative_to(root).as_posix()
    digest = hashlib.sha256(os.fsencode(folder)).digest()[:TAG_LETTERS]
    return f"{config.name} ({''.join(ascii_lowercase[byte % len(ascii_lowercase)] for byte in digest)})"
