"""Is there a relationship, how strong is it, and how large are the errors?"""

import math

import numpy as np

from auditor.analyses.predictions import QUESTION
from auditor.analyses.subject import LEVEL, Subject
from auditor.analyses.validation import Validation, root_mean_square
from auditor.results import Section
from auditor.stats.sampling import weighted_quantiles
from auditor.stats.tails import t_bound
from auditor.wording import counted, number, p_clause, percent

_FEWEST_FOR_COVERAGE = 40


def relationship(subject: Subject, validation: Validation) -> Section:
    fit, label = subject.fit, subject.response.label
    question = "Is there a relationship, and how strong is it?"
    if fit.solution.perfect:
        answer = (
            f"The model reproduces {label} exactly, so there is no error to test against. Measured data "
            f"seldom does this: check that {label} was not calculated from the predictors."
        )
        return Section("relationship", question, answer, statistics={"r2": fit.r2})
    f, p, r2 = _overall(subject)
    errors, method = validation.quickest
    both = np.array([errors, validation.errors_of_the_mean])
    error, baseline = root_mean_square(both, validation.weights * validation.scored).tolist()
    statistics = {
        "f": f,
        "f_p": p,
        "r2": r2,
        "rse": fit.rse,
        "cv_rmse": error,
        "cv_rmse_of_the_mean": baseline,
    }
    if not any(variable.test.df for variable in subject.variables):
        answer = f"The model has no predictor that varies, so there is none to test. {_miss(subject)}"
        return Section("relationship", question, answer, statistics=statistics)
    answer = f"{_verdict(subject, f, p)} {_strength(subject, r2)} {_miss(subject)}"
    details = [_on_new_rows(subject, error, baseline, method), *_caveats(subject, validation)]
    return Section("relationship", question, answer, (" ".join(details),), statistics)


def _overall(subject: Subject) -> tuple[float | None, float | None, float]:
    """F, p and R². Where a factor stands in for the intercept, they are those of the model with one."""
    fit = subject.fit
    if not _has_hidden_intercept(subject):
        return *fit.wald(np.arange(int(fit.encoding.formula.intercept), fit.solution.rank)), fit.r2
    test = subject.test(fit.encoding.terms)
    return test.f, test.p, test.share


def _has_hidden_intercept(subject: Subject) -> bool:
    return subject.has_constant and not subject.fit.encoding.formula.intercept


def _verdict(subject: Subject, f: float | None, p: float | None) -> str:
    if f is None or p is None:
        return "The predictors cannot be tested together: this covariance has too little data for so many."
    test, label = f"(F = {number(f)}, {p_clause(p)})", subject.response.label
    if p >= LEVEL:
        return f"The data does not show one: chance alone could give a fit this good {test}."
    if not subject.has_constant:
        return f"The model fits better than predicting zero {test}: all that F can say with no intercept."
    related = subject.variables[0].name if len(subject.variables) == 1 else "at least one of the predictors"
    return f"{'Yes' if p < 0.01 else 'Probably'}: {label} is related to {related} {test}."


def _strength(subject: Subject, r2: float) -> str:
    fit = subject.fit
    share = "none" if r2 <= 0 else "over 99.9%" if r2 >= 0.9995 else percent(r2)
    what = "variation in" if subject.has_constant else "sum of squares of"
    weighted = "weighted " if fit.design.spec.weights else ""
    filtered = ", once what each row carries over from the last is taken out" if fit.solution.rho else ""
    return f"The model accounts for {share} of the {weighted}{what} {subject.response.axis} (R²){filtered}."


def _miss(subject: Subject) -> str:
    fit, response = subject.fit, subject.response
    spread = subject.model.spread
    source = (
        f"from an RSE of {number(fit.rse)} and ρ = {number(fit.solution.rho, 2)}"
        if fit.solution.rho
        else "RSE"
    )
    if fit.design.spec.weights:
        spread /= float(np.median(subject.specimen.root_weights[subject.specimen.sample.typical]))
        text = f"For a row of middling weight, it typically misses by {number(spread)}"
    else:
        text = f"It typically misses by {number(spread)} ({source})"
    return (
        f"{text}, {_as_ratio(spread * response.log_unit, response.name)}."
        if response.log_unit
        else f"{text}."
    )


def _as_ratio(log_size: float, name: str) -> str:
    if log_size < 0.2:
        return f"or about {percent(log_size)} of {name}"
    return f"or a factor of {number(math.exp(min(log_size, 700)))} in {name}"


def _on_new_rows(subject: Subject, error: float, baseline: float, method: str) -> str:
    weighted = "weighted " if subject.fit.design.spec.weights else ""
    on_sample = ", on the sample" if subject.sampled else ""
    worse = " So it predicts no better than the mean does." if error >= baseline else ""
    worse += " That averages over the weights, while the RSE is for a row of weight 1." * bool(weighted)
    return (
        f"On rows it was not fitted to, its {weighted}root mean square error is {number(error)}, against "
        f"{number(baseline)} for always guessing the mean ({method}{on_sample}).{worse}"
    )


def _caveats(subject: Subject, validation: Validation) -> list[str]:
    fit, caveats = subject.fit, []
    if alone := int((~validation.scored).sum()):
        caveats.append(f"That leaves out {counted(alone, 'row')} that no other row can stand in for.")
    if fit.estimator != "ols":
        caveats.append("Each fold is refitted by least squares.")
    if _has_hidden_intercept(subject):
        caveats.append("F and R² here measure against the mean; those below the coefficients, against zero.")
    elif not fit.encoding.formula.intercept:
        caveats.append(
            "R² too is measured against zero, so do not compare it with that of a model with an intercept."
        )
    return caveats


def accuracy(subject: Subject, validation: Validation) -> Section | None:
    """The usual width of a prediction interval, for an audit with no rows to predict."""
    specimen, model, response = subject.specimen, subject.model, subject.response
    if model.rse is None:
        return None
    reach = t_bound(0.05, model.df) * model.spread * np.sqrt(1 + specimen.leverage) / specimen.root_weights
    mass = specimen.sample.mass * validation.scored
    typical = float(weighted_quantiles(reach, mass, 0.5))
    coverage = float(mass @ (np.abs(validation.quickest[0]) <= reach) / mass.sum())
    ratio = f", {_as_ratio(typical * response.log_unit, response.name)}" if response.log_unit else ""
    width = f"±{number(typical)}{ratio}"
    answer = f"For one new row like those in the data, a 95% interval for {response.label} is about {width}."
    if len(specimen) >= _FEWEST_FOR_COVERAGE:
        answer += f" In cross-validation, such intervals held {percent(coverage)} of the outcomes."
    statistics = {"typical_half_width": typical, "cv_coverage": coverage}
    return Section("prediction", QUESTION, answer, statistics=statistics, sampled=subject.sampled)
