"""Remedies for what goes wrong along time."""

from dataclasses import replace

import numpy as np

from auditor.checks.stability import when
from auditor.design.syntax import column, literal
from auditor.diagnosis.case import Case
from auditor.diagnosis.serial_harm import implied_correlations
from auditor.diagnosis.whitening import Extra
from auditor.remedies import groups
from auditor.remedies.proposal import Ladders, Proposal, differenced, edited, term_text
from auditor.results import Check
from auditor.wording import listed

_SYMPTOMS = ("autocorrelation", "nonlinearity", "heteroscedasticity", "outliers", "leverage", "normality")
_MOST_LAGGED = 10
_MOST_TIMES = 40  # that each get a level
_ONE_STEP = "Error is then for one step ahead; further out it is larger."
_AR1 = Proposal(
    "fit AR(1) errors", {"estimator": "ar1"}, f"AR(1) errors are fitted by GLS (Prais-Winsten). {_ONE_STEP}"
)


def for_autocorrelation(case: Case, check: Check) -> Ladders:
    config, correlation = case.config, case.working.correlation
    if config.group:
        biased = "slopes_within" in check.statistics
        ladders = groups.remedies(case, biased)
        yield from ladders
        if biased or (ladders and correlation.within_group):
            return  # what a group shares comes first: AR(1) errors would only imitate it
    # Without `order`, neighbours in the file are not known to be neighbours in time.
    if not correlation.lags or not config.order:
        return
    longest = int(np.flatnonzero(np.abs(implied_correlations(correlation)) > 0.05).max(initial=0)) + 1
    caveat = "HAC errors change the standard errors, not the coefficients."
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
    yield [_AR1] if config.estimator == "ols" and correlation.lags[0][0] == 1 else []
    yield hac
    yield _dynamics(case)


def _dynamics(case: Case) -> list[Proposal]:
    """A lagged response, then the lagged predictors that make it equal to AR errors."""
    encoding = case.fit.encoding
    y = encoding.formula.response.text
    steps = sorted({lag for lag, _ in case.working.correlation.lags})
    if case.has_lagged_response or len(steps) < len(case.working.correlation.lags):
        steps = sorted({*steps, *(step + 1 for step in steps)})
    own = [f"lag({y}, {step})" for step in steps]
    names = [
        m.node.text
        for m in case.specimen.measures
        if m.node and m.name != case.config.order and y not in m.node.text
    ]
    both = own + [f"lag({name}, {step})" for name in names[:_MOST_LAGGED] for step in steps]
    caveat = f"Beside a lagged response, the other coefficients measure short-run effects. {_ONE_STEP}"
    return [
        Proposal(f"add {listed(own)}", {"formula": edited(case, own)}, caveat),
        Proposal(f"add lags of {y} and of the predictors", {"formula": edited(case, both)}, caveat),
    ]


def for_stationarity(case: Case, check: Check) -> Ladders:
    order, kind = column(str(case.config.order)), check.statistics["kind"]
    caveat = (
        f"In differences the model relates changes to changes, and a spurious effect vanishes. {_ONE_STEP}"
    )
    differences = Proposal("take differences", {"formula": differenced(case)}, caveat, drastic=True)
    if kind == "trending":
        trend = {"formula": edited(case, [order.text])}
        yield [Proposal(f"add a trend in {order.label}", trend, "", (*_SYMPTOMS, "stability")), differences]
    elif kind == "persistent" and case.config.estimator == "ols":
        yield [_AR1, differences]
    else:
        yield [replace(differences, explains=(*_SYMPTOMS, "stability"))]


def _letting_change(case: Case, term: Extra) -> Proposal:
    encoding, order = case.fit.encoding, column(str(case.config.order))
    caveat = "A term for the change describes it, but does not explain it."
    if term.moment is None:
        return Proposal(
            f"add a trend in {order.label}", {"formula": edited(case, [order.text])}, caveat, _SYMPTOMS
        )
    moment = when(case, term.moment)
    typed = moment
    if encoding.scope.declared_for(order).zone:  # a bare date would be read as a local one
        typed = literal(f"{moment}{'' if ':' in moment else ' 00:00'} UTC").text
    elif encoding.scope.kinds[order.name] == "date":
        typed = literal(moment).text
    after, what, slopes = f"I({order.text} >= {typed})", "the level", []
    if term.form == "all":
        steady = [
            t for t in encoding.formula.terms if not any(p.text.startswith(f"I({order.text} >=") for p in t)
        ]
        what, slopes = "every coefficient", [term_text(t) for t in steady]
    elif term.predictors:
        what, slopes = (
            f"the effect of {term.predictors[0].name}",
            [p.node.text for p in term.predictors if p.node],
        )
    formula = edited(case, [after, *(f"{slope}:{after}" for slope in slopes)])
    return Proposal(f"let {what} change at {moment}", {"formula": formula}, caveat, _SYMPTOMS, drastic=True)


def for_stability(case: Case, check: Check) -> Ladders:
    """One change at a time, so that each has to pay for itself."""
    specimen, order = case.specimen, column(str(case.config.order))
    changes = case.working.terms("break", "trend")
    shared_times = len(specimen.clusterings) > bool(case.config.group)
    if shared_times and specimen.time and specimen.time.distinct <= _MOST_TIMES and len(changes) > 1:
        caveat = "A level for each time takes up whatever all the rows of that time share."
        formula = edited(case, [f"C({order.text})"])
        yield [Proposal(f"give each {order.label} its own level", {"formula": formula}, caveat, _SYMPTOMS)]
    yield [_letting_change(case, term) for term in changes[:2]]
