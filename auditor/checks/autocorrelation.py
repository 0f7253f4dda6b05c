"""Are the errors of neighbouring rows, or of rows in one group, alike?

Correlation is looked for at lag 1, at seasonal lags (up to 14, and 24 and 52) and within groups, after any
missed curve, break and stray rows are allowed for. It is judged by its size and by how far it makes a
coefficient's standard error too small: a correlation of 0.05 in groups of 1,000 can make it six times so.

Lags are steps along `order`, within `group`. Without `order` the file's order is used, at lags 1, 2, 4, 7 and
12. The finding then only says that neighbouring rows share something. It takes twice the harm, goes no higher
than `warn`, and gets no time-series remedy. A file sorted by the response cannot be assessed.

With `group`, each slope is also fitted within groups (Mundlak). If it differs there, what the groups share is
tied to the predictor. That is bias, which no choice of standard errors handles.

`estimator: ar1` handles it if no correlation is left after the filter. Cluster errors handle it with at least
20 groups, unless a coefficient rests on only two or three of them. HAC errors handle it if their lags reach
far enough and the series is long for its persistence. Neither repairs the bias that comes from a lagged
response among the predictors.

Durbin-Watson (two-sided; exact below 100 rows), Breusch-Godfrey of order 1 and Ljung-Box are reported beside
the verdict, within groups for a panel.

Remedies tried: a level for each group, cluster or HAC standard errors, AR(1) errors, and a lagged response.
"""

import numpy as np

from auditor.arrays import Floats
from auditor.checks import group_bias
from auditor.checks.autocorrelation_plots import correlogram, group_means, in_order
from auditor.checks.grading import (
    CLEARLY,
    Alarm,
    Limits,
    Threshold,
    excess,
    grade,
    limits,
    passed,
    rejects,
    slope_places,
    understatement,
    with_evidence,
)
from auditor.checks.heteroscedasticity import ENOUGH_CLUSTERS
from auditor.diagnosis.case import Case
from auditor.diagnosis.classical import Classical
from auditor.diagnosis.correlation import correlation_in
from auditor.diagnosis.serial_harm import effective_clusters, implied_correlations, variance_ratios
from auditor.diagnosis.whitening import Correlation
from auditor.results import Check, Use
from auditor.stats.arma import arma_order
from auditor.stats.clock import Autoregression
from auditor.wording import counted, listed, number, p_clause

NAME, TITLE = "autocorrelation", "Correlated errors"
THRESHOLDS = {
    "warn": Threshold(0.15, "size of the correlation, at any lag or within groups"),
    "warn_se": Threshold(1.15, "sound over reported standard error, for the worst coefficient"),
    "fail_se": Threshold(1.5, "the same ratio"),
    "bias": Threshold(0.25, "share by which a slope differs within groups from its pooled value"),
}
ENOUGH_EFFECTIVE_CLUSTERS = 3.5
_UNORDERED = 2  # times the harm is needed in the file's order: most files are sorted by something
ENOUGH_FOR_HAC = 25  # effectively independent rows


def _after_ar1(case: Case) -> Correlation:
    regression = case.working.regression
    used = regression.errors.used
    process = Autoregression(case.specimen.clock, case.fit.solution.rho, seen=used)
    left = process.whitened(regression.errors.levelled(regression.residuals))
    return correlation_in(case.specimen, left, used, case.level("correlation"))


def _at_each_lag(case: Case, correlation: Correlation) -> Floats:
    """What the filters imply, or more where the residuals clearly stay correlated for longer."""
    found, specimen = implied_correlations(correlation), case.specimen
    if case.config.estimator == "ar1" or correlation.within_group or found[0] <= 0:
        return found
    errors = case.working.regression.errors
    values = errors.levelled(case.working.uncorrelated.residuals) * errors.used
    noise = np.sqrt((1 + 2 * found @ found) / errors.count)
    for lag in range(2, min(len(found), len(values) // 4) + 1):
        seen = values @ specimen.clock.lagged(values, lag) / (values @ values)
        if seen < 2 * noise:
            break
        found[lag - 1] = max(found[lag - 1], seen if seen > found[lag - 1] + noise else 0)
    return found


def _seen(case: Case, correlation: Correlation) -> str:
    implied, config = implied_correlations(correlation), case.config
    implied = np.clip(implied, -0.99, 0.99)
    lags = sorted({lag for lag, _ in correlation.lags})
    lags = [lag for lag in lags if lag == lags[0] or lag > 3]
    found = [
        f"{number(implied[lag - 1], 2)} {'between neighbours' if lag == 1 else f'at lag {lag}'}"
        for lag in lags
    ]
    if found:
        found[-1] += f" along {config.order}" if config.order else " in the file's order"
    if correlation.within_group:
        found.append(f"{number(correlation.within_group, 2)} within each {config.group}")
    return f"correlated {listed(found)}"


def _handling(case: Case, correlation: Correlation, shortfall: float, limit: Limits) -> tuple[bool, str]:
    """Whether the chosen covariance repairs the standard errors, and a clause that says so or why not."""
    kind = case.config.covariance.type
    if kind not in ("HAC", "cluster"):
        return False, ""
    if case.has_lagged_response:
        return False, f"; {kind} errors do not repair the bias this causes with a lagged response"
    if kind == "cluster":
        if case.rows.groups < ENOUGH_CLUSTERS:
            return False, f"; {case.rows.groups} groups are too few for cluster errors to be reliable"
        return True, "; the cluster standard errors allow for it"
    persistence = 1 + 2 * np.maximum(implied_correlations(correlation), 0).sum()
    if case.specimen.n / persistence < ENOUGH_FOR_HAC:
        return False, "; the series is too short, for errors this persistent, for HAC errors to be reliable"
    if shortfall >= limit["warn_se"]:
        return False, f"; the {case.fit.uncertainty.lags} lags of the HAC errors do not reach far enough"
    return True, "; the HAC standard errors allow for it"


def judge(case: Case, limit: Limits) -> Check:
    check = _of_the_errors(case, limit)
    return group_bias.with_bias(case, check, limit) if case.working.correlation else check


def _of_the_errors(case: Case, limit: Limits) -> Check:
    specimen, config = case.specimen, case.config
    correlation = _after_ar1(case) if config.estimator == "ar1" else case.working.correlation
    if thin := _resting_on_few_clusters(case):
        return thin
    if not correlation:
        return _nothing_found(case)
    places = slope_places(case, 40)
    true, seen = variance_ratios(
        specimen,
        places,
        correlation,
        _at_each_lag(case, correlation),
        case.rows.group_mates,
        case.fit.uncertainty.lags,
    )
    ratios = np.sqrt(true)
    strongest = max(float(np.abs(implied_correlations(correlation)).max()), correlation.within_group)
    size = max(strongest / limit["warn"], excess(float(ratios.max()), limit["warn_se"]))
    biased = case.has_lagged_response
    certain = bool(config.order or (config.group and correlation.within_group))
    size /= 1 if certain else _UNORDERED
    status = grade(
        size, certain and (ratios.max() >= limit["fail_se"] or (biased and strongest >= 2 * limit["warn"]))
    )
    handled, clause = _handling(case, correlation, float(np.sqrt(true / seen).max()), limit)
    if status == "note":
        clause = ", too little to matter"
    elif handled or (clause and not biased):
        status = "note" if handled else "warn"
    opening = "Even after the AR(1) filter, the" if config.estimator == "ar1" else "The"
    consequences = understatement(case, places, ratios)
    if (redundancy := 1 + 2 * float(implied_correlations(correlation).sum())) > 1.2 and not case.config.group:
        worth = f"{round(specimen.n / redundancy):,}"
        consequences = (
            f"For the overall level, the {specimen.n:,} rows are worth about {worth} independent ones.",
            *consequences,
        )
    if biased:
        consequences = (
            "With a lagged response among the predictors, this biases the coefficients too.",
            *consequences,
        )
    summary, advice = f"{opening} errors are {_seen(case, correlation)}{clause}.", []
    if correlation.lags and not config.order:
        summary = f"Neighbouring rows share something: {summary[0].lower()}{summary[1:]}"
        advice.append(
            "If the file is in time order, set `order`. If it is sorted by something else, such as a place "
            "or a subject, name that as `group` or add it to the formula."
        )
    if correlation.within_group and case.rows.groups < ENOUGH_CLUSTERS:
        advice.append(
            "With so few groups, fit a mixed model, or model the groups' means, "
            "for predictors that vary between them."
        )
    harms: tuple[Use, ...] = ("inference",)
    if biased:
        harms = ("coefficients", "inference")
    elif config.order and status != "note" and (unsteady := _unsteady_slope(case)):
        harms, consequences = ("coefficients", "inference"), (*consequences, unsteady)
    return Check(
        NAME,
        status,
        summary,
        variables=tuple(
            n for n in (correlation.lags and config.order, correlation.within_group and config.group) if n
        ),
        statistics={"strongest_correlation": strongest, "standard_error_ratio": float(ratios.max())}
        | ({"within_group_correlation": correlation.within_group} if config.group else {}),
        consequences=consequences,
        advice=tuple(advice),
        harms=harms,
        tolerable=() if biased else ("coefficients",),
        size=size,
    )


def _unsteady_slope(case: Case) -> str | None:
    """A sentence on a clear slope that loses half its size once the errors are modelled."""
    specimen, fit, places = case.specimen, case.fit, slope_places(case)
    if fit.estimator != "ols":
        return None
    moves = specimen.basis_to_coefficients[places] @ case.working.regression.errors.response[1]
    before = fit.estimates[places]
    lost = (np.abs(before) > CLEARLY * fit.errors[places]) & (-moves * np.sign(before) > np.abs(before) / 2)
    if not lost.any():
        return None
    at = int(np.argmax(lost))
    return (
        f"With the correlation modelled, {fit.names[places[at]]} goes from {number(before[at])} to "
        f"{number(before[at] + moves[at])}."
    )


def _resting_on_few_clusters(case: Case) -> Check | None:
    """Cluster errors for a treatment given to one or two clusters are far too small, however many others."""
    config, fit = case.config, case.fit
    if config.covariance.type != "cluster" or case.rows.groups < ENOUGH_CLUSTERS or not case.rows.group_mates:
        return None
    # Rare levels of a large factor are thin by nature, and are not what a reader is after.
    terms = [t for t in fit.encoding.terms if config.group not in t.variables and len(t.names) <= 8][:40]
    places = np.concatenate([np.zeros(0, int), *map(fit.places, terms)])
    if not len(places) or case.specimen.apart.any():
        return None
    counts = effective_clusters(case.specimen, places, case.rows.groups)
    thin = [fit.names[place] for place in places[counts < ENOUGH_EFFECTIVE_CLUSTERS]]
    if not thin:
        return None
    return Check(
        NAME,
        "warn",
        f"The cluster errors of {listed(thin, 3)} rest on about {counted(round(counts.min()), 'group')}, "
        "too few to be reliable.",
        variables=(str(config.group),),
        statistics={"fewest_effective_clusters": float(counts.min())},
        consequences=(
            "Their intervals are likely to be far too narrow, however many other groups there are.",
        ),
        advice=("Use randomization inference or a mixed model for these coefficients.",),
        harms=("inference",),
        size=ENOUGH_EFFECTIVE_CLUSTERS / float(counts.min()),
    )


def _nothing_found(case: Case) -> Check:
    specimen, config = case.specimen, case.config
    if specimen.sorted_by_response:
        reason = (
            "The rows are sorted by the response, or nearly so, "
            "which makes neighbours alike whatever the errors do."
        )
        return Check(NAME, "skipped", f"{reason} If they have a time order, set `order`.", applicable=False)
    if not specimen.clock.has_earlier(1).any():
        if specimen.clock.after_gap.any():
            return Check(NAME, "skipped", f"No two of the fitted rows are neighbours in {config.order}.")
        return Check(NAME, "skipped", f"Every {config.group} has a single row.", applicable=False)
    if config.estimator == "ar1" and case.working.correlation:
        rho = number(case.fit.solution.rho, 2)
        return Check(
            NAME, "note", f"The errors are correlated {rho} between neighbours, and the AR(1) fit removes it."
        )
    along = f"along {config.order}" if config.order else "in the file's order (no `order` is set)"
    return passed(
        NAME, f"No correlation was found {along}{f' or within {config.group}' if config.group else ''}.", case
    )


def alarm(case: Case, classical: Classical) -> Alarm | None:
    statistics = classical.serial_tests()
    if case.config.group or not rejects(p := statistics["durbin_watson_p"]):
        return None
    seen = f"Durbin-Watson is {statistics['durbin_watson']:.2f} ({p_clause(p)})"
    return Alarm(seen, "no correlation that matters stands up to a closer look")


def evidence(case: Case, classical: Classical, check: Check) -> Check:
    statistics = classical.serial_tests()
    if check.status == "skipped":
        return with_evidence(check, statistics)
    plots = [in_order(case), correlogram(case)]
    if case.specimen.groups is not None:
        plots = [group_means(case), correlogram(case)][:: 1 if case.working.correlation.within_group else -1]
    if "slopes_within" in check.statistics:
        plots[:0] = group_bias.plots(case, limits(NAME, THRESHOLDS, case.config))
    return with_evidence(
        check, statistics, plots=tuple(plots), advice=check.advice + _arima_advice(case, check)
    )


def _arima_advice(case: Case, check: Check) -> tuple[str, ...]:
    lags = [lag for lag, _ in case.working.correlation.lags]
    if not check.flagged or not lags or not case.config.order:
        return ()
    regression, clock = case.working.regression, case.specimen.clock
    values = regression.errors.levelled(regression.residuals) * regression.errors.used
    season = next(((lag, rho) for lag, rho in case.working.correlation.lags if lag > 3), None)
    if season:
        values = values - season[1] * clock.lagged(values, season[0])
    differenced = implied_correlations(case.working.correlation)[0] > 0.96
    order = arma_order(
        (values - clock.lagged(values, 1)) * clock.has_earlier(1) if differenced else values, clock
    )
    if order is None or (order in ((1, 0), (0, 0)) and not season and not differenced):
        return ()
    name = f"ARIMA({order[0]},{int(differenced)},{order[1]}){f'(1,0,0)[{season[0]}]' if season else ''}"
    pattern = (
        (f"A pattern that repeats every {season[0]} steps may mean a missing factor for the season.",)
        if season
        else ()
    )
    return (
        f"AR(1) does not describe these errors. The residuals suggest a regression with {name} errors.",
        *pattern,
    )
