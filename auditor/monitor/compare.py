"""What changed between two runs: findings, coefficients and fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditor.monitor.snapshot import Finding, Snapshot
from auditor.monitor.trends import trend_plots, trend_table
from auditor.plots import Bars, Plot, Rule
from auditor.results import SEVERITY, Cell, Section, Table
from auditor.wording import counted, listed, number

# In the order of their importance.
KINDS = ("new", "worsened", "no longer assessed", "changed", "improved", "resolved", "unchanged")
NOTABLE_MOVE = 2.0  # earlier standard errors
NOTABLE_GROWTH = 1.5  # of the harm, within one status

_ABSENT = Finding(status="skipped", summary="The check did not run.", waived=False, variables=(), size=None)


@dataclass(frozen=True)
class Move:
    name: str
    before: float
    after: float
    in_errors: float | None


def changes(now: Snapshot, baseline: Snapshot | None, earlier: Sequence[Snapshot]) -> Section | None:
    """Against the baseline, or else the last of the `earlier` runs, with the trends over those."""
    if baseline is not None:
        section = compare(baseline, now, "the baseline")
    elif earlier:
        section = compare(earlier[-1], now, "the previous run")
    else:
        return None
    if len(earlier) < 2:
        return section
    runs = [*earlier, now]
    return replace(
        section, tables=(*section.tables, trend_table(runs)), plots=(*section.plots, *trend_plots(runs))
    )


def compare(before: Snapshot, after: Snapshot, reference: str) -> Section:
    pairs = {
        name: (before.checks.get(name, _ABSENT), after.checks.get(name, _ABSENT))
        for name in {**after.checks, **before.checks}
    }
    kinds = {name: _kind(*pair) for name, pair in pairs.items()}
    by_kind = {kind: [name for name in pairs if kinds[name] == kind] for kind in KINDS}
    findings = Table(
        "Findings",
        (("Check", "code"), ("Change", "text"), ("Before", "text"), ("Now", "text"), ("Detail", "text")),
        tuple(
            (name, kind, _status(pairs[name][0]), _status(pairs[name][1]), pairs[name][1].summary)
            for kind, names in by_kind.items()
            for name in names
        ),
    )
    moves = _moves(before, after)
    notable = [move for move in moves if abs(move.in_errors or 0) > NOTABLE_MOVE]
    moved = [move for move in moves if not np.isclose(move.before, move.after, rtol=1e-9, atol=0)]
    return Section(
        key="changes",
        question=f"What changed since {reference}?",
        answer=_answer(by_kind, notable),
        details=_details(before, after),
        statistics=by_kind | {"moved": [m.name for m in notable]},
        tables=tuple(table for table in (findings, _move_table(moved)) if table.rows),
        plots=(_move_plot(moves),) if notable else (),
    )


def _kind(before: Finding, after: Finding) -> str | None:
    if not before.flagged:
        if after.flagged:
            return "new"
        return "no longer assessed" if after.status == "skipped" != before.status else None
    if not after.flagged:
        # Turning a check off cures nothing.
        return "no longer assessed" if after.status == "skipped" else "resolved"
    if before.status != after.status:
        return "worsened" if SEVERITY[after.status] > SEVERITY[before.status] else "improved"
    if before.size and after.size and after.size >= NOTABLE_GROWTH * before.size:
        return "worsened"
    same = set(before.variables) == set(after.variables) and before.waived == after.waived
    return "unchanged" if same else "changed"


def _status(finding: Finding) -> str:
    return f"{finding.status} (waived)" if finding.waived else finding.status


def _moves(before: Snapshot, after: Snapshot) -> list[Move]:
    """Largest first. Coefficients of another response are not comparable."""
    if "".join(before.model.response.split()) != "".join(after.model.response.split()):
        return []
    earlier = {c.name: c for c in before.model.coefficients}
    moves = [
        Move(new.name, old.estimate, new.estimate, (new.estimate - old.estimate) / old.se if old.se else None)
        for new in after.model.coefficients
        if (old := earlier.get(new.name)) and old.estimate is not None and new.estimate is not None
    ]
    return sorted(moves, key=lambda move: -abs(move.in_errors or 0))


def _answer(by_kind: dict[str, list[str]], notable: Sequence[Move]) -> str:
    sentences = [
        f"{kind.capitalize()}: {listed(names, 12)}."
        for kind, names in by_kind.items()
        if names and kind != "unchanged"
    ] or ["No finding changed."]
    if by_kind["unchanged"]:
        sentences.append(f"Still flagged: {listed(by_kind['unchanged'], 12)}.")
    if notable:
        sentences.append(
            f"{counted(len(notable), 'coefficient')} moved by more than {NOTABLE_MOVE:g} standard errors: "
            f"{listed(move.name for move in notable)}."
        )
    return " ".join(sentences)


def _details(before: Snapshot, after: Snapshot) -> tuple[str, ...]:
    old, new = before.model, after.model
    details = [f"The earlier run was on {before.time[:10]}."] if before.time else []
    if before.data.sha256 == after.data.sha256:
        details.append("The data is the same.")
    if old.formula != new.formula:
        details.append(f"The formula was {old.formula} and is now {new.formula}.")
    names = [[c.name for c in fit.coefficients if c.estimate is not None] for fit in (old, new)]
    for label, first, second in (("gone", *names), ("added", *names[::-1])):
        if only := [name for name in first if name not in second]:
            details.append(f"Coefficients {label}: {listed(only)}.")
    figures = [("Rows used", f"{old.n:,}", f"{new.n:,}")]
    if old.response == new.response:
        figures += [("RSE", number(old.rse), number(new.rse)), ("R²", number(old.r2), number(new.r2))]
    return (*details, *(f"{name} went from {was} to {now}." for name, was, now in figures if was != now))


def _move_table(moves: Sequence[Move]) -> Table:
    rows: list[tuple[Cell, ...]] = [
        (m.name, m.before, m.after, m.in_errors, "changed sign" if m.before * m.after < 0 else "")
        for m in moves
    ]
    return Table(
        "Coefficient moves",
        (("Coefficient", "code"), ("Before", "number"), ("Now", "number"), ("Move", "number"), ("", "text")),
        tuple(rows),
        note="A move is measured in the earlier run's standard errors. It is a yardstick, not a test.",
    )


def _move_plot(moves: Sequence[Move]) -> Plot:
    shown = [move for move in moves[:15] if move.in_errors is not None]
    sizes = np.array([move.in_errors for move in shown], float)
    bars = Bars(
        tuple(move.name for move in shown),
        sizes,
        tuple("flag" if abs(size) > NOTABLE_MOVE else "data" for size in sizes),
    )
    return Plot(
        "How far the coefficients moved",
        f"Bars past the lines moved by more than {NOTABLE_MOVE:g} of the earlier run's standard errors.",
        "Move in standard errors",
        "",
        (bars, Rule("x", -NOTABLE_MOVE), Rule("x", NOTABLE_MOVE)),
    )
