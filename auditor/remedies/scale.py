"""Another scale, which can be the one cause behind a curve, a funnel, skewed errors and far rows.

A search that adds one term at a time lets any patch beat a log that still needs one square. So the scale is
chosen first, between working models that were each finished on their own scale.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from auditor.arrays import Mask
from auditor.design.syntax import Node, parse
from auditor.diagnosis.case import Case
from auditor.diagnosis.regression import Regression
from auditor.diagnosis.scale import (
    Likelihoods,
    Scale,
    can_transform_response,
    log_jacobian,
    readable_powers,
    response_shift,
)
from auditor.diagnosis.whitening import Errors
from auditor.diagnosis.working import row_deviances
from auditor.remedies.proposal import Proposal, column_price
from auditor.remedies.trial import OF_ROWS, Bench, Trial
from auditor.wording import listed

OF_THE_RESPONSE = ("nonlinearity", "heteroscedasticity", "outliers", "leverage", "normality")
_OF_PREDICTORS = ("nonlinearity", "leverage")
_SYMPTOMS = ("outliers", "leverage", "normality")
# What a new scale for the response must gain, in twice the log likelihood: 2% of the error in large data.
_PRICE, _PRICE_A_ROW = 8.0, 0.04
_CREDIT, _CREDIT_A_PATCH = 0.2, 2  # a share of what the scale gains, and times the price of the patches
_DECISIVE = 3  # times the price of a log: a gain that needs no other argument
_TRANSFORMS = {0.0: ("log", "log({})"), 0.5: ("square root", "sqrt({})"), -1.0: ("reciprocal", "I(1 / {})")}


def _price(case: Case, power: float, rows: int) -> float:
    """A plain log reads as percentages, so any other transform must gain half as much again."""
    if power == 1:
        return 0.0
    plain_log = power == 0 and not response_shift(case.specimen, power)
    return max(_PRICE, _PRICE_A_ROW * rows) * (1 if plain_log else 1.5)


def _transformed(node: Node, power: float, has_zeros: bool) -> Node:
    inner = node.args[0] if node.calls("I") and power >= 0 else node
    return parse(("log1p({})" if has_zeros else _TRANSFORMS[power][1]).format(inner.text))


def _proposal(case: Case, scale: Scale) -> Proposal:
    formula = case.fit.encoding.formula
    powers = {
        m.node: 0.0 if m.values.min() > 0 else 0.5
        for m in case.specimen.measures
        if m.node and m in scale.rescaled
    }
    new = {node: _transformed(node, power, False) for node, power in powers.items()}
    response, caveats = formula.response, []
    if scale.power != 1:
        response = _transformed(response, scale.power, bool(response_shift(case.specimen, scale.power)))
        powers = {formula.response: scale.power, **powers}
        if scale.power:
            caveats.append(f"Coefficients are then on the scale of the {_TRANSFORMS[scale.power][0]}.")
            caveats += ["Their signs are reversed."] if scale.power < 0 else []
        elif 0.0 in list(powers.values())[1:]:
            caveats.append("A logged predictor's coefficient is then an elasticity.")
        else:
            caveats.append("On the log scale, coefficients read as percentage changes.")
        caveats.append("Error is compared on the original scale.")
    taken = [
        f"the {_TRANSFORMS[power][0]} of {listed((n.label for n in powers if powers[n] == power), 20)}"
        for power in dict.fromkeys(powers.values())
    ]
    terms = tuple(tuple(new.get(part, part) for part in term) for term in formula.terms)
    changes = {"formula": replace(formula, response=response, terms=terms).text}
    return Proposal(f"take {', and '.join(taken)}", changes, " ".join(caveats), _SYMPTOMS)


def _judging_rows(start: Trial) -> Mask:
    """The rows that no finding blames. A scale must not win by bending to reach the others."""
    sample = start.case.specimen.sample
    blamed = [row for name in OF_ROWS for row in start.blamed(name)]
    return sample.searchable & ~start.case.copies.rows & ~np.isin(sample.frame.rows, blamed)


def _promising(likelihoods: Likelihoods, start: Trial, findings: set[str]) -> Iterator[Scale]:
    """By the likelihood of the formula as it is: the predictors alone, the log, and one other power."""
    case = start.case
    if findings & set(_OF_PREDICTORS) and (scale := likelihoods.best_with(1)).rescaled:
        yield scale
    if findings & set(OF_THE_RESPONSE) and can_transform_response(case.specimen):
        log, *others = map(likelihoods.best_with, readable_powers(case.specimen))
        least = _price(case, 0, likelihoods.count) / 2
        if likelihoods.gain(log) > least or (findings & OF_ROWS and _gain_on_all_rows(case, log) > least):
            yield log
        other = max(others, key=likelihoods.gain, default=None)
        if other and likelihoods.gain(other) > max(least, likelihoods.gain(log) - least):
            yield other


def _gain_on_all_rows(case: Case, scale: Scale) -> float:
    return Likelihoods(case.specimen, ~case.copies.rows).gain(scale)


def _cost(trial: Trial, power: float, start: Trial) -> float:
    """The finished model's priced deviance, on the scale of `start`.

    Unequal or correlated errors get half the credit for being modelled: a remedy would only cover them.
    """
    case, theirs = trial.case, _judging_rows(start)
    numbers = start.case.specimen.sample.frame.rows[theirs]
    regression, drivers, count = case.working.regression, case.working.drivers, len(numbers)
    plain = Regression(Errors(case.specimen, regression.errors.used), regression.terms)
    mine = np.isin(case.specimen.sample.frame.rows, numbers)
    deviance = (row_deviances(regression) + row_deviances(plain))[mine].mean() / 2
    jacobian = log_jacobian(start.case.specimen, power)[theirs].mean()
    parts = (regression.extra_columns + len(drivers) / 2) * column_price(count)
    parts += sum(driver.columns for driver in drivers) + _price(start.case, power, count)
    return float(count * (deviance - 2 * jacobian) + parts)


def _credit(gain: float, start: Trial, rows: int) -> float:
    """For a scale that does by itself what takes added terms on the present one: a reader can follow it."""
    patches = start.case.working.regression.extra_columns * column_price(rows)
    return min(_CREDIT * gain, _CREDIT_A_PATCH * patches)


def _spares_the_rows(trial: Trial, scale: Scale, start: Trial, price: float) -> bool:
    """Logs that fit far better and leave nothing to mend are preferred to leaving rows out."""
    cures = bool(start.flagged & OF_ROWS) and not trial.flagged & set(OF_THE_RESPONSE)
    return cures and scale.power == 0 and _gain_on_all_rows(start.case, scale) > _DECISIVE * price


def try_scales(bench: Bench, start: Trial, findings: set[str]) -> tuple[list[Trial], list[Trial]]:
    """Every scale that was tried for these findings, and those that beat the present one, best first."""
    likelihoods = Likelihoods(start.case.specimen, _judging_rows(start))
    tried, margins = [], {}
    for scale in _promising(likelihoods, start, findings):
        if not (trial := bench.attempt(start, _proposal(start.case, scale))):
            continue
        tried.append(trial)
        price = _price(start.case, 0, likelihoods.count)
        margin = (
            _cost(start, 1, start)
            - _cost(trial, scale.power, start)
            + _credit(likelihoods.gain(scale), start, likelihoods.count)
        )
        mends = any(
            trial.removes(name, start) if name in OF_ROWS else trial.mends(name, start)
            for name in findings & set(OF_THE_RESPONSE)
        )
        if margin > (0 if mends else _DECISIVE * price) or _spares_the_rows(trial, scale, start, price):
            margins[trial] = margin
    return tried, sorted(margins, key=margins.__getitem__, reverse=True)
