"""Tries remedies for each finding, then builds one combined change, causes first."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from auditor.checks import catalog, leverage, verdicts
from auditor.data.table import Loaded
from auditor.design.rows import Source
from auditor.diagnosis.case import Case, examine
from auditor.diagnosis.sample import Focus
from auditor.errors import AuditError
from auditor.remedies import comparison, response, rows, serial, shapes, terms, variance
from auditor.remedies.pinning import pinned
from auditor.remedies.proposal import Ladders
from auditor.remedies.trial import Bench, Trial, changes_of
from auditor.results import Check, Remedy

# In the order in which causes are dealt with.
PROPOSERS: dict[str, tuple[Callable[[Case, Check], Ladders], ...]] = {
    "specification": (terms.for_specification,),
    "stationarity": (serial.for_stationarity,),
    "stability": (serial.for_stability,),
    "nonlinearity": (shapes.for_nonlinearity,),
    "leverage": (rows.for_leverage,),
    "collinearity": (terms.for_collinearity,),
    "outliers": (rows.for_outliers, response.for_response),
    "autocorrelation": (serial.for_autocorrelation,),
    "heteroscedasticity": (variance.for_heteroscedasticity, response.for_response),
    "normality": (response.for_response,),
}
MOST_STEPS, MOST_STEPS_EACH, MOST_TRIALS = 6, 3, 40
_OF_THE_MEAN = ("stationarity", "stability", "nonlinearity", "leverage")


def _stray(trial: Trial) -> bool:
    """Whether the harmful rows lie apart from the data. A curve could then absorb them, and must not."""
    case = trial.case
    return "leverage" in trial.flagged and bool((case.held.remote & case.specimen.apart).any())


def _in_order(trial: Trial) -> list[str]:
    names = [name for name in PROPOSERS if name in trial.flagged]
    return sorted(names, key=lambda name: not (name == "leverage" and _stray(trial)))


def _badness(trial: Trial) -> float:
    checks = [trial.checks[name] for name in trial.flagged]
    return sum((1 + (c.name in _OF_THE_MEAN)) * (1 + 0.2 * float(np.log1p(c.size))) for c in checks)


def _tried(bench: Bench, start: Trial, name: str) -> Iterator[Trial]:
    for propose in PROPOSERS[name]:
        for ladder in propose(start.case, start.checks[name]):
            for proposal in ladder:
                trial = bench.attempt(start, proposal) if bench.runs < MOST_TRIALS else None
                if trial:
                    yield trial
                    if trial.clears(name):
                        break


def _costs_too_much(bench: Bench, start: Trial, trial: Trial, name: str) -> bool:
    """A formula can quiet a check by overfitting, or by dropping a predictor that is needed."""
    if "formula" not in trial.steps[-1].changes or name in ("specification", "stationarity"):
        return False
    before, after = (comparison.cross_validated_errors(bench.audited.case, t.case) for t in (start, trial))
    return after[1] / after[0] > before[1] / before[0] * (1.04 if name == "collinearity" else 1.1)


def _best(bench: Bench, start: Trial, name: str, trials: list[Trial]) -> Trial | None:
    """The simplest that helps, unless a later one leaves fewer findings or predicts clearly better."""
    earlier = set(list(PROPOSERS)[1 : list(PROPOSERS).index(name)]) - start.flagged
    helping = [
        t
        for t in trials
        if _badness(t) < _badness(start) - 0.1 or (t.clears(name) and not t.flagged & earlier)
    ]
    best = None
    for trial in helping:
        halfway = not trial.clears(name) and trial.steps[-1].changes.keys() == {"covariance"}
        if halfway or _costs_too_much(bench, start, trial, name):
            continue
        standing, held = ((not t.clears(name), len(t.flagged)) for t in (trial, best or trial))
        if best is None or standing < held:
            best = trial
        elif standing == held and not trial.clears(name):
            best = min(best, trial, key=_badness)
        elif standing == held and "formula" in trial.steps[-1].changes and name != "autocorrelation":
            errors = [comparison.cross_validated_errors(bench.audited.case, t.case)[1] for t in (trial, best)]
            best = trial if errors[0] < 0.9 * errors[1] else best
    return best


def _shortened(bench: Bench, trial: Trial) -> Trial:
    """Without the settings that a later step replaced or made needless."""
    for step in trial.steps:
        rest = tuple(other for other in trial.steps if other is not step)
        needed = step is trial.steps[-1] and not trial.flagged
        if needed or not rest or step.changes.keys() & {"formula", "exclude", "weights"}:
            continue
        if changes_of(rest) == trial.changes:
            trial = replace(trial, steps=rest)
        elif (shorter := bench.run(rest)) and shorter.flagged <= trial.flagged:
            trial = shorter
    return trial


def _combined(bench: Bench, trial: Trial, first_round: Mapping[str, list[Trial]]) -> Trial:
    hopeless: set[str] = set()
    attempts = Counter[str]()
    while len(trial.steps) < MOST_STEPS and (
        names := [name for name in _in_order(trial) if name not in hopeless]
    ):
        trials = first_round.get(names[0], []) if not trial.steps else []
        for found in _tried(bench, trial, names[0]) if trial.steps else ():
            trials.append(found)
            if found.clears(names[0]) and found.flagged < trial.flagged:
                break
        best = _best(bench, trial, names[0], trials)
        attempts[names[0]] += 1
        if not best or attempts[names[0]] >= MOST_STEPS_EACH:
            hopeless.add(names[0])
        trial = best or trial
    return trial


def _without_symptoms(audited: Trial, tried: Mapping[str, list[Trial]]) -> dict[str, Check]:
    """A finding that goes when another's cause is mended was a symptom of it."""
    checks = dict(audited.checks)
    for name, trials in tried.items():
        for trial in trials:
            if checks[name].flagged and trial.clears(name) and name not in ("outliers", "normality"):
                gone = [other for other in trial.steps[0].explains if other in checks and trial.clears(other)]
                checks = verdicts.explain(checks, name, gone)
    return checks


def _with_common_cause(checks: dict[str, Check], tried: Mapping[str, list[Trial]]) -> dict[str, Check]:
    """A curve and a funnel are both real harms, but the response's scale may be behind the two."""
    both = ("nonlinearity", "heteroscedasticity")
    if not all(checks[name].flagged for name in both):
        return checks
    for trial in tried.get(both[0], []):
        if all(map(trial.clears, both)):
            response = trial.case.fit.encoding.formula.response.label
            sentence = f"The curve and the unequal spread have one cause, the scale: {response} has neither."
            return checks | {
                n: replace(checks[n], consequences=(*checks[n].consequences, sentence)) for n in both
            }
    return checks


def _with_all_stray_rows(bench: Bench) -> Bench:
    """A sample holds only so many extreme rows. To leave the harmful ones out, all must be in hand."""
    case = bench.audited.case
    harm = (
        leverage.harmful_rows(case, catalog.limits_of("leverage", case.config))
        if "leverage" in bench.audited.flagged
        else None
    )
    if not harm or not len(harm.at) < harm.count <= rows.MOST_EXCLUDED:
        return bench
    solution = case.fit.solution
    shift = np.linalg.solve(
        solution.to_coefficients, harm.left_out.estimates - solution.coefficients(solution.effects)
    )
    focus = Focus(shift / solution.rse, harm.left_out.rse * case.specimen.unit / solution.rse, harm.count)
    case = examine(case.fit.design, case.config, classical=False, focus=focus)[0]
    return Bench(Trial((), case, verdicts.judge(case)), bench.source)


def try_remedies(
    case: Case, checks: Mapping[str, Check], source: Source, loaded: Loaded
) -> tuple[dict[str, Check], tuple[Remedy, ...]]:
    """The checks, less any that the trials show to be symptoms, and what was tried."""
    bench = _with_all_stray_rows(Bench(Trial((), case, checks), source))
    tried = {name: list(_tried(bench, bench.audited, name)) for name in _in_order(bench.audited)}
    checks = _with_common_cause(_without_symptoms(Trial((), case, checks), tried), tried)
    audited = Trial((), bench.audited.case, checks)
    best = _shortened(bench, _combined(bench, audited, tried))

    targets: dict[Trial, list[str]] = {}
    for name, trials in tried.items():
        for trial in trials if checks[name].flagged else ():
            targets[trial] = list(dict.fromkeys([*targets.get(trial, []), name]))
    if not checks["collinearity"].flagged and (centring := terms.centring(case)):
        targets |= {trial: ["collinearity"] for trial in [bench.attempt(bench.audited, centring)] if trial}
    if checks["normality"].status == "note" and not audited.flagged and case.specimen.sample.complete:
        # Skew alone is no fault, but another scale may still predict better.
        for trial in _tried(bench, audited, "normality"):
            before, after = comparison.cross_validated_errors(case, trial.case)
            targets |= {trial: ["normality"]} if after < 0.98 * before and not trial.flagged else {}
    record = partial(
        _record, bench, audited, partial(pinned, config=case.config, source=source, loaded=loaded)
    )
    others = [record(trial, tuple(names), False) for trial, names in targets.items() if trial is not best]
    if not best.steps:
        return checks, tuple(others)
    try:
        best = bench.on_all_rows(best.steps) if best.sampled else best
    except AuditError:  # the rest of the data has a value that the change cannot take
        return checks, tuple(others)
    aimed_at = [name for name in _in_order(audited) if tried.get(name) or best.clears(name)]
    helps = _badness(best) < _badness(audited) or any(best.clears(name) for name in audited.flagged)
    return checks, (record(best, tuple(aimed_at or _in_order(audited)), helps), *others)


def _record(
    bench: Bench,
    audited: Trial,
    pin: Callable[[Mapping[str, Any]], dict[str, Any]],
    trial: Trial,
    targets: tuple[str, ...],
    recommended: bool,
) -> Remedy:
    errors = comparison.cross_validated_errors(audited.case, trial.case)
    before = bench.on_sample(bench.audited).case if trial.sampled else audited.case
    title = ", then ".join(step.action for step in trial.steps)
    clears = tuple(name for name in audited.checks if name in audited.flagged and trial.clears(name))
    remains = tuple(name for name in audited.checks if name in audited.flagged and name not in clears)
    new = tuple(name for name in trial.checks if name in trial.flagged - bench.audited.flagged)
    outcome = comparison.outcome(
        clears, [name for name in remains if recommended or name in targets], new, errors
    )
    nothing_left = " No finding is left" + (" on the fitted rows." if audited.case.config.holdout else ".")
    return Remedy(
        title=title[0].upper() + title[1:],
        changes=pin(trial.changes),
        clears=clears,
        recommended=recommended,
        targets=targets,
        remains=remains,
        new_problems=new,
        worked=any(map(trial.clears, targets)),
        outcome=outcome + nothing_left * (bool(clears) and not trial.flagged),
        caveat=" ".join(dict.fromkeys(step.caveat for step in trial.steps if step.caveat)),
        cv_error_before=errors[0],
        cv_error_after=errors[1],
        coefficients=comparison.coefficient_table(before, trial.case),
        sampled=trial.sampled,
        plots=comparison.plots(before, trial, targets[0]),
    )
