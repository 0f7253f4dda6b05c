"""Do the predictors overlap so much that their effects cannot be told apart?

The variance inflation factor (VIF) says how many times larger a coefficient's variance is than it would be
with unrelated predictors. The verdict compares different predictors only, so `x + I(x^2)` and `a * b` are not
blamed for their own construction, even where the square or the product is a column of the data. Terms in
`group`, `order` or the response's own past are taken out first. A predictor of several columns is judged by
its generalized VIF per column.

The check fails only where the overlap hides an effect: the predictors matter together, but one of them is not
significant and would be without the inflation. A column that is an exact combination of others is aliased: it
gets no coefficient, and the check fails too.

Overlap harms the reading of single coefficients. It does not harm predictions within the range of the data.

The generalized VIF of each term as written, and the condition indices of the centred and scaled design with
the columns that form each dependency, are reported beside the verdict.

Remedies tried: dropping a predictor that adds nothing clear, averaging two standardized twins, and centring.
Ridge coefficients are shown for comparison.
"""

from collections.abc import Mapping

import numpy as np

from auditor.arrays import Floats
from auditor.checks.grading import Limits, Threshold, limits, with_evidence
from auditor.diagnosis.case import Case
from auditor.diagnosis.classical import Classical
from auditor.diagnosis.overlap import Family, Overlap, per_column
from auditor.diagnosis.rivalry import Rivalry
from auditor.plots import Bars, Correlations, Plot, Rule
from auditor.results import Check, Status, Table
from auditor.stats.sampling import largest
from auditor.wording import listed, number

NAME, TITLE = "collinearity", "Collinearity"
THRESHOLDS = {
    "warn": Threshold(5, "VIF among different predictors, where one is not significant or changes sign"),
    "fail": Threshold(10, "the same VIF: it always warns, and fails where it hides an effect"),
}
_SHOWN = 12
_BY_DESIGN = "among terms built from the same predictors, or with the effects of groups or time"


def _unclear(case: Case, involved: Mapping[Family, float]) -> dict[Family, float]:
    """Those that are not significant, with their F statistics."""
    tests = {family: case.fit.wald(family.places) for family in list(involved)[:_SHOWN]}
    return {family: f or 0.0 for family, (f, p) in tests.items() if p is None or p > 0.05}


def _reversed(case: Case, rivalry: Rivalry, involved: Mapping[Family, float]) -> bool:
    """Whether a slope has the other sign when its predictor stands alone."""
    columns = rivalry.overlap.standardised
    places = [family.places[0] for family in involved if len(family.places) == 1]
    return bool((columns[:, -1] @ columns[:, places] * case.fit.estimates[places] < 0).any())


def _hidden(case: Case, rivalry: Rivalry, involved: Mapping[Family, float]) -> list[Family]:
    """Unclear though the set is clear: the most inflated, and any that would be clear without the overlap."""
    if case.fit.solution.perfect or rivalry.worth(list(involved)).p > 0.01:
        return []
    worst = next(iter(involved))
    return [
        family
        for family, f in _unclear(case, involved).items()
        if family is worst or f * involved[family] > 4
    ]


def judge(case: Case, limit: Limits) -> Check:
    rivalry = Rivalry(case.specimen, limit["warn"])
    vifs, involved = rivalry.vifs(), rivalry.involved()
    aliasing = _aliasing(case, rivalry.overlap)
    if aliasing and (aliasing.flagged or not involved):
        return aliasing
    after = f", after allowing for {listed(c.name for c in rivalry.controls)}" if rivalry.controls else ""
    if not vifs:
        reason = f"With fewer than two predictors there is nothing to overlap{after}."
        return Check(NAME, "skipped", reason, applicable=False)
    worst = max(vifs.values())
    statistics = {"largest_vif_among_predictors": worst}
    if not involved:
        summary = f"The predictors overlap little{after}: the largest VIF is {number(worst)}."
        return Check(NAME, "pass", summary, statistics=statistics)
    names, hidden = [family.name for family in involved], _hidden(case, rivalry, involved)
    summary = f"{listed(names)} carry much the same information (VIF up to {number(worst)})"
    if len(names) == 1:
        summary = f"{names[0]} is largely predictable from the other predictors (VIF {number(worst)})"
    cost = "No effect is hidden by it, so keep these predictors and accept the wider intervals."
    advice = "To narrow the intervals, collect rows in which these predictors part company."
    if hidden:
        cost = f"The overlap may be all that keeps {listed(f.name for f in hidden)} from being significant."
        advice = (
            "If each predictor is needed in its own right, keep them all, read their intervals, and waive "
            "this: dropping one would bias the others."
        )
    status: Status = "fail" if any(involved[family] >= limit["fail"] for family in hidden) else "warn"
    if worst < limit["fail"] and not _unclear(case, involved) and not _reversed(case, rivalry, involved):
        status, after = "note", f"{after}, but each effect is still clear"
    return Check(
        NAME,
        status,
        f"{summary}{after}.",
        variables=tuple(dict.fromkeys(name for family in involved for name in family.variables)),
        statistics=statistics,
        consequences=(
            f"The overlap makes the standard error of {names[0]} {worst**0.5:.1f} times as large.",
            cost,
            "Predictions are not harmed, so long as new data overlaps in the same way.",
        ),
        advice=(advice,),
        harms=("coefficients",),
        size=worst / limit["fail" if status == "note" else "warn"],
    )


def _aliasing(case: Case, overlap: Overlap) -> Check | None:
    fit, encoding = case.fit, case.fit.encoding
    if not fit.aliased:
        return None
    kept = set(fit.solution.kept.tolist())
    lost = [(term, column) for term in encoding.terms for column in term.columns if column not in kept]
    real = [
        (t, c) for t, c in lost if len(t.parts) == 1 or not any(part in encoding.factors for part in t.parts)
    ]
    if not real:
        summary = (
            f"The data has too few rows in some combinations of levels to estimate {listed(fit.aliased, 3)}."
        )
        return Check(
            NAME, "note", summary, variables=tuple(dict.fromkeys(n for t, _ in lost for n in t.variables))
        )
    # Rounding gives a constant small ingredients of every kind.
    varying = [column for _, column in real if not overlap.is_constant(column)]
    sources = {
        int(fit.solution.kept[place]) for column in varying[:5] for place in overlap.ingredients(column)
    }
    others = [term for term in encoding.terms if sources & set(term.columns)]
    kinds = {
        "constant": [encoding.names[column] for _, column in real if column not in varying],
        f"an exact combination of {listed(term.name for term in others)}": [
            encoding.names[c] for c in varying
        ],
    }
    clauses = [
        f"{listed(names, 3)} {'is' if len(names) == 1 else 'are each'} {what}"
        for what, names in kinds.items()
        if names
    ]
    absorbed = f"The coefficients of {listed(term.name for term in others)} absorb its effect."
    blamed = (*(term for term, _ in real), *others)
    return Check(
        NAME,
        "fail",
        f"{', and '.join(clauses)}, so "
        f"{'its coefficient' if len(real) == 1 else 'their coefficients'} cannot be estimated.",
        variables=tuple(dict.fromkeys(name for term in blamed for name in term.variables)),
        consequences=(
            absorbed if others else "The data says nothing about its effect.",
            "Fitted values are not harmed.",
        ),
        harms=("coefficients",),
        size=100.0,
    )


def evidence(case: Case, classical: Classical, check: Check) -> Check:
    overlap, names = Overlap(case.fit), case.fit.names
    terms = {term.name: overlap.places(term) for term in case.fit.encoding.terms if len(overlap.places(term))}
    if not terms:
        return with_evidence(check, {"vif": {}, "condition_number": None})
    factors = dict(zip(terms, overlap.inflation(list(terms.values())), strict=True))
    with np.errstate(over="ignore"):
        vif = {name: float(values.prod()) for name, values in factors.items()}
    _, singular, directions = np.linalg.svd(overlap.standardised[:, overlap.varying], full_matrices=False)
    statistics = {"vif": vif, "condition_number": float(singular[0] / singular[-1])}
    if len(terms) < 2:
        return with_evidence(check, statistics)
    ranked = sorted(terms, key=lambda name: -per_column(factors[name]))
    worst = per_column(factors[ranked[0]])
    warn = limits(NAME, THRESHOLDS, case.config)["warn"]
    if worst >= warn and check.status in ("pass", "skipped"):
        summary = f"VIFs reach {number(worst)}, but only {_BY_DESIGN}."
        check = Check(NAME, "note", summary, statistics={**check.statistics, "by_construction": True})
    columns = ("Term", "text"), ("Columns", "count"), ("Generalized VIF", "number"), ("Per column", "number")
    rows = tuple((name, len(terms[name]), vif[name], per_column(factors[name])) for name in ranked)
    tables = [Table("Variance inflation of each term", columns, rows)]  # type: ignore[arg-type]
    shares = (directions / singular[:, None]) ** 2
    shares /= shares.sum(axis=0)
    dependencies = tuple(
        (float(singular[0] / value), listed(names[place] for place in overlap.varying[share > 0.5]))
        for value, share in zip(singular[::-1], shares[::-1], strict=True)
        if singular[0] / value > 4 and (share > 0.5).sum() > 1
    )
    if dependencies:
        note = "Columns that owe over half their variance to that direction of the centred, scaled design."
        tables.append(
            Table("Dependencies", (("Condition index", "number"), ("Columns", "text")), dependencies, note)
        )
    if check.flagged and not case.fit.solution.perfect:
        tables.append(_ridge(case, overlap, singular, directions))
    shown = ranked[:_SHOWN]
    values = np.array([per_column(factors[name]) for name in shown])
    tones = tuple("flag" if check.flagged and value >= warn else "data" for value in values)
    places = np.sort(np.concatenate([terms[name] for name in shown])[:_SHOWN])
    plots = (
        Plot(
            "Variance inflation", "A VIF of 1 means no overlap with the other terms.", "VIF", "",
            (Bars(tuple(shown), values, tones), Rule("x", warn, "warn")),  # type: ignore[arg-type]
        ),
        Plot(
            "Correlation between the columns", "Pairs near 1 or −1 carry the same information.", "", "",
            (Correlations(tuple(names[place] for place in places), overlap.correlations(places)),),
        ),
    )  # fmt: skip
    # VIFs leave an aliased column out, so they would only seem to contradict the finding.
    return with_evidence(check, statistics, tables=tuple(tables), plots=() if case.fit.aliased else plots)


def _ridge(case: Case, overlap: Overlap, singular: Floats, directions: Floats) -> Table:
    """With the penalty chosen by generalized cross-validation."""
    n, places = case.fit.solution.n, overlap.varying
    effects = directions @ (overlap.standardised[:, places].T @ overlap.standardised[:, -1]) / singular
    penalties = np.geomspace(1e-8, 10, 200)
    kept = singular**2 / (singular**2 + penalties[:, None])
    rss = max(1 - float(effects @ effects), 0) + ((1 - kept) ** 2) @ effects**2
    best = int(np.argmin(rss / (n - 1 - kept.sum(axis=1)) ** 2))
    ridge, plain = (
        (share * effects / singular) @ directions * overlap.to_units[places] for share in (kept[best], 1.0)
    )
    order = largest(np.abs(ridge - plain) / overlap.to_units[places], _SHOWN)
    return Table(
        "Ridge, for comparison",
        (("Coefficient", "text"), ("Least squares", "number"), ("Ridge", "number")),
        tuple((case.fit.names[places[i]], float(plain[i]), float(ridge[i])) for i in order),
        f"Ridge shares an effect among overlapping predictors, at the price of some bias. The penalty, "
        f"{number(penalties[best], 2)} on the correlation scale, minimises generalized cross-validation.",
    )
