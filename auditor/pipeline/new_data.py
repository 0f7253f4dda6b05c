"""Runs `performance` and `drift` on rows that the model was not fitted to."""

from dataclasses import replace

from auditor import progress
from auditor.checks import catalog, drift, performance
from auditor.config import Config
from auditor.data.engines import Engine
from auditor.deployed.accuracy import Accuracy
from auditor.deployed.holdout import open_holdout
from auditor.deployed.intake import NewData
from auditor.deployed.model import FrozenModel
from auditor.deployed.scores import score
from auditor.deployed.shifts import measure_drift
from auditor.deployed.stored import StoredModel
from auditor.design.rows import describe_left_out
from auditor.design.source import Source
from auditor.design.spec import Spec
from auditor.results import Assumption, Check

_LEAST_WITHOUT_REFERENCE = 3
_NEARLY_ALL = 0.9


def titled(check: Check, config: Config) -> Check:
    return replace(check, title=catalog.module(check.name).TITLE, method=catalog.page(check.name, config))


def accuracy_on(new: NewData) -> Accuracy | None:
    if not new.scored:
        return None
    with progress.stage("Scoring the rows"):
        return Accuracy(new.model, new.config, score(new.model, new.scored, new.config))


def judge_new_data(new: NewData, accuracy: Accuracy | None) -> dict[str, Check]:
    scored = _performance(new, accuracy)
    holds = bool(
        accuracy and scored.status in ("pass", "note") and accuracy.n >= _NEARLY_ALL * new.described.n
    )
    return {check.name: titled(check, new.config) for check in (scored, _drift(new, holds))}


def _performance(new: NewData, accuracy: Accuracy | None) -> Check:
    name = performance.NAME
    if new.config.checks.get(name) == "off":
        return Check(name, "skipped", catalog.TURNED_OFF)
    if not accuracy:
        return Check(name, "skipped", new.why_unscored)
    if not new.model.stored and accuracy.n < _LEAST_WITHOUT_REFERENCE:
        return Check(
            name,
            "skipped",
            "Typed coefficients bring no reference error, and the rows are too few to give one.",
        )
    limit = catalog.limits_of(name, new.config)
    return replace(performance.judge(accuracy, limit), **performance.evidence(accuracy))


def _drift(new: NewData, holds: bool) -> Check:
    name, stored = drift.NAME, new.model.stored
    if new.config.checks.get(name) == "off":
        return Check(name, "skipped", catalog.TURNED_OFF)
    if not stored:
        reason = "Typed coefficients come with no training data for the rows to drift from."
        return Check(name, "skipped", reason, applicable=False)
    if not stored.profile.variables:
        return Check(name, "skipped", "The model has no predictor that could drift.", applicable=False)
    with progress.stage("Comparing the new rows with training"):
        found, limit = measure_drift(new), catalog.limits_of(name, new.config)
    return replace(drift.judge(found, new, limit, holds), **drift.evidence(found, new, limit))


def back_test(
    stored: StoredModel, config: Config, engine: Engine, held: Source | None, spec: Spec
) -> tuple[dict[str, Check], tuple[Assumption, ...]]:
    """`held` is None for a holdout that is a second file."""
    new = open_holdout(FrozenModel.of(stored), config, engine, held, spec)
    checks = judge_new_data(new, accuracy_on(new))
    if not held:  # row numbers in a result are those of `data`
        checks = {name: replace(check, rows=()) for name, check in checks.items()}
    left_out = describe_left_out(new.left_out).replace("Left out", "Left out of the holdout", 1)
    return checks, (*new.assumptions, *map(Assumption, filter(None, [left_out])))
