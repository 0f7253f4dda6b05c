"""The checks of a given model on rows that it was, or may have been, fitted to. None vouches for accuracy."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from auditor import progress
from auditor.checks import catalog, drift, performance, specification, verdicts
from auditor.checks.flaw import flaw
from auditor.checks.grading import excess, grade
from auditor.data.table import Loaded
from auditor.deployed.accuracy import Accuracy
from auditor.deployed.intake import NewData
from auditor.design.design import Design, build_design
from auditor.design.spec import read_spec
from auditor.diagnosis.case import Case, examine
from auditor.errors import AuditError
from auditor.fit.model import Fit
from auditor.fit.solution import least_squares
from auditor.pipeline.new_data import judge_new_data, titled
from auditor.remedies.search import try_remedies
from auditor.results import Check, Coefficient
from auditor.stats.tails import f_tail
from auditor.wording import number

_SEEN = "The model was fitted to these rows, so they cannot test its predictions."
_PERHAPS_SEEN = (
    "The model may have been fitted to some or all of these rows, so they cannot test its predictions. "
    "If it saw none of them, pass new_rows=True."
)
_OF_THE_REFIT = "The coefficients and errors here are those of the refit, not the model's own."
_ADVICE = "Lower the penalty, if there is one, and check that the columns are those that it was fitted to."
# Of the false-alarm rate: what `performance`, which is not run, gives its own comparison with a refit.
_BUDGET = performance.BUDGET["refit"]


def judge_in_sample(
    new: NewData, accuracy: Accuracy, loaded: Loaded, coefficients: Sequence[Coefficient]
) -> dict[str, Check]:
    config = new.config
    tested = _of_new_data(new, accuracy)
    flaws = list(specification.wrong_signs(new.model.encoding, coefficients, config.expect))
    try:
        case, checks = _on_a_refit(new, loaded)
    except AuditError as error:
        reason = f"This is judged on a refit, which is not possible. {error}"
        checks = {name: Check(name, "skipped", reason) for name in catalog.of_the_fit(config)}
    else:
        if not tested[performance.NAME].flagged:
            flaws += _departure(new, accuracy, case.fit)
    if flaws:
        checks[specification.NAME] = _with_flaws(checks[specification.NAME], flaws)
    off = {
        name: Check(name, "skipped", catalog.TURNED_OFF)
        for name, how in config.checks.items()
        if how == "off"
    }
    return {name: titled(off.get(name, check), config) for name, check in (checks | tested).items()}


def _of_new_data(new: NewData, accuracy: Accuracy) -> dict[str, Check]:
    origin = new.config.row_origin
    scored = Check(performance.NAME, "skipped", _SEEN if origin == "training" else _PERHAPS_SEEN)
    # Training rows among them can only flatter the model, so a fault still counts.
    if origin == "mixed" and (found := judge_new_data(new, accuracy)[performance.NAME]).flagged:
        scored = replace(found, tables=())  # they are headed as those of new rows
    reason = "The model brings no record of its training data for these rows to drift from."
    if origin == "training":
        reason = "These are the training rows, so they cannot have drifted from them."
    return {performance.NAME: scored, drift.NAME: Check(drift.NAME, "skipped", reason, applicable=False)}


def _on_a_refit(new: NewData, loaded: Loaded) -> tuple[Case, dict[str, Check]]:
    assert new.scored
    config = new.config.model_copy(update={"coefficients": None, "expect": {}})
    design = build_design(new.source, new.scored.spec, config, new.scored.rows)
    if references := list(_reference_levels(design)):
        config = config.model_copy(update={"formula": " - ".join([str(config.formula), *references])})
        design = build_design(new.source, read_spec(config, loaded.kinds), config)
    case, classical = examine(design, config)
    # The trials tell causes from symptoms. They mend the refit, so they are no remedies for this model.
    with progress.stage("Trying remedies"):
        trials = try_remedies(case, verdicts.judge(case), new.source, loaded)
    checks = verdicts.with_evidence(case, classical, trials.checks, trials.cause_of)
    return case, {name: _labelled(check, case.fit) for name, check in checks.items()}


def _reference_levels(design: Design) -> Iterator[str]:
    """The last of each set of columns that sum to 1. An indicator for every level is only a coding."""
    if not design.encoding.formula.intercept:
        return
    solution, centre = least_squares(design), design.encoder.centre
    basis = solution.moments[:, solution.kept] @ solution.r_inverse
    for term in design.encoding.terms:
        if term.start not in solution.kept:
            shares = solution.to_coefficients @ basis.T @ solution.moments[:, term.start]
            others = np.isclose(shares[1:], -1)
            in_a_set = others.any() and np.allclose(shares[1:][~others], 0)
            if in_a_set and np.isclose(shares[0] + centre[term.start], 1):
                yield term.parts[0].text


def _refit(fit: Fit) -> str:
    return "a robust refit" if fit.estimator == "huber" else "a least-squares refit"


def _labelled(check: Check, fit: Fit) -> Check:
    if check.status == "skipped":
        return check
    return replace(
        check,
        summary=f"{check.summary[:-1]} (judged on {_refit(fit)}).",
        consequences=(*check.consequences, *[_OF_THE_REFIT] * bool(check.consequences)),
    )


def _departure(new: NewData, accuracy: Accuracy, fit: Fit) -> Iterator[Check]:
    """The other checks speak for the model only as far as it agrees with the refit."""
    solution, config, error = fit.solution, new.config, accuracy.scores.moments.rmse
    if solution.perfect:
        return
    limit, ratio = catalog.limits_of(performance.NAME, config), error / fit.rse
    lost = (error**2 * solution.n - fit.rss) / fit.rse**2
    real = f_tail(lost / solution.rank, solution.rank, solution.df) < _BUDGET * config.false_alarm_rate
    if real and ratio >= limit["warn"]:
        yield flaw(
            "departure",
            grade(excess(ratio, limit["warn"]), ratio >= limit["fail"]),
            f"The model's error on these rows is {number(error)}, "
            f"{number(ratio)} times that of {_refit(fit)}.",
            "Its coefficients are far from those that these rows support.",
            ("coefficients", "prediction"),
            advice=_ADVICE,
        )
        return
    # With aliased columns, many sets of coefficients are the same model.
    if solution.rank < len(new.model.estimates):
        return
    slopes = list(zip(fit.coefficients, new.model.estimates.tolist(), strict=True))
    outside = [
        (abs(own - c.estimate) / c.se, own, c)
        for c, own in slopes[int(fit.encoding.formula.intercept) :]
        if c.se and c.estimate is not None and abs(own - c.estimate) > (c.ci_high or 0) - c.estimate
    ]
    # On rows that it never saw, chance alone puts some coefficients outside.
    if outside and (real or config.row_origin == "training"):
        _, own, worst = max(outside, key=lambda entry: entry[0])
        yield flaw(
            "departure",
            "note",
            f"The model's coefficient of {worst.name} is {number(own)}, outside the 95% interval of "
            f"{_refit(fit)} ({number(worst.ci_low)} to {number(worst.ci_high)}).",
            "That costs little accuracy, but the coefficient misstates the effect in these rows.",
            ("coefficients",),
        )


def _with_flaws(check: Check, flaws: list[Check]) -> Check:
    merged = specification.combined([check] * ("flaws" in check.statistics) + flaws)
    return replace(merged, statistics={**check.statistics, **merged.statistics})
