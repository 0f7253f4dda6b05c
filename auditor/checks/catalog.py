"""The list of checks, with each one's page and thresholds."""

from importlib import import_module
from inspect import cleandoc
from types import ModuleType

from auditor.checks.grading import Limits, limits
from auditor.config import Config
from auditor.errors import AuditError, suggestion

OF_THE_FIT = (
    "nonlinearity", "heteroscedasticity", "autocorrelation", "outliers", "leverage", "collinearity",
    "normality", "specification", "stability", "stationarity",
)  # fmt: skip
ON_NEW_DATA = ("performance", "drift")
NAMES = (*OF_THE_FIT, *ON_NEW_DATA)
TURNED_OFF = "Turned off in the config."
_NEED_ORDER = ("stability", "stationarity")


def of_the_fit(config: Config) -> list[str]:
    """Those to report. One that needs `order` appears without it only if the config names it."""
    named = {*config.require, *config.checks}
    return [name for name in OF_THE_FIT if config.order or name not in _NEED_ORDER or name in named]


def module(name: str) -> ModuleType:
    if name not in NAMES:
        raise AuditError(f"There is no check called '{name}'. {suggestion(name, NAMES)}")
    return import_module(f"auditor.checks.{name}")


def limits_of(name: str, config: Config) -> Limits:
    return limits(name, module(name).THRESHOLDS, config)


def page(name: str, config: Config | None = None) -> str:
    """What a check tests, and its thresholds: the defaults, or those of `config`."""
    check = module(name)
    values = (
        limits_of(name, config) if config else {key: item.default for key, item in check.THRESHOLDS.items()}
    )
    lines = [f"- `{key}` = {values[key]:g}: {item.meaning}" for key, item in check.THRESHOLDS.items()]
    return "\n\n".join(
        [cleandoc(check.__doc__ or ""), f"Thresholds, under `checks.{name}`:", "\n".join(lines)]
    )


def validate_settings(config: Config) -> None:
    for name in (*config.require, *(waiver.check for waiver in config.waive), *config.checks):
        module(name)
    for name, given in config.checks.items():
        known = module(name).THRESHOLDS
        for key, value in given.items() if isinstance(given, dict) else ():
            if key not in known:
                raise AuditError(f"The {name} check has no threshold '{key}'. {suggestion(key, known)}")
            if value <= 0:
                raise AuditError(f"The threshold `{key}` of the {name} check must be above 0.")
