"""Fit, findings and coefficients over the recent runs."""

from collections.abc import Sequence

import numpy as np

from auditor.monitor.snapshot import Snapshot
from auditor.plots import Layer, Line, Plot, Points, Rule
from auditor.results import Table

_X_LABEL = "Run (0 is this one)"


def trend_table(runs: Sequence[Snapshot]) -> Table:
    rows = tuple(
        (
            run.time[:16].replace("T", " ") if run.time else "this run",
            run.status,
            ", ".join(name for name, check in run.checks.items() if check.flagged),
            run.model.n,
            run.model.rse,
            run.model.r2,
        )
        for run in runs[:-13:-1]
    )
    return Table(
        "Recent runs",
        (
            ("Run (UTC)", "text"),
            ("Status", "text"),
            ("Flagged", "text"),
            ("Rows", "count"),
            ("RSE", "number"),
            ("R²", "number"),
        ),
        rows,
    )


def trend_plots(runs: Sequence[Snapshot]) -> tuple[Plot, ...]:
    """Of the runs that share the last one's response, if they are on different data."""
    alike = {
        float(position): run
        for position, run in enumerate(runs, 1 - len(runs))
        if run.model.response == runs[-1].model.response and run.model.rse is not None
    }
    if len(alike) < 3 or len({run.data.sha256 for run in alike.values()}) < 2:
        return ()
    return (_error_plot(alike), *_coefficient_plot(alike))


def _error_plot(runs: dict[float, Snapshot]) -> Plot:
    x, errors = np.array(list(runs)), np.array([run.model.rse for run in runs.values()], float)
    flagged = np.array([run.status in ("warn", "fail") for run in runs.values()])
    layers: list[Layer] = [Line(x, errors), Points(x[~flagged], errors[~flagged]), Rule("y", 0)]
    if flagged.any():
        layers.append(Points(x[flagged], errors[flagged], "flag", legend="Run with a finding"))
    caption = "A steady model has a level line. A climb or a jump means that it fits the newer data worse."
    return Plot("Error over runs", caption, _X_LABEL, "Residual standard error", tuple(layers))


def _coefficient_plot(runs: dict[float, Snapshot]) -> tuple[Plot, ...]:
    estimates = [{c.name: c.estimate for c in run.model.coefficients} for run in runs.values()]
    paths = {
        c.name: (np.array([run.get(c.name) for run in estimates], float) - c.estimate) / c.se
        for c in list(runs.values())[-1].model.coefficients
        if c.estimate is not None and c.se
    }
    reach = {name: float(np.nanmax(np.abs(path))) for name, path in paths.items()}
    widest = sorted((name for name in paths if reach[name] > 1e-6), key=lambda name: -reach[name])[:5]
    if not widest:
        return ()
    x = np.array(list(runs))
    lines = [Line(x, paths[name], legend=name, series=i) for i, name in enumerate(widest)]
    caption = "The coefficients that moved most. Chance moves them to and fro; a slope or a step is a change."
    y_label = "Standard errors from this run's value"
    return (Plot("Coefficients over runs", caption, _X_LABEL, y_label, (*lines, Rule("y", 0))),)
