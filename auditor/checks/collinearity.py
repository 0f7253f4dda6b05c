"""Do the predictors overlap so much that their effects cannot be told apart?

The variance inflation factor (VIF) says how many times larger a coefficient's variance is than it would be
with unrelated predictors. The verdict compares different predictors only, so `x + I(x^2)` and `a * b` are not
blamed for their own construction. A predictor of several columns is judged by its generalized VIF per column.
A column that is an exact combination of others is aliased: it gets no coefficient, and the check fails.

Overlap harms the reading of single coefficients. It does not harm predictions within the range of the data.

The generalized VIF of each term as written, and the condition indices of the centred and scaled design with
the columns that form each dependency, are reported beside the verdict.

Remedies tried: dropping a predictor, averaging two standardized twins, and centring. Ridge coefficients are
shown for comparison.
"""

import numpy as np

from auditor.arrays import Floats
from auditor.checks.grading import Limits, Threshold, limits, with_evidence
from auditor.diagnosis.case import Case
from auditor.diagnosis.classical import Classical
from auditor.diagnosis.overlap import Family, Overlap, per_column
from auditor.plots import Bars, Correlations, Plot, Rule
from auditor.results import Check, Table
from auditor.stats.sampling import largest
from auditor.wording import listed, number

NAME, TITLE = "collinearity", "Collinearity"
THRESHOLDS = {"warn": Threshold(5, "VIF among different predictors"), "fail": Threshold(10, "the same VIF")}
_SHOWN = 12


def inflated(overlap: Overlap, families: list[Family], limit: float) -> tuple[dict[str, float], list[Family]]:
    """Each predictor's VIF, and those that take part in an overlap past `limit`, worst first."""
    if len(families) < 2:
        return {}, []
    factors = overlap.inflation([family.places for family in families])
    vif = {family.name: per_column(f) for family, f in zip(families, factors, strict=True)}
    involved = [family for family, f in zip(families, factors, strict=True) if f.max() >= limit]
    return vif, sorted(involved, key=lambda f: -vif[f.name]) if max(vif.values()) >= limit else []


def judge(case: Case, limit: Limits) -> Check:
    overlap = Overlap(case.fit)
    vif, involved = inflated(overlap, overlap.families, limit["warn"])
    aliasing = _aliasing(case, overlap)
    if aliasing and (aliasing.flagged or not involved):
        return aliasing
    if not vif:
        return Check(
            NAME, "skipped", "With fewer than two predictors there is nothing to overlap.", applicable=False
        )
    worst = max(vif.values())
    statistics = {"largest_vif_among_predictors": worst}
    if not involved:
        return Check(
            NAME,
            "pass",
            f"The predictors overlap little: the largest VIF is {number(worst)}.",
            statistics=statistics,
        )
    names, fit = [family.name for family in involved], case.fit
    t = np.abs(fit.estimates / np.maximum(fit.errors, 1e-300))
    hidden = [
        f.name
        for f in involved
        if len(f.places) == 1 and t[f.places[0]] < 2 < t[f.places[0]] * vif[f.name] ** 0.5
    ]
    return Check(
        NAME,
        "fail" if worst >= limit["fail"] else "warn",
        f"{listed(names)} carry much the same information (VIF up to {number(worst)})."
        if len(names) > 1
        else f"{names[0]} is largely predictable from the other predictors (VIF {number(worst)}).",
        variables=tuple(dict.fromkeys(name for family in involved for name in family.variables)),
        statistics=statistics,
        consequences=(
            f"The overlap makes the standard error of {names[0]} {worst**0.5:.1f} times as large.",
            *[f"The overlap may be all that keeps {listed(hidden)} from being significant."] * bool(hidden),
            "Predictions are not harmed, so long as new data overlaps in the same way.",
        ),
        advice=(
            "If each predictor is needed in its own right, keep them all, read their intervals, and waive "
            "this: dropping one would bias the others.",
        ),
        harms=("coefficients",),
        size=worst / limit["warn"],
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
    sources = {
        int(fit.solution.kept[place]) for _, column in real[:5] for place in overlap.ingredients(column)
    }
    others = [term for term in encoding.terms if sources & set(term.columns)]
    names = [encoding.names[column] for _, column in real]
    what = f"an exact combination of {listed(term.name for term in others)}" if others else "constant"
    one = len(names) == 1
    absorbed = f"The coefficients of {listed(term.name for term in others)} absorb its effect."
    blamed = (*(term for term, _ in real), *others)
    return Check(
        NAME,
        "fail",
        f"{listed(names, 3)} {'is' if one else 'are each'} {what}, so "
        f"{'its coefficient' if one else 'their coefficients'} cannot be estimated.",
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
        summary = f"VIFs reach {number(worst)}, but only among terms built from the same predictors."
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
