"""Are the new rows like those that the model was fitted to?

Each predictor is compared with the profile in model.json, by the population stability index (PSI) over the
training deciles or levels; 0.25 is about a shift of half a standard deviation. Rows outside the training
range, or with a combination of values that training never had, are extrapolations. Rows at a level that the
model has not seen cannot be scored, nor can rows with a missing predictor; both are counted.

Chance allows for predictors that move slowly along `order` or are shared within `group`. A date, the `order`
or a counter that simply moves on is no finding. No outcome is needed, so this runs before outcomes arrive.

A shift alone only warns: a model that is right stays right when its inputs move. No remedy is tried.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from auditor.checks.grading import FEW_ROWS, MOST_ROWS, Limits, Threshold, grade
from auditor.deployed import shift_views
from auditor.deployed.intake import NewData
from auditor.deployed.shifts import Drift, Shift
from auditor.results import SEVERITY, Check
from auditor.wording import counted, listed, number, percent

NAME, TITLE = "drift", "Drift in the predictors"
THRESHOLDS = {
    "warn": Threshold(0.25, "a predictor's PSI, less what chance gives"),
    "warn_outside": Threshold(0.05, "share of rows that are extrapolations"),
    "fail_outside": Threshold(0.5, "the same share, unless `performance` shows that the model holds there"),
    "warn_unseen": Threshold(0.01, "share of rows at a level that the model has not seen"),
    "warn_missing": Threshold(0.1, "rise in the share of rows with a missing predictor"),
    "fail_unscored": Threshold(0.25, "either of those two shares"),
}
# Shares of the audit's false-alarm rate.
BUDGET = {"shift": 0.16, "outside": 0.04, "combinations": 0.02, "unseen": 0.02, "missing": 0.02}
_LEAST_ROWS = 3


def _finding(
    size: float, failing: bool, summary: str, consequence: str, variables: tuple[str, ...], advice: str = ""
) -> Check:
    return Check(
        NAME, grade(size, failing), summary, variables=variables, consequences=(consequence,),
        advice=(advice,) * bool(advice), harms=("prediction",), size=size,
    )  # fmt: skip


def _ranked(drift: Drift) -> list[Shift]:
    return sorted(drift.shifts, key=lambda shift: (shift.variable.clock, -shift.psi))


def _shifted(drift: Drift, new: NewData) -> list[Shift]:
    level = BUDGET["shift"] * new.config.false_alarm_rate / max(len(drift.shifts), 1)
    return [shift for shift in _ranked(drift) if shift.p < level and not shift.variable.clock]


def _columns(shifts: list[Shift]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for shift in shifts for name in shift.columns))


def _movement(shift: Shift, new: NewData) -> str:
    variable, moves = shift.variable, shift.shares - np.array(shift.variable.shares)
    if variable.edges is None:
        at = int(np.argmax(np.abs(moves)))
        level = shift_views.level_names(shift, new.model.encoding)[at]
        now, before = percent(shift.shares[at]), percent(variable.shares[at])
        return f"{variable.name} is {level} in {now} of rows, against {before}"
    if abs(shift.mean - variable.mean) < 0.1 * variable.spread:
        return f"{variable.name} is spread differently about much the same mean"
    digits = next((d for d in range(3, 12) if number(shift.mean, d - 1) != number(variable.mean, d - 1)), 12)
    return f"{variable.name} averages {number(shift.mean, digits)}, against {number(variable.mean, digits)}"


def _shifts(drift: Drift, new: NewData, limit: Limits, holds: bool) -> Iterator[Check]:
    if not (real := _shifted(drift, new)):
        return
    shown = [shift for shift in real if shift.psi >= limit["warn"]] or real
    size, names = shown[0].psi / limit["warn"], listed((shift.variable.name for shift in shown), 3)
    amount = "" if size >= 1 else ", too little to matter"
    yield _finding(
        size,
        False,
        f"The rows have shifted in {names}{amount}: "
        f"{_movement(shown[0], new)} in training (PSI {number(shown[0].psi, 2)}).",
        "The model is now used on a different mix of rows. "
        + (
            "So far its accuracy holds."
            if holds
            else "Any flaw in its shape weighs differently than it did in training."
        ),
        _columns(shown),
        "Find out whether the population has changed, or only how it is recorded." * (size >= 1),
    )


def _extrapolations(drift: Drift, new: NewData, limit: Limits, holds: bool) -> Iterator[Check]:
    rate = new.config.false_alarm_rate
    level = BUDGET["outside"] * rate / max(len(drift.shifts), 1)
    beyond = [s for s in drift.shifts if (s.outside.p < level or s.astray) and not s.variable.clock]
    found = []
    if beyond:
        beyond.sort(key=lambda shift: -shift.outside.share)
        beyond = [shift for shift in beyond if shift.outside.share >= limit["warn_outside"]] or beyond
        first, others = beyond[0].variable, [shift.variable.name for shift in beyond[1:]]
        where = (
            f"outside the training range of {first.name} ({number(first.low, 4)} to {number(first.high, 4)})"
        )
        found.append(
            (
                beyond[0].outside,
                where + f", and others outside that of {listed(others, 3)}" * bool(others),
                beyond,
            )
        )
    if drift.combinations.p < BUDGET["combinations"] * rate:
        measures = [shift for shift in drift.shifts if shift.variable.edges is not None]
        found.append((drift.combinations, "at combinations of values that training never had", measures))
    for these, where, shifts in found:
        finding = _finding(
            these.share / limit["warn_outside"],
            these.share >= limit["fail_outside"] and not holds,
            f"{counted(these.rows, 'row')} ({percent(these.share)}) "
            f"{'lies' if these.rows == 1 else 'lie'} {where}.",
            "Predictions there rest on the formula's shape carrying on, which no training row can vouch for.",
            _columns(shifts),
            "If such rows are here to stay, fit the model again on data that includes them.",
        )
        yield replace(finding, rows=tuple(drift.outside_rows.tolist()) * finding.flagged)


def _unscored(drift: Drift, new: NewData, limit: Limits, holds: bool) -> Iterator[Check]:
    rate, unseen, missing = new.config.false_alarm_rate, drift.unseen, drift.missing
    assert new.model.stored
    if unseen.rows:
        expected = new.model.stored.profile.lone_rows > 0 or unseen.rows < _LEAST_ROWS
        real = unseen.p < BUDGET["unseen"] * rate or not expected
        levels = listed((f"{factor} '{level}'" for factor, _, level, _ in drift.unseen_levels), 3)
        finding = _finding(
            unseen.share / limit["warn_unseen"] if real else 0.0,
            unseen.share >= limit["fail_unscored"],
            f"{counted(unseen.rows, 'row')} ({percent(unseen.share)}) cannot be scored, "
            f"because training had no {levels}.",
            "The model gives those rows no prediction, and its accuracy is measured without them.",
            tuple(dict.fromkeys(name for _, columns, _, _ in drift.unseen_levels for name in columns)),
            "If a level was renamed, restore its name. If it is new, fit the model again.",
        )
        yield replace(finding, rows=tuple(drift.unseen_rows.tolist()))
    if missing.p < BUDGET["missing"] * rate:
        yield _finding(
            missing.share / limit["warn_missing"],
            missing.share >= limit["fail_unscored"],
            f"{counted(missing.rows, 'row')} ({percent(missing.rows / (missing.rows + drift.n))}) "
            f"cannot be scored for lack of {listed(drift.missing_in, 3)}, a larger share than in training.",
            "The model gives those rows no prediction, and the rest may not be typical.",
            drift.missing_in,
            "Find out why the values are missing.",
        )


def judge(drift: Drift, new: NewData, limit: Limits, holds: bool) -> Check:
    """`holds` says that the model's accuracy on these rows was measured, and is sound."""
    found = [f for find in (_unscored, _shifts, _extrapolations) for f in find(drift, new, limit, holds)]
    clocks = listed(s.variable.name for s in drift.shifts if s.variable.clock and s.outside.rows)
    if not found and (
        large := [s for s in _ranked(drift) if s.psi >= 2 * limit["warn"] and not s.variable.clock]
    ):
        seen = _movement(large[0], new)
        return Check(NAME, "note", f"In these rows {seen} in training, which chance can explain.")
    if not found:
        rows = counted(drift.n, "held-out row" if new.config.holdout else "new row")
        summary = f"The predictors of the {rows} are within chance of those in training"
        summary += f", apart from {clocks}, which moves on with time" * bool(clocks)
        return Check(
            NAME, "pass", summary + ("; so few rows can show little." if drift.n < FEW_ROWS else ".")
        )
    found.sort(key=lambda finding: -SEVERITY[finding.status])
    leading = [finding for finding in found if finding.flagged] or found
    return replace(
        found[0],
        summary=" ".join(finding.summary for finding in leading),
        variables=tuple(dict.fromkeys(name for finding in leading for name in finding.variables)),
        rows=tuple(dict.fromkeys(row for finding in leading for row in finding.rows))[:MOST_ROWS],
        consequences=tuple(dict.fromkeys(f.consequences[0] if f in leading else f.summary for f in found)),
        advice=tuple(dict.fromkeys(sentence for f in leading if f.flagged for sentence in f.advice)),
        size=max(finding.size for finding in leading),
    )


def evidence(drift: Drift, new: NewData, limit: Limits) -> dict[str, Any]:
    """The statistics, tables and plots to go with a verdict."""
    encoding, ranked = new.model.encoding, _ranked(drift)
    steady = [shift for shift in ranked if not shift.variable.clock]
    flagged = [shift for shift in _shifted(drift, new) if shift.psi >= limit["warn"]]
    plots = [shift_views.shares_plot(shift, encoding) for shift in flagged[:3] or steady[:1]]
    if len(steady) > 1:
        plots.insert(1, shift_views.index_plot(steady, flagged, limit["warn"]))
    tables = shift_views.unseen_table(drift), shift_views.shift_table(ranked, encoding)
    statistics = {
        "rows": drift.n,
        "unseen_level_rows": drift.unseen.rows,
        "missing_predictor_rows": drift.missing.rows,
        "out_of_range_rows": drift.extrapolated,
        "new_combination_rows": drift.combinations.rows,
        "psi": {shift.variable.name: shift.psi for shift in ranked},
    }
    return {"statistics": statistics, "tables": tuple(t for t in tables if t.rows), "plots": tuple(plots)}
