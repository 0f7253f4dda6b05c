"""Transforms of the response, which can be the one cause behind a curve, a funnel and skewed errors."""

from collections.abc import Iterator

import numpy as np

from auditor.design.functions import columns_of
from auditor.diagnosis.case import Case
from auditor.remedies.proposal import Ladders, Proposal, edited, rounded
from auditor.results import Check

_POWERS = (-2, -1.5, -1, -0.5, -0.25, 0, 0.25, 0.33, 0.5, 0.75, 1, 1.5, 2, 3)
_WORTH_TRYING = 8  # in twice the log likelihood
_SYMPTOMS = ("outliers", "leverage", "normality")


def box_cox(case: Case, shift: float) -> dict[float, float]:
    """How much each power improves on none, in twice the log likelihood, with the formula as it is."""
    specimen = case.specimen
    rows = np.flatnonzero(specimen.sample.typical & ~(case.working.held & specimen.isolated))
    rows = rows[:: -(-len(rows) // max(5_000, 10 * len(specimen.q)))]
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
        text, reading = (
            f"log1p({y})" if shift else f"log({y})",
            "Coefficients then read as percentage changes.",
        )
    elif power == 0.5:
        text, reading = f"sqrt({y})", "Coefficients are then on the square-root scale."
    else:
        text = f"I({'-' * (power < 0)}{f'({y} + 1)' if shift else y}^{rounded(power)})"
        reading = f"This is the Box-Cox power {rounded(power)}; coefficients are then on that scale."
    caveat = f"{reading} Error is compared on the original scale."
    return Proposal(f"model {text}", {"formula": edited(case, response=text)}, caveat, _SYMPTOMS)


def _ladder(case: Case) -> Iterator[Proposal]:
    formula, lowest = case.fit.encoding.formula, case.specimen.response.min()
    plain = formula.response.kind == "column" and formula.intercept and not formula.offsets
    if (
        not plain
        or lowest < 0
        or case.specimen.binary_response
        or formula.response.name in columns_of(*formula.parts)
    ):
        return
    shift = float(lowest == 0)
    gains = box_cox(case, shift)
    best = max(gains, key=gains.__getitem__)
    if gains[best] < _WORTH_TRYING or (
        not case.working.drivers
        and not case.working.terms("bend")
        and gains[best] < 0.03 * min(len(case.specimen), 5_000)
    ):
        return
    familiar = max((0, 0.5), key=gains.__getitem__)
    for power in dict.fromkeys([*[familiar] * (gains[familiar] > 0.6 * gains[best]), best]):
        yield _transform(case, power, shift)


def for_response(case: Case, check: Check) -> Ladders:
    yield _ladder(case)
