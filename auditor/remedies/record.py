"""A trial as the report tells it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from auditor.remedies import comparison
from auditor.remedies.trial import Bench, Trial
from auditor.results import Remedy


@dataclass(frozen=True)
class Recorder:
    bench: Bench
    audited: Trial  # with its symptoms made notes
    pin: Callable[[Mapping[str, Any]], dict[str, Any]]

    def remedy(self, trial: Trial, targets: tuple[str, ...], recommended: bool = False) -> Remedy:
        bench, audited = self.bench, self.audited
        errors = comparison.cross_validated_errors(audited.case, trial.case)
        before = bench.on_sample(bench.audited).case if trial.sampled else audited.case
        title = ", then ".join(step.action for step in trial.steps)
        clears = tuple(name for name in audited.checks if name in audited.flagged and trial.clears(name))
        remains = tuple(name for name in audited.checks if name in audited.flagged and name not in clears)
        new = tuple(name for name in trial.checks if name in trial.flagged - audited.flagged)
        left = [name for name in remains if recommended or name in targets]
        eased = [name for name in left if recommended and trial.mends(name, audited)]
        outcome = comparison.outcome(clears, eased, [name for name in left if name not in eased], new, errors)
        if clears and not trial.flagged:
            outcome += f" No finding is left{' on the fitted rows' if audited.case.config.holdout else ''}."
        return Remedy(
            title=title[0].upper() + title[1:],
            changes=self.pin(trial.changes),
            clears=clears,
            recommended=recommended,
            targets=targets,
            remains=remains,
            new_problems=new,
            worked=recommended or any(map(trial.clears, targets)),
            outcome=outcome,
            caveat=" ".join(dict.fromkeys(step.caveat for step in trial.steps if step.caveat)),
            cv_error_before=errors[0],
            cv_error_after=errors[1],
            coefficients=comparison.coefficient_table(before, trial.case),
            sampled=trial.sampled,
            plots=comparison.plots(before, trial, targets[0]),
        )
