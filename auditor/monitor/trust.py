"""What the model can be relied on for, and the sentence that says so."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from auditor.config import Config
from auditor.results import SEVERITY, Check, Trust, Use
from auditor.wording import listed

_USES: dict[Use, str] = {
    "coefficients": "reading coefficients",
    "inference": "intervals and p-values",
    "prediction": "prediction",
}

_FAULTS = {
    "nonlinearity": "a missed curve or interaction",
    "heteroscedasticity": "unequal error spread",
    "autocorrelation": "correlated errors",
    "outliers": "outliers",
    "leverage": "influential rows",
    "collinearity": "overlapping predictors",
    "normality": "errors that are not normal",
    "specification": "a flaw in how it is set up",
    "stability": "a relationship that changes over time",
    "stationarity": "trending series",
    "performance": "poor accuracy on new data",
    "drift": "a shift in the data",
}
# For a use that only a note counts against: the reason, and the headline's ending.
_RESERVATIONS: dict[Use, tuple[str, str]] = {
    "coefficients": ("No fault was found, but a slope leans on {}.", "but a slope leans on a few rows"),
    "prediction": (
        "Predictions hold, but their intervals are affected by {}.",
        "unless you need prediction intervals",
    ),
}


def trust(checks: Mapping[str, Check], config: Config) -> tuple[Trust, ...]:
    answers = (_answer(use, checks, needed) for use, needed in _evidence_needed(config).items())
    return tuple(_for_a_model_from_elsewhere(answer, checks, config) for answer in answers)


def _for_a_model_from_elsewhere(found: Trust, checks: Mapping[str, Check], config: Config) -> Trust:
    """Its rows may only look new, and where they are not, the checks are those of a refit."""
    if config.row_origin == "new" or found.answer == "no":
        return found
    if config.row_origin == "likely new":
        if (found.use, found.answer) != ("prediction", "yes"):
            return found
        reason = "It predicts these rows well, but they only look new to it. Pass new_rows=True if they are."
        return replace(found, answer="with care", reason=reason)
    if found.use == "inference":
        return Trust(
            found.use, "unknown", "The audit has no standard errors for the model's own coefficients."
        )
    setup = checks["specification"]
    if found.use == "coefficients" and setup.status == "note" and "departure" in setup.statistics["flaws"]:
        faults = [name for name in found.checks if name in checks and checks[name].flagged]
        reason = f"{found.reason} " * bool(faults) + "A coefficient is outside the interval of a refit."
        return Trust(found.use, "with care", reason, tuple(dict.fromkeys([*found.checks, setup.name])))
    return found


def _evidence_needed(config: Config) -> dict[Use, list[str]]:
    """The checks that must have run before each use gets a yes."""
    given = config.frozen is not None or config.coefficients is not None
    shape = ["nonlinearity", "outliers", "leverage", "specification"]
    shape += ["stability", "stationarity"] if config.order else []
    on_new_data = ["performance", "drift"] if given else ["performance"] if config.holdout else []
    return {
        "coefficients": [*shape, "collinearity"],
        "inference": [*shape, "heteroscedasticity", "autocorrelation"],
        "prediction": on_new_data if given else [*shape, *on_new_data],
    }


def _held_up(checks: Mapping[str, Check]) -> bool:
    """Whether predictions were put to the test on new rows, and passed it."""
    tested = checks.get("performance")
    return bool(tested and tested.status in ("pass", "note") and not tested.weak)


def _answer(use: Use, checks: Mapping[str, Check], needed: Sequence[str]) -> Trust:
    faults = _worst_first(
        check for check in checks.values() if check.flagged and (use in check.harms if check.harms else True)
    )
    names = tuple(check.name for check in faults)
    needed = [name for name in needed if name not in checks or checks[name].applicable]
    unseen = tuple(name for name in needed if name not in checks or checks[name].status == "skipped")
    found = f"Affected by {_named(faults)}."
    if any(check.waived for check in faults):
        found += " A waiver accepts a fault but does not remove it."
    gap = f"Not assessed: {listed(unseen, 8)}."
    if decisive := [check for check in faults if use in check.ruled_out]:
        # A leak of the response is in the held-out rows too, so they cannot speak against it.
        testable = all(check.name != "specification" for check in decisive)
        if use == "prediction" and testable and _held_up(checks):
            reason = (
                f"It did as well on new rows as on its own, but {_named(decisive)} would spoil predictions "
                "for some of them."
            )
            return Trust(use, "with care", reason, names)
        return Trust(use, "no", found, names)
    if unseen and 2 * len(unseen) >= len(needed):
        return Trust(use, "unknown", f"{found} {gap}" if faults else gap, names + unseen)
    if faults:
        return Trust(use, "with care", f"{found} {gap}" if unseen else found, names + unseen)
    if unseen:
        return Trust(use, "with care", f"The checks that ran found nothing against it. {gap}", unseen)
    # Handled for other uses, or within chance, yet large enough to matter for this one.
    left = [
        c
        for c in checks.values()
        if c.harms == (use,) and c.status == "note" and c.size >= 1 and not c.explained_by
    ]
    if left and use in _RESERVATIONS:
        reason = _RESERVATIONS[use][0].format(_named(left))
        return Trust(use, "with care", reason, tuple(check.name for check in left))
    if any(checks[name].weak for name in needed):
        return Trust(use, "with care", "No check found a fault, but with so few rows most would go unseen.")
    return Trust(use, "yes", "No check found a fault that matters for this.")


def headline(checks: Mapping[str, Check], answers: Sequence[Trust]) -> str:
    faults = _worst_first(check for check in checks.values() if check.flagged)

    def uses(*wanted: str) -> str:
        names = [_USES[answer.use] for answer in answers if answer.answer in wanted]
        return "any use" if len(names) == len(_USES) else " or for ".join(names)

    if unsafe := uses("no"):
        refused = {answer.use for answer in answers if answer.answer == "no"}
        failed = [check for check in faults if check.ruled_out & refused]
        return f"This model cannot be trusted for {unsafe}, because of {_named(failed)}."
    if unknown := uses("unknown"):
        if not faults and (sound := uses("yes")):
            return f"The audit found no fault that matters for {sound}, but cannot vouch for {unknown}."
        also = f", and the rest found {_named(faults)}" if faults else ""
        return f"Too few checks could run to vouch for this model for {unknown}{also}."
    if faults:
        return f"This model needs care, because of {_named(faults)}."
    named = list(dict.fromkeys(name for answer in answers for name in answer.checks))
    if unseen := [name for name in named if name not in checks or checks[name].status == "skipped"]:
        return f"The audit found no fault that matters, but could not assess {listed(unseen)}."
    if reserved := next((answer.use for answer in answers if answer.checks), None):
        return f"The audit found no fault that matters, {_RESERVATIONS[reserved][1]}."
    if uses("with care"):
        return "The audit found no fault that matters, but there are too few rows to find much."
    return "The audit found no fault that matters in this model."


def _worst_first(checks: Iterable[Check]) -> list[Check]:
    return sorted(checks, key=lambda check: (-SEVERITY[check.status], check.waived, -check.size))


def _named(faults: Sequence[Check]) -> str:
    return listed((_fault(check) + " (waived)" * check.waived for check in faults), 4)


def _fault(check: Check) -> str:
    if "slopes_within" in check.statistics:
        return "differences between groups that bias a slope"
    if "code" in check.statistics.get("flaws", ()):
        return "a code for missing that was read as data"
    return _FAULTS.get(check.name, check.name)
