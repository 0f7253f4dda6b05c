"""The plots of the `autocorrelation` check."""

import numpy as np

from auditor.checks import drawing
from auditor.diagnosis.case import Case
from auditor.plots import Band, Line, Plot, Points, Rule, Stems
from auditor.stats.clusters import group_totals


def in_order(case: Case) -> Plot:
    specimen = case.specimen
    x = specimen.time.values if specimen.time else specimen.sample.frame.rows.astype(float)
    y = specimen.residuals * specimen.unit
    trace = (Line(x, y, "guide"),) if len(x) <= 400 else ()
    return Plot(
        "Residuals in order",
        "Independent errors cross zero often and at random. Long runs on one side mean correlation.",
        case.config.order or "Row of the file",
        drawing.residual_label(case),
        (Rule("y", 0), *trace, *drawing.scatter(case, x, y, smooth=False)),
        x_scale="date" if drawing.is_dated(case, specimen.time) else "linear",
        sampled=not specimen.sample.complete,
    )


def correlogram(case: Case) -> Plot:
    specimen = case.specimen
    mended = bool(case.working.regression.terms or case.working.strays.any())
    values = case.working.uncorrelated.residuals * case.working.kept if mended else specimen.residuals
    values = values * specimen.sample.typical
    longest = max([min(len(values) // 4, 24), *(lag + 2 for lag, _ in case.working.correlation.lags), 2])
    pairs = {lag: np.count_nonzero(specimen.clock.has_earlier(lag)) for lag in range(1, longest + 1)}
    lags = np.array([lag for lag, count in pairs.items() if count])
    found = np.array([values @ specimen.clock.lagged(values, lag) for lag in lags]) / (values @ values or 1)
    reach = (
        1.96
        * np.sqrt([pairs[lag] for lag in (1, *lags, lags[-1])])
        / np.count_nonzero(specimen.sample.typical)
    )
    band = Band(np.concatenate([[0.5], lags, [lags[-1] + 0.5]]), -reach, reach, "guide")
    return Plot(
        "Autocorrelation of the residuals",
        "With independent errors, about 19 bars in 20 stay inside the band."
        + " Missed terms and stray rows are allowed for." * mended,
        "Lag",
        "Correlation",
        (band, Rule("y", 0), Stems(lags.astype(float), found, "model")),
        sampled=not specimen.sample.complete,
    )


def group_means(case: Case) -> Plot:
    specimen = case.specimen
    assert specimen.groups is not None
    sizes = group_totals(np.ones(len(specimen)), specimen.groups)
    scores = np.sort(group_totals(specimen.residuals, specimen.groups) / np.sqrt(sizes))
    shown = np.unique(np.linspace(0, len(scores) - 1, 300).round().astype(int))
    band = Band(np.array([1.0, len(scores)]), np.full(2, -1.96), np.full(2, 1.96), "guide")
    return Plot(
        f"Mean residual of each {case.config.group}",
        "If rows in a group were independent, about 19 groups in 20 would lie inside the band.",
        "Groups, from lowest to highest",
        "Mean residual, in standard errors",
        (band, Points(shown + 1.0, scores[shown])),
        sampled=not specimen.sample.complete,
    )
