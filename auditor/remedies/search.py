"""Tries remedies for each finding, then builds one combined change in a statistician's order."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from auditor.checks import catalog, leverage, verdicts
from auditor.data.table import Loaded
from auditor.design.rows import Source
from auditor.diagnosis.case import Case, examine
from auditor.diagnosis.sample import Focus
from auditor.errors import AuditError
from auditor.remedies import choice, groups, rows, scale, serial, shapes, symptoms, terms, variance
from auditor.remedies.pinning import pinned
from auditor.remedies.proposal import Ladders
from auditor.remedies.record import Recorder
from auditor.remedies.trial import OF_ROWS, Bench, Trial, changes_of
from auditor.results import Check, Remedy

# In the order in which causes are dealt with. The scale comes after the specification.
ORDER = (
    "specification", "stationarity", "stability", "nonlinearity", "leverage", "outliers", "autocorrelation",
    "collinearity", "heteroscedasticity",
)  # fmt: skip
MOST_STEPS, MOST_STEPS_EACH, MOST_TRIALS = 6, 3, 40


@dataclass(frozen=True)
class Remedies:
    checks: dict[str, Check]  # less the findings that the trials show to be symptoms
    tried: tuple[Remedy, ...]  # the recommended one first
    cause_of: Callable[[str], str | None]  # the finding behind a check's classical alarm


def _in_order(trial: Trial) -> list[str]:
    """Rows that lie apart and gross errors come first. A curve could absorb them, and must not."""
    case = trial.case
    first = {
        "leverage": bool((case.held.remote & (case.specimen.apart | case.specimen.outside)).any()),
        "outliers": trial.checks["outliers"].status == "fail",
    }
    return sorted((name for name in ORDER if name in trial.flagged), key=lambda name: not first.get(name))


@dataclass(frozen=True)
class _Search:
    bench: Bench

    @cached_property
    def _proposers(self) -> dict[str, Callable[[Case, Check], Ladders]]:
        # Only rows that the audit itself blames may be left out. More would only peel a tail.
        blamed = [row for name in OF_ROWS for row in self.bench.audited.blamed(name)]
        return {
            "specification": terms.for_specification,
            "stationarity": serial.for_stationarity,
            "stability": serial.for_stability,
            "nonlinearity": shapes.for_nonlinearity,
            "leverage": partial(rows.for_leverage, among=blamed),
            "outliers": partial(rows.for_outliers, among=blamed),
            "autocorrelation": serial.for_autocorrelation,
            "collinearity": terms.for_collinearity,
            "heteroscedasticity": variance.for_heteroscedasticity,
        }

    def trials(self, start: Trial, name: str) -> Iterator[Trial]:
        """Each ladder is climbed until a rung clears the finding, and is worth its cost."""
        audited = self.bench.audited
        for ladder in self._proposers[name](start.case, start.checks[name]):
            for proposal in ladder:
                if proposal.drastic and name not in audited.flagged:
                    continue
                if self.bench.runs < MOST_TRIALS and (trial := self.bench.attempt(start, proposal)):
                    yield trial
                    if trial.clears(name) and choice.pays(audited, start, trial, name):
                        break

    def step(self, start: Trial, name: str) -> Trial | None:
        trials = []
        for trial in self.trials(start, name):
            trials.append(trial)
            cures = trial.clears(name) and trial.flagged < start.flagged
            if start.steps and cures and choice.pays(self.bench.audited, start, trial, name):
                break
        earlier = set(ORDER[1 : ORDER.index(name)]) - OF_ROWS
        return choice.next_step(self.bench.audited, start, name, trials, earlier)

    def founded(self, start: Trial) -> Trial:
        """With the steps that every scale needs: the specification, and a level for each group."""
        if "specification" in start.flagged:
            start = self.step(start, "specification") or start
        if "autocorrelation" in start.flagged and groups.need_their_own_levels(start.case):
            trials = self.trials(start, "autocorrelation")
            return next(
                (t for t in trials if "formula" in t.steps[-1].changes and t.steps[-1].advisable), start
            )
        return start

    def path_from(self, start: Trial) -> list[Trial]:
        """The model after each step, until no step is worth taking."""
        path, attempts = [start], Counter[str]()
        while len(path[-1].steps) < MOST_STEPS and (
            name := next((n for n in _in_order(path[-1]) if attempts[n] < MOST_STEPS_EACH), None)
        ):
            found = self.step(path[-1], name)
            attempts[name] += 1 if found else MOST_STEPS_EACH
            path += [found] if found else []
        return path

    def recommendation(self, start: Trial, rescaled: list[Trial]) -> Trial:
        """The furthest model, on the best scale, that passes the error guard."""
        audited = self.bench.audited
        # A leak or a copied row flatters the audited model, so the guard starts after its removal.
        limit = choice.ERROR_GUARD * max(choice.error_ratio(audited, start), 1) if start.steps else None
        for first in (*rescaled, start):
            for trial in reversed(self.path_from(first)):
                if not trial.steps or choice.error_ratio(audited, trial) <= (limit or choice.ERROR_GUARD):
                    return self._shortened(trial)
        return start

    def _shortened(self, trial: Trial) -> Trial:
        """Without the settings that a later step replaced or made needless."""
        for step in trial.steps:
            rest = tuple(other for other in trial.steps if other is not step)
            needed = step.eases or (step is trial.steps[-1] and not trial.flagged)
            if needed or not rest or step.changes.keys() & {"formula", "exclude", "weights"}:
                continue
            if changes_of(rest) == trial.changes:
                trial = replace(trial, steps=rest)
            elif (shorter := self.bench.run(rest)) and shorter.flagged <= trial.flagged:
                trial = shorter
        return trial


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


def try_remedies(case: Case, checks: Mapping[str, Check], source: Source, loaded: Loaded) -> Remedies:
    bench = _with_all_stray_rows(Bench(Trial((), case, checks), source))
    search, first = _Search(bench), bench.audited
    own = {name: list(search.trials(first, name)) for name in _in_order(first)}
    scales, better = scale.try_scales(bench, first, first.flagged)

    def with_scales(trials: list[Trial]) -> dict[str, list[Trial]]:
        names = [name for name in dict.fromkeys([*own, *scale.OF_THE_RESPONSE]) if name in first.flagged]
        return {name: trials * (name in scale.OF_THE_RESPONSE) + own.get(name, []) for name in names}

    checks = symptoms.without_symptoms(Trial((), case, checks), with_scales(better[:1]))
    checks = symptoms.with_common_cause(checks, better[0]) if better else checks
    audited = Trial((), first.case, checks)

    start = search.founded(audited)
    better = scale.try_scales(bench, start, start.flagged)[1] if start.steps else better
    best = search.recommendation(start, better)
    best = choice.unless_outdone(audited, best, [*scales, *own.get("nonlinearity", [])])

    targets: dict[Trial, list[str]] = {}
    for name, trials in with_scales(scales).items():
        for trial in trials if checks[name].flagged else ():
            targets[trial] = list(dict.fromkeys([*targets.get(trial, []), name]))
    recorder = Recorder(bench, audited, partial(pinned, config=case.config, source=source, loaded=loaded))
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
