"""Tells symptoms by experiment: they go when their cause is mended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from auditor.checks import verdicts
from auditor.diagnosis.case import classical_of
from auditor.diagnosis.classical import Classical
from auditor.remedies.trial import Bench, Trial
from auditor.results import Check

Tried = Mapping[str, Sequence[Trial]]  # for each finding, causes first


def without_symptoms(audited: Trial, tried: Tried) -> dict[str, Check]:
    """Makes a note of each finding that goes when another is mended."""
    checks = dict(audited.checks)
    for name, trials in tried.items():
        for trial in trials:
            if checks[name].flagged and trial.mends(name, audited) and name not in ("outliers", "normality"):
                gone = [n for n in trial.steps[0].explains if n in checks and trial.removes(n, audited)]
                checks = verdicts.explain(checks, name, gone)
    return checks


def with_common_cause(checks: dict[str, Check], rescaled: Trial) -> dict[str, Check]:
    """A curve and a funnel are both real harms, but the scale may be behind the two."""
    both = ("nonlinearity", "heteroscedasticity")
    if not all(checks[name].flagged and rescaled.clears(name) for name in both):
        return checks
    sentence = (
        "The curve and the unequal spread have one cause, the scale: "
        f"both go if you {rescaled.steps[0].action}."
    )
    return checks | {n: replace(checks[n], consequences=(*checks[n].consequences, sentence)) for n in both}


@dataclass(frozen=True)
class Alarms:
    """Traces a classical test that rejects to the finding whose remedy silences it."""

    bench: Bench
    checks: Mapping[str, Check]
    tried: Tried
    _classical: dict[Trial, Classical] = field(default_factory=dict)

    def _sounds(self, trial: Trial, name: str) -> bool:
        if trial not in self._classical:
            self._classical[trial] = classical_of(trial.case)
        return bool(verdicts.alarms(trial.case, self._classical[trial], [name]))

    def cause_of(self, name: str) -> str | None:
        cures = [
            (cause, trial)
            for cause, trials in self.tried.items()
            for trial in (trials if cause != "collinearity" else ())  # overlap leaves the residuals alone
            if self.checks[cause].flagged and trial.clears(cause) and trial.changes.keys() != {"covariance"}
        ]
        # A test may fall silent on the sample only for want of rows.
        if any(trial.sampled for _, trial in cures) and not self._sounds(
            self.bench.on_sample(self.bench.audited), name
        ):
            return None
        return next((cause for cause, trial in cures if not self._sounds(trial, name)), None)
