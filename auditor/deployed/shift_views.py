"""The plots and tables of drift in the predictors."""

import numpy as np

from auditor.deployed.shifts import Drift, Shift
from auditor.design.encoding import Encoding
from auditor.design.syntax import parse
from auditor.plots import Bars, Line, Plot, Points, Rule, Tone
from auditor.results import CellKind, Table
from auditor.wording import number

MOST_BARS, MOST_LEVELS, MOST_LISTED = 15, 6, 100


def index_plot(shifts: list[Shift], flagged: list[Shift], limit: float) -> Plot:
    shown, names = shifts[:MOST_BARS], {shift.variable.name for shift in flagged}
    tones: list[Tone] = ["flag" if shift.variable.name in names else "data" for shift in shown]
    return Plot(
        "Shift in each predictor",
        "A bar past the line is a large shift. It is a finding only if chance cannot explain it.",
        "Population stability index, less what chance gives",
        "",
        (
            Bars(tuple(s.variable.name for s in shown), np.array([s.psi for s in shown]), tuple(tones)),
            Rule("x", limit, "warn"),
        ),
    )


def level_names(shift: Shift, encoding: Encoding) -> tuple[str, ...]:
    if (edges := shift.variable.edges) is None:
        return encoding.factors[parse(shift.variable.expression)].names
    digits = next((d for d in range(3, 9) if len({number(edge, d) for edge in edges}) == len(edges)), 9)
    return (*(f"≤ {number(edge, digits)}" for edge in edges), "higher" if edges else "any")


def shares_plot(shift: Shift, encoding: Encoding) -> Plot:
    variable, names = shift.variable, level_names(shift, encoding)
    title, before, now = (
        f"{variable.name}, in training and now",
        100 * np.array(variable.shares),
        100 * shift.shares,
    )
    if variable.edges is None:
        shown = np.sort(np.argsort(-np.abs(now - before), kind="stable")[:MOST_LEVELS])
        labels = tuple(f"{names[at]}, {when}" for at in shown for when in ("training", "now"))
        bars = Bars(labels, np.column_stack([before, now])[shown].ravel(), ("data", "model") * len(shown))
        return Plot(title, "The share of rows at each level.", "Percent of rows", "", (bars,))
    x = np.arange(len(names), dtype=float)
    layers = Line(x, before, "guide", "Training"), Line(x, now, legend="New rows"), Points(x, now, "model")
    caption = "The share of rows in each band of the training values. Without drift the lines stay close."
    return Plot(title, caption, variable.name, "Percent of rows", (Rule("y", 0), *layers), x_names=names)


def shift_table(shifts: list[Shift], encoding: Encoding) -> Table:
    columns: tuple[tuple[str, CellKind], ...] = (
        ("Predictor", "text"), ("PSI", "number"), ("p", "p"), ("Training mean", "number"),
        ("New mean", "number"), ("Out of range", "percent"),
    )  # fmt: skip
    rows = []
    for shift in shifts[:MOST_LISTED]:
        variable, measured = shift.variable, shift.variable.edges is not None
        averaged = measured and encoding.scope.kind(parse(variable.expression)) != "date"
        means = (variable.mean, shift.mean) if averaged else (None, None)
        name = f"{variable.name} (time)" if variable.clock else variable.name
        rows.append((name, round(shift.psi, 4), shift.p, *means, shift.outside.share if measured else None))
    return Table("Each predictor against training", columns, tuple(rows))


def unseen_table(drift: Drift) -> Table:
    rows = tuple((factor, level, count) for factor, _, level, count in drift.unseen_levels[:MOST_LISTED])
    return Table(
        "Levels not seen in training", (("Factor", "text"), ("Level", "text"), ("Rows", "count")), rows
    )
