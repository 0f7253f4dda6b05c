"""The part of `leverage` for a row so far out that no residual can show whether it is right."""

import numpy as np

from auditor.checks import grading
from auditor.diagnosis.case import Case
from auditor.diagnosis.influence import slopes_of
from auditor.diagnosis.predictors import Measure
from auditor.diagnosis.row_harm import row_harm
from auditor.fit.covariance import FULL_LEVERAGE
from auditor.results import ALL_USES, Check
from auditor.stats.sampling import largest
from auditor.stats.tails import t_bound
from auditor.wording import counted

_NAME = "leverage"
_FAR_LEVERAGE, _TIMES_AVERAGE = 0.2, 10  # a row must pass both to carry a conclusion


def deciding_a_slope(case: Case) -> Check | None:
    """Rows that alone decide a coefficient, so that no residual can show whether they are right."""
    specimen = case.specimen
    at = np.flatnonzero(specimen.leverage > 0.9)
    for row in at[:20] if specimen.n >= 3 * len(specimen.q) else ():
        for measure in specimen.measures:
            others = np.delete(measure.values, row)
            gap = max(measure.values[row] - others.max(), others.min() - measure.values[row])
            indicator = measure.distinct == 2 and set(np.unique(measure.values)) == {0, 1}
            if gap > 2 * np.ptp(others) and not indicator and _decides(case, row):
                return _resting_on(case, row, measure)
    return None


def fitted_exactly(case: Case) -> Check | None:
    at = np.flatnonzero(case.specimen.leverage > FULL_LEVERAGE)
    if not len(at):
        return None
    subject = f"{counted(len(at), 'row')} ({grading.rows_named(case, at)})"
    summary = "fitted exactly, as the only row of a level is, and so cannot be checked."
    summary = f"{subject} {'is' if len(at) == 1 else 'are'} {summary}"
    return Check(_NAME, "note", summary, rows=grading.row_numbers(case, at))


def _resting_on(case: Case, row: int, measure: Measure) -> Check:
    at, name = np.array([row]), measure.name
    return Check(
        _NAME,
        "fail" if case.specimen.leverage[row] > FULL_LEVERAGE else "warn",
        f"The effect of {name} rests on {grading.rows_named(case, at)} alone.",
        variables=measure.columns,
        rows=grading.row_numbers(case, at),
        consequences=(
            "The fit passes through that row wherever it lies, and the other rows vary too little in "
            f"{name} to confirm or refute it.",
        ),
        advice=(f"Check the row at the source, and collect more rows across the range of {name}.",),
        harms=ALL_USES,
        size=1.0,
    )


def _decides(case: Case, row: int) -> bool:
    specimen = case.specimen
    if specimen.leverage[row] > FULL_LEVERAGE:
        return True
    rows = np.arange(len(specimen)) == row
    return bool(
        grading.changed_conclusions(case, row_harm(specimen, case.working, rows, case.working.held & ~rows))
    )


def carrying_a_conclusion(case: Case) -> Check | None:
    """The furthest row may agree with the rest, and yet be all that makes a slope significant."""
    specimen = case.specimen
    at = largest(specimen.leverage * ~case.working.strays, 1)
    leverage = specimen.leverage[at[0]]
    if not max(_FAR_LEVERAGE, _TIMES_AVERAGE * len(specimen.q) / specimen.n) < leverage < FULL_LEVERAGE:
        return None
    harm = row_harm(specimen, case.working, np.arange(len(specimen)) == at[0], case.working.strays)
    before, after = (np.abs(fit.estimates) / (fit.errors + 1e-300) for fit in (harm.kept, harm.left_out))
    bound = t_bound(0.05, max(case.fit.solution.df, 1))
    place = next((p for p in slopes_of(specimen) if before[p] > grading.CLEARLY and after[p] < bound), None)
    if place is None or case.fit.solution.perfect:
        return None
    return Check(
        _NAME,
        "warn",
        f"The evidence for {case.fit.names[place]} rests on {grading.rows_named(case, at)}: "
        f"{grading.move_without(case, harm, place)}, and is no longer significant.",
        variables=tuple(name for measure in grading.extreme_in(case, at) for name in measure.columns),
        rows=grading.row_numbers(case, at),
        consequences=("The row lies so far out that the others can neither confirm nor refute it.",),
        advice=(
            "Decide whether the row belongs with the rest, and report the fit both with and without it.",
        ),
        harms=("coefficients", "inference"),
        size=1.0,
    )
