"""Builds one combined change, step by step, in a statistician's order."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

from auditor.diagnosis.case import Case
from auditor.remedies import choice, groups, rows, serial, shapes, terms, variance
from auditor.remedies.proposal import Ladders
from auditor.remedies.trial import OF_ROWS, Bench, Trial, changes_of
from auditor.results import Check

# In the order in which causes are dealt with. The scale comes after the specification.
ORDER = (
    "specification", "stationarity", "stability", "nonlinearity", "leverage", "outliers", "autocorrelation",
    "collinearity", "heteroscedasticity",
)  # fmt: skip
MOST_STEPS, MOST_STEPS_EACH, MOST_TRIALS = 6, 3, 40


def in_order(trial: Trial) -> list[str]:
    """Rows that lie apart and gross errors come first. A curve could absorb them, and must not."""
    case = trial.case
    first = {
        "leverage": bool((case.held.remote & (case.specimen.apart | case.specimen.outside)).any()),
        "outliers": trial.checks["outliers"].status == "fail",
    }
    return sorted((name for name in ORDER if name in trial.flagged), key=lambda name: not first.get(name))


@dataclass(frozen=True)
class Steps:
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
            name := next((n for n in in_order(path[-1]) if attempts[n] < MOST_STEPS_EACH), None)
        ):
            found = self.step(path[-1], name)
            attempts[name] += 1 if found else MOST_STEPS_EACH
            path += [found] if found else []
        return path

    def recommendation(self, start: Trial, rescaled: list[Trial]) -> Trial:
        """The furthest model, on the best scale, that passes the error guard."""
        audited = self.bench.audited
        # A leak or a copied row flatters the audited model, so the guard starts after its removal.
        limit = choice.ERROR_GUARD * (max(choice.error_ratio(audited, start), 1) if start.steps else 1)
        for first in (*rescaled, start):
            for trial in reversed(self.path_from(first)):
                if not trial.steps or choice.error_ratio(audited, trial) <= limit:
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
