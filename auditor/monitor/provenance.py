"""What was asked for and which software answered, fit to show to anyone."""

import platform
from importlib.metadata import version
from typing import Any

from auditor.config import Config
from auditor.data.urls import shown_path, shown_url
from auditor.results import Provenance, plain

_PACKAGES = ("regression-auditor", "numpy", "scipy", "pyarrow")
_LOCATIONS = {"url": shown_url, "dask": shown_url, "path": shown_path}


def describe(config: Config) -> Provenance:
    versions = {name: version(name) for name in _PACKAGES} | {"python": platform.python_version()}
    return Provenance(title_of(config), config.purpose, config.owner, _resolved(config), versions)


def title_of(config: Config) -> str:
    if config.title:
        return config.title
    if config.formula and "~" in config.formula:
        return f"Model of {config.formula.partition('~')[0].replace('`', '').strip()}"
    return "Frozen model"


def _resolved(config: Config) -> dict[str, Any]:
    # Where the outputs go is no part of the result.
    values: dict[str, Any] = _shown(plain(config.model_dump(mode="json", exclude={"report"})))
    values["data"] = values.get("data", "(in memory)")
    return values


def _shown(value: Any, key: str = "") -> Any:
    """`value` without secrets or empty entries."""
    if isinstance(value, dict) and key != "missing":  # an empty list there keeps a level
        entries = {name: _shown(item, name) for name, item in value.items()}
        return {name: item for name, item in entries.items() if item not in (None, [], {})}
    if isinstance(value, list):
        return [_shown(item) for item in value]
    return _LOCATIONS[key](value) if isinstance(value, str) and key in _LOCATIONS else value
