"""Is this a spurious regression between series that merely trend?

Two unrelated series that wander or trend will look strongly related. The check flags a predictor whose
coefficient is significant as fitted, but loses half its size and its significance:

- in differences, where it and the response both wander (augmented Dickey-Fuller cannot reject a unit root)
  and the errors do too (Engle-Granger). Unless the errors are correlated 0.9 or more this is only a warning,
  since a short series cannot tell wandering from persistence
- beside a trend, where it follows time closely and the trend itself is significant

It needs `order`, and series of at least 20 rows with one row for each time.

Remedies tried: a trend, AR(1) errors, or the regression in differences.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from auditor.arrays import Floats, Mask
from auditor.checks import drawing
from auditor.checks.grading import CLEARLY, Limits, Threshold, passed, with_evidence
from auditor.design.functions import columns_of
from auditor.diagnosis.case import Case
from auditor.diagnosis.classical import Classical
from auditor.diagnosis.predictors import Measure
from auditor.diagnosis.specimen import Specimen
from auditor.plots import Line, Plot
from auditor.results import ALL_USES, Check
from auditor.stats.clusters import group_totals
from auditor.stats.qr import scaled_inverse_root
from auditor.wording import listed

NAME, TITLE = "stationarity", "Trending series"
THRESHOLDS = {
    "survives": Threshold(3.0, "t statistic, in differences or with a trend, at which an effect is real")
}
_LEAST_ROWS = 20
_UNIT_ROOT = -3.43  # Dickey-Fuller's 1% point with a constant; each wandering predictor lowers it
_PER_PREDICTOR = -0.42
_FOLLOWS_TIME = 0.6  # a predictor's correlation with it
_PERSISTENT = 0.65  # the errors' correlation, below which they return to zero however short the series
_RANDOM_WALK = 0.9  # and from which AR(1) errors are differences in all but name


def _fitted(columns: Floats, target: Floats, rows: Mask, contrasts: Floats) -> tuple[Floats, Floats]:
    """The `contrasts` of the coefficients and their t statistics, with a constant beside the columns."""
    columns = np.vstack([columns[:, rows] - columns[:, rows].mean(axis=1, keepdims=True)])
    target = target[rows] - target[rows].mean()
    root = scaled_inverse_root(columns @ columns.T)
    effects, bread = root @ columns @ target, contrasts @ root.T
    spread = np.sqrt(max(target @ target - effects @ effects, 1e-300) / max(len(target) - len(root) - 1, 1))
    return bread @ effects, bread @ effects / np.maximum(spread * np.linalg.norm(bread, axis=1), 1e-300)


def dickey_fuller(values: Floats, specimen: Specimen) -> float:
    """With a constant and one lagged difference. A panel's series are centred and pooled."""
    clock, series = specimen.clock, 1.0
    if specimen.groups is not None:
        groups = specimen.groups
        values = values - (group_totals(values, groups) / np.bincount(groups))[groups]
        series = groups[-1] + 1.0
    earlier = clock.lagged(values, 1)
    steps = values - earlier
    _, t = _fitted(np.array([earlier, clock.lagged(steps, 1)]), steps, clock.unbroken_for >= 2, np.eye(2)[:1])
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
    paired = specimen.clock.has_earlier(1)
    if np.mean(np.diff(time.values)[paired[1:]] == 0) > 0.2 if paired.any() else True:
        return Check(NAME, "skipped", "Many rows share a time, so they are not one series.", applicable=False)
    if (specimen.clock.unbroken_for >= 2).sum() < _LEAST_ROWS or case.rows.groups * _LEAST_ROWS > specimen.n:
        return Check(
            NAME, "skipped", "The series are too short to tell a trend from a relationship.", applicable=False
        )
    response = dickey_fuller(specimen.response, specimen)
    statistics = {"dickey_fuller_response": response}
    own = {time.name, *columns_of(case.fit.encoding.formula.response)}
    suspects = [m for m in specimen.measures[:50] if m.distinct > 12 and not own & set(m.columns)]
    suspects = [m for m in suspects if _has_its_own_movement(m, paired)]
    wandering = [
        m for m in suspects if response > _UNIT_ROOT and dickey_fuller(m.values, specimen) > _UNIT_ROOT
    ]
    trending = [m for m in suspects if abs(np.corrcoef(m.values, time.values)[0, 1]) > _FOLLOWS_TIME]
    detrended = _with_a_trend(case) if trending else None
    if not detrended or abs(detrended[1][-1]) < CLEARLY:
        trending = []
    if not wandering and not trending:
        return replace(
            passed(NAME, "The response does not wander or trend together with a predictor.", case),
            statistics=statistics,
        )
    errors = statistics["dickey_fuller_residuals"] = dickey_fuller(specimen.residuals, specimen)
    persistence = _persistence(specimen)
    unit_root = errors > _UNIT_ROOT + _PER_PREDICTOR * min(len(wandering), 6) and persistence >= _PERSISTENT
    tied = not (wandering and unit_root and case.working.correlation.lags)
    if tied and not trending:
        summary = "The series wander, but together: the errors keep returning to zero."
        return Check(NAME, "pass", summary, statistics=statistics)
    bound = limit["survives"]
    lost: dict[str, list[Measure]] = {
        "trending": _vanishing(case, trending, *detrended, bound) if detrended else [],
        "wandering": [] if tied else _vanishing(case, wandering, *_in_differences(case), bound),
    }
    kinds = ("wandering", "trending") if persistence >= _RANDOM_WALK else ("trending", "wandering")
    kind = next((kind for kind in kinds if lost[kind]), None)
    if not kind:
        series = listed(["The response", *(m.name for m in wandering or trending)])
        return Check(
            NAME, "note", f"{series} trend, but no effect rests on that alone.", statistics=statistics
        )
    certain = kind == "trending" or persistence >= _RANDOM_WALK
    return _spurious(lost[kind], kind if certain else "persistent", statistics)


def _spurious(spurious: list[Measure], kind: str, statistics: Mapping[str, float]) -> Check:
    names = [measure.name for measure in spurious]
    moves, test = (
        ("trend", "once time is allowed for") if kind == "trending" else ("wander", "in differences")
    )
    return Check(
        NAME,
        "warn" if kind == "persistent" else "fail",
        f"{listed(['The response', *names])} each {moves} over time, "
        f"and their relationship does not hold {test}.",
        variables=tuple(name for measure in spurious for name in measure.columns),
        statistics={**statistics, "kind": kind},
        consequences=(
            "Unrelated series that drift give a high R² and small p-values, "
            f"so the fit is no evidence of an effect of {listed(names)}.",
            "Forecasts will go wrong as soon as the series drift apart.",
        ),
        harms=ALL_USES,
        tolerable=("prediction",) if kind == "trending" else (),
        size=10.0,
    )


def _persistence(specimen: Specimen) -> float:
    """The residuals' lag-1 correlation, from their steps as Durbin and Watson take it."""
    steps = np.diff(specimen.residuals)[specimen.clock.has_earlier(1)[1:]]
    return float(1 - np.mean(steps**2) / np.mean(specimen.residuals**2) / 2)


def _in_differences(case: Case) -> tuple[Floats, Floats]:
    specimen, clock, rows = case.specimen, case.specimen.clock, ~case.working.held
    target = specimen.response * specimen.root_weights
    return _fitted(
        specimen.q - clock.lagged(specimen.q, 1),
        target - clock.lagged(target, 1),
        rows & np.roll(rows, 1) & clock.has_earlier(1),
        specimen.to_coefficients,
    )


def _with_a_trend(case: Case) -> tuple[Floats, Floats]:
    """The trend's own figures come last."""
    specimen = case.specimen
    assert specimen.time
    columns = np.vstack([specimen.q, specimen.time.standard * specimen.root_weights / np.sqrt(specimen.n)])
    contrasts = np.eye(len(columns))
    contrasts[:-1, :-1] = specimen.to_coefficients
    return _fitted(columns, specimen.response * specimen.root_weights, ~case.working.held, contrasts)


def _vanishing(
    case: Case, measures: list[Measure], estimates: Floats, t: Floats, bound: float
) -> list[Measure]:
    """Those that are significant as fitted, but neither clear nor half as large in the other fit."""
    fit, count = case.fit, len(case.fit.estimates)
    sign, sizes = np.sign(fit.estimates), np.abs(fit.estimates)
    clear = sizes > 2 * fit.errors
    survives = (t[:count] * sign >= bound) | (estimates[:count] * sign >= sizes / 2)
    found = []
    for measure in measures:
        places = np.concatenate(
            [fit.places(term) for term in fit.encoding.terms if set(measure.columns) & set(term.variables)]
        )
        if clear[places].any() and not survives[places].any():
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
