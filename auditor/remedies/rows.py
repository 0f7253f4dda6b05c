"""Remedies for rows that do not belong: the fit without them, or an estimator that resists them."""

from collections.abc import Iterator, Sequence

import numpy as np

from auditor.arrays import Ints
from auditor.checks import catalog, grading, leverage, outliers
from auditor.diagnosis.case import Case
from auditor.remedies.proposal import Ladders, Proposal
from auditor.results import Check
from auditor.wording import counted

MOST_EXCLUDED = 20_000
_GROSS = 2  # times the harm that warns; lesser outliers are better resisted than removed


def leaving_out(
    case: Case, at: Ints, reason: str, caveat: str, explains: tuple[str, ...] = ()
) -> Iterator[Proposal]:
    """By row number. The trial runner names the rows by `id` or pins them to the data."""
    if 0 < len(at) <= MOST_EXCLUDED:
        rows = sorted(case.specimen.sample.frame.rows[at].tolist())
        kept = [item.model_dump(mode="json", exclude_defaults=True) for item in case.config.exclude]
        which = grading.rows_named(case, at) if len(at) <= 3 else counted(len(at), "row")
        changes = {"exclude": [*kept, {"rows": rows, "reason": reason}]}
        yield Proposal(f"leave out {which}", changes, caveat, explains)


_CHECK_FIRST = (
    "Check the rows at the source first: leaving out rows that are real hides what the model gets wrong. "
    "Error is compared on the rows that stay."
)


def _among(case: Case, at: Ints, rows: Sequence[int]) -> Ints:
    return at[np.isin(case.specimen.sample.frame.rows[at], rows)]


def for_leverage(case: Case, check: Check, among: Sequence[int]) -> Ladders:
    harm = leverage.harmful_rows(case, catalog.limits_of(check.name, case.config))
    if not harm or harm.count <= MOST_EXCLUDED:
        at = harm.at if harm else leverage.rows_at(case, check.rows)
        yield leaving_out(
            case,
            _among(case, at, among),
            "a strong pull on the fit; to be checked",
            _CHECK_FIRST,
            ("collinearity",),
        )


def for_outliers(case: Case, check: Check, among: Sequence[int]) -> Ladders:
    harm = outliers.outlying_rows(case)
    if not harm:
        return
    caveat = "Huber's estimator keeps every row, but lets large residuals count for less."
    robust = [Proposal("use Huber's estimator", {"estimator": "huber"}, caveat)] * (
        case.config.estimator == "ols"
    )
    # The end of a long tail is real data, and is not to be left out unless a few rows of it ruin the fit.
    few, allowance = harm.count <= outliers.FEW, outliers.tail_allowance(case, harm)
    removable = allowance == 1 or (few and (check.status == "fail" or allowance < outliers.CLEARLY_A_TAIL))
    at = _among(case, harm.at, among) if removable and harm.count == len(harm.at) else harm.at[:0]
    without = leaving_out(case, at, "too far from the fit; to be checked", _CHECK_FIRST)
    # AR(1) errors would need the estimator for themselves.
    gross = (few and (check.status == "fail" or check.size >= _GROSS)) or bool(
        case.config.order and case.working.correlation.lags
    )
    yield from (without, robust) if gross else (robust, without)
