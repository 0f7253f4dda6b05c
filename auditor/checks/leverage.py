"""Do a few rows with unusual predictor values decide the coefficients?

High leverage alone is harmless: a far row that agrees with the rest only sharpens the fit. Three things are
flagged, after any missed curve and unequal variance are allowed for:

- far rows that depart from the rest. They hide one another from Cook's distance, so they are sought from a
  robust start (least trimmed squares) and judged together, by how far the coefficients move without them
- one row that decides a slope, with a large Cook's distance or a studentized residual past 4, or two rows
  that move a slope further than chance would
- a slope, or its significance, that rests on one row, which nothing else can confirm

Two rows that move a slope as far, where chance could explain it, are named in a note.

Huber's estimator does not resist these rows, so it does not handle the finding.

Hat values against their average, Cook's distance, DFFITS and DFBETAS are reported beside the verdict.

Remedies tried: another scale, then the fit without the rows. Check them at the source first; nothing is
dropped unless the config says so.
"""

from dataclasses import replace

import numpy as np

from auditor.arrays import Ints
from auditor.checks import drawing, grading
from auditor.checks.grading import Alarm, Limits, Threshold, with_evidence
from auditor.checks.harms import LARGE_SHARE, ruled_out_by_rows
from auditor.diagnosis.budget import influence_level
from auditor.diagnosis.case import Case
from auditor.diagnosis.classical import Classical
from auditor.diagnosis.influence import DECIDES, DECIDES_SHARE, Influence, Single, slopes_of
from auditor.diagnosis.predictors import Measure
from auditor.diagnosis.row_harm import RowHarm, row_harm
from auditor.fit.covariance import FULL_LEVERAGE
from auditor.plots import Layer, Line, Plot, Rule
from auditor.results import ALL_USES, Check, Table
from auditor.stats.sampling import largest
from auditor.stats.tails import t_bound
from auditor.wording import counted, listed, number

NAME, TITLE = "leverage", "Leverage"
THRESHOLDS = {
    "warn": Threshold(1.0, "standard errors by which far rows that misfit move a coefficient"),
    "share": Threshold(0.1, "share of the coefficient that the move must also be"),
    "fail_share": Threshold(LARGE_SHARE, "the same share, for a move of three standard errors or more"),
    "decides": Threshold(DECIDES, "standard errors by which any one or two rows move a slope"),
    "decides_share": Threshold(DECIDES_SHARE, "share of the slope that this move must also be"),
    "cook": Threshold(2.0, "Cook's distance of one row, if it also passes `warn` and `share`"),
}
_AT_ODDS, _FAR_OFF = 1.8, 4  # studentized residuals
_FAR_LEVERAGE, _TIMES_AVERAGE = 0.2, 10
WORTH_A_LOOK = 0.5  # Cook's distance


def far_misfits(case: Case, limit: Limits) -> RowHarm | None:
    """The far rows that misfit, if they move a coefficient enough to matter."""
    if not case.held.remote.any():
        return None
    harm = row_harm(case.specimen, case.working, case.held.remote, case.held.ordinary)
    return harm if _is_material(case, harm, limit) else None


def _is_material(case: Case, harm: RowHarm, limit: Limits) -> bool:
    return grading.material_shift(case, harm, limit["share"])[1] >= limit["warn"]


def _decides_a_slope(row: Single, limit: Limits) -> bool:
    """The more a row moves the fit, the less it need disagree with the others."""
    if row.cook >= limit["cook"] and row.studentized >= _AT_ODDS:
        return row.shift >= limit["warn"] and row.share >= limit["share"]
    return (
        row.studentized >= _FAR_OFF and row.shift >= limit["decides"] and row.share >= limit["decides_share"]
    )


def _deciding_rows(case: Case, limit: Limits) -> list[Influence]:
    """Rows that each decide a slope, or else a pair that moves one beyond chance. Strongest first."""
    singles: list[Influence] = [row for row in case.deletions.singles if _decides_a_slope(row, limit)]
    # Where the errors are correlated, two rows are not two pieces of evidence.
    if singles or case.working.correlation:
        return sorted(singles, key=lambda row: -row.shift)
    pair = case.deletions.strongest_pair(limit["decides"], limit["decides_share"])
    return [pair] if pair and pair.chance < influence_level(case.specimen) else []


def harmful_rows(case: Case, limit: Limits) -> RowHarm | None:
    """The far misfits and the deciding rows, judged together."""
    misfits, deciding = far_misfits(case, limit), _deciding_rows(case, limit)
    if not deciding:
        return misfits
    at = np.concatenate([*[misfits.at if misfits else np.zeros(0, int)], *(rows.at for rows in deciding)])
    rows = np.isin(np.arange(len(case.specimen)), at)
    harm = replace(row_harm(case.specimen, case.working, rows, case.working.strays & ~rows), at=at)
    # They were found with the missed terms allowed for, and must move the model as it is too.
    return harm if _is_material(case, harm, limit) else misfits


def _extreme_in(case: Case, at: Ints) -> list[Measure]:
    measures = [m for m in case.specimen.measures if m.distinct > 2] or case.specimen.measures
    reach = np.array([np.abs(measure.standard[at]) for measure in measures]).reshape(len(measures), len(at))
    votes = (reach >= np.minimum(0.7 * reach.max(axis=0, initial=0), 5)).mean(axis=1)
    return [
        measures[index] for index in np.argsort(-votes, kind="stable") if votes[index] >= 0.3 * votes.max()
    ]


def judge(case: Case, limit: Limits) -> Check:
    harm = harmful_rows(case, limit)
    if not harm:
        return _lone_rows(case) or _carrying_a_conclusion(case) or _fragile(case, limit) or _harmless(case)
    place, shift = grading.material_shift(case, harm, limit["share"])
    ruled_out = ruled_out_by_rows(case, harm, limit["fail_share"], False)
    extreme, s = _extreme_in(case, harm.at), "s" * (harm.count == 1)
    named, far_in = grading.rows_named(case, harm.at), listed((m.name for m in extreme), 3)
    summary = (
        f"{grading.how_many(harm)} far out in {far_in} depart{s} from the rest and pull{s} the fit ({named})."
    )
    advice = "If the values are right, the model does not hold that far out."
    if not far_misfits(case, limit):
        summary = f"The coefficient of {case.fit.names[place]} rests on {named}: {_move(case, harm, place)}."
        advice = "If the values are right, report the fit both with and without them."
    consequences = grading.without_rows(case, harm, place)
    if case.config.estimator == "huber":
        consequences += ("Huber's estimator does not resist rows like these.",)
    return Check(
        NAME,
        "fail" if ruled_out else "warn",
        summary,
        variables=tuple(dict.fromkeys(name for measure in extreme for name in measure.columns)),
        rows=grading.row_numbers(case, harm.at),
        statistics={"harmful_rows": harm.count, "largest_shift_in_se": shift},
        consequences=consequences,
        advice=(f"{grading.check_at_source(harm)} {advice}",),
        harms=ALL_USES,
        tolerable=grading.all_but(ruled_out),
        size=max(shift / limit["warn"], 1.0),
    )


def _move(case: Case, harm: RowHarm, place: int) -> str:
    before, after = (number(fit.estimates[place]) for fit in (harm.kept, harm.left_out))
    return f"without {'that row' if harm.count == 1 else 'them'} it goes from {before} to {after}"


def _carrying_a_conclusion(case: Case) -> Check | None:
    """The furthest row may agree with the rest, and yet be all that makes a slope significant."""
    specimen = case.specimen
    at = largest(specimen.leverage * ~case.working.strays, 1)
    leverage = specimen.leverage[at[0]]
    if not max(_FAR_LEVERAGE, _TIMES_AVERAGE * len(specimen.q) / specimen.n) < leverage < FULL_LEVERAGE:
        return None
    harm = row_harm(specimen, case.working, np.arange(len(specimen)) == at[0], case.working.strays)
    before, after = (np.abs(fit.estimates) / (fit.errors + 1e-300) for fit in (harm.kept, harm.left_out))
    bound = t_bound(0.05, max(case.fit.solution.df, 1))
    place = next((p for p in slopes_of(specimen) if before[p] > grading.CLEARLY and after[p] < bound), None)
    if place is None or case.fit.solution.perfect:
        return None
    return Check(
        NAME,
        "warn",
        f"The evidence for {case.fit.names[place]} rests on {grading.rows_named(case, at)}: "
        f"{_move(case, harm, place)}, and is no longer significant.",
        variables=tuple(name for measure in _extreme_in(case, at) for name in measure.columns),
        rows=grading.row_numbers(case, at),
        consequences=("The row lies so far out that the others can neither confirm nor refute it.",),
        advice=(
            "Decide whether the row belongs with the rest, and report the fit both with and without it.",
        ),
        harms=("coefficients", "inference"),
        size=1.0,
    )


def _fragile(case: Case, limit: Limits) -> Check | None:
    """Two rows move a slope far, as they often would by chance in this design."""
    pair = case.deletions.strongest_pair(limit["decides"], limit["decides_share"])
    if not pair:
        return None
    rows = np.isin(np.arange(len(case.specimen)), pair.at)
    harm = row_harm(case.specimen, case.working, rows, case.working.strays)
    return Check(
        NAME,
        "note",
        f"The coefficient of {case.fit.names[pair.place]} leans on {grading.rows_named(case, pair.at)}: "
        f"{_move(case, harm, pair.place)}. Chance could explain that.",
        rows=grading.row_numbers(case, pair.at),
        statistics={"largest_shift_in_se": pair.shift},
        harms=("coefficients",),
        size=pair.shift / limit["decides"],
    )


def _lone_rows(case: Case) -> Check | None:
    """Rows that alone decide a coefficient, so that no residual can show whether they are right."""
    specimen = case.specimen
    at = np.flatnonzero(specimen.leverage > 0.9)
    for row in at[:20] if specimen.n >= 3 * len(specimen.q) else ():
        for measure in specimen.measures:
            others = np.delete(measure.values, row)
            gap = max(measure.values[row] - others.max(), others.min() - measure.values[row])
            indicator = measure.distinct == 2 and set(np.unique(measure.values)) == {0, 1}
            if gap > 2 * np.ptp(others) and not indicator and _decides(case, row):
                return _resting_on(case, row, measure)
    at = at[specimen.leverage[at] > FULL_LEVERAGE]
    if not len(at):
        return None
    subject = f"{counted(len(at), 'row')} ({grading.rows_named(case, at)})"
    summary = "fitted exactly, as the only row of a level is, and so cannot be checked."
    summary = f"{subject} {'is' if len(at) == 1 else 'are'} {summary}"
    return Check(NAME, "note", summary, rows=grading.row_numbers(case, at))


def _resting_on(case: Case, row: int, measure: Measure) -> Check:
    at, name = np.array([row]), measure.name
    return Check(
        NAME,
        "fail" if case.specimen.leverage[row] > FULL_LEVERAGE else "warn",
        f"The effect of {name} rests on {grading.rows_named(case, at)} alone.",
        variables=measure.columns,
        rows=grading.row_numbers(case, at),
        consequences=(
            "The fit passes through that row wherever it lies, and the other rows vary too little in "
            f"{name} to confirm or refute it.",
        ),
        advice=(f"Check the row at the source, and collect more rows across the range of {name}.",),
        harms=ALL_USES,
        size=1.0,
    )


def _decides(case: Case, row: int) -> bool:
    specimen = case.specimen
    if specimen.leverage[row] > FULL_LEVERAGE:
        return True
    rows = np.arange(len(specimen)) == row
    return bool(
        grading.changed_conclusions(case, row_harm(specimen, case.working, rows, case.working.held & ~rows))
    )


def _harmless(case: Case) -> Check:
    if case.fit.solution.perfect:
        return Check(NAME, "skipped", "The fit is exact, so no row's influence can be measured.")
    far = np.count_nonzero(case.specimen.isolated & ~case.working.held)
    if far:
        return grading.passed(
            NAME, "Some rows lie far out among the predictors, but they agree with the rest.", case
        )
    return grading.passed(NAME, "No row with unusual predictor values pulls the fit.", case)


def alarm(case: Case, classical: Classical) -> Alarm | None:
    cook = case.specimen.deletion[1]
    if case.fit.solution.perfect or cook.max() <= WORTH_A_LOOK:
        return None
    strong = largest(cook, int((cook > WORTH_A_LOOK).sum()))
    seen = f"Cook's distance reaches {number(cook.max(), 2)} ({grading.rows_named(case, strong)})"
    return Alarm(seen, "no slope rests on that", grading.row_numbers(case, strong))


def evidence(case: Case, classical: Classical, check: Check) -> Check:
    statistics, specimen = classical.influence(), case.specimen
    if case.fit.solution.perfect:
        return with_evidence(check, statistics)
    studentized, cook = specimen.deletion
    at = rows_at(case, check.rows) if check.rows else largest(cook, 5)
    places, top = grading.slope_places(case), largest(cook, 200)
    # DFBETAS = t · (XᵀX)⁻¹x / (√(1 − h) · the coefficient's unit standard error)
    scale = studentized[top] / np.sqrt(np.maximum(1 - specimen.leverage[top], 1e-9))
    bread = specimen.to_coefficients[places]
    betas = bread @ specimen.q[:, top] * scale / np.linalg.norm(bread, axis=1, keepdims=True)
    worst = np.abs(betas).argmax(axis=1)
    rows = zip(
        (case.fit.names[p] for p in places),
        grading.row_numbers(case, top[worst[:100]]),
        betas[np.arange(len(places)), worst].tolist(),
        strict=False,
    )
    dfbetas = Table(
        "The row that moves each coefficient most",
        (("Coefficient", "text"), ("Row", "row"), ("DFBETAS", "number")),
        tuple(sorted(rows, key=lambda row: -abs(row[2]))),
        "Among the 200 rows with the largest Cook's distance." if len(cook) > 200 else "",
    )
    title = "Rows to look at first" if check.rows else "The most influential rows"
    return with_evidence(
        check,
        statistics | {"max_abs_dfbetas": float(np.abs(betas).max())},
        tables=(grading.row_table(case, title, at), dfbetas),
        plots=(*_partial_plot(case, check, at), _influence_plot(case, at if check.rows else at[:0])),
    )


def rows_at(case: Case, numbers: tuple[int, ...]) -> Ints:
    """Where these rows of the source are in the sample."""
    rows = case.specimen.sample.frame.rows
    order = np.argsort(rows)
    return order[np.searchsorted(rows, numbers, sorter=order)]


def _partial_plot(case: Case, check: Check, at: Ints) -> tuple[Plot, ...]:
    if not check.flagged:
        return ()
    specimen, measure = case.specimen, _extreme_in(case, at)[0]
    residuals = case.working.regression.residuals * specimen.unit
    layers = (
        Rule("y", 0),
        drawing.cloud(specimen.sample, measure.values, residuals),
        *drawing.marked(specimen, measure.values, residuals, at),
    )
    return (
        Plot(
            f"Where the rows lie in {measure.name}",
            "Residuals from a fit to the ordinary rows. A marked row drags the full fit towards it.",
            measure.name,
            drawing.residual_label(case),
            layers,
            x_scale="date" if drawing.is_dated(case, measure) else "linear",
            sampled=not specimen.sample.complete,
        ),
    )


def _influence_plot(case: Case, at: Ints) -> Plot:
    specimen, rank = case.specimen, case.fit.solution.rank
    leverage, studentized = specimen.leverage, np.clip(specimen.deletion[0], -1e3, 1e3)
    layers: list[Layer] = [
        Rule("y", 0),
        Rule("x", rank / specimen.n, "average"),
        drawing.cloud(specimen.sample, leverage, studentized),
    ]
    grid, df = np.linspace(leverage.max() / 100, min(leverage.max() * 1.05, 0.999), 80), specimen.n - rank
    for distance in (0.5, 1.0):
        internal = distance * rank * (1 - grid) / grid
        seen = internal < df
        contour = np.sqrt(internal[seen] * (df - 1) / (df - internal[seen]))
        if (contour < 1.1 * np.abs(studentized).max()).any():
            layers += [
                Line(grid[seen], s * contour, "guide", tag=f"Cook {distance:g}", sets_limits=False)
                for s in (1, -1)
            ]
    return Plot(
        "Studentized residuals against leverage",
        "Rows that are both far to the right and far from zero move the coefficients most.",
        "Leverage",
        "Studentized residual",
        (*layers, *drawing.marked(specimen, leverage, studentized, at)),
        sampled=not specimen.sample.complete,
    )
