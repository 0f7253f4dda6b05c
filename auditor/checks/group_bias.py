"""The part of `autocorrelation` that no covariance handles: slopes that differ within groups."""

from dataclasses import replace

import numpy as np

from auditor.checks import drawing
from auditor.checks.grading import CLEARLY, NOT_AT_ALL, Limits
from auditor.diagnosis.case import Case
from auditor.diagnosis.within import Contrast
from auditor.plots import Line, Plot
from auditor.results import Check, Table
from auditor.wording import number

# The groups are already known to differ, so this second test need not be as strict as the first.
LEVEL = 0.025
_GROUPS_DRAWN = 50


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


def conclusions_differ(case: Case, limit: Limits) -> bool:
    """Whether bias overturns one, or a slope is significant only within groups, proven bias or not."""
    return any(_overturned(case, contrast) for contrast in biased_slopes(case, limit)) or any(
        c.share >= 2 * limit["bias"] and abs(c.within) > 2 * c.within_error for c in case.contrasts
    )


def plots(case: Case, limit: Limits) -> tuple[Plot, ...]:
    """The pooled slope against each group's, for the clearest biased slope of a plain measurement."""
    specimen, measures = case.specimen, {measure.name: measure for measure in case.specimen.measures}
    contrast = next((c for c in biased_slopes(case, limit) if case.fit.names[c.place] in measures), None)
    if not contrast or specimen.groups is None:
        return ()
    measure = measures[case.fit.names[contrast.place]]
    x, centre = measure.values, float(measure.values.mean())
    y = contrast.pooled * (x - centre) + specimen.response - specimen.fitted
    lines: list[Line] = []
    for group in np.unique(np.linspace(0, specimen.groups[-1], _GROUPS_DRAWN).round()):
        own = specimen.groups == group
        ends = np.array([x[own].min(), x[own].max()])
        within = y[own].mean() + contrast.within * (ends - x[own].mean())
        lines.append(Line(ends, within, legend="" if lines else "Within a group"))
    ends = np.array([x.min(), x.max()])
    pooled = Line(ends, contrast.pooled * (ends - centre), "flag", "As fitted")
    return (
        Plot(
            f"The slope of {measure.name}, pooled and within groups",
            "The long line compares one group with another. The short ones follow a group as it changes.",
            measure.name,
            "Partial residual",
            (drawing.cloud(specimen.sample, x, y), *lines, pooled),
            sampled=not specimen.sample.complete,
        ),
    )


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
        ),
        advice=("To learn what a change does within a group, give each group its own level.", *check.advice),
        harms=("coefficients", "inference"),
        tolerable=() if overturned else ("coefficients",),
        size=max(check.size, worst.share / limit["bias"]),
        tables=(table,),
    )
