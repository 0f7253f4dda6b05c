"""The ruling on an audit's checks: what is waived, whether the gate passes, and the headline."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from auditor.config import Config
from auditor.monitor.trust import headline, trust
from auditor.monitor.waivers import with_waivers
from auditor.results import SEVERITY, Check, Gate, Status, Trust

_FAILING: dict[str, tuple[Status, ...]] = {"fail": ("fail",), "warn": ("warn", "fail"), "never": ()}


@dataclass(frozen=True)
class Ruling:
    checks: Mapping[str, Check]
    status: Status
    gate: Gate
    trust: tuple[Trust, ...]
    headline: str


def rule(checks: Mapping[str, Check], config: Config, today: date | None = None) -> Ruling:
    today = today or date.today()
    checks = {name: with_waivers(check, config.waive, today) for name, check in checks.items()}
    statuses: list[Status] = ["pass" if check.waived else check.status for check in checks.values()]
    answers = trust(checks, config)
    return Ruling(
        checks=checks,
        status=max(statuses, key=SEVERITY.__getitem__, default="skipped"),
        gate=_gate(checks, config),
        trust=answers,
        headline=headline(checks, answers),
    )


def _gate(checks: Mapping[str, Check], config: Config) -> Gate:
    reasons = {
        name: f"{name} is at '{check.status}'. {check.waiver or ''}".strip()
        for name, check in checks.items()
        if check.status in _FAILING[config.fail_on] and not check.waived
    }
    for name in config.require:
        if name not in checks:
            reasons[name] = f"{name} is required but did not run."
        elif checks[name].status == "skipped":
            reasons[name] = f"{name} is required but was skipped. {checks[name].summary}"
    if config.fail_on == "never":
        return Gate(True, config.fail_on, tuple(reasons.values()), unmet=tuple(reasons))
    return Gate(not reasons, config.fail_on, tuple(reasons.values()), tuple(reasons))
