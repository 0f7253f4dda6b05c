"""The fitted curve of each polynomial, spline or other shape made of several columns."""

import numpy as np

from auditor.analyses.linear import Estimates
from auditor.analyses.profile import Axis, Profile
from auditor.analyses.subject import LEVEL, Subject
from auditor.arrays import Floats
from auditor.checks.drawing import cloud, marked, notable_rows
from auditor.plots import Band, Layer, Line, Plot
from auditor.results import Section
from auditor.wording import listed, p_clause

_MOST_CURVES, _MOST_ON_THE_PAGE = 6, 2
_NEGLIGIBLE_TURN = 0.03  # of the curve's whole rise or fall


def curves(subject: Subject, profile: Profile) -> Section | None:
    variables = [variable for variable in subject.having("curve") if variable.test.df]
    variables = [variable for variable in variables[:_MOST_CURVES] if not profile.axis(variable).levels]
    if not variables:
        return None
    plots, sentences, statistics = [], [], {}
    for variable in variables:
        axis = profile.axis(variable)
        grid, fitted = fitted_curve(subject, profile, axis)
        if np.isnan(fitted.value).any():
            sentences.append(f"The curve in {axis.name} cannot be told apart from other terms.")
            continue
        bend_p = _bend_p(subject, profile, axis, grid)
        plots.append(curve_plot(subject, axis, grid, fitted))
        sentences.append(_described(subject, profile, axis, grid, fitted, bend_p))
        statistics[axis.name] = {"df": variable.test.df, "p": variable.test.p, "bend_p": bend_p}
    rest = [variable.name for variable in subject.having("curve") if variable not in variables]
    details = [*sentences[1:], *[f"Not drawn: {listed(rest)}."] * bool(rest)]
    return Section(
        "curves",
        "What shape do the curves take?",
        sentences[0],
        tuple(details),
        statistics,
        plots=tuple(plots[:_MOST_ON_THE_PAGE]),
        appendix_plots=tuple(plots[_MOST_ON_THE_PAGE:]),
    )


def fitted_curve(subject: Subject, profile: Profile, axis: Axis) -> tuple[Floats, Estimates]:
    grid = axis.grid(axis.values.min(), axis.values.max())
    return grid, subject.model.at(profile.rows({axis: grid}))


def band_and_line(x: Floats, fitted: Estimates, legend: str = "", series: int | None = None) -> list[Layer]:
    band = [Band(x, fitted.low, fitted.high, series=series)] if np.isfinite(fitted.low).all() else []
    return [*band, Line(x, fitted.value, legend=legend, series=series)]


def curve_plot(subject: Subject, axis: Axis, grid: Floats, fitted: Estimates) -> Plot:
    specimen, alone = subject.specimen, len(subject.variables) == 1
    x, y = axis.values, _on_the_curve(subject, axis, grid, fitted) + subject.residuals
    caption = "The fitted mean with its 95% band"
    caption += (
        ", through the data." if alone else ", the others at their means. Each row is adjusted to match."
    )
    layers = (
        cloud(specimen.sample, x, y),
        *band_and_line(grid, fitted),
        *marked(specimen, x, y, notable_rows(subject.case)),
    )
    title = f"{subject.response.label} against {axis.name}"
    return Plot(title, caption, axis.name, subject.response.axis, layers, axis.scale, sampled=subject.sampled)


def _on_the_curve(subject: Subject, axis: Axis, grid: Floats, fitted: Estimates) -> Floats:
    if len(subject.variables) > 1:
        return np.interp(axis.values, grid, fitted.value)
    specimen = subject.specimen
    return specimen.response - subject.fit.encoding.offset(specimen.sample.frame) - subject.residuals


def _bend_p(subject: Subject, profile: Profile, axis: Axis, grid: Floats) -> float | None:
    """Tests the curve against a straight line, where its columns can make one."""
    points = np.unique(np.append(grid, axis.measure.typical[:: max(len(axis.measure.typical) // 60, 1)]))
    z = subject.model.coordinates(profile.rows({axis: points}))
    line = np.linalg.qr(np.column_stack([np.ones(len(points)), points - points.mean()])).Q
    directions, sizes, _ = np.linalg.svd(z - z @ line @ line.T, full_matrices=False)
    bends = directions[:, sizes > 1e-8 * np.linalg.norm(z)].T
    return subject.fit.wald_along(bends)[1] if len(bends) == axis.variable.test.df - 1 else None


def _described(
    subject: Subject, profile: Profile, axis: Axis, grid: Floats, fitted: Estimates, bend_p: float | None
) -> str:
    response, test = subject.response, axis.variable.test
    if test.p is not None and not test.clear:
        return f"The curve in {axis.name} cannot be told from a flat line ({p_clause(test.p)})."
    ends = axis.middle()
    change = subject.model.at(np.diff(profile.rows({axis: ends})))
    sentences = [
        f"As {axis.name} rises, fitted {response.name} {_shape(axis, grid, fitted.value)}.",
        f"At {axis.name} = {axis.spell(ends[1])} it is {response.change(change)} than at "
        f"{axis.spell(ends[0])}.",
    ]
    if bend_p is not None:
        verdict = "fits better than" if bend_p < LEVEL else "does not fit clearly better than"
        sentences.append(f"The curve {verdict} a straight line ({p_clause(bend_p)}).")
    return " ".join(sentences)


def _shape(axis: Axis, grid: Floats, values: Floats) -> str:
    """A turn counts once the curve has come back from it by more than a little."""
    little, turns, direction, extreme = _NEGLIGIBLE_TURN * np.ptp(values), [], 0, 0
    for at in range(1, len(values)):
        moved = values[at] - values[extreme]
        if direction * moved > 0:
            extreme = at
        elif abs(moved) > little:
            turns += [extreme] * bool(direction)
            direction, extreme = (1 if moved > 0 else -1), at
    if not direction:
        return "stays level"
    last = "rises" if direction > 0 else "falls"
    if len(turns) != 1:
        return f"changes direction {len(turns)} times" if turns else last
    turn = grid[turns[0]]
    beyond = (axis.values > turn).mean()
    few = f", though few rows lie {'above' if beyond < 0.5 else 'below'} that" * bool(abs(beyond - 0.5) > 0.4)
    first = "falls to a low" if direction > 0 else "rises to a peak"
    return f"{first} near {axis.name} = {axis.spell(turn)} and then {last}{few}"
