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
from auditor.checks import grading, lone_rows
from auditor.checks.grading import Alarm, Limits, Threshold, with_evidence
from auditor.checks.harms import LARGE_SHARE, ruled_out_by_rows
from auditor.checks.leverage_plots import influence_plot, partial_plot
from auditor.diagnosis.budget import influence_level
from auditor.diagnosis.case import Case
from auditor.diagnosis.classical import Classical
from auditor.diagnosis.influence import DECIDES, DECIDES_SHARE, Influence, Single
from auditor.diagnosis.row_harm import RowHarm, row_harm
from auditor.results import ALL_USES, Check, Table
from auditor.stats.sampling import largest
from auditor.wording import listed, number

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


def judge(case: Case, limit: Limits) -> Check:
    harm = harmful_rows(case, limit)
    if not harm:
        resting = lone_rows.deciding_a_slope(case) or lone_rows.carrying_a_conclusion(case)
        return resting or _fragile(case, limit) or lone_rows.fitted_exactly(case) or _harmless(case)
    place, shift = grading.material_shift(case, harm, limit["share"])
    ruled_out = ruled_out_by_rows(case, harm, limit["fail_share"], False)
    extreme, s = grading.extreme_in(case, harm.at), "s" * (harm.count == 1)
    named, far_in = grading.rows_named(case, harm.at), listed((m.name for m in extreme), 3)
    summary = (
        f"{grading.how_many(harm)} far out in {far_in} depart{s} from the rest and pull{s} the fit ({named})."
    )
    advice = "If the values are right, the model does not hold that far out."
    if not far_misfits(case, limit):
        move = grading.move_without(case, harm, place)
        summary = f"The coefficient of {case.fit.names[place]} rests on {named}: {move}."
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


def _fragile(case: Case, limit: Limits) -> Check | None:
    """Two rows move a slope far, as they often would by chance in this design."""
    pair = case.deletions.strongest_pair(limit["decides"], limit["decides_share"])
    if not pair:
        return None
    rows = np.isin(np.arange(len(case.specimen)), pair.at)
    harm = row_harm(case.specimen, case.working, rows, case.working.strays)
    if not _is_material(case, harm, limit):
        return None
    return Check(
        NAME,
        "note",
        f"The coefficient of {case.fit.names[pair.place]} leans on {grading.rows_named(case, pair.at)}: "
        f"{grading.move_without(case, harm, pair.place)}. Chance could explain that.",
        rows=grading.row_numbers(case, pair.at),
        statistics={"largest_shift_in_se": pair.shift},
        harms=("coefficients",),
        size=pair.shift / limit["decides"],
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
        plots=(*partial_plot(case, check, at), influence_plot(case, at if check.rows else at[:0])),
    )


def rows_at(case: Case, numbers: tuple[int, ...]) -> Ints:
    """Where these rows of the source are in the sample."""
    rows = case.specimen.sample.frame.rows
    order = np.argsort(rows)
    return order[np.searchsorted(rows, numbers, sorter=order)]
