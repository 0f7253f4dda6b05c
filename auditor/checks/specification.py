"""Is the model set up in a way that can answer the question?

This gathers flaws that no residual plot shows:

- a value such as 9999 or -999 that looks like a code for missing, and that its rows do not bear out
- levels or groups that differ only in case, spacing, letter width or a final stop
- an interaction or power without its lower-order terms, or no intercept (flagged if the data wants them)
- rows repeated more often than chance; doubling the data narrows every interval by √2
- a predictor that all but restates the response
- too few rows for each coefficient
- a two-valued or count response, which calls for logistic or Poisson regression
- a response piled at a floor or a ceiling
- a lagged response with a level for each group, in short series
- many rows dropped for missing values
- a coefficient whose sign is against `expect`

Remedies tried: marking a code as missing, adding the lower-order terms, leaving out the repeated rows, and
dropping the predictor.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from auditor.checks import data_flaws, response_kind
from auditor.checks.flaw import flaw
from auditor.checks.grading import Limits, Threshold, excess, grade, harms_of, row_numbers
from auditor.design.encoding import Encoding
from auditor.design.functions import columns_of, inputs_of
from auditor.design.rows import MISSING
from auditor.diagnosis.case import Case
from auditor.diagnosis.classical import Classical
from auditor.diagnosis.hierarchy import omissions
from auditor.diagnosis.overlap import Overlap
from auditor.diagnosis.within import has_group_levels
from auditor.errors import AuditError, suggestion
from auditor.results import ALL_USES, SEVERITY, Check, Coefficient
from auditor.wording import counted, listed, number, p_clause, percent

NAME, TITLE = "specification", "Specification"
THRESHOLDS = {
    "rows_per_coefficient": Threshold(3, "fewer rows than this for each coefficient warns"),
    "dropped": Threshold(0.2, "share of rows dropped for missing values that warns"),
    "piled": Threshold(0.1, "share of responses at a floor or ceiling that warns"),
    "restates": Threshold(0.999, "R² of one predictor with the response that warns"),
    "warn_se": Threshold(1.08, "sound over reported standard error, from repeated rows"),
    "fail_se": Threshold(1.4, "the same ratio"),
}


def judge(case: Case, limit: Limits) -> Check:
    finders = (
        data_flaws.codes,
        data_flaws.twin_levels,
        _restated,
        _repeated,
        _signs,
        _hierarchy,
        _short_dynamic_panel,
        _thin,
        _dropped,
    )
    found = response_kind.flaws(case, limit) + [item for find in finders for item in find(case, limit)]
    return combined(found) if found else Check(NAME, "pass", "No flaw was found in how the model is set up.")


def combined(flaws: Sequence[Check]) -> Check:
    found = sorted(flaws, key=lambda item: -SEVERITY[item.status])
    leading = [item for item in found if item.flagged] or found
    return replace(
        found[0],
        summary=" ".join(item.summary for item in leading),
        variables=tuple(dict.fromkeys(name for item in leading for name in item.variables)),
        rows=tuple(row for item in leading for row in item.rows),
        statistics={"flaws": [kind for item in leading for kind in item.statistics["flaws"]]},
        consequences=tuple(
            dict.fromkeys(
                s for item in found for s in (item.consequences if item in leading else [item.summary])
            )
        ),
        advice=tuple(dict.fromkeys(sentence for item in leading for sentence in item.advice)),
        harms=harms_of(leading),
    )


def evidence(case: Case, classical: Classical, check: Check) -> Check:
    statistics = {
        "rows_per_coefficient": case.specimen.n / case.fit.solution.rank,
        "repeated_share": case.copies.share,
    }
    return replace(check, statistics={**statistics, **check.statistics})


def _hierarchy(case: Case, limit: Limits) -> Iterator[Check]:
    if not (found := omissions(case)):
        return
    wanted = [item for item in found if item.p < 0.002 / len(found) and item.share > 0.01]
    shown = wanted or found
    names = listed(":".join(part.label for part in item.term) or "an intercept" for item in shown)
    having = listed(dict.fromkeys(item.needed_by for item in shown if item.term))
    yield flaw(
        "hierarchy",
        "warn" if wanted else "note",
        (f"The formula has {having} without {names}" if having else "The formula has no intercept")
        + (", which the data wants." if wanted else ", and the data does not ask for it."),
        "Without its lower-order terms, the fit depends on where each predictor's zero happens to be.",
        ALL_USES,
        columns_of(*(part for item in shown for part in item.term)),
    )


def _repeated(case: Case, limit: Limits) -> Iterator[Check]:
    copies = case.copies
    if copies.share:
        repeated = flaw(
            "repeated rows",
            grade(excess(copies.narrowing, limit["warn_se"]), copies.narrowing >= limit["fail_se"]),
            f"{percent(copies.share).capitalize()} of the rows are exact copies of other rows, "
            "more than chance allows.",
            f"Copies add no information, so intervals are {percent(1 - 1 / copies.narrowing)} too narrow.",
            ("inference",),
            advice="Look for a join or an append that repeats rows, and remove the copies at the source.",
        )
        yield replace(repeated, rows=row_numbers(case, np.flatnonzero(copies.rows)))


def _restated(case: Case, limit: Limits) -> Iterator[Check]:
    overlap, formula = Overlap(case.fit), case.fit.encoding.formula
    consequence = "If it is derived from the response, or known only afterwards, the fit is an illusion."
    advice = "Check that it is known before the response is, and measured apart from it."
    own = {node for node in inputs_of(formula.response) if node.kind == "column"}
    for family in overlap.families:
        if len(own) == 1 and own & family.inputs:
            yield flaw(
                "restated",
                "fail",
                f"{family.name} is computed from the response.",
                consequence,
                ALL_USES,
                family.variables,
            )
            return
        if len(family.places) > 1 or set(family.variables) & {
            case.config.order,
            *columns_of(formula.response),
        }:
            continue
        alone = float(overlap.standardised[:, family.places[0]] @ overlap.standardised[:, -1]) ** 2
        if alone < min(0.98, limit["restates"]) or case.specimen.n < 10:
            continue
        # A leak makes predictors that explain the response well by themselves redundant.
        others = overlap.varying[overlap.varying != family.places[0]]
        chance = 3 * len(others) / case.specimen.n
        redundant = (
            len(others)
            and 0.2 + chance < overlap.explained(others) < 0.97
            and (1 - overlap.explained(overlap.varying)) > (0.85 - chance) * (1 - alone)
        )
        if alone >= limit["restates"] or (redundant and not case.config.order):
            summary = f"{family.name} all but restates the response (R² {min(alone, 1):.4f} by itself)."
            yield flaw("restated", "warn", summary, consequence, ALL_USES, family.variables, advice)
            return
    if case.fit.solution.perfect:
        summary = (
            "The predictors give the response exactly, so the model is an identity with no error to study."
        )
        yield flaw("exact", "warn", summary, "Standard errors and p-values have no meaning.", ("inference",))


def _thin(case: Case, limit: Limits) -> Iterator[Check]:
    n, rank = case.specimen.n, case.fit.solution.rank
    # A level for each subject or block is a design, and leaves the other coefficients well measured.
    blocks = max((len(factor.levels) - 1 for factor in case.specimen.factors), default=0)
    if blocks >= 8 and n - blocks >= limit["rows_per_coefficient"] * (rank - blocks) and n - rank >= 8:
        return
    if not case.specimen.measures and n - rank >= 8:
        return  # factors alone: a designed experiment
    if n < max(10, limit["rows_per_coefficient"]) * rank and n - rank < 100:
        yield flaw(
            "few rows",
            grade(limit["rows_per_coefficient"] * rank / (n + 0.5), n < 1.5 * rank),
            f"There are only {n:,} rows for {counted(rank, 'coefficient')}.",
            f"Chance alone would give an R² near {(rank - 1) / (n - 1):.2f}, "
            "and the other checks can find little.",
            ("coefficients", "prediction"),
            advice="Collect more rows, or use fewer predictors.",
        )


def _short_dynamic_panel(case: Case, limit: Limits) -> Iterator[Check]:
    group, periods = case.config.group, case.rows.group_mates + 1
    if has_group_levels(case.specimen) and periods < 30 and case.has_lagged_response:
        yield flaw(
            "dynamic panel",
            "warn",
            f"A lagged response with a level for each {group} is biased in series of {periods:.0f} rows.",
            f"Nickell's bias lowers the lag's coefficient by roughly {1.5 / periods:.2f}, "
            "however many groups there are.",
            ALL_USES,
            advice="Use an estimator for dynamic panels, such as Arellano and Bond's.",
        )


def _dropped(case: Case, limit: Limits) -> Iterator[Check]:
    missing = sorted(
        (item for item in case.rows.left_out if item.reason == MISSING), key=lambda item: -item.count
    )
    count = sum(item.count for item in missing)
    share = count / (count + case.rows.n)
    if share >= min(0.05, limit["dropped"]) and count:
        names = tuple(str(item.column) for item in missing if item.count >= 0.1 * count)
        yield flaw(
            "dropped rows",
            grade(share / limit["dropped"], False),
            f"{percent(share)} of the rows were dropped for missing values, mostly in {listed(names)}.",
            "If those rows differ from the rest, the model describes only the rows that are complete.",
            ("coefficients", "prediction"),
            names,
            "Find out why the values are missing; impute them, or drop the column.",
        )


def expected_column(encoding: Encoding, name: str) -> int:
    """The coefficient of that name, or else the one column of that variable."""
    if name in encoding.names:
        return encoding.names.index(name)
    terms = [term for term in encoding.terms if name == term.name or term.variables == (name,)]
    own = [column for term in terms for column in term.columns]
    if len(own) != 1:
        hint = suggestion(name, encoding.names)
        raise AuditError(f"`expect` names '{name}', which is not one coefficient. {hint}")
    return own[0]


def _signs(case: Case, limit: Limits) -> Iterator[Check]:
    if case.config.expect:
        yield from wrong_signs(case.fit.encoding, case.fit.coefficients, case.config.expect)


def wrong_signs(
    encoding: Encoding, coefficients: Sequence[Coefficient], expect: Mapping[str, str]
) -> Iterator[Check]:
    for name, sign in expect.items():
        column = expected_column(encoding, name)
        found = coefficients[column]
        if found.estimate is not None and found.estimate * (1 if sign == "positive" else -1) < 0:
            clear = found.p is None or found.p < 0.05
            yield flaw(
                "sign",
                "fail" if clear else "note",
                f"{found.name} is expected to be {sign} but is {number(found.estimate)}"
                + (f" ({p_clause(found.p)})" if found.p is not None else "")
                + ("." if clear else ", which chance can explain."),
                "A wrong sign usually means a missing confounder, overlapping predictors or a coding error.",
                ("coefficients",),
                tuple(v for term in encoding.terms if column in term.columns for v in term.variables),
            )
