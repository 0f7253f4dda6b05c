"""The part of `specification` for a response that a linear model does not suit."""

from collections.abc import Iterator

import numpy as np

from auditor.arrays import Floats
from auditor.checks.flaw import flaw
from auditor.checks.grading import Limits, grade
from auditor.design.functions import columns_of
from auditor.diagnosis.case import Case
from auditor.results import ALL_USES, Check
from auditor.wording import number, percent

SMALL_COUNT = 10  # a mean below which whole numbers shape the residuals by themselves


def flaws(case: Case, limit: Limits) -> list[Check]:
    """At most one. A pile of zeros is part of a small count, but tells against a large one."""
    return list(_binary_or_small_count(case)) or list(_piled(case, limit)) or list(_large_count(case))


def _binary_or_small_count(case: Case) -> Iterator[Check]:
    specimen, response = case.specimen, case.fit.encoding.formula.response
    values, fitted = specimen.response[specimen.sample.typical], specimen.fitted[specimen.sample.typical]
    if specimen.binary_response and specimen.n > 4:
        outside = np.mean((fitted < specimen.response.min()) | (fitted > specimen.response.max()))
        yield flaw(
            "binary",
            "warn",
            f"{response.label} takes only two values, which calls for logistic regression.",
            f"{percent(float(outside)).capitalize()} of the fitted values lie outside those two, "
            "and the errors cannot have equal variance.",
            ("inference", "prediction"),
            columns_of(response),
            "Fit a logistic regression. If you want a linear probability model, "
            "use HC3 errors and waive this.",
        )
    elif values.min() == 0 and values.mean() < SMALL_COUNT and _is_whole(values):
        zeros, negative = float(np.mean(values < 0.5)), float(np.mean(fitted < 0))
        yield flaw(
            "count",
            "warn" if (zeros >= 0.1 or negative >= 0.01) and values.mean() < values.max() / 2.5 else "note",
            f"{response.label} looks like a small count ({percent(zeros)} zeros), "
            "which suits Poisson regression better.",
            f"{percent(negative).capitalize()} of the fitted values are negative, "
            "and a count's variance grows with its mean.",
            ("inference", "prediction"),
            columns_of(response),
            "Fit a Poisson or negative binomial regression.",
        )


def _is_whole(values: Floats) -> bool:
    return bool(np.allclose(values, values.round(), rtol=0, atol=1e-9))


def _large_count(case: Case) -> Iterator[Check]:
    """Rounded measurements are whole numbers too, so the errors must also behave as a count's do."""
    specimen, response = case.specimen, case.fit.encoding.formula.response
    rows = specimen.sample.typical & ~case.working.strays
    values, fitted = specimen.response[rows], specimen.fitted[rows]
    if response.kind != "column" or values.min() < 0 or not _is_whole(values) or case.fit.solution.perfect:
        return
    if np.mean(values % 5 == 0) > 0.5:  # round figures, as prices are
        return
    squares = (case.working.uncorrelated.residuals / specimen.root_weights * specimen.unit)[rows] ** 2
    high = fitted > np.median(fitted)
    widening = (
        bool(case.working.drivers) and high.any() and squares[high].mean() > 1.5 * squares[~high].mean()
    )
    like_poisson = (
        not case.config.weights
        and not case.working.drivers
        and 0.8 < (case.working.uncorrelated.scale * specimen.unit) ** 2 / values.mean() < 1.25
    )
    negative = float(np.mean(fitted < 0)) if values.min() <= 1 else 0.0
    if not widening and not like_poisson and not negative:
        return
    seen = (
        "has a spread that grows with its mean" if widening else "has errors whose variance is about its mean"
    )
    if negative:
        seen = f"is never negative, yet {percent(negative)} of its fitted values are"
    yield flaw(
        "large count",
        "warn" if negative >= 0.02 else "note",
        f"{response.label} {seen}. It holds only whole numbers: "
        "if it is a count, a count model suits it better.",
        "A count cannot fall below zero, and its variance grows with its mean. A line allows neither.",
        ("prediction",) if negative else (),
        columns_of(response),
        "Fit a Poisson or negative binomial regression.",
    )


def _piled(case: Case, limit: Limits) -> Iterator[Check]:
    specimen, response = case.specimen, case.fit.encoding.formula.response
    value, share = specimen.pile
    rest = specimen.response[specimen.sample.typical & (specimen.response != value)]
    if share < 0.3 * limit["piled"] or share * specimen.n < 8 or len(np.unique(rest)) < 20:
        return
    if share < 4 * np.unique(rest, return_counts=True)[1].max() / specimen.sample.typical.sum():
        return  # coarse values, of which the end is only one
    end = "floor" if value < rest[0] else "ceiling"
    yield flaw(
        "piled",
        grade(share / limit["piled"], False),
        f"{percent(share)} of the values of {response.label} sit at a {end} of {number(value)}.",
        f"A straight line through a {end} understates every effect away from it, "
        "and predicts values past it.",
        ALL_USES,
        columns_of(response),
        "If the values are cut off there, fit a Tobit model. If the pile is a state of its own, "
        "model it apart.",
    )
