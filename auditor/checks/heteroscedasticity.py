"""Do the errors scatter more widely for some rows than for others?

The size of the residuals is modelled on each predictor, the fitted value, and the order and group where they
are given, after any missed curve and stray rows are allowed for. A real pattern is judged by how many times
wider the errors are at the 95th percentile of spread than at the 5th, and by how far it makes a
coefficient's standard error too small.

HC, HAC and cluster standard errors handle it for coefficients, given enough rows or clusters. They do not
repair prediction intervals, so with `predict` the finding stays flagged.

The Breusch-Pagan test (Koenker's studentized form, on the design's columns) and White's test are reported
beside the verdict. White's uses all squares and products up to eight columns, and the fitted value and its
square beyond that.

Remedies tried: another scale for the response, HC3 standard errors, and weighted least squares with
estimated weights.
"""

from dataclasses import replace

import numpy as np

from auditor.checks import drawing
from auditor.checks.grading import (
    Alarm,
    Limits,
    Threshold,
    excess,
    grade,
    passed,
    rejects,
    slope_places,
    understatement,
    with_evidence,
)
from auditor.diagnosis.case import Case
from auditor.diagnosis.classical import Classical
from auditor.diagnosis.predictors import Grouping, Measure, Predictor
from auditor.diagnosis.variance import LEAST_DF, NARROWEST, Driver, fresh_residuals, total_effect
from auditor.plots import Bars, Plot
from auditor.results import Check, Use
from auditor.stats.sampling import weighted_quantiles
from auditor.wording import listed, number, p_clause

NAME, TITLE = "heteroscedasticity", "Unequal variance"
THRESHOLDS = {
    "warn": Threshold(1.5, "spread of the errors at its 95th percentile over that at its 5th"),
    "warn_se": Threshold(1.15, "sound over reported standard error, for the worst coefficient"),
    "fail_se": Threshold(1.5, "the same ratio"),
}
ENOUGH_CLUSTERS = 20
_LEAST_COMPARED = 8  # rows at each end


def _handled_by(case: Case) -> str | None:
    kind = case.config.covariance.type
    if kind == "classical" or (kind == "cluster" and case.rows.groups < ENOUGH_CLUSTERS):
        return None
    # Only HC2 and HC3 allow for the small residuals of rows with high leverage.
    return kind if kind in ("HC2", "HC3") or case.specimen.n >= 10 * case.fit.solution.rank else None


def _pattern(driver: Driver) -> str:
    predictor, effect = driver.predictor, np.asarray(driver.effect)
    if isinstance(predictor, Grouping):
        wide, narrow = (predictor.levels[predictor.codes[pick(effect)]] for pick in (np.argmax, np.argmin))
        return f"where {predictor.name} is {wide} as where it is {narrow}"
    low, middle, high = (
        effect[np.argmin(np.abs(predictor.values - predictor.quantile(s)))] for s in (0.03, 0.5, 0.97)
    )
    name = predictor.name
    if middle < min(low, high) - 0.6 * abs(high - low):
        return f"where {name} is extreme as where it is middling"
    if middle > max(low, high) + 0.6 * abs(high - low):
        return f"where {name} is middling as where it is extreme"
    return (
        f"where {name} is {'high' if high > low else 'low'} as where it is {'low' if high > low else 'high'}"
    )


def _times(case: Case, driver: Driver) -> str:
    """As the residuals show it: their size in the widest tenth, or level, over that in the narrowest."""
    residuals, rows = fresh_residuals(case.working.regression, case.working.held)
    effect, mass = np.asarray(driver.effect), case.specimen.sample.mass * rows
    share = 0 if isinstance(driver.predictor, Grouping) else min(max(0.1, _LEAST_COMPARED / mass.sum()), 0.5)
    low, high = weighted_quantiles(effect[rows], mass[rows], [share, 1 - share])
    narrow, wide = (np.average(residuals**2, weights=mass * side) for side in (effect <= low, effect >= high))
    ratio = float(np.sqrt(float(wide) / max(float(narrow), 1e-300)))
    if ratio < 1.2:  # it is the few rows at the very end that differ
        return f"up to {number(float(np.exp(np.ptp(effect))), 2)}"
    return f"over {NARROWEST}" if ratio > NARROWEST else number(ratio, 2)


def judge(case: Case, limit: Limits) -> Check:
    specimen, drivers = case.specimen, case.working.drivers
    if not specimen.predictors and not drivers:
        return Check(
            NAME, "skipped", "The model has no predictor for the spread to follow.", applicable=False
        )
    if not drivers and specimen.n - case.fit.solution.rank < LEAST_DF:
        return Check(NAME, "skipped", "There are too few rows to tell unequal spread from chance.")
    if not drivers:
        return passed(NAME, "No pattern was found in the spread of the errors.", case)
    mass = specimen.sample.mass * case.working.kept
    spread = np.exp(total_effect([replace(d, effect=np.sqrt(d.signal) * d.effect) for d in drivers]))
    narrow, wide = weighted_quantiles(spread, mass, [0.05, 0.95])
    places = slope_places(case)
    squares = np.square(specimen.influence(places))
    true = squares @ (mass * spread**2) / np.maximum(squares @ mass, 1e-300)
    ratios = np.sqrt(true / np.average(spread**2, weights=mass))
    ratio, worst = float(wide / narrow), float(ratios.max())
    size = max(excess(ratio, limit["warn"]), excess(worst, limit["warn_se"]))
    status = grade(size, worst >= limit["fail_se"])
    also = f", and also vary with {listed(d.predictor.name for d in drivers[1:])}" if drivers[1:] else ""
    summary = f"The errors are {_times(case, drivers[0])} times as wide {_pattern(drivers[0])}{also}"
    harms: tuple[Use, ...] = ("inference", "prediction")
    if status == "note":
        summary += ", too little to matter"
    elif handler := _handled_by(case):
        status, harms = "warn" if case.config.predict else "note", ("prediction",)
        summary += f"; the {handler} standard errors allow for it, but prediction intervals do not"
    consequences = [*understatement(case, places, ratios), "Unequal spread does not bias coefficients."]
    one_width = "Prediction intervals have one width, so they are too narrow where the errors are wide."
    consequences.insert(-1 if worst >= limit["warn_se"] else 0, one_width)
    return Check(
        NAME,
        status,
        f"{summary}.",
        variables=tuple(dict.fromkeys(name for driver in drivers for name in driver.predictor.columns)),
        statistics={"spread_ratio": ratio, "standard_error_ratio": worst},
        consequences=tuple(consequences),
        harms=harms,
        tolerable=("prediction",),
        size=size,
    )


def alarm(case: Case, classical: Classical) -> Alarm | None:
    if rejects(p := classical.variance_tests()["breusch_pagan_p"]):
        return Alarm(f"Breusch-Pagan rejects ({p_clause(p)})", "the spread follows no variable")
    return None


def evidence(case: Case, classical: Classical, check: Check) -> Check:
    statistics, specimen = classical.variance_tests(), case.specimen
    shown: list[Predictor] = [d.predictor for d in case.working.drivers if d.predictor.node][:2]
    if not shown or len(specimen.predictors) > 1:
        shown.append(Measure.of("fitted values", None, specimen.fitted, specimen.sample.typical))
    plots = tuple(_by_level(case, p) if isinstance(p, Grouping) else scale_location(case, p) for p in shown)
    return with_evidence(check, statistics, plots=plots)


def scale_location(case: Case, measure: Measure) -> Plot:
    specimen, regression = case.specimen, case.working.uncorrelated
    sizes, after = specimen.deletion[0], ""
    if regression.terms:  # a missed curve would otherwise pass for spread
        sizes = regression.residuals / np.sqrt(np.mean(regression.residuals[regression.errors.used] ** 2))
        after = ", with the missed terms allowed for"
    return Plot(
        f"Size of the residuals against {measure.name}",
        f"A scale-location plot{after}. If the errors scatter equally everywhere, the smooth line is level.",
        measure.name if measure.node else "Fitted value",
        "√|standardized residual|",
        drawing.scatter(case, measure.values, np.sqrt(np.minimum(np.abs(sizes), 100))),
        x_scale="date" if drawing.is_dated(case, measure) else "linear",
        sampled=not specimen.sample.complete,
    )


def _by_level(case: Case, factor: Grouping) -> Plot:
    specimen, mass = case.specimen, case.specimen.sample.mass * ~case.working.held
    squares = np.bincount(factor.codes, mass * case.working.regression.residuals**2)
    spreads = np.sqrt(squares / np.maximum(np.bincount(factor.codes, mass), 1)) * specimen.unit
    order = np.argsort(-spreads, kind="stable")
    order = order if len(order) <= 12 else np.append(order[:8], order[-4:])
    wide = spreads[order] > 1.25 * np.median(spreads)
    return Plot(
        f"Spread of the errors by {factor.name}",
        "With equal variance the bars would be about equally long.",
        "Standard deviation of the errors",
        "",
        (
            Bars(
                tuple(factor.levels[i] for i in order),
                spreads[order],
                tuple("flag" if w else "data" for w in wide),
            ),
        ),
        sampled=not specimen.sample.complete,
    )
