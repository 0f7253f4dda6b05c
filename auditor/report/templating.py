"""Finds and renders the templates, the user's before ours."""

import contextlib
import sys
import traceback
import zlib
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, FileSystemLoader, PrefixLoader, StrictUndefined, TemplateNotFound
from jinja2.bccache import Bucket, FileSystemBytecodeCache
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from auditor import wording
from auditor.errors import AuditError, suggestion
from auditor.report.prose import prose
from auditor.report.text import printable, shortened

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the templates inside the package; a checkout has them beside it.
BUILT_IN = next(path for path in (_PACKAGE / "templates", _PACKAGE.parent / "templates") if path.is_dir())


def render(name: str, house_style: Path | None = None, /, **values: Any) -> str:
    if house_style is None:
        return _built_in().get_template(name).render(values)
    _check(house_style)
    try:
        return _environment(house_style).get_template(name).render(values)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).is_relative_to(house_style)]
        where = f"{own[-1].filename}, line {own[-1].lineno}" if own else house_style
        cause = f"there is no template '{error.name}'" if isinstance(error, TemplateNotFound) else error
        raise AuditError(
            f"A template in {where} does not work: {cause}. "
            "Correct it, or remove 'report.template' to use the built-in style."
        ) from error


def _check(house_style: Path) -> None:
    if not house_style.is_dir():
        raise AuditError(f"'report.template' must name a folder of templates, and {house_style} is not one.")
    known = sorted(path.name for path in BUILT_IN.glob("*.j2"))
    given = sorted(path.name for path in house_style.iterdir())
    if not set(given) & set(known):
        raise AuditError(
            f"No file in {house_style} ('report.template') has the name of a built-in template. "
            + suggestion(given[0] if given else "", known)
        )


class _CompiledTemplates(FileSystemBytecodeCache):
    """Compiling takes longer than rendering, so the result is kept as Python keeps its own: if it can be."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        if not sys.dont_write_bytecode:
            with contextlib.suppress(OSError):
                super().dump_bytecode(bucket)


@cache
def _built_in() -> SandboxedEnvironment:
    environment = _environment()
    # The options in this file shape the compiled code, so each version of it has its own.
    pattern = f"template-{zlib.crc32(Path(__file__).read_bytes()):x}-%s.cache"
    environment.bytecode_cache = _CompiledTemplates(str(Path(cache_from_source(__file__)).parent), pattern)
    return environment


def _environment(*overrides: Path) -> SandboxedEnvironment:
    ours = FileSystemLoader(BUILT_IN)
    environment = SandboxedEnvironment(
        loader=ChoiceLoader(
            [FileSystemLoader(overrides, encoding="utf-8-sig"), ours, PrefixLoader({"built-in": ours})]
        ),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,
    )
    environment.filters.update(
        number=wording.number,
        percent=wording.percent,
        p_value=wording.p_value,
        counted=wording.counted,
        listed=wording.listed,
        shortened=shortened,
        prose=prose,
    )
    return environment


def _shown(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
