"""The checks of a fit, for a frozen model: judged on a refit to the new rows, or skipped with the reason."""

from collections.abc import Sequence
from dataclasses import replace

from auditor.checks import catalog, leverage, specification, verdicts
from auditor.config import Config, Covariance
from auditor.deployed.intake import NewData
from auditor.design.design import design_of
from auditor.diagnosis.case import examine
from auditor.errors import AuditError
from auditor.pipeline.new_data import titled
from auditor.results import Check, Coefficient

ADAPTED = ("nonlinearity", "heteroscedasticity", "autocorrelation", "outliers", "stability")
LEAST_ROWS, ROWS_PER_COEFFICIENT = 30, 4
BUDGET = 0.3  # of the false-alarm rate; `performance` and `drift` have most of the rest
# These can fail only through what they do to the refit's own coefficients and standard errors.
_AT_MOST_A_WARNING = ("heteroscedasticity", "autocorrelation", "outliers", "leverage")
_OF_TRAINING = {
    "leverage": "New rows cannot pull on coefficients that are frozen.",
    "collinearity": "Overlap among predictors is judged where the model is fitted.",
    "normality": "On new rows, the coverage of the intervals is measured directly.",
    "specification": "How the model is set up is judged where it is fitted.",
    "stationarity": "A spurious fit is judged where the model is fitted.",
}


def checks_of_the_fit(new: NewData) -> dict[str, Check]:
    config = new.config
    names = catalog.of_the_fit(config)
    refitted = _on_a_refit(new)
    found = {}
    for name in names:
        if config.checks.get(name) == "off":
            check = Check(name, "skipped", catalog.TURNED_OFF)
        elif isinstance(refitted, dict) and name in refitted:
            check = refitted[name]
        else:
            check = _of_training(name, new) if name in _OF_TRAINING else Check(name, "skipped", str(refitted))
        found[name] = titled(check, config)
    return found


def _of_training(name: str, new: NewData) -> Check:
    """Nothing is unknown where the audit that fitted the model found nothing."""
    if not (stored := new.model.stored):
        return Check(
            name,
            "skipped",
            f"{_OF_TRAINING[name]} The training data is not known.",
            applicable=name != "normality",
        )
    status = stored.findings.get(name, "skipped")
    then = f" When it was fitted, this check gave '{status}'." if status not in (None, "skipped") else ""
    return Check(name, "skipped", _OF_TRAINING[name] + then, applicable=status not in ("pass", "note", None))


def _refit_config(new: NewData) -> Config:
    """The model's own covariance and estimator, so that a fault which they handled is handled still."""
    config, stored = new.config, new.model.stored
    changes: dict[str, object] = {"false_alarm_rate": BUDGET * config.false_alarm_rate, "expect": {}}
    if stored:
        kind = (
            config.covariance
            if "covariance" in config.model_fields_set
            else Covariance(type=stored.covariance_type)
        )
        usable = kind.type != "cluster" or (new.scored and new.scored.rows.groups > 1)
        changes |= {"covariance": kind if usable else Covariance(type="HC3"), "estimator": stored.estimator}
    return config.model_copy(update=changes)


def _on_a_refit(new: NewData) -> dict[str, Check] | str:
    """The adapted checks, or why there are none."""
    if not (scored := new.scored):
        return new.why_unscored
    needed = max(LEAST_ROWS, ROWS_PER_COEFFICIENT * len(scored.encoding.names))
    if scored.n < needed:
        return f"This is judged on a refit to the new rows, which takes {needed:,} of them, not {scored.n:,}."
    config = _refit_config(new)
    if all(config.checks.get(name) == "off" for name in ADAPTED):
        return catalog.TURNED_OFF
    try:
        case, classical = examine(design_of(scored.rows, scored.spec, scored.encoding), config)
    except AuditError as error:
        return f"This is judged on a refit to the new rows, which is not possible. {error}"
    judged = verdicts.judge(case)
    # Far rows that misfit are the business of `leverage`, so `outliers` does not name them.
    misfits = judged["leverage"].flagged and leverage.far_misfits(case, catalog.limits_of("leverage", config))
    kept = [*ADAPTED, "leverage"] if misfits else list(ADAPTED)
    checks = verdicts.with_evidence(case, classical, {name: judged[name] for name in kept if name in judged})
    return {name: _labelled(check, kept, new) for name, check in checks.items()}


def _labelled(check: Check, kept: list[str], new: NewData) -> Check:
    if check.status == "skipped":
        return check
    before = new.model.stored.findings.get(check.name) if new.model.stored else None
    if before in ("warn", "fail") and not check.flagged:
        reason = f"When the model was fitted, this check gave '{before}'. New rows cannot clear it of that."
        return Check(check.name, "skipped", reason)
    capped = check.status == "fail" and check.name in _AT_MOST_A_WARNING and new.model.stored
    caveat = "The coefficients and errors here are those of the refit, not of the frozen model."
    return replace(
        check,
        status="warn" if capped else check.status,
        summary=f"{check.summary[:-1]} (judged on a refit{' to the new rows' * check.flagged}).",
        explained_by=check.explained_by if check.explained_by in kept else None,
        consequences=(*check.consequences, *[caveat] * bool(check.consequences)),
    )


def against_expectation(new: NewData, coefficients: Sequence[Coefficient]) -> dict[str, Check]:
    """`specification`, where a frozen coefficient is against `expect`."""
    config = new.config
    wrong = list(specification.wrong_signs(new.model.encoding, coefficients, config.expect))
    if not wrong or config.checks.get(specification.NAME) == "off":
        return {}
    return {specification.NAME: titled(specification.combined(wrong), config)}
