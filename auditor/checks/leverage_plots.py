"""The plots of the `leverage` check."""

import numpy as np

from auditor.arrays import Ints
from auditor.checks import drawing, grading
from auditor.diagnosis.case import Case
from auditor.plots import Layer, Line, Plot, Rule
from auditor.results import Check


def partial_plot(case: Case, check: Check, at: Ints) -> tuple[Plot, ...]:
    if not check.flagged:
        return ()
    specimen, measure = case.specimen, grading.extreme_in(case, at)[0]
    residuals = case.working.regression.residuals * specimen.unit
    layers = (
        Rule("y", 0),
        drawing.cloud(specimen.sample, measure.values, residuals),
        *drawing.marked(specimen, measure.values, residuals, at),
    )
    return (
        Plot(
            f"Where the rows lie in {measure.name}",
            "Residuals from a fit to the ordinary rows. A marked row drags the full fit towards it.",
            measure.name,
            drawing.residual_label(case),
            layers,
            x_scale="date" if drawing.is_dated(case, measure) else "linear",
            sampled=not specimen.sample.complete,
        ),
    )


def influence_plot(case: Case, at: Ints) -> Plot:
    specimen, rank = case.specimen, case.fit.solution.rank
    leverage, studentized = specimen.leverage, np.clip(specimen.deletion[0], -1e3, 1e3)
    layers: list[Layer] = [
        Rule("y", 0),
        Rule("x", rank / specimen.n, "average"),
        drawing.cloud(specimen.sample, leverage, studentized),
    ]
    grid, df = np.linspace(leverage.max() / 100, min(leverage.max() * 1.05, 0.999), 80), specimen.n - rank
    for distance in (0.5, 1.0):
        internal = distance * rank * (1 - grid) / grid
        seen = internal < df
        contour = np.sqrt(internal[seen] * (df - 1) / (df - internal[seen]))
        if (contour < 1.1 * np.abs(studentized).max()).any():
            layers += [
                Line(grid[seen], s * contour, "guide", tag=f"Cook {distance:g}", sets_limits=False)
                for s in (1, -1)
            ]
    return Plot(
        "Studentized residuals against leverage",
        "Rows that are both far to the right and far from zero move the coefficients most.",
        "Leverage",
        "Studentized residual",
        (*layers, *drawing.marked(specimen, leverage, studentized, at)),
        sampled=not specimen.sample.complete,
    )
