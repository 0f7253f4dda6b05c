"""The coefficient plot, and the added-variable and partial-residual plots of the top predictors."""

import numpy as np

from auditor.analyses.curves import curve_plot, fitted_curve
from auditor.analyses.profile import Profile
from auditor.analyses.slopes import Slopes
from auditor.analyses.subject import MOST_NAMES, Subject, Variable
from auditor.arrays import Floats
from auditor.checks.drawing import scatter
from auditor.plots import Intervals, Line, Plot, Rule

_MOST_PARTIAL = 3


def values_of(subject: Subject, variable: Variable) -> Floats:
    """A slope's column, on an even sample of the rows where that varies."""
    sample = subject.specimen.sample
    values = subject.fit.encoding.scope.numbers(variable.parts[0], sample.frame)
    even = values[sample.typical]
    return even if np.ptp(even) else values


def _step(subject: Subject, variable: Variable) -> float:
    if variable.role == "factor":
        return 1.0
    values = values_of(subject, variable)
    return 1.0 if ((values == 0) | (values == 1)).all() else float(values.std(ddof=1))


def coefficient_plot(subject: Subject, slopes: Slopes) -> tuple[Plot, ...]:
    names = slopes.names[:MOST_NAMES]
    if len(names) < 2:
        return ()
    steps = np.array([_step(subject, variable) for variable in slopes.variables[:MOST_NAMES]])
    adjusted, alone = (
        [figure[:MOST_NAMES] * steps for figure in (e.value, e.low, e.high)]
        for e in (slopes.adjusted, slopes.alone)
    )
    per = ["one standard deviation of each measurement"] * bool((steps != 1).any())
    per += ["a level against its reference"] * bool((steps == 1).any())
    caption = f"For {', or '.join(per)}, with 95% intervals."
    caption += " Where the two marks part, the predictor overlaps with others."
    if len(names) < len(slopes.names):
        caption += f" The {len(names)} of {len(slopes.names):,} that add most."
    layers = (
        Intervals(names, adjusted[0], adjusted[1], adjusted[2], "model", "Others held fixed"),
        Intervals(names, alone[0], alone[1], alone[2], "data", "Alone"),
        Rule("x", 0),
    )
    return (
        Plot("The size of each association", caption, f"Difference in {subject.response.label}", "", layers),
    )


def single_plot(subject: Subject, profile: Profile) -> tuple[Plot, ...]:
    """One slope is best seen as a line through the data."""
    variable = subject.variables[0]
    if variable.role != "slope" or variable.aliased:
        return ()
    axis = profile.axis(variable)
    return (curve_plot(subject, axis, *fitted_curve(subject, profile, axis)),)


def partial_plots(subject: Subject, slopes: Slopes) -> tuple[Plot, ...]:
    numeric = [at for at, variable in enumerate(slopes.variables) if variable.role == "slope"]
    return tuple(
        plot(subject, slopes, at)
        for at in numeric[:_MOST_PARTIAL]
        for plot in (_added_variable, _partial_residual)
    )


def _through_zero(x: Floats, slope: float, centre: float = 0.0) -> Line:
    ends = np.array([x.min(), x.max()])
    return Line(ends, slope * (ends - centre), legend="Fitted slope")


def _added_variable(subject: Subject, slopes: Slopes, at: int) -> Plot:
    specimen, name, place = subject.specimen, slopes.names[at], slopes.places[at]
    direction, slope = specimen.to_coefficients[place], float(specimen.estimates[place])
    x = direction @ specimen.q / (direction @ direction)
    y = slope * x + specimen.residuals * specimen.unit
    which = "its coefficient" if subject.fit.estimator == "ols" else "its least-squares coefficient"
    weighted = ", weighted" if subject.fit.design.spec.weights else ""
    return Plot(
        f"Added variable: {name}",
        f"Both axes are what the other predictors leave unexplained{weighted}. The slope is {which}, and "
        "rows far to the left or right have most say in it.",
        f"{name}, given the others",
        f"{subject.response.label}, given the others",
        (*scatter(subject.case, x, y, smooth=False), _through_zero(x, slope)),
        sampled=subject.sampled,
    )


def _partial_residual(subject: Subject, slopes: Slopes, at: int) -> Plot:
    scope, part = subject.fit.encoding.scope, slopes.variables[at].parts[0]
    x, slope = scope.numbers(part, subject.specimen.sample.frame), float(slopes.adjusted.value[at])
    y = slope * (x - x.mean()) + subject.residuals
    line = _through_zero(x, slope, float(x.mean()))
    return Plot(
        f"Partial residuals: {slopes.names[at]}",
        "Residuals with this predictor’s part added back. The smooth curve should follow the straight line.",
        slopes.names[at],
        "Partial residual",
        (*scatter(subject.case, x, y), Line(line.x, line.y, "flag", line.legend)),
        "date" if scope.kind(part) == "date" else "linear",
        sampled=subject.sampled,
    )
