"""Transforms of the response, which can be the one cause behind a curve, a funnel and skewed errors."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from auditor.design.functions import columns_of
from auditor.design.syntax import parse
from auditor.diagnosis.case import Case
from auditor.remedies.proposal import Ladders, Proposal, edited, rounded
from auditor.results import Check
from auditor.wording import listed

_POWERS = (-2, -1.5, -1, -0.5, -0.25, 0, 0.25, 0.33, 0.5, 0.75, 1, 1.5, 2, 3)
_WORTH_TRYING = 8  # in twice the log likelihood
_ROWS = 5_000
_SAME_SCALE = "Error is compared on the original scale."
_SYMPTOMS = ("outliers", "leverage", "normality")


def box_cox(case: Case, shift: float) -> dict[float, float]:
    """How much each power improves on none, in twice the log likelihood, with the formula as it is."""
    specimen = case.specimen
    rows = np.flatnonzero(specimen.sample.typical & ~(case.working.held & specimen.isolated))
    rows = rows[:: -(-len(rows) // max(_ROWS, 10 * len(specimen.q)))]
    logs = np.log(specimen.response[rows] + shift)
    logs = np.clip(logs - logs.mean(), -50, 50)
    scaled = np.array([np.expm1(power * logs) / power if power else logs for power in _POWERS])
    scaled *= specimen.root_weights[rows]
    q = specimen.q[:, rows]
    left = scaled - np.linalg.solve(q @ q.T + 1e-10 * np.eye(len(q)), q @ scaled.T).T @ q
    deviance = len(rows) * np.log(np.maximum((left**2).sum(axis=1), 1e-300))
    return dict(zip(_POWERS, (deviance[_POWERS.index(1)] - deviance).tolist(), strict=True))


def _transform(case: Case, power: float, shift: float) -> Proposal:
    y = case.fit.encoding.formula.response.text
    if power == 0:
        text = f"log1p({y})" if shift else f"log({y})"
        name, reading = "the log", "On the log scale, coefficients read as percentage changes."
    elif power == 0.5:
        text, name, reading = f"sqrt({y})", "the square root", "Coefficients are then on the root's scale."
    else:
        text = f"I({'-' * (power < 0)}{f'({y} + 1)' if shift else y}^{rounded(power)})"
        name, reading = f"the Box-Cox power {power:g}", "Coefficients are then on that power's scale."
    action = f"take {name} of {case.fit.encoding.formula.response.label}"
    return Proposal(action, {"formula": edited(case, response=text)}, f"{reading} {_SAME_SCALE}", _SYMPTOMS)


def _can_transform(case: Case) -> bool:
    formula = case.fit.encoding.formula
    plain = formula.response.kind == "column" and formula.intercept and not formula.offsets
    alone = formula.response.name not in columns_of(*formula.parts)
    return bool(plain and alone and case.specimen.response.min() >= 0 and not case.specimen.binary_response)


def _powers(case: Case) -> Iterator[Proposal]:
    shift = float(case.specimen.response.min() == 0)
    gains = box_cox(case, shift)
    best = max(gains, key=gains.__getitem__)
    # In large data any stray pattern moves the likelihood, so the gain must also be large for the rows.
    if gains[best] < max(_WORTH_TRYING, 0.05 * min(len(case.specimen), _ROWS)):
        return
    familiar = max((0, 0.5), key=gains.__getitem__)
    for power in dict.fromkeys([*[familiar] * (gains[familiar] > 0.6 * gains[best]), best]):
        yield _transform(case, power, shift)


def _both_logs(case: Case) -> Iterator[Proposal]:
    """A power law, where the response and some predictors each span several-fold."""
    formula, response = case.fit.encoding.formula, case.specimen.response
    wide = [
        m.node
        for m in case.specimen.measures
        if m.node and m.node.kind == "column" and m.distinct > 12 and m.values.min() > 0
        if m.quantile(0.98) - m.quantile(0.5) > 2 * (m.quantile(0.5) - m.quantile(0.02))
        and m.quantile(0.98) > 5 * m.quantile(0.02)
        if [part for part in formula.parts if m.node.name in columns_of(part)] == [m.node]
    ]
    low, middle, high = np.quantile(response, [0.02, 0.5, 0.98])
    if wide and response.min() > 0 and high > 4 * low and high - middle > 1.5 * (middle - low):
        logged = {node: parse(f"log({node.text})") for node in (formula.response, *wide)}
        terms = tuple(tuple(logged.get(part, part) for part in term) for term in formula.terms)
        yield Proposal(
            f"take logs of {listed(node.label for node in logged)}",
            {"formula": replace(formula, response=logged[formula.response], terms=terms).text},
            f"A logged predictor's coefficient is then an elasticity. {_SAME_SCALE}",
            _SYMPTOMS,
        )


def for_response(case: Case, check: Check) -> Ladders:
    if _can_transform(case):
        yield _powers(case)
        yield _both_logs(case)
