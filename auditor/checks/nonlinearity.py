"""Does the formula miss a curve or an interaction?

Each predictor is given a chance to bend, each pair to interact, and the fitted value to bend as a whole.
A term counts only if it is still needed once unequal variance, correlated errors and stray rows are allowed
for, and without any one row. It is then judged by the error it leaves: the share of the residual sum of
squares that it would remove, and the average miss over the worst-served 0.5% of rows (at least ten). It
fails only where it overturns another coefficient, or is large beside the effect or the response itself.

Ramsey's RESET, with squared and cubed fitted values, a test of each predictor's square, and the Box-Cox
power are reported beside the verdict. RESET alone misses a curve in one predictor of several, and rejects for
any large data.

Remedies tried: another scale for the response or the predictors; then a polynomial, a hinge, a step, a spline
or the interaction.
"""

import numpy as np

from auditor.checks import drawing
from auditor.checks.grading import Alarm, Limits, Threshold, all_but, grade, passed, rejects, with_evidence
from auditor.checks.harms import ruled_out_by_terms
from auditor.design.functions import columns_of
from auditor.diagnosis.case import Case
from auditor.diagnosis.classical import Classical
from auditor.diagnosis.mean_harm import MeanHarm, mean_harm
from auditor.diagnosis.predictors import Grouping, Measure
from auditor.diagnosis.scale import box_cox
from auditor.diagnosis.whitening import Extra
from auditor.plots import Layer, Line, Plot, Rule
from auditor.results import ALL_USES, Check, Table
from auditor.stats.qr import scaled_inverse_root
from auditor.stats.tails import t_two_sided
from auditor.wording import listed, number, p_clause, percent

NAME, TITLE = "nonlinearity", "Nonlinearity"
THRESHOLDS = {
    "warn": Threshold(0.02, "share of the residual sum of squares that missing terms would remove"),
    "fail": Threshold(0.15, "the same share, where the error is also material to some use"),
    "warn_bias": Threshold(0.5, "average miss over the worst-served rows, in RSEs"),
    "fail_bias": Threshold(1.5, "the same miss, on the same condition"),
}
_BEND_ADVICE = (
    "No one predictor carries the curve. If no other scale removes it, the response may level off at a floor "
    "or a ceiling, as a share does, which calls for a model that is not linear."
)


def size_of(harm: MeanHarm, limit: Limits) -> float:
    return max(harm.share / limit["warn"], harm.bias / limit["warn_bias"])


def is_large(harm: MeanHarm, limit: Limits) -> bool:
    return harm.share >= limit["fail"] or harm.bias >= limit["fail_bias"]


def culprits(case: Case, limit: Limits) -> list[Extra]:
    """The missing terms that carry the harm, strongest first."""
    terms = case.working.terms("curve", "product", "bend")
    return terms[:1] + [
        t for t in terms[1:] if size_of(mean_harm(case.specimen, case.working, [t]), limit) >= 0.5
    ]


def describe(term: Extra) -> str:
    names = [predictor.name for predictor in term.predictors]
    if term.kind == "product":
        return f"an interaction between {names[0]} and {names[1]}"
    return f"a curve in {names[0]}" if term.kind == "curve" else "a curve across all the predictors together"


def judge(case: Case, limit: Limits) -> Check:
    if not case.working.searched_mean:
        reason = "The model has no numeric predictor to bend and no pair to cross."
        return Check(NAME, "skipped", reason, applicable=False)
    terms = case.working.terms("curve", "product", "bend")
    if not terms:
        return passed(NAME, "No missed curve or interaction was found.", case)
    harm, blamed = mean_harm(case.specimen, case.working, terms), culprits(case, limit)
    size, what = size_of(harm, limit), listed(dict.fromkeys(map(describe, blamed)), 3)
    ruled_out = ruled_out_by_terms(case, harm, blamed, is_large(harm, limit))
    status = grade(size, bool(ruled_out))
    accounts = "accounts" if len(set(map(describe, blamed))) == 1 else "together account"
    summary = (
        f"The formula misses {what}, which {accounts} for {percent(harm.share)} of the unexplained variation."
    )
    if status == "note":
        summary = (
            f"There is a trace of {what}, "
            f"too small to matter ({percent(harm.share)} of the unexplained variation)."
        )
    elif harm.share < limit["warn"]:
        summary = (
            f"The formula misses {what}, which matters little overall but leaves part of the data far off."
        )
    response = columns_of(case.fit.encoding.formula.response)
    variables = [name for term in blamed for p in term.predictors for name in p.columns or response]
    return Check(
        NAME,
        status,
        summary,
        variables=tuple(dict.fromkeys(variables)),
        statistics={"avoidable_share": harm.share, "worst_bias_in_rse": harm.bias},
        consequences=_consequences(case, harm, blamed),
        advice=(_BEND_ADVICE,) if blamed[0].kind == "bend" else (),
        harms=ALL_USES,
        tolerable=all_but(ruled_out),
        size=size,
    )


def _consequences(case: Case, harm: MeanHarm, blamed: list[Extra]) -> tuple[str, ...]:
    specimen = case.specimen
    side = np.sign(harm.misses[harm.worst].sum()) or 1.0
    worst = harm.worst[harm.misses[harm.worst] * side >= 0]
    miss = float(np.mean(np.abs(harm.misses[worst]) / specimen.root_weights[worst])) * specimen.unit
    where = "For the rows it serves worst"
    if blamed[0].kind == "curve" and isinstance(measure := blamed[0].predictors[0], Measure):
        low, high = measure.values[worst].min(), measure.values[worst].max()
        if not drawing.is_dated(case, measure) and not low < measure.quantile(0.5) < high:
            span = f"between {number(low)} and {number(high)}" if high > low else number(low)
            where = f"Where {measure.name} is {span}"
    names = listed(dict.fromkeys(p.name for term in blamed if term.kind != "bend" for p in term.predictors))
    return (
        f"{where}, "
        f"the model's {case.fit.encoding.formula.response.label} is too {'low' if side > 0 else 'high'} "
        f"by about {number(miss, 2)}.",
        f"With the right shape, the typical error would be {percent(1 - np.sqrt(1 - harm.share))} smaller.",
        f"No single slope describes {names or 'any predictor'}: the effect depends on where you look.",
    )


def alarm(case: Case, classical: Classical) -> Alarm | None:
    if rejects(p := classical.reset()["reset_p"]):
        return Alarm(f"RESET rejects ({p_clause(p)})", "no curve or interaction is needed")
    return None


def evidence(case: Case, classical: Classical, check: Check) -> Check:
    statistics = classical.reset()
    if power := box_cox(case.specimen, ~case.working.strays):
        statistics |= {"box_cox_power": power.power, "box_cox_likelihood_ratio": power.ratio}
    suspects = [
        term
        for term in case.working.terms("curve", "product")
        if set(term.predictors[0].columns) & set(check.variables)
    ]
    plots = [
        _interaction_plot(case, t) if t.kind == "product" else residual_plot(case, t.predictors[0])
        for t in suspects[:3]
    ]
    fitted = Measure.of("fitted values", None, case.specimen.fitted, case.specimen.sample.typical)
    distinct = {plot.title: plot for plot in [*plots, residual_plot(case, fitted)] if plot}
    if len(case.specimen.predictors) == 1 and len(distinct) > 1:
        distinct.popitem()  # with one predictor, the fitted values only repeat it
    return with_evidence(check, statistics, plots=tuple(distinct.values()), tables=_curvature_tests(case))


def residual_plot(case: Case, measure: Measure | Grouping) -> Plot:
    assert isinstance(measure, Measure)
    specimen = case.specimen
    return Plot(
        f"Residuals against {measure.name}",
        "If the formula has the right shape, the smooth line stays at zero within its band.",
        measure.name if measure.node else "Fitted value",
        drawing.residual_label(case),
        (Rule("y", 0), *drawing.scatter(case, measure.values, specimen.residuals * specimen.unit)),
        x_scale="date" if drawing.is_dated(case, measure) else "linear",
        sampled=not specimen.sample.complete,
    )


def _interaction_plot(case: Case, term: Extra) -> Plot | None:
    """Residuals along one predictor, with a line for each level or third of the other."""
    specimen = case.specimen
    along, by = sorted(term.predictors, key=lambda p: -p.distinct if isinstance(p, Measure) else 0)
    if isinstance(by, Measure):
        cuts = sorted({by.quantile(1 / 3), by.quantile(2 / 3)} - {float(by.values.max())}) or [
            by.values.min()
        ]
        names = ("low", "middle", "high") if len(cuts) == 2 else ("low", "high")
        by = Grouping(by.name, None, np.searchsorted(cuts, by.values), names)
    x = along.values if isinstance(along, Measure) else along.codes.astype(float)
    residuals = specimen.residuals * specimen.unit
    layers: list[Layer] = [Rule("y", 0), drawing.cloud(specimen.sample, x, residuals)]
    for series, code in enumerate(sorted(np.argsort(-np.bincount(by.codes), kind="stable")[:5])):
        rows = (by.codes == code) & ~case.working.held
        if rows.any() and np.ptp(x[rows]) > 0:
            if isinstance(along, Measure):
                at = np.array([x[rows].min(), x[rows].max()])
                line = np.polynomial.Polynomial.fit(x[rows], residuals[rows], 1)(at)
            else:
                at = np.unique(x[rows])
                line = np.array([residuals[rows & (x == level)].mean() for level in at])
            layers.append(Line(at, line, legend=f"{by.name}: {by.levels[code]}", series=series))
    return Plot(
        f"Residuals against {along.name}, by {by.name}",
        "Without an interaction the lines would all be flat. "
        f"Here the effect of {along.name} depends on {by.name}.",
        along.name,
        drawing.residual_label(case),
        tuple(layers),
        x_names=along.levels if isinstance(along, Grouping) else (),
        sampled=not specimen.sample.complete,
    )


def _curvature_tests(case: Case) -> tuple[Table, ...]:
    specimen = case.specimen
    measures = [measure for measure in specimen.measures if measure.distinct > 2]
    rows = specimen.sample.searchable
    df = int(rows.sum()) - len(specimen.q) - 1
    if not measures or df < 1:
        return ()
    q = specimen.q[:, rows]
    root = np.eye(len(q)) if specimen.sample.complete else scaled_inverse_root(q @ q.T)
    residuals = specimen.residuals[rows] - (root.T @ (root @ (q @ specimen.residuals[rows]))) @ q
    squares = np.array([(measure.standard**2 * specimen.root_weights)[rows] for measure in measures])
    sizes = np.einsum("ij,ij->i", squares, squares)
    left = sizes - ((squares @ q.T @ root.T) ** 2).sum(axis=1)
    effects = squares @ residuals / np.sqrt(np.maximum(left, 1e-300))
    found = []
    for measure, effect, new in zip(measures, effects.tolist(), left > 1e-9 * sizes, strict=True):
        if new:
            t = effect / np.sqrt(max(residuals @ residuals - effect**2, 1e-12) / df)
            found.append((measure.name, t, float(t_two_sided(t, df))))
    columns = ("Predictor", "text"), ("t of its square", "number"), ("p", "p")
    note = "" if specimen.sample.complete else "From the sample."
    ranked = tuple(sorted(found, key=lambda row: -abs(row[1])))
    return (Table("Curvature test for each predictor", columns, ranked, note),) if found else ()  # type: ignore[arg-type]
