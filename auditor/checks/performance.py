"""Does the model predict new rows as well as it fitted the old ones?

The new rows are those of a `frozen` model or a `holdout`. Their error is set against the reference: the error
that the training rows lead one to expect. Typed `coefficients` bring no reference, so a refit to the new rows
stands in. Bias, the calibration slope, the gain from a refit and the coverage of the 95% prediction intervals
are each tested, and each is sized by the rise in error that it amounts to. Each period of `order` and each
level of a factor is also tested for a bias of its own.

Chance allows for the reference's own sampling error, the uncertainty of the coefficients, heavy tails, and
errors that are correlated along `order`, within `group` or at one time.

No remedy is tried. The gain from a refit says whether new coefficients would be enough.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from auditor.checks import drawing
from auditor.checks.grading import FEW_ROWS, MOST_ROWS, Limits, Threshold, excess, grade
from auditor.deployed import error_views
from auditor.deployed.accuracy import Accuracy, Test
from auditor.deployed.profile import RUNGS
from auditor.deployed.scores import ERROR
from auditor.design.functions import columns_of
from auditor.plots import Plot
from auditor.results import Check, Use
from auditor.stats.sampling import largest
from auditor.stats.tails import t_bound
from auditor.wording import counted, listed, number, percent

NAME, TITLE = "performance", "Performance on new data"
THRESHOLDS = {
    "warn": Threshold(1.1, "error over the reference"),
    "fail": Threshold(1.3, "the same ratio"),
    "warn_uncertain": Threshold(
        2.0, "the same ratio, where extrapolating with uncertain coefficients explains it"
    ),
    "warn_bias": Threshold(0.5, "average miss in one period or segment, in reference errors"),
    "fail_bias": Threshold(1.5, "the same miss, over a twentieth of the rows or more"),
}
# Shares of the audit's false-alarm rate.
BUDGET = {"bias": 0.09, "calibration": 0.04, "refit": 0.05, "error": 0.09, "tails": 0.04, "segments": 0.05}
_WIDESPREAD = 0.05


class Fault(NamedTuple):
    """Something beyond chance."""

    kind: str
    clause: str
    size: float
    failing: bool
    variables: tuple[str, ...] = ()


def _faults(accuracy: Accuracy, limit: Limits) -> Iterator[Fault]:
    """Plainest first."""
    scores, rate = accuracy.scores, accuracy.config.false_alarm_rate
    response = accuracy.model.encoding.formula.response.label

    def real(kind: str, test: Test | None, clause: str, variables: tuple[str, ...] = ()) -> list[Fault]:
        if not (test and test.p < BUDGET[kind] * rate):
            return []
        return [
            Fault(kind, clause, excess(test.ratio, limit["warn"]), test.ratio >= limit["fail"], variables)
        ]

    # Once the error is surely too large, a bias that makes up half of it is the thing to name.
    typical, bias = accuracy.typical, accuracy.bias
    if typical and accuracy.gross:
        typical = typical._replace(p=0)
    if typical and bias.ratio**2 - 1 >= accuracy.ratio**2 / 2:
        bias = bias._replace(p=min(bias.p, typical.p))
    yield from real("bias", bias, f"predicts {response} {_miss(scores.moments.bias)} on average")
    if (slope := accuracy.slope) is not None:
        verb = "overstates" if slope < 1 else "understates"
        clause = f"{verb} the differences between rows (calibration slope {number(slope)})"
        yield from real("calibration", accuracy.calibration, clause)
    names, variables = _moved(accuracy)
    which = f"the effect of {listed(names, 3)} wrong" if names else "coefficients that no longer fit"
    yield from real("refit", accuracy.refit, f"has {which}", variables)
    yield from _local_faults(accuracy, limit)
    yield from real("error", typical, "misses by more than it did in training")
    if tail := accuracy.tails:
        # The first rung is where intervals end, so there the harm is also their lost coverage.
        ratio = max(accuracy.ratio, accuracy.widening * (tail.beyond == RUNGS[0])) / accuracy.expected_ratio
        clause = f"misses {counted(tail.rows, 'row')} by over {tail.beyond:,.0f} times the expected error"
        yield from real("tails", Test(tail.p, ratio), clause)
    # The tests above allow for uncertain coefficients, but past some point that is a fault of its own.
    bound = limit["fail"] if accuracy.overfitting >= limit["fail"] else limit["warn_uncertain"]
    if (ratio := min(accuracy.expected_ratio, accuracy.ratio)) >= bound:
        clause = "has coefficients too uncertain for these rows, through overfitting or extrapolation"
        yield Fault("overfit", clause, excess(ratio, bound), False)


def _miss(bias: float) -> str:
    return f"too {'low' if bias > 0 else 'high'} by {number(abs(bias), 2)}"


def _moved(accuracy: Accuracy) -> tuple[list[str], tuple[str, ...]]:
    """The terms whose coefficients a refit clearly moves, and their columns."""
    bound = t_bound(0.01 / max(len(accuracy.moves), 1), max(accuracy.n - len(accuracy.moves), 1))
    owners = {column: term for term in accuracy.model.encoding.terms for column in term.columns}
    terms = [owners[m.column] for m in accuracy.moves if abs(m.t) > bound and m.column in owners]
    return list(dict.fromkeys(term.name for term in terms)), columns_of(*(p for t in terms for p in t.parts))


def _local_faults(accuracy: Accuracy, limit: Limits) -> Iterator[Fault]:
    tested = [segment for segment in accuracy.segments if not math.isnan(segment.p)]
    level = BUDGET["segments"] * accuracy.config.false_alarm_rate / max(len(tested), 1)
    biased = sorted((s for s in tested if s.p < level), key=lambda s: -abs(s.miss))
    if biased:
        worst = biased[0]
        far = [s for s in biased if abs(s.miss) >= limit["fail_bias"] and s.of is worst.of]
        yield Fault(
            "segments",
            f"predicts {_miss(worst.bias)} where {worst.of.name} is {worst.level}",
            abs(worst.miss) / limit["warn_bias"],
            sum(s.rows for s in far) >= _WIDESPREAD * accuracy.n,
            worst.of.variables,
        )


def _telling(faults: list[Fault], accuracy: Accuracy) -> list[Fault]:
    """The faults that say something of their own: a plain bias also shows in every other test."""
    by_kind = {fault.kind: fault for fault in faults}
    scores, overall = accuracy.scores, abs(accuracy.scores.moments.bias)
    bias, refit = by_kind.get("bias"), by_kind.get("refit")
    scatter = (scores.moments.refit_error or scores.moments.rmse) / scores.unit
    systematic = by_kind.keys() & {"bias", "calibration", "refit", "segments"}
    uneven = any(abs(s.bias) > 1.5 * overall and s.p < 1e-3 for s in accuracy.segments)
    wild = "tails" in by_kind and accuracy.wild_share > 0
    if wild and accuracy.wild_share > 0.8:
        return [by_kind["tails"]]
    redundant = {
        "refit": bool(refit and not refit.variables and by_kind.keys() & {"bias", "calibration"}),
        "calibration": bool(refit and refit.variables),
        "segments": bool(bias and not uneven),
        "error": bool(systematic) and (scatter < 1.15 or uneven or scores.moments.refit_error is None),
        "tails": bool(systematic or "error" in by_kind) and not wild,
    }
    return [fault for fault in faults if not redundant.get(fault.kind)][:3]


def judge(accuracy: Accuracy, limit: Limits) -> Check:
    faults = list(_faults(accuracy, limit))
    kind = "held-out " if accuracy.config.holdout else "" if accuracy.config.row_origin == "mixed" else "new "
    rows = counted(accuracy.n, f"{kind}row")
    versus = "the reference" if accuracy.model.stored else "that of a refit"
    error = f"its error is {number(accuracy.scores.moments.rmse)}, {number(accuracy.ratio)} times {versus}"
    if not (compared := accuracy.has_reference):
        error = f"its error is {number(accuracy.scores.moments.rmse)}, with no reference to set it against"
    if not faults:
        few = accuracy.n / accuracy.design_effect < FEW_ROWS / 2 or accuracy.n < FEW_ROWS
        doubt = ", but the evidence is too thin to find much" if few else ""
        high = accuracy.ratio >= limit["warn"] and compared
        chance = ", which chance or the coefficients' uncertainty can explain" * high
        summary = f"On {rows} the model shows no clear bias, and {error}{chance}{doubt}."
        return Check(NAME, "note" if high and accuracy.ratio >= limit["fail"] else "pass", summary)
    size = max(fault.size for fault in faults)
    status = grade(size, any(fault.failing for fault in faults))
    telling = _telling([fault for fault in faults if fault.size >= 1] or faults, accuracy)
    what = listed(fault.clause for fault in telling)
    if status == "note":
        return Check(NAME, status, f"On {rows} the model {what}, too little to matter: {error}.", size=size)
    kinds, response = {fault.kind for fault in telling}, accuracy.model.encoding.formula.response
    harms: tuple[Use, ...] = ("inference", "prediction")
    return Check(
        NAME,
        status,
        f"On {rows} the model {what}: {error}.",
        variables=tuple(dict.fromkeys(n for fault in telling for n in fault.variables))
        or columns_of(response),
        rows=_worst_rows(accuracy) if "tails" in kinds else (),
        consequences=tuple(_consequences(accuracy)),
        advice=(_advice(kinds),),
        harms=("coefficients", *harms) if kinds & {"calibration", "refit", "overfit"} else harms,
        size=size,
    )


def _worst_rows(accuracy: Accuracy) -> tuple[int, ...]:
    assert accuracy.tails
    sizes = np.abs(accuracy.scores.sampled[ERROR]) / accuracy.scores.unit
    worst = largest(sizes, min(accuracy.tails.rows, MOST_ROWS))
    return tuple(accuracy.scores.sample.frame.rows[worst].tolist())


def _consequences(accuracy: Accuracy) -> Iterator[str]:
    scores, moments = accuracy.scores, accuracy.scores.moments
    if accuracy.model.stored:
        yield f"Its 95% prediction intervals hold {percent(scores.coverage)} of the outcomes."
    if moments.refit_error is not None:
        gain = 1 - moments.refit_error / moments.rmse
        yield (
            f"A refit to these rows would cut the error by {percent(gain)}, to {number(moments.refit_error)}."
            if gain >= 0.02
            else "A refit to these rows would gain next to nothing."
        )


def _advice(kinds: set[str]) -> str:
    if kinds & {"bias", "calibration", "refit", "segments"}:
        return (
            "First rule out a change of units or definitions in the data. If the relationship itself has "
            "changed, fit the model again on recent rows."
        )
    if "overfit" in kinds:
        return "Fit fewer coefficients, or fit them to rows that cover these values."
    return "Look for recording errors among the largest misses, and for a cause that the formula lacks."


def evidence(accuracy: Accuracy) -> dict[str, Any]:
    """The statistics, tables and plots to go with a verdict."""
    statistics = error_views.statistics(accuracy)
    tables = [*error_views.segment_tables(accuracy), *error_views.refit_tables(accuracy)]
    plots = [
        _calibration(accuracy),
        *error_views.period_plots(accuracy),
        *error_views.segment_plots(accuracy),
    ]
    return {
        "statistics": statistics,
        "tables": (error_views.summary_table(accuracy), *tables),
        "plots": tuple(plots),
    }


def _calibration(accuracy: Accuracy) -> Plot:
    sample, (x, y) = accuracy.scores.sample, error_views.predicted_and_observed(accuracy)
    fair = sample.searchable
    cloud = drawing.cloud(accuracy.scores.sample, x, y)
    return error_views.calibration_plot(accuracy, (cloud, *drawing.smoother(x[fair], y[fair])))
