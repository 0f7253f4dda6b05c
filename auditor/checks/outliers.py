"""Are some responses too far from the model to be chance?

A row is an outlier when its residual passes the Bonferroni bound for the whole data, after any missed curve,
unequal variance and other outliers are allowed for. Some row always passes three standard deviations in large
data, so that alone is no finding. Outliers are judged by how much they inflate the RSE and move the
coefficients. Where they are only the end of a generally heavy tail, the harm must be 5 to 20 times as large.

`estimator: huber` handles outliers that are not also far out among the predictors.

The largest externally studentized residual, its Bonferroni p-value, and the count beyond 3 against the count
expected are reported beside the verdict.

Remedies tried: another scale for the response, the fit without the rows, and Huber's estimator. An outlier
may be a recording error, or the sign of a predictor that the model lacks.
"""

import numpy as np
from scipy import special

from auditor.arrays import Floats
from auditor.checks import drawing, grading, leverage
from auditor.checks.grading import Alarm, Limits, Threshold, with_evidence
from auditor.checks.harms import LARGE_SHARE, ruled_out_by_rows
from auditor.diagnosis.case import Case
from auditor.diagnosis.classical import Classical
from auditor.diagnosis.influence import DECIDES
from auditor.diagnosis.row_harm import RowHarm, row_harm
from auditor.plots import Band, Line, Plot, Points
from auditor.results import ALL_USES, Check
from auditor.stats.sampling import largest
from auditor.stats.tails import count_tail, normal_quantile, t_two_sided
from auditor.wording import number, percent

NAME, TITLE = "outliers", "Outliers"
THRESHOLDS = {
    "warn": Threshold(0.05, "share by which the rows inflate the RSE"),
    "fail": Threshold(1.0, "the same share"),
    "warn_shift": Threshold(
        1.0, "standard errors by which they move a coefficient, by a tenth of it or more"
    ),
}
PROBABLY_A_TAIL, CLEARLY_A_TAIL = 5, 20
FEW = 5  # so few rows should not decide a coefficient, whatever the allowance
MOST_FOR_HUBER = 0.15  # of the rows


def outlying_rows(case: Case) -> RowHarm | None:
    """The held rows that the leverage check does not answer for."""
    held = case.working.strays
    taken = np.zeros(len(held), bool)
    if leverage.far_misfits(case, grading.limits(leverage.NAME, leverage.THRESHOLDS, case.config)):
        taken = case.held.remote
    return row_harm(case.specimen, case.working, held & ~taken, taken) if (held & ~taken).any() else None


def _tail_evidence(case: Case, harm: RowHarm, sizes: Floats, reach: Floats, heaviest: float = 3) -> float:
    """The log likelihood by which a t distribution fits `sizes` better than a normal one does.

    It is 0 unless that distribution also expects the held rows, which lie at `reach`.
    """
    counts, edges = np.histogram(sizes, 40, (0, max(sizes.max(), min(reach.min(), 6))))
    df, scale = np.meshgrid([heaviest, 3, 4, 5, 7, 10, 15, 30, 1000], np.linspace(0.4, 1.6, 31))
    below = special.stdtr(df[..., None], -edges / scale[..., None])
    likelihood = np.log(np.maximum(-np.diff(below), 1e-300) / (0.5 - below[..., -1:])) @ counts
    plausible = likelihood > likelihood.max() - (1 if heaviest == 3 else 3)
    # Each held row, with all beyond it, must be no great surprise to some tail that fits the rest.
    reached = np.cumsum(case.specimen.sample.mass[harm.at])
    for at in np.unique(np.geomspace(1, len(harm.at), 8).astype(int) - 1):
        chance = t_two_sided(reach[at] / scale[plausible], df[plausible]).max()
        if count_tail(float(reached[at]), 4 * case.specimen.n * chance) < 0.02:
            return 0.0
    return float(likelihood.max() - likelihood[:, -1].max())


def tail_allowance(case: Case, harm: RowHarm) -> float:
    """How many times the usual harm is needed, where the rows are only the end of a long tail."""
    surprises = case.working.surprises
    rest, held = surprises[case.specimen.sample.typical & ~case.working.held], surprises[harm.at]
    evidence = _tail_evidence(case, harm, np.abs(rest), np.abs(held))
    side = np.sign(held.sum())
    skew = (
        side * np.mean((rest - rest.mean()) ** 3) / max(float(rest.std()), 1e-9) ** 3 / np.sqrt(6 / len(rest))
    )
    if skew > 2.5 and (side * held > 0).all():
        middle = np.median(rest)
        long_side = np.abs(rest - middle)[side * (rest - middle) >= 0]
        if _tail_evidence(case, harm, long_side, np.abs(held - middle), heaviest=2) > 0:
            evidence = max(evidence, skew**2 / 2)
    return 1 if evidence < 0.7 else PROBABLY_A_TAIL if evidence < 3 else CLEARLY_A_TAIL


def judge(case: Case, limit: Limits) -> Check:
    if case.specimen.binary_response:
        return Check(
            NAME, "skipped", "The response takes two values, so none can be an outlier.", applicable=False
        )
    if case.specimen.pile[1] > 0.5:
        return Check(NAME, "skipped", "Most responses are one value, so every other row would stand out.")
    harm = outlying_rows(case)
    if not harm:
        beside = ", beyond those under leverage" if case.working.strays.any() else ""
        return grading.passed(
            NAME, f"No response is further from the model than chance allows{beside}.", case
        )
    place, shift = grading.material_shift(case, harm, 0.1)
    allowance = tail_allowance(case, harm)
    # However long the tail, it is no excuse for a few rows that decide a coefficient.
    shift_allowance = min(allowance, DECIDES) if harm.count <= FEW else allowance
    size = max(
        (harm.inflation - 1) / limit["warn"] / allowance, shift / limit["warn_shift"] / shift_allowance
    )
    heavy = allowance > 1
    ruled_out = ruled_out_by_rows(case, harm, LARGE_SHARE, harm.inflation - 1 >= limit["fail"])
    status, one = grading.grade(size, bool(ruled_out)), harm.count == 1
    s = "s" * one
    if status == "note":
        effect = f", but {'it changes' if one else 'they change'} the fit very little"
        effect = ", but only as the end of a generally heavy tail" if heavy else effect
    elif case.config.estimator == "huber" and _resisted(case, harm):
        status, effect = "note", f"; Huber's estimator limits {'its' if one else 'their'} pull"
    elif harm.inflation < 10:
        effect = f" and inflate{s} the typical error by {percent(harm.inflation - 1)}"
        effect += ", once the missed terms are allowed for" * bool(case.working.regression.terms)
    else:
        effect = f" and dwarf{s} every other error"
    how_far = "far from the model" if heavy else "too far from the model to be chance"
    named = grading.rows_named(case, harm.at)
    summary = f"{grading.how_many(harm)} lie{s} {how_far} ({named}){effect}"
    return Check(
        NAME,
        status,
        f"{summary}.",
        rows=grading.row_numbers(case, harm.at),
        statistics={
            "outlying_rows": harm.count,
            "rse_inflation": harm.inflation - 1,
            **_with_and_without(case, harm),
        },
        consequences=grading.without_rows(case, harm, place),
        advice=(f"{grading.check_at_source(harm)} An outlier that is correct may mean a missing predictor.",),
        harms=ALL_USES
        if shift >= limit["warn_shift"] or "coefficients" in ruled_out
        else ("inference", "prediction"),
        tolerable=grading.all_but(ruled_out),
        size=size,
    )


def _resisted(case: Case, harm: RowHarm) -> bool:
    """Whether Huber's coefficients are near those of the fit without the rows."""
    clean, places = harm.left_out, grading.slope_places(case)
    moves = np.abs(case.fit.estimates - clean.estimates)[places]
    allowed = 3 * np.maximum(clean.errors, case.fit.errors) + 0.1 * np.abs(clean.estimates)
    return harm.count <= MOST_FOR_HUBER * case.specimen.n and bool((moves <= allowed[places]).all())


def _with_and_without(case: Case, harm: RowHarm) -> dict[str, float]:
    specimen, found = case.specimen, dict[str, float]()
    weights = specimen.sample.mass * specimen.root_weights**2
    for name, refit in (("with", harm.kept), ("without", harm.left_out)):
        counted_weights = weights * refit.rows
        centre = (
            counted_weights @ specimen.response / counted_weights.sum() * case.fit.encoding.formula.intercept
        )
        total = max(float(counted_weights @ (specimen.response - centre) ** 2), 1e-300)
        rss = float((specimen.sample.mass * refit.rows) @ refit.residuals**2) * specimen.unit**2
        found |= {f"rse_{name}_outliers": refit.rse * specimen.unit, f"r2_{name}_outliers": 1 - rss / total}
    return found


def alarm(case: Case, classical: Classical) -> Alarm | None:
    statistics = classical.outlier_tests()
    if (p := statistics["bonferroni_p"]) is None or p >= 0.05:
        return None
    top = largest(np.abs(case.specimen.deletion[0]), 1)
    worst = number(min(statistics["max_abs_studentized"], 1e6))
    seen = f"The largest studentized residual is {worst} ({grading.rows_named(case, top)})"
    working, however = case.working, "that falls short of proof of an outlier"
    if working.strays[top[0]]:
        however = "that row is judged under leverage"
    elif working.drivers or working.regression.terms:
        however = "that is within chance once the shape and the spread of the errors are allowed for"
    return Alarm(seen, however, grading.row_numbers(case, top))


def evidence(case: Case, classical: Classical, check: Check) -> Check:
    statistics = classical.outlier_tests()
    if statistics["bonferroni_p"] is None:
        return with_evidence(check, statistics)
    at = leverage.rows_at(case, check.rows) if check.rows else largest(np.abs(case.specimen.deletion[0]), 5)
    table = grading.row_table(case, "Rows to look at first" if check.rows else "The largest residuals", at)
    return with_evidence(check, statistics, tables=(table,), plots=(_quantile_plot(case, check),))


def _quantile_plot(case: Case, check: Check) -> Plot:
    specimen, n = case.specimen, case.specimen.n
    studentized, mass = np.clip(specimen.deletion[0], -1e3, 1e3), specimen.sample.mass
    order = np.argsort(studentized, kind="stable")
    ranks = np.empty(len(order))
    ranks[order] = (np.cumsum(mass[order]) - mass[order] / 2) * n / mass.sum() + 0.5
    expected = normal_quantile((ranks - 0.5) / n)
    # Thin the middle, where points only hide one another.
    shown = order[
        np.unique(np.searchsorted(expected[order], np.linspace(expected.min(), expected.max(), 300)))
    ]
    shown = order if len(order) <= 400 else shown
    grid = np.linspace(expected.min(), expected.max(), 41)
    rank = special.ndtr(grid) * n + 0.5
    df = max(n - case.fit.solution.rank - 1, 1)
    low, high = (special.stdtrit(df, special.betaincinv(rank, n + 1 - rank, tail)) for tail in (0.005, 0.995))
    flagged = (
        drawing.marked(specimen, expected, studentized, leverage.rows_at(case, check.rows))
        if check.rows
        else ()
    )
    return Plot(
        "Residuals against normal quantiles",
        "A Q-Q plot. With normal errors each point has a 99% chance of lying inside the band.",
        "Normal quantile",
        "Studentized residual",
        (
            Band(grid, low, high, "guide"),
            Line(grid, grid, "guide"),
            Points(expected[shown], studentized[shown]),
            *flagged,
        ),
        sampled=not specimen.sample.complete,
    )
