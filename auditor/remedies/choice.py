"""Which trial to take as the next step. Each must pay for its complexity, and keep the user's question."""

from collections.abc import Iterable, Sequence

import numpy as np

from auditor.remedies.comparison import cross_validated_errors
from auditor.remedies.proposal import column_price
from auditor.remedies.trial import OF_ROWS, Trial

MOST_NEW_TERMS = 5  # past this a remedy is another model, and no reader can vouch for it
ERROR_GUARD = 1.1  # the most that a recommendation may raise the cross-validated error by
ADDS_TERMS = ("stability", "nonlinearity")  # findings whose remedies are there to predict better
_OF_THE_MEAN = ("stationarity", "stability", "nonlinearity", "leverage")
_NO_WORSE = 1.02  # on the original scale, for a term that helps on a transformed one
_MUCH_BETTER = 0.8  # times the cross-validated error
_CLEARING_IS_WORTH = 3  # columns


def _burden(trial: Trial) -> float:
    """Of the findings that are left. Those of the mean count double, and larger ones a little more."""
    checks = [trial.checks[name] for name in trial.flagged]
    return sum((1 + (c.name in _OF_THE_MEAN)) * (1 + 0.2 * float(np.log1p(c.size))) for c in checks)


def error_ratio(audited: Trial, trial: Trial) -> float:
    before, after = cross_validated_errors(audited.case, trial.case)
    return after / before if before else 1.0


def _net_gain(start: Trial, trial: Trial, name: str) -> float:
    """What the new terms save out of sample, in twice the log likelihood, less their price."""
    rows = int(np.count_nonzero(start.case.specimen.sample.searchable))
    added = trial.case.fit.solution.rank - start.case.fit.solution.rank
    before, after = cross_validated_errors(start.case, trial.case, start.case.working.kept)
    if after >= before:
        return -np.inf
    saved = 2 * rows * float(np.log(before / max(after, 1e-12 * before)))
    return saved - (added - _CLEARING_IS_WORTH * trial.clears(name)) * column_price(rows)


def pays(audited: Trial, start: Trial, trial: Trial, name: str) -> bool:
    step, added = trial.steps[-1], len(trial.case.fit.encoding.terms) - len(audited.case.fit.encoding.terms)
    if not step.advisable or added > MOST_NEW_TERMS:
        return False
    if name == "specification" or step.changes.keys() <= {"covariance", "exclude"}:
        return True
    ratio = error_ratio(audited, trial) / error_ratio(audited, start)
    if name in ADDS_TERMS:
        return ratio <= _NO_WORSE and _net_gain(start, trial, name) > 0
    return ratio <= ERROR_GUARD


def _helps(start: Trial, trial: Trial, name: str, earlier: set[str]) -> bool:
    """Standard errors that only half handle a fault are no help. Part of a curve is."""
    step = trial.steps[-1]
    if trial.clears(name):
        return _burden(trial) < _burden(start) - 0.1 or not trial.flagged & (earlier - start.flagged)
    if step.eases == name:
        return True
    if name in ADDS_TERMS:
        return not trial.flagged & (earlier - start.flagged)
    return step.changes.keys() != {"covariance"} and _burden(trial) < _burden(start) - 0.1


def next_step(
    audited: Trial, start: Trial, name: str, trials: Sequence[Trial], earlier: set[str]
) -> Trial | None:
    """`trials` are for the finding `name`, simplest first. The findings `earlier` have been dealt with."""
    if name in OF_ROWS:  # leaving out a gross error is right, even if lesser ones then come into view
        worst = start.checks[name].rows[0]
        trials = [trial for trial in trials if trial.clears(name) or worst not in trial.blamed(name)]
        return next((t for t in trials if pays(audited, start, t, name)), None)
    options = [t for t in trials if _helps(start, t, name, earlier) and pays(audited, start, t, name)]
    if name in ADDS_TERMS:
        return max(options, key=lambda trial: _net_gain(start, trial, name), default=None)
    return min(options, key=lambda trial: (not trial.clears(name), len(trial.flagged)), default=None)


def unless_outdone(audited: Trial, best: Trial, singles: Iterable[Trial]) -> Trial:
    """One change to the formula wins if it leaves no other findings, and predicts much better."""
    if "exclude" in best.changes:
        return best  # its error is on other rows
    rivals = [
        trial
        for trial in singles
        if trial.changes.keys() == {"formula"}
        and trial.steps[0].advisable
        and not any(step.eases for step in (*trial.steps, *best.steps))
        and trial.flagged <= best.flagged & audited.flagged
        and trial.flagged != audited.flagged
    ]
    rival = min(rivals, key=lambda trial: error_ratio(audited, trial), default=None)
    bar = _MUCH_BETTER * error_ratio(audited, best) if best.steps and rival else 1.0
    return rival if rival and error_ratio(audited, rival) < bar else best
