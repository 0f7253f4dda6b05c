"""Are the errors close enough to normal for prediction intervals?

Coefficients and their intervals barely depend on normal errors once there are a few dozen rows, so this check
goes no higher than `note` unless the config has `predict`. A prediction interval does depend on them. It is
judged by how often the errors fall past each end of a 95% interval, where 2.5% should, after any missed
curve, unequal variance and outliers are allowed for.

Skewness, excess kurtosis and the Jarque-Bera test of the plain residuals are reported beside the verdict.

Remedy tried: a transform of the response.
"""

import numpy as np

from auditor.checks.grading import Alarm, Limits, Threshold, passed, rejects, with_evidence
from auditor.diagnosis.case import Case
from auditor.diagnosis.classical import Classical
from auditor.results import Check
from auditor.stats.tails import count_tail, normal_two_sided
from auditor.wording import p_clause, percent

NAME, TITLE = "normality", "Normal errors"
THRESHOLDS = {"warn": Threshold(0.045, "share of errors past one end of a 95% prediction interval")}
_LEAST_ROWS = 12


def judge(case: Case, limit: Limits) -> Check:
    specimen, working = case.specimen, case.working
    errors = working.regression.errors
    scores = errors.innovations(working.regression.residuals)[
        errors.used & specimen.sample.typical & (specimen.leverage < 0.99)
    ]
    count = len(scores)
    if count < _LEAST_ROWS or not scores.std():
        return Check(NAME, "skipped", "There are too few rows to judge the shape of the errors.")
    scores = (scores - scores.mean()) / scores.std()
    squares = scores * scores
    skewness, kurtosis = float(squares @ scores / count), float(squares @ squares / count - 3)
    skewed = abs(skewness) > 0.3 and normal_two_sided(skewness / np.sqrt(6 / count)) < 0.002
    tailed = abs(kurtosis) > 0.5 and normal_two_sided(kurtosis / np.sqrt(24 / count)) < 0.0005
    # The fault must show in the model's own residuals too, and not only once their spread is evened out.
    plain = specimen.residuals[errors.used & specimen.sample.typical]
    plain = (plain - plain.mean()) / max(float(plain.std()), 1e-300)
    skewed = skewed and skewness * np.mean(plain**3) > 0
    tailed = tailed and kurtosis * (np.mean(plain**4) - 3) > 0
    if not skewed and not tailed:
        return passed(NAME, "The errors are close to normal.", case)
    below, above = float(np.mean(scores < -1.96)), float(np.mean(scores > 1.96))
    worst = max(below, above)
    shape = f"are skewed to the {'right' if skewness > 0 else 'left'}"
    if not skewed:
        shape = f"have {'heavier' if kurtosis > 0 else 'lighter'} tails than normal"
    matters = (
        bool(case.config.predict)
        and worst >= limit["warn"]
        and count_tail(worst * count, 0.025 * count) < 0.05
    )
    effect = (
        "so prediction intervals miss more often on one side"
        if matters
        else "which matters only for prediction intervals"
    )
    return Check(
        NAME,
        "warn" if matters else "note",
        f"The errors {shape}, {effect}.",
        statistics={"below_interval": below, "above_interval": above},
        consequences=(
            f"{percent(below)} of errors fall below a 95% prediction interval and {percent(above)} above it, "
            "where each should be 2.5%.",
        ),
        harms=("prediction",),
        size=worst / limit["warn"],
    )


def alarm(case: Case, classical: Classical) -> Alarm | None:
    if rejects(p := classical.shape()["jarque_bera_p"]):
        return Alarm(
            f"Jarque-Bera rejects ({p_clause(p)})",
            "the errors are close to normal once the other checks' findings are allowed for",
        )
    return None


def evidence(case: Case, classical: Classical, check: Check) -> Check:
    return with_evidence(check, classical.shape())
