"""The part of `autocorrelation` that no covariance handles: slopes that differ within groups."""

from dataclasses import replace

from auditor.checks.grading import CLEARLY, NOT_AT_ALL, Limits
from auditor.diagnosis.case import Case
from auditor.diagnosis.within import Contrast
from auditor.results import Check, Table
from auditor.wording import number

# The groups are already known to differ, so this second test need not be as strict as the first.
LEVEL = 0.025


def biased_slopes(case: Case, limit: Limits) -> list[Contrast]:
    """Those that are clear in one of the two fits and differ materially, clearest first."""
    errors = case.fit.errors
    found = [
        c
        for c in case.contrasts
        if c.p < LEVEL and c.share >= limit["bias"] and abs(c.within - c.pooled) > errors[c.place]
        if abs(c.pooled) > 2 * errors[c.place] or abs(c.within) > 2 * c.within_error
    ]
    return sorted(found, key=lambda contrast: contrast.p)


def _overturned(case: Case, contrast: Contrast) -> bool:
    """Whether the sign, or the conclusion that the model's own table gives, differs within groups."""
    pooled, within = (
        contrast.pooled / case.fit.errors[contrast.place],
        contrast.within / contrast.within_error,
    )
    strong, weak = max(abs(pooled), abs(within)), min(abs(pooled), abs(within))
    return bool(strong > CLEARLY and (pooled * within < 0 or weak < NOT_AT_ALL))


def overturns(case: Case, limit: Limits) -> bool:
    return any(_overturned(case, contrast) for contrast in biased_slopes(case, limit))


def with_bias(case: Case, check: Check, limit: Limits) -> Check:
    """`check` is the verdict on the standard errors."""
    if check.status == "skipped" or not (biased := biased_slopes(case, limit)):
        return check
    overturned = [contrast for contrast in biased if _overturned(case, contrast)]
    worst, group, names = (overturned or biased)[0], str(case.config.group), case.fit.names
    table = Table(
        f"Slopes pooled and within each {group}",
        (("Coefficient", "text"), ("Pooled", "number"), ("Within", "number"), ("SE", "number"), ("p", "p")),
        tuple((names[c.place], c.pooled, c.within, c.within_error, c.p) for c in biased),
        "The standard error is that of the slope within groups, clustered. Each p is for the difference.",
    )
    return replace(
        check,
        status="fail" if overturned or check.status == "fail" else "warn",
        summary=f"The groups in {group} differ in ways tied to {names[worst.place]}, which biases its "
        f"coefficient: it is {number(worst.pooled)} as fitted, but {number(worst.within)} within groups.",
        variables=tuple(dict.fromkeys([group, *check.variables])),
        statistics={**check.statistics, "slopes_within": {names[c.place]: c.within for c in biased}},
        consequences=(
            "The slope takes the credit for whatever else sets the groups apart. "
            "No choice of standard errors repairs that.",
            check.summary,
            *check.consequences,
        ),
        advice=("To learn what a change does within a group, give each group its own level.", *check.advice),
        harms=("coefficients", "inference"),
        tolerable=() if overturned else ("coefficients",),
        size=max(check.size, worst.share / limit["bias"]),
        tables=(table,),
    )
