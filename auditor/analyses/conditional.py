"""One variable's slope, or the differences between its levels, at chosen values of another."""

from dataclasses import dataclass

import numpy as np

from auditor.analyses.curves import band_and_line
from auditor.analyses.linear import Estimates
from auditor.analyses.phrases import log_unit
from auditor.analyses.profile import Axis, Profile
from auditor.analyses.subject import MOST_NAMES, Subject
from auditor.arrays import Floats
from auditor.design.functions import BASES, quantities_of
from auditor.design.syntax import Node
from auditor.plots import Layer, Line, Plot, Points
from auditor.wording import listed

_MOST_LINES, _MOST_BANDS = 6, 3


@dataclass(frozen=True)
class Conditional:
    """One figure about `focus` at each of some values of `given`."""

    what: str
    focus: Axis
    given: Axis
    points: Floats
    estimates: Estimates
    is_slope: bool = False


def as_focus(axis: Axis) -> tuple[bool, bool, int]:
    """A measurement goes along the plot, and a factor gets the lines; of two factors, the smaller does."""
    return bool(axis.levels), axis.measure.distinct <= _MOST_LINES, -len(axis.levels)


def _chosen_values(axis: Axis, most: int) -> Floats:
    if axis.levels or axis.measure.distinct <= 3:
        return axis.commonest(most)
    points = np.unique([axis.measure.quantile(share) for share in (0.1, 0.5, 0.9)])
    return points if len(points) > 1 else axis.middle()


def _crossed(profile: Profile, focus: Axis, along: Floats, given: Axis, points: Floats) -> Floats:
    """Design rows, indexed by design column, point of `given` and point of `focus`."""
    rows = profile.rows({focus: np.tile(along, len(points)), given: np.repeat(points, len(along))})
    return rows.reshape(len(rows), len(points), len(along))


def conditionals(subject: Subject, profile: Profile, focus: Axis, given: Axis) -> list[Conditional]:
    points, model = _chosen_values(given, MOST_NAMES), subject.model
    if focus.levels:
        focus, given = given, focus
        along, points = focus.commonest(_MOST_LINES), given.commonest(MOST_NAMES)
        rows = _crossed(profile, focus, along, given, points)
        return [
            Conditional(
                f"{focus.name} {focus.spell(along[at])} against {focus.spell(along[0])}",
                focus, given, points, model.at(rows[:, :, at] - rows[:, :, 0]),
            )
            for at in range(1, len(along))
        ]  # fmt: skip
    ends = focus.middle()
    along = np.append(ends, focus.grid(focus.values.min(), focus.values.max())[::7])
    rows = _crossed(profile, focus, along, given, points)
    change = model.at(rows[:, :, 1] - rows[:, :, 0])
    for node in _straight_in(subject, focus):
        x = subject.fit.encoding.scope.numbers(node, profile.frame({focus: along}))
        if _is_straight(rows, x):
            slopes = Estimates.of(change.value / (x[1] - x[0]), change.se / abs(x[1] - x[0]), model.df)
            per = " (a day)" if focus.dated and not log_unit(node) else ""
            return [Conditional(f"Slope of {node.label}{per}", focus, given, points, slopes, is_slope=True)]
    what = f"{focus.name} {focus.spell(ends[1])} against {focus.spell(ends[0])}"
    return [Conditional(what, focus, given, points, change)]


def _straight_in(subject: Subject, axis: Axis) -> list[Node]:
    """What the response might be a straight line in: a part such as log(x), or else the variable."""
    variable, factors = axis.variable, subject.fit.encoding.factors
    own = [
        part
        for part in variable.parts
        if not part.calls(*BASES) and part not in factors and set(quantities_of(part)) <= set(variable.inputs)
    ]
    return [*own[:1], *filter(None, [axis.measure.node])]


def _is_straight(rows: Floats, x: Floats) -> bool:
    if x[0] == x[1]:
        return False
    rise = rows - rows[:, :, :1]
    off = rise - rise[:, :, 1:2] * ((x - x[0]) / (x[1] - x[0]))
    return bool((np.abs(off).max(axis=(1, 2)) <= 1e-6 * np.abs(rise).max(axis=(1, 2))).all())


def lines_plot(subject: Subject, profile: Profile, focus: Axis, given: Axis) -> Plot:
    points, layers = _chosen_values(given, _MOST_LINES), list[Layer]()
    if given.levels:
        members = given.values == points[:, None]
    else:
        members = (
            np.searchsorted((points[1:] + points[:-1]) / 2, given.values) == np.arange(len(points))[:, None]
        )
    shown = focus.commonest(MOST_NAMES) if focus.levels else np.empty(0)
    spans = [
        shown if focus.levels else focus.grid(focus.values[rows].min(), focus.values[rows].max())
        for rows in members
    ]
    sizes = [len(span) for span in spans]
    fitted = subject.model.at(profile.rows({focus: np.concatenate(spans), given: np.repeat(points, sizes)}))
    pieces = np.split(np.array(fitted), np.cumsum(sizes)[:-1], axis=1)
    banded = not focus.levels and len(points) <= _MOST_BANDS
    for series, (point, x, piece) in enumerate(zip(points.tolist(), spans, pieces, strict=True)):
        legend, line = f"{given.name} = {given.spell(point)}", Estimates(*piece)
        if focus.levels:
            x = np.arange(len(shown), dtype=float)
            layers.append(Points(x, line.value, series=series))
        layers += (
            band_and_line(x, line, legend, series)
            if banded
            else [Line(x, line.value, "model", legend, series)]
        )
    caption = f"Fitted means{' with 95% bands' * banded}. Parallel lines would mean no interaction."
    caption += " Other predictors are at typical values." * (len(subject.variables) > 2)
    caption += " Each line spans only the rows near it." * (not focus.levels and not given.levels)
    if cut := [axis.name for axis, kept in ((focus, shown), (given, points)) if len(axis.levels) > len(kept)]:
        caption += f" Only the commonest levels of {listed(cut)} are drawn."
    return Plot(
        f"{subject.response.label} against {focus.name}, by {given.name}",
        caption, focus.name, subject.response.axis, tuple(layers),
        focus.scale, tuple(map(focus.spell, shown.tolist())),
    )  # fmt: skip
