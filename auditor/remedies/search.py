"""Tries remedies for each finding, tells symptoms by what they remove, and recommends one change."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from auditor.checks import catalog, leverage, verdicts
from auditor.data.table import Loaded
from auditor.design.source import Source
from auditor.diagnosis.case import Case, examine
from auditor.diagnosis.sample import Focus
from auditor.errors import AuditError
from auditor.remedies import choice, rows, scale, symptoms, terms
from auditor.remedies.pinning import pinned
from auditor.remedies.record import Recorder
from auditor.remedies.steps import ORDER, Steps, in_order
from auditor.remedies.trial import Bench, Trial
from auditor.results import Check, Remedy


@dataclass(frozen=True)
class Remedies:
    checks: dict[str, Check]  # less the findings that the trials show to be symptoms
    tried: tuple[Remedy, ...]  # the recommended one first
    cause_of: Callable[[str], str | None]  # the finding behind a check's classical alarm


def _with_all_stray_rows(bench: Bench) -> Bench:
    """A sample holds only so many extreme rows. To leave the harmful ones out, all must be in hand."""
    case = bench.audited.case
    harm = (
        leverage.far_misfits(case, catalog.limits_of("leverage", case.config))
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


def _optional(bench: Bench, audited: Trial) -> dict[Trial, list[str]]:
    """Changes that mend no finding, but that make the model easier to read or a better predictor."""
    case, found = audited.case, {}
    centring = None if "collinearity" in audited.flagged else terms.centring(case)
    if centring and (trial := bench.attempt(bench.audited, centring)):
        found[trial] = ["collinearity"]
    if audited.checks["normality"].status == "note" and not audited.flagged and case.specimen.sample.complete:
        for trial in scale.try_scales(bench, audited, {"normality"})[1]:
            if not trial.flagged and choice.error_ratio(audited, trial) < 0.98:
                found[trial] = ["normality"]
    return found


def _for_codes(bench: Bench, pin: Callable[[Mapping[str, Any]], dict[str, Any]]) -> Remedies:
    """No curve or weight may bend to a code, so every other change is tried only once it is gone."""
    first = bench.audited
    if not (marked := bench.attempt(first, terms.marking_missing(first.case))):
        return Remedies(dict(first.checks), (), lambda name: None)
    tried = {"specification": [marked]}
    checks = symptoms.without_symptoms(first, tried)
    best = Steps(bench).recommendation(marked, scale.try_scales(bench, marked, marked.flagged)[1])
    recorder = Recorder(bench, Trial((), first.case, checks), pin)
    remedy = recorder.remedy(_on_all_rows(bench, best) or marked, ("specification",), recommended=True)
    return Remedies(checks, (remedy,), symptoms.Alarms(bench, checks, tried).cause_of)


def try_remedies(case: Case, checks: Mapping[str, Check], source: Source, loaded: Loaded) -> Remedies:
    bench = Bench(Trial((), case, checks), source)
    pin = partial(pinned, config=case.config, source=source, loaded=loaded)
    if case.codes and checks["specification"].flagged:
        return _for_codes(bench, pin)
    bench = _with_all_stray_rows(bench)
    steps, first = Steps(bench), bench.audited
    own = {name: list(steps.trials(first, name)) for name in in_order(first)}
    scales, better = scale.try_scales(bench, first, first.flagged)

    def with_scales(trials: list[Trial]) -> dict[str, list[Trial]]:
        names = [name for name in dict.fromkeys([*own, *scale.OF_THE_RESPONSE]) if name in first.flagged]
        return {name: trials * (name in scale.OF_THE_RESPONSE) + own.get(name, []) for name in names}

    checks = symptoms.without_symptoms(Trial((), case, checks), with_scales(better[:1]))
    checks = symptoms.with_common_cause(checks, better[0]) if better else checks
    audited = Trial((), first.case, checks)

    start = steps.founded(audited)
    better = scale.try_scales(bench, start, start.flagged)[1] if start.steps else better
    best = steps.recommendation(start, better)
    best = choice.unless_outdone(audited, best, [*scales, *own.get("nonlinearity", [])])

    targets: dict[Trial, list[str]] = {}
    for name, trials in with_scales(scales).items():
        for trial in trials if checks[name].flagged else ():
            targets[trial] = list(dict.fromkeys([*targets.get(trial, []), name]))
    recorder = Recorder(bench, audited, pin)
    remedies = [
        recorder.remedy(trial, tuple(names))
        for trial, names in (targets | _optional(bench, audited)).items()
        # A first step of the recommendation is no failure for not finishing the job.
        if trial.changes != best.changes and (trial.steps != best.steps[:1] or any(map(trial.clears, names)))
    ]
    if confirmed := _on_all_rows(bench, best):
        helped = [n for n in checks if n in audited.flagged and confirmed.mends(n, audited)]
        aimed_at = sorted(helped or audited.flagged, key=[*ORDER, *checks].index)
        remedies.insert(0, recorder.remedy(confirmed, tuple(aimed_at), recommended=bool(helped)))
    return Remedies(checks, tuple(remedies), symptoms.Alarms(bench, checks, with_scales(better[:1])).cause_of)


def _on_all_rows(bench: Bench, best: Trial) -> Trial | None:
    if not best.steps:
        return None
    try:
        return bench.on_all_rows(best.steps) if best.sampled else best
    except AuditError:  # the rest of the data has a value that the change cannot take
        return None
