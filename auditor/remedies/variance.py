"""Remedies for unequal variance: robust standard errors, or weights estimated from the residuals."""

from collections.abc import Iterator

import numpy as np

from auditor.design.syntax import literal
from auditor.diagnosis.case import Case
from auditor.diagnosis.predictors import Grouping, Measure
from auditor.diagnosis.variance import Driver
from auditor.remedies.proposal import Ladders, Proposal, less, rounded
from auditor.results import Check
from auditor.wording import listed

_MOST_LEVELS = 20


def _by_level(case: Case, factor: Grouping, driver: Driver) -> str | None:
    if not factor.node or len(factor.levels) > _MOST_LEVELS:
        return None
    node = factor.node.args[0] if factor.node.calls("C", "factor", "as.factor", "relevel") else factor.node
    present, first = np.unique(factor.codes, return_index=True)
    logs = np.asarray(driver.effect)[first]
    text = "1"
    for code, log in list(zip(present, logs - logs[0], strict=True))[:0:-1]:
        text = (
            f"ifelse({node.text} == {literal(factor.levels[code]).text}, {rounded(np.exp(-2 * log))}, {text})"
        )
    return text


def _by_measure(measure: Measure, driver: Driver) -> str | None:
    if not measure.node:
        return None
    x, rows = measure.node.text, ~measure.apart
    target = -2 * np.asarray(driver.effect)[rows]
    if driver.form == "log" and measure.values.min() > 0:
        power = np.polyfit(np.log(measure.values[rows]), target, 1)[0]
        return f"({x} / {rounded(measure.quantile(0.5))})^{rounded(power)}"
    centre = rounded(measure.quantile(0.5), measure.spread)
    values = measure.values
    if driver.form != "linear" or not rows.all():
        # Held level in the tails, so that no far row gets a vast weight.
        low, high = (rounded(measure.quantile(share), measure.spread) for share in (0.005, 0.995))
        x, values = f"pmin(pmax({x}, {low}), {high})", np.clip(values, float(low), float(high))
    degree = {"bowl": 2, "spline": 4}.get(driver.form, 1)
    unit = rounded(measure.spread)
    slopes = np.polynomial.polynomial.polyfit((values[rows] - float(centre)) / float(unit), target, degree)[
        1:
    ]
    z = f"({less(x, centre)}) / {unit}"
    terms = [
        f"{rounded(slope)} * {z if power == 1 else f'({z})^{power}'}" for power, slope in enumerate(slopes, 1)
    ]
    return f"exp({' + '.join(terms).replace('+ -', '- ')})"


def _fitted_weights(case: Case, driver: Driver) -> str | None:
    """Weights that follow the fitted value, written out as the plain predictors that make it."""
    measures = [measure for measure in case.specimen.measures if measure.node]
    if not 0 < len(measures) <= 8:
        return None
    columns = np.array([np.ones(len(case.specimen)), *(m.standard for m in measures)])
    slopes = np.linalg.lstsq(columns.T, -2 * np.asarray(driver.effect))[0][1:]
    terms = [
        f"{rounded(slope / m.spread)} * ({less(m.node.text, rounded(m.quantile(0.5), m.spread))})"
        for m, slope in zip(measures, slopes, strict=True)
        if m.node
    ]
    return f"exp({' + '.join(terms).replace('+ -', '- ')})"


def _weights(case: Case) -> Iterator[Proposal]:
    factors = []
    for driver in case.working.drivers:
        predictor = driver.predictor
        if isinstance(predictor, Grouping):
            factors.append(_by_level(case, predictor, driver))
        else:
            factors.append(_by_measure(predictor, driver) or _fitted_weights(case, driver))
    if not any(factors):
        return
    given = case.fit.design.spec.weights
    changes = {"weights": " * ".join(filter(None, [f"({given.text})" if given else None, *factors]))}
    if "." in str(case.config.formula).replace("+", " ").replace("~", " ").split():
        changes["formula"] = case.fit.encoding.formula.text  # `.` would leave out the columns in the weights
    yield Proposal(
        f"weight the rows by {listed(driver.predictor.name for driver in case.working.drivers)}",
        changes,
        "The weights are estimated from these residuals. If they hold, they also sharpen the coefficients "
        "and repair prediction intervals.",
    )


def for_heteroscedasticity(case: Case, check: Check) -> Ladders:
    if case.config.covariance.type in ("classical", "HC0", "HC1"):
        caveat = "HC3 errors repair the coefficients' intervals and p-values, but not prediction intervals."
        yield [Proposal("use HC3 standard errors", {"covariance": "HC3"}, caveat)]
    yield _weights(case)
