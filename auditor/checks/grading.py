"""What every verdict needs: thresholds, and words for what a fault does to the coefficients."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.config import Config
from auditor.diagnosis.case import Case
from auditor.diagnosis.predictors import Measure
from auditor.diagnosis.row_harm import RowHarm
from auditor.results import ALL_USES, CellKind, Check, Status, Table, Use
from auditor.stats.tails import t_bound
from auditor.wording import counted, listed, number, percent

MOST_ROWS = 100
FEW_ROWS = 50  # below this many residual degrees of freedom a pass says little
CLEARLY, NOT_AT_ALL = 2.6, 1.6  # t statistics on either side of a conclusion
Limits = Mapping[str, float]


@dataclass(frozen=True)
class Threshold:
    default: float
    meaning: str


def limits(name: str, thresholds: Mapping[str, Threshold], config: Config) -> Limits:
    given = config.checks.get(name)
    return {key: item.default for key, item in thresholds.items()} | (
        given if isinstance(given, dict) else {}
    )


def grade(size: float, failing: bool) -> Status:
    """For a real fault. `size` is its harm as a multiple of the `warn` threshold."""
    return "note" if size < 1 else "fail" if failing else "warn"


def harms_of(checks: Collection[Check]) -> tuple[Use, ...]:
    return tuple(use for use in ALL_USES if any(use in check.harms for check in checks))


def all_but(ruled_out: Collection[Use]) -> tuple[Use, ...]:
    """The uses that are left."""
    return tuple(use for use in ALL_USES if use not in ruled_out)


def excess(ratio: float, limit: float) -> float:
    """A ratio's size against a threshold, where 1 is no harm at all."""
    return (ratio - 1) / max(limit - 1, 1e-9)


def passed(name: str, summary: str, case: Case) -> Check:
    if case.specimen.n - case.fit.solution.rank >= FEW_ROWS:
        return Check(name, "pass", summary)
    return Check(
        name, "pass", f"{summary[:-1]}, though {case.specimen.n} rows are too few to find much.", weak=True
    )


@dataclass(frozen=True)
class Alarm:
    """A classical test that rejects. It becomes a note where the diagnosis found nothing."""

    seen: str  # a clause, such as "RESET rejects (p = 0.002)"
    however: str  # a clause on why that is no finding
    rows: tuple[int, ...] = ()


def rejects(p: float | None) -> bool:
    return p is not None and p < 0.01


def with_evidence(check: Check, statistics: Mapping[str, Any], **more: Any) -> Check:
    return replace(check, statistics={**statistics, **check.statistics}, **more)


def slope_places(case: Case, most: int | None = None) -> Ints:
    """The coefficients that people read: the intercept only if it is alone."""
    rank = case.fit.solution.rank
    return np.arange(int(case.fit.encoding.formula.intercept and rank > 1), rank)[:most]


def understatement(case: Case, places: Ints, ratios: Floats) -> tuple[str, ...]:
    """What classical standard errors get wrong, given sound over classical for these coefficients."""
    fit, worst = case.fit, int(np.argmax(ratios))
    name, ratio = fit.names[places[worst]], float(ratios[worst])
    if fit.uncertainty.name != "classical":
        return (
            f"Without a correction, the interval for {name} would be {percent(1 - 1 / ratio)} too narrow.",
        ) * (ratio > 1.05)
    if ratio < 1.05:
        widest = f" Some are up to {percent(1 / ratios.min() - 1)} too wide." if ratios.min() < 0.87 else ""
        return (f"No coefficient's interval is much too narrow.{widest}",)
    t, bound = (
        np.abs(fit.estimates / np.maximum(fit.errors, 1e-300))[places],
        t_bound(0.05, fit.uncertainty.df),
    )
    lost = [fit.names[place] for place in places[(t > bound) & (t / ratios < bound)]]
    return (
        f"The interval for {name} is {percent(1 - 1 / ratio)} too narrow: "
        f"its standard error should be roughly {ratio:.{1 if ratio > 1.25 else 2}f} times as large.",
        f"With sound standard errors, {listed(lost)} would no longer be significant at 5%."
        if lost
        else "No coefficient would lose its significance at 5%.",
    )


def changed_conclusions(case: Case, harm: RowHarm) -> list[str]:
    """Signs and clear conclusions that differ without the rows."""
    found = []
    for place in slope_places(case):
        name = case.fit.names[place]
        before, after = (
            fit.estimates[place] / max(fit.errors[place], 1e-300) for fit in (harm.kept, harm.left_out)
        )
        strong, weak = max(abs(before), abs(after)), min(abs(before), abs(after))
        if strong > CLEARLY and before * after < 0 and harm.shifts[place] > 1:
            found.append(f"{name} changes sign")
        elif strong > CLEARLY and weak < NOT_AT_ALL:
            found.append(f"{name} {'becomes' if abs(after) > abs(before) else 'stops being'} significant")
    return found


def material_shift(case: Case, harm: RowHarm, share: float) -> tuple[int, float]:
    """The coefficient that moves most, of those that move by `share` of themselves, and its move in SEs."""
    places = slope_places(case)
    moves = (harm.shifts * (harm.shares >= share))[places]
    best = int(np.argmax(moves if moves.any() else harm.shifts[places]))
    return int(places[best]), float(moves[best])


def without_rows(case: Case, harm: RowHarm, place: int) -> tuple[str, ...]:
    them, unit = "it" if harm.count == 1 else "them", case.specimen.unit
    before, after = harm.kept, harm.left_out
    was, becomes = number(before.estimates[place]), number(after.estimates[place])
    moved = f", and {case.fit.names[place]} from {was} to {becomes}" * (was != becomes)
    rse = f"from {number(before.rse * unit)} to {number(after.rse * unit)}"
    sentences = [f"Without {them} the RSE goes {rse}{moved}."]
    changes = changed_conclusions(case, harm)
    sentences.append(
        f"Without {them}, {listed(changes, 4)}." if changes else "No sign or clear conclusion changes."
    )
    return tuple(sentences)


def how_many(harm: RowHarm) -> str:
    return f"{'About ' * (harm.count > len(harm.at))}{counted(harm.count, 'row')}"


def check_at_source(harm: RowHarm) -> str:
    which = "this row" if harm.count == 1 else "these rows, worst first,"
    return f"Check {which} at the source."


def rows_named(case: Case, at: Ints) -> str:
    labels = case.specimen.labels(at[:4])
    names = listed([*labels, *["others"] * (len(at) > 4)])
    if not case.config.id:
        return f"row{'s' * (len(at) > 1)} {names}"
    return f"{case.config.id} {names}" if labels[0][:1].isdigit() else names


def row_numbers(case: Case, at: Ints) -> tuple[int, ...]:
    return tuple(case.specimen.sample.frame.rows[at[:MOST_ROWS]].tolist())


def row_table(case: Case, title: str, at: Ints) -> Table:
    specimen, at = case.specimen, at[:MOST_ROWS]
    studentized, cook = specimen.deletion
    figures = (
        specimen.response,
        specimen.fitted,
        studentized,
        case.working.surprises,
        specimen.leverage,
        cook,
    )
    ids = [specimen.labels(at)] if case.config.id else []
    columns: list[tuple[str, CellKind]] = [("Row", "row")]
    columns += [(case.config.id, "text")] if case.config.id else []
    columns += [
        (name, "number")
        for name in ("Observed", "Fitted", "Studentized", "Adjusted", "Leverage", "Cook's distance")
    ]
    rows = zip(row_numbers(case, at), *ids, *(values[at].tolist() for values in figures), strict=True)
    note = "Adjusted is the studentized residual with the other faults allowed for. Verdicts rest on it."
    return Table(title, tuple(columns), tuple(rows), note)


def move_without(case: Case, harm: RowHarm, place: int) -> str:
    before, after = (number(fit.estimates[place]) for fit in (harm.kept, harm.left_out))
    return f"without {'that row' if harm.count == 1 else 'them'} it goes from {before} to {after}"


def extreme_in(case: Case, at: Ints) -> list[Measure]:
    measures = [m for m in case.specimen.measures if m.distinct > 2] or case.specimen.measures
    reach = np.array([np.abs(measure.standard[at]) for measure in measures]).reshape(len(measures), len(at))
    votes = (reach >= np.minimum(0.7 * reach.max(axis=0, initial=0), 5)).mean(axis=1)
    return [
        measures[index] for index in np.argsort(-votes, kind="stable") if votes[index] >= 0.3 * votes.max()
    ]
