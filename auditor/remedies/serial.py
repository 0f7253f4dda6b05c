"""Remedies for what goes wrong along time and within groups."""

from dataclasses import replace

import numpy as np

from auditor.checks.autocorrelation import has_lagged_response
from auditor.checks.heteroscedasticity import ENOUGH_CLUSTERS
from auditor.checks.stability import when
from auditor.design.functions import BASES
from auditor.design.syntax import column, literal, parse
from auditor.diagnosis.case import Case
from auditor.diagnosis.serial_harm import implied_correlations
from auditor.remedies.proposal import Ladders, Proposal, edited, term_text
from auditor.results import Check
from auditor.wording import listed

_SYMPTOMS = ("autocorrelation", "nonlinearity", "heteroscedasticity", "outliers", "leverage", "normality")
_MOST_LAGGED = 10


def for_autocorrelation(case: Case, check: Check) -> Ladders:
    config, correlation = case.config, case.working.correlation
    unordered = "" if config.order else " They take the file's order to be meaningful."
    if config.group and case.rows.groups >= ENOUGH_CLUSTERS:
        caveat = "Cluster errors change the standard errors, not the coefficients."
        yield [
            Proposal(f"use standard errors clustered by {config.group}", {"covariance": "cluster"}, caveat)
        ]
    elif config.group and correlation.within_group:
        formula = edited(case, [f"C({column(config.group).text})"])
        caveat = "With a level for each group, predictors that are constant within groups drop out."
        yield [Proposal(f"give each {config.group} its own level", {"formula": formula}, caveat)]
    if not correlation.lags:
        return
    ar1 = Proposal(
        "fit AR(1) errors",
        {"estimator": "ar1"},
        f"AR(1) errors are fitted by GLS (Prais-Winsten).{unordered}",
    )
    longest = int(np.flatnonzero(np.abs(implied_correlations(correlation)) > 0.05).max(initial=0)) + 1
    caveat = f"HAC errors change the standard errors, not the coefficients.{unordered}"
    hac = [Proposal("use HAC standard errors", {"covariance": "HAC"}, caveat)] * (
        config.covariance.type != "HAC"
    )
    if (lags := min(3 * longest, case.specimen.n // 4)) > max(case.fit.uncertainty.lags, 4):
        hac.append(
            Proposal(
                f"use HAC standard errors with {lags} lags",
                {"covariance": {"type": "HAC", "lags": lags}},
                caveat,
            )
        )
    filtering = [ar1] * (config.estimator == "ols" and correlation.lags[0][0] == 1)
    yield from (filtering, hac) if config.order else (hac, filtering)
    if config.order:
        yield _dynamics(case)


def _dynamics(case: Case) -> list[Proposal]:
    """A lagged response, then the lagged predictors that make it equal to AR errors."""
    encoding = case.fit.encoding
    y = encoding.formula.response.text
    steps = sorted({lag for lag, _ in case.working.correlation.lags})
    if has_lagged_response(case) or len(steps) < len(case.working.correlation.lags):
        steps = sorted({*steps, *(step + 1 for step in steps)})
    own = [f"lag({y}, {step})" for step in steps]
    names = [
        m.node.text
        for m in case.specimen.measures
        if m.node and m.name != case.config.order and y not in m.node.text
    ]
    both = own + [f"lag({name}, {step})" for name in names[:_MOST_LAGGED] for step in steps]
    caveat = "Beside a lagged response, the other coefficients measure short-run effects."
    return [
        Proposal(f"add {listed(own)}", {"formula": edited(case, own)}, caveat),
        Proposal(f"add lags of {y} and of the predictors", {"formula": edited(case, both)}, caveat),
    ]


def for_stationarity(case: Case, check: Check) -> Ladders:
    encoding, order = case.fit.encoding, column(str(case.config.order))
    if check.statistics.get("kind") == "trending":
        yield [Proposal(f"add a trend in {order.label}", {"formula": edited(case, [order.text])})]
        return
    formula = encoding.formula
    changing = {p for p in formula.parts if p not in encoding.factors and not p.calls(*BASES) and p != order}
    terms = [
        (parse(f"diff({' * '.join(part.text for part in term)})"),) if set(term) <= changing else term
        for term in formula.terms
        if term != (order,)
    ]
    differenced = replace(formula, response=parse(f"diff({formula.response.text})"), terms=tuple(terms))
    caveat = "In differences the model relates changes to changes, and a spurious effect vanishes."
    yield [Proposal("take differences", {"formula": differenced.text}, caveat)]


def for_stability(case: Case, check: Check) -> Ladders:
    encoding, order = case.fit.encoding, column(str(case.config.order))
    add, actions = [], []
    for term in case.working.terms("break", "trend"):
        if term.moment is None:
            add.append(order.text)
            actions.append(f"add a trend in {order.label}")
            continue
        moment = when(case, term.moment)
        typed = literal(moment).text if encoding.scope.kinds[order.name] == "date" else moment
        after = f"I({order.text} >= {typed})"
        slopes = [p.node.text for p in term.predictors if p.node]
        if term.form == "all":
            slopes = [
                term_text(t)
                for t in encoding.formula.terms
                if not any(p.text.startswith(f"I({order.text} >=") for p in t)
            ]
        add += [after, *(f"{slope}:{after}" for slope in slopes)]
        what = (
            "every coefficient"
            if term.form == "all"
            else f"the effect of {term.predictors[0].name}"
            if slopes
            else "the level"
        )
        actions.append(f"let {what} change at {moment}")
    if (
        len(case.specimen.clusterings) > bool(case.config.group)
        and case.specimen.time
        and case.specimen.time.distinct <= 40
        and len(actions) > 1
    ):
        caveat = "A level for each time takes up whatever all the rows of that time share."
        formula = edited(case, [f"C({order.text})"])
        yield [Proposal(f"give each {order.label} its own level", {"formula": formula}, caveat, _SYMPTOMS)]
    caveat = "A term for the change describes it, but does not explain it."
    yield [Proposal(listed(actions), {"formula": edited(case, add)}, caveat, _SYMPTOMS)]
