"""Is this a spurious regression between series that merely trend?

Two unrelated series that wander or trend will look strongly related. The check flags a predictor when all of
these hold: it and the response both wander (augmented Dickey-Fuller cannot reject a unit root) or both
trend; the errors do too (Engle-Granger), so the series are not tied together; and its coefficient is
significant as fitted but vanishes, or turns round, once the series are differenced or detrended.

It needs `order`, and series of at least 20 rows with one row for each time.

Remedy tried: the regression in differences, or with a trend.
"""

from dataclasses import replace

import numpy as np

from auditor.arrays import Floats, Mask
from auditor.checks import drawing
from auditor.checks.grading import Limits, Threshold, passed, with_evidence
from auditor.design.functions import columns_of
from auditor.design.sequence import has_earlier
from auditor.diagnosis.case import Case
from auditor.diagnosis.classical import Classical
from auditor.diagnosis.predictors import Measure
from auditor.diagnosis.specimen import Specimen
from auditor.plots import Line, Plot
from auditor.results import Check
from auditor.stats.clusters import group_totals
from auditor.stats.qr import scaled_inverse_root
from auditor.stats.serial import lagged
from auditor.wording import listed

NAME, TITLE = "stationarity", "Trending series"
THRESHOLDS = {
    "survives": Threshold(3.0, "t statistic, in differences or with a trend, at which an effect is real")
}
_LEAST_ROWS = 20
_UNIT_ROOT = -3.43  # Dickey-Fuller's 1% point with a constant; each wandering predictor lowers it
_PER_PREDICTOR = -0.42


def _t_statistics(columns: Floats, target: Floats, rows: Mask, contrasts: Floats) -> Floats:
    """Of the `contrasts` of the coefficients, regressing `target` on the columns and a constant."""
    columns = np.vstack([columns[:, rows] - columns[:, rows].mean(axis=1, keepdims=True)])
    target = target[rows] - target[rows].mean()
    root = scaled_inverse_root(columns @ columns.T)
    effects, bread = root @ columns @ target, contrasts @ root.T
    spread = np.sqrt(max(target @ target - effects @ effects, 1e-300) / max(len(target) - len(root) - 1, 1))
    return np.asarray(bread @ effects / np.maximum(spread * np.linalg.norm(bread, axis=1), 1e-300))


def dickey_fuller(values: Floats, specimen: Specimen) -> float:
    """With a constant and one lagged difference. A panel's series are centred and pooled."""
    runs, series = specimen.runs, 1.0
    if specimen.groups is not None:
        groups = specimen.groups
        values = values - (group_totals(values, groups) / np.bincount(groups))[groups]
        series = groups[-1] + 1.0
    earlier = lagged(values, runs, 1)
    steps = values - earlier
    t = _t_statistics(np.array([earlier, lagged(steps, runs, 1)]), steps, has_earlier(runs, 2), np.eye(2)[:1])
    return float(t[0] / np.sqrt(series))


def _has_its_own_movement(measure: Measure, paired: Mask) -> bool:
    """A clock, or a value fixed for each group, has nothing left in differences whatever its effect."""
    steps = np.diff(measure.values)[paired[1:]]
    return bool(np.mean(steps != 0) > 0.2 and steps.std() > 0.1 * abs(steps.mean()))


def judge(case: Case, limit: Limits) -> Check:
    specimen, time = case.specimen, case.specimen.time
    if not time:
        return Check(
            NAME, "skipped", "No `order` is set, so the rows are not a time series.", applicable=False
        )
    paired = has_earlier(specimen.runs, 1)
    if np.mean(np.diff(time.values)[paired[1:]] == 0) > 0.2 if paired.any() else True:
        return Check(NAME, "skipped", "Many rows share a time, so they are not one series.", applicable=False)
    if has_earlier(specimen.runs, 2).sum() < _LEAST_ROWS or case.rows.groups * _LEAST_ROWS > specimen.n:
        return Check(
            NAME, "skipped", "The series are too short to tell a trend from a relationship.", applicable=False
        )
    response = dickey_fuller(specimen.response, specimen)
    statistics = {"dickey_fuller_response": response}
    own = {time.name, *columns_of(case.fit.encoding.formula.response)}
    drifting = bool(case.working.terms("trend"))
    suspects = [m for m in specimen.measures[:50] if m.distinct > 12 and not own & set(m.columns)]
    suspects = [m for m in suspects if _has_its_own_movement(m, paired)]
    wandering = (
        [m for m in suspects if dickey_fuller(m.values, specimen) > _UNIT_ROOT]
        if response > _UNIT_ROOT
        else []
    )
    trending = [m for m in suspects if drifting and abs(np.corrcoef(m.values, time.values)[0, 1]) > 0.6]
    if not wandering and not trending:
        return replace(
            passed(NAME, "The response does not wander or trend together with a predictor.", case),
            statistics=statistics,
        )
    errors = statistics["dickey_fuller_residuals"] = dickey_fuller(specimen.residuals, specimen)
    loose = errors > _UNIT_ROOT + _PER_PREDICTOR * min(len(wandering), 6) and bool(
        case.working.correlation.lags
    )
    if not loose and not trending:
        return Check(
            NAME,
            "pass",
            "The series wander, but together: the errors keep returning to zero.",
            statistics=statistics,
        )
    spurious = _vanishing(case, wandering if loose else trending, loose, limit["survives"])
    test = "in differences" if loose else "once time is allowed for"
    if not spurious:
        names = listed(["The response", *(m.name for m in wandering or trending)])
        summary = f"{names} trend, but no effect rests on that alone."
        return Check(NAME, "note", summary, statistics=statistics)
    names = listed(measure.name for measure in spurious)
    return Check(
        NAME,
        "fail",
        f"The response and {names} each {'wander' if loose else 'trend'} over time, "
        f"and their relationship does not hold {test}.",
        variables=tuple(name for measure in spurious for name in measure.columns),
        statistics=statistics | {"kind": "wandering" if loose else "trending"},
        consequences=(
            "Unrelated series that drift give a high R² and small p-values, "
            f"so the fit is no evidence that {names} matters.",
            "Forecasts will go wrong as soon as the series drift apart.",
        ),
        harms=("coefficients", "inference", "prediction"),
        size=10.0,
    )


def _vanishing(case: Case, measures: list[Measure], differenced: bool, bound: float) -> list[Measure]:
    """Those that are significant as fitted, and not after differencing or with a trend."""
    specimen, fit = case.specimen, case.fit
    assert specimen.time
    target = specimen.response * specimen.root_weights
    columns, contrasts, rows = specimen.q, specimen.to_coefficients, ~case.working.held
    if differenced:
        columns, target = (
            columns - lagged(columns, specimen.runs, 1),
            target - lagged(target, specimen.runs, 1),
        )
        rows = rows & np.roll(rows, 1) & has_earlier(specimen.runs, 1)
    else:
        columns = np.vstack([columns, specimen.time.standard * specimen.root_weights / np.sqrt(specimen.n)])
        contrasts = np.pad(contrasts, ((0, 0), (0, 1)))
    after = _t_statistics(columns, target, rows, contrasts) * np.sign(fit.estimates)
    before = np.abs(fit.estimates / np.maximum(fit.errors, 1e-300))
    found = []
    for measure in measures:
        places = np.concatenate(
            [fit.places(t) for t in fit.encoding.terms if set(measure.columns) & set(t.variables)]
        )
        if len(places) and before[places].max() > 2 and after[places].max() < bound:
            found.append(measure)
    return found


def evidence(case: Case, classical: Classical, check: Check) -> Check:
    specimen = case.specimen
    if not check.flagged or not specimen.time:
        return check
    shown = {case.fit.encoding.formula.response.label: specimen.response}
    shown |= {m.name: m.values for m in specimen.measures if set(m.columns) & set(check.variables[:3])}
    rows = np.arange(len(specimen)) if specimen.groups is None else np.flatnonzero(specimen.groups == 0)
    rows = rows[:: -(-len(rows) // 500)]
    lines = tuple(
        Line(
            specimen.time.values[rows],
            ((values - values.mean()) / values.std())[rows],
            legend=name,
            series=index,
        )
        for index, (name, values) in enumerate(shown.items())
    )
    plot = Plot(
        "The series over time" + " in the first group" * (specimen.groups is not None),
        "Series that drift for long stretches look related whether or not they are.",
        specimen.time.name,
        "Standardized value",
        lines,
        x_scale="date" if drawing.is_dated(case, specimen.time) else "linear",
        sampled=not specimen.sample.complete,
    )
    return with_evidence(check, {}, plots=(plot,))
