"""Does the relationship change along `order`?

Every date away from the ends is tried as a break in the level, in one slope, or in all the coefficients, and
so is a steady drift. The search over dates is paid for in the p-value. Correlated errors mimic breaks, so a
model is finished with each, and a break counts only if its model is the better one once every part is paid
for. It is judged as a missed curve is: by the error it leaves overall, and over the worst-served rows.

Rolling coefficients are drawn beside the verdict. Gaps and repeated times in `order` are named.

Remedies tried: terms that let the level or the slopes change at the break, or a trend.
"""

import numpy as np

from auditor.checks import drawing, nonlinearity
from auditor.checks.grading import Limits, Threshold, all_but, grade, passed, slope_places, with_evidence
from auditor.checks.harms import ruled_out_by_terms
from auditor.data.frame import spell
from auditor.diagnosis.breaks import LEAST_ROWS
from auditor.diagnosis.case import Case
from auditor.diagnosis.classical import Classical
from auditor.diagnosis.mean_harm import mean_harm
from auditor.diagnosis.whitening import Extra
from auditor.plots import Band, Layer, Line, Plot, Rule
from auditor.results import ALL_USES, Check
from auditor.stats.qr import scaled_inverse_root
from auditor.wording import counted, listed, number, percent

NAME, TITLE = "stability", "Stability over time"
THRESHOLDS = nonlinearity.THRESHOLDS | {
    "warn": Threshold(0.02, "share of the residual sum of squares that the change accounts for")
}


def when(case: Case, moment: float) -> str:
    return spell(moment, case.fit.encoding.scope.kinds[str(case.config.order)])


def _describe(case: Case, term: Extra) -> str:
    if term.moment is None:
        return f"the level drifts steadily along {case.config.order}"
    what = {"level": "the level shifts", "all": "the coefficients change"}.get(term.form)
    what = what or f"the effect of {term.predictors[0].name} changes"
    return f"{what} at {case.config.order} {when(case, term.moment)}"


def judge(case: Case, limit: Limits) -> Check:
    time = case.specimen.time
    if not time:
        return Check(
            NAME, "skipped", "No `order` is set, so there is no time to look along.", applicable=False
        )
    if len(case.specimen) < LEAST_ROWS or time.distinct < 2 or case.specimen.sorted_by_response:
        return Check(
            NAME, "skipped", f"A break cannot be found in under {LEAST_ROWS} rows, or without distinct times."
        )
    terms = case.working.terms("break", "trend")
    if not terms:
        return passed(NAME, f"The relationship holds steady along {time.name}.", case)
    harm = mean_harm(case.specimen, case.working, terms)
    size, what = nonlinearity.size_of(harm, limit), listed(_describe(case, term) for term in terms)
    if len(terms) > 2:
        what = f"the relationship keeps changing (most clearly, {_describe(case, terms[0])})"
    ruled_out = ruled_out_by_terms(case, harm, terms, nonlinearity.is_large(harm, limit))
    status = grade(size, bool(ruled_out))
    ending = (
        "too little to matter"
        if status == "note"
        else f"which accounts for {percent(harm.share)} of the unexplained variation"
    )
    latest = np.argsort(time.values, kind="stable")[-max(len(time.values) // 20, 5) :]
    miss = float(np.mean(harm.misses[latest] / case.specimen.root_weights[latest])) * case.specimen.unit
    moments = [when(case, term.moment) for term in terms if term.moment is not None]
    return Check(
        NAME,
        status,
        f"{what[0].upper()}{what[1:]}, {ending}.",
        variables=tuple(
            dict.fromkeys([time.name, *(n for term in terms for p in term.predictors for n in p.columns)])
        ),
        statistics={"avoidable_share": harm.share, "break_at": moments[0] if moments else None},
        consequences=(
            "The coefficients are an average over periods that differ, and describe none of them.",
            f"In the latest rows the model is too {'low' if miss > 0 else 'high'} by "
            f"{number(abs(miss), 2)} on average.",
        ),
        advice=(
            "Find out what changed then. If only the present matters, fit the later rows alone with `where`.",
        )
        * bool(moments),
        harms=ALL_USES,
        tolerable=all_but(ruled_out),
        size=size,
    )


def evidence(case: Case, classical: Classical, check: Check) -> Check:
    specimen = case.specimen
    if not specimen.time:
        return check
    statistics, remarks = _calendar(case)
    if remarks and check.status == "pass":
        check = Check(NAME, "note", f"{check.summary[:-1]}; {listed(remarks)}.")
    elif remarks:
        check = with_evidence(check, {}, advice=(*check.advice, f"Note that {listed(remarks)}."))
    return with_evidence(check, statistics, plots=_rolling(case) if check.status != "skipped" else ())


def _calendar(case: Case) -> tuple[dict[str, int], list[str]]:
    """Gaps and repeats, among the rows of the sample that follow one another."""
    specimen = case.specimen
    assert specimen.time
    times, clock = specimen.time.values, specimen.clock
    repeats = clock.repeats(times)
    gaps = np.flatnonzero(clock.after_gap)
    where = "" if specimen.sample.complete else " in the sample"
    remarks = []
    if len(gaps):
        remarks.append(
            f"there {'is' if len(gaps) == 1 else 'are'} {counted(len(gaps), 'gap')}{where}, "
            f"the first after {when(case, times[gaps[0] - 1])}"
        )
    if len(repeats):
        remarks.append(
            f"a time is repeated in {counted(len(repeats), 'row')}{where}, "
            f"the first at {when(case, times[repeats[0]])}"
        )
    return {"gaps": len(gaps), "repeated_times": len(repeats)}, remarks


def _rolling(case: Case) -> tuple[Plot, ...]:
    specimen, terms = case.specimen, case.working.terms("break", "trend")
    assert specimen.time
    times, dated = specimen.time.values, drawing.is_dated(case, specimen.time)
    rules = [Rule("x", term.moment, "break", "flag") for term in terms if term.moment is not None]
    plots = [
        Plot(
            "Residuals over time",
            "If the relationship holds steady, the smooth line stays at zero and the scatter stays even.",
            specimen.time.name,
            drawing.residual_label(case),
            (Rule("y", 0), *drawing.scatter(case, times, specimen.residuals * specimen.unit), *rules),
            x_scale="date" if dated else "linear",
            sampled=not specimen.sample.complete,
        )
    ]
    rank = len(specimen.q)
    order = np.flatnonzero(specimen.sample.typical & ~case.working.held)
    order = order[np.argsort(times[order], kind="stable")]
    width = max(len(order) // 5, 4 * rank, 12)
    if rank > 40 or 2 * width > len(order):
        return tuple(plots)
    middles, moves, errors = [], [], []
    for start in np.unique(np.linspace(0, len(order) - width, 25).astype(int)):
        rows = order[start : start + width]
        root = scaled_inverse_root(specimen.q[:, rows] @ specimen.q[:, rows].T)
        if len(root) == rank:
            effects = root @ specimen.q[:, rows] @ specimen.residuals[rows]
            spread = np.sqrt(
                max(float(specimen.residuals[rows] @ specimen.residuals[rows] - effects @ effects), 0)
                / (width - rank)
            )
            bread = specimen.unit * specimen.to_coefficients @ root.T
            middles.append(times[rows[width // 2]])
            moves.append(bread @ effects)
            errors.append(spread * np.linalg.norm(bread, axis=1) + 1e-300)
    if len(middles) < 5:
        return tuple(plots)
    x, move, error, places = np.array(middles), np.array(moves), np.array(errors), slope_places(case)
    place = places[np.argmax(np.abs(move / error).mean(axis=0)[places])]
    line, reach = specimen.estimates[place] + move[:, place], 1.96 * error[:, place]
    layers: tuple[Layer, ...] = (
        Rule("y", specimen.estimates[place], "all rows"),
        Band(x, line - reach, line + reach),
        Line(x, line),
        *rules,
    )
    rolling = Plot(
        f"Rolling coefficient of {case.fit.names[place]}",
        f"The least steady coefficient, refitted on windows of {width:,} rows, with its 95% band.",
        specimen.time.name,
        "Coefficient",
        layers,
        x_scale="date" if dated else "linear",
        sampled=not specimen.sample.complete,
    )
    return (rolling, *plots) if terms and terms[0].form in ("slope", "all") else (*plots, rolling)
