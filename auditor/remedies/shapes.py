"""Remedies for a missed curve or interaction: the simplest shape that leaves nothing that matters."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from auditor.arrays import Floats
from auditor.checks import catalog, nonlinearity
from auditor.checks.drawing import is_dated
from auditor.design.bases import natural_spline
from auditor.design.formula import Term
from auditor.diagnosis.candidates import Candidates
from auditor.diagnosis.case import Case
from auditor.diagnosis.derived import sources_of
from auditor.diagnosis.mean import add_terms, prune_terms
from auditor.diagnosis.mean_harm import harm_of_missing
from auditor.diagnosis.predictors import Measure, family
from auditor.diagnosis.regression import Regression
from auditor.diagnosis.whitening import Extra
from auditor.remedies.proposal import Ladders, Proposal, column_price, edited, less, rounded
from auditor.results import Check
from auditor.stats.tails import chi2_bound
from auditor.wording import listed

_SYMPTOMS = ("heteroscedasticity", "autocorrelation", "outliers", "leverage", "stability", "normality")
_MOST_AT_ONCE = 3  # missed terms in one step
_TAIL_KNOTS = (0.001, 0.005, 0.02, 0.07, 0.17, 0.33, 0.5, 0.67, 0.83, 0.93, 0.98, 0.995, 0.999)


@dataclass(frozen=True, eq=False)
class Shape:
    name: str
    terms: tuple[str, ...]  # in place of the predictor's own terms
    columns: Floats


def _best_knot(regression: Regression, measure: Measure, step: bool) -> float:
    """Where a hinge or a step explains most: on a grid of quantiles, then on a finer one."""
    specimen = regression.errors.specimen

    def gain(share: float) -> float:
        knot = measure.quantile(share)
        column = measure.values > knot if step else np.maximum(measure.values - knot, 0) / measure.spread
        white = regression.errors.whiten(column * specimen.root_weights)
        size = white @ white - ((regression.errors.root @ (regression.errors.design @ white)) ** 2).sum()
        return float((white @ regression.white) ** 2 / max(size, 1e-6))

    shares = np.array([0.005, 0.02, *np.linspace(0.05, 0.95, 10), 0.98, 0.995])
    for _ in range(3 + step):
        best = int(np.argmax([gain(share) for share in shares]))
        found, shares = (
            shares[best],
            np.linspace(shares[max(best - 1, 0)], shares[min(best + 1, len(shares) - 1)], 7),
        )
    return measure.quantile(found)


def shapes_of(case: Case, measure: Measure, without: Regression) -> Iterator[Shape]:
    """Simplest first."""
    assert measure.node
    x, values, standard = measure.node.text, measure.values, measure.standard
    dated, rows = is_dated(case, measure), len(values)
    crossed = any(
        len(t) > 1 and family(measure.node) in map(family, t) for t in case.fit.encoding.formula.terms
    )
    middle = measure.quantile(0.5)
    base = f"({less(x, rounded(middle, measure.spread))})" if abs(middle) > 30 * measure.spread else x
    yield Shape("quadratic", (x, f"I({base}^2)"), np.array([standard, standard**2]))
    if (
        measure.distinct > 3
        and not dated
        and values.min() > 0
        and measure.quantile(0.98) > 3 * measure.quantile(0.02)
    ):
        yield Shape("log", (x, f"log({x})"), np.log(values)[None])
    if measure.distinct <= min(8, rows // 8) and not crossed:
        yield Shape("levels", (f"C({x})",), np.asarray(values == np.unique(values)[:, None], float))
    if measure.distinct <= 3:
        return
    yield Shape("cubic", (x, f"I({base}^2)", f"I({base}^3)"), np.array([standard, standard**2, standard**3]))
    if rows < 30:
        return
    knot = rounded(_best_knot(without, measure, step=False), measure.spread)
    yield Shape(
        "hinge", (x, f"pmax({less(x, knot)}, 0)"), np.maximum(values - float(knot), 0)[None] / measure.spread
    )
    if not dated:
        # The rows beside a step look like outliers to a smooth curve, and are the ones that place it.
        near = case.working.held & case.specimen.sample.searchable & ~case.specimen.isolated
        wider = replace(without, errors=replace(without.errors, used=without.errors.used | near))
        knot = rounded(_best_knot(wider, measure, step=True), measure.spread / 10)
        yield Shape("step", (x, f"I({x} > {knot})"), (values > float(knot))[None] * 1.0)
    ends = [float(values.min()), float(values.max())]
    # A spline in time with many knots follows any wandering error, and says nothing of the future.
    for df in (3, 4) if measure.name == case.config.order else (3, 4, 6, 9, 12, None):
        shares = (
            [i / df for i in range(1, df)] if df else [s for s in _TAIL_KNOTS if min(s, 1 - s) * rows >= 8]
        )
        texts = dict.fromkeys(rounded(measure.quantile(share), measure.spread) for share in shares)
        knots = {text: float(text) for text in texts if ends[0] < float(text) < ends[1]}
        if knots and len(knots) + 2 <= min(measure.distinct, rows // 10):
            by_df = df and len(knots) == df - 1 and measure.distinct > 50 and case.specimen.sample.complete
            term = f"ns({x}, {df})" if by_df else f"ns({x}, knots=c({', '.join(knots)}))"
            yield Shape("spline", (term,), natural_spline(values, sorted(knots.values()), ends))


def _ranked_shapes(case: Case, measure: Measure) -> list[Shape]:
    """Four to try in turn.

    They are the best for its price, the simplest and the most flexible that leave nothing that matters, and
    the best with one bend.
    """
    specimen, working, best = case.specimen, case.working, case.working.regression
    others = tuple(t for t in best.terms if not (t.kind == "curve" and t.predictors[0] is measure))
    limit, price = catalog.limits_of("nonlinearity", case.config), column_price(best.errors.count)
    costs: dict[Shape, float] = {}
    complete: list[Shape] = []
    for shape in shapes_of(case, measure, Regression(best.errors, others)):
        columns = shape.columns * specimen.root_weights
        fit = Regression(best.errors, (*others, Extra("curve", (), "", columns, 0)))
        if not complete:
            costs[shape] = fit.deviance + price * (fit.extra_columns + (shape.name in ("hinge", "step")))
        spare = max(best.extra_columns - fit.extra_columns, 1)
        left = harm_of_missing(
            specimen, working.kept, working.kept_root, fit.residuals - best.residuals, best.residuals, spare
        )
        if fit.deviance - best.deviance < chi2_bound(0.05, spare) or nonlinearity.size_of(left, limit) < 0.5:
            complete.append(shape)
        if complete and shape.name == "spline" and complete[-1] is shape:
            break
    plainest = min((shape for shape in costs if shape.name not in ("cubic", "spline")), key=costs.__getitem__)
    best_value = min(costs, key=costs.__getitem__)
    return [best_value, *(complete or [best_value])[:1], *(complete or [best_value])[-1:], plainest]


def _own_terms(case: Case, measure: Measure) -> list[Term]:
    assert measure.node
    encoding = case.fit.encoding
    alone = [
        term for term in encoding.formula.terms if len(term) == 1 and family(term[0]) == family(measure.node)
    ]
    return [term for term in alone if term[0] not in encoding.factors]


def _reaches_strays(case: Case, shapes: Mapping[Measure, Shape]) -> bool:
    """Whether new terms could bend to fit far rows, which says nothing about whether they belong.

    A flexible shape can reach any row that lies apart. At the end of a tail, rows are held out only if they
    run against the curve.
    """
    against_the_curve = case.specimen.outside & ~case.specimen.apart & case.working.strays
    flexible = (m.apart.any() and shape.name not in ("log", "quadratic") for m, shape in shapes.items())
    return bool(against_the_curve.any() or any(flexible))


def _proposal(case: Case, shapes: Mapping[Measure, Shape], products: Sequence[Extra]) -> Proposal:
    add: list[str] = []
    drop: list[Term] = []
    additions, removals, replacements = list[str](), list[str](), list[str]()
    for measure, shape in shapes.items():
        own = _own_terms(case, measure)
        gone = [term for term in own if term[0].text not in shape.terms]
        new = [text for text in shape.terms if text not in [term[0].text for term in own]]
        new = [f"a spline in {measure.name}"] if shape.name == "spline" else new
        add, drop = [*add, *shape.terms], [*drop, *gone]
        old = [term[0].label for term in gone]
        if old and new:
            replacements.append(f"{listed(new)} in place of {listed(old)}")
        else:
            additions, removals = additions + new, removals + old
    as_levels = {measure: shape.terms[0] for measure, shape in shapes.items() if shape.name == "levels"}
    mains = {family(term[0]) for term in case.fit.encoding.formula.terms if len(term) == 1}
    for product in products:
        nodes = {p: p.node for p in product.predictors if p.node}
        add += [node.text for node in nodes.values() if family(node) not in mains]
        add.append(":".join(as_levels.get(p, node.text) for p, node in nodes.items()))  # type: ignore[arg-type]
    if crossed := [" × ".join(p.name for p in product.predictors) for product in products]:
        additions.append(f"the interaction{'s' * (len(crossed) > 1)} {listed(crossed)}")
    reaches = _reaches_strays(case, shapes)
    symptoms = tuple(name for name in _SYMPTOMS if not (reaches and name in ("leverage", "outliers")))
    actions = [
        f"{verb} {listed(what, 8)}"
        for verb, what in (("use", replacements), ("drop", removals), ("add", additions))
        if what
    ]
    return Proposal(
        ", and ".join(actions) or "keep the formula", {"formula": edited(case, add, drop)}, "", symptoms
    )


def _is_of_a_power(case: Case, term: Extra) -> bool:
    """The square of `expersq` is no term that a reader would write."""
    measures = case.specimen.measures
    return any(
        source in measures[: measures.index(measure)]
        for measure in measures
        if measure in term.predictors
        for source in sources_of(measure, case.specimen)
    )


def _ladder(case: Case, terms: Sequence[Extra]) -> Iterator[Proposal]:
    """All the missed terms, cheaply and then in full; after that the strongest one alone."""
    terms = [term for term in terms if term.kind != "bend" and not _is_of_a_power(case, term)][:_MOST_AT_ONCE]
    curved = [p for term in terms if term.kind == "curve" for p in term.predictors if isinstance(p, Measure)]
    ranked = {measure: _ranked_shapes(case, measure) for measure in dict.fromkeys(curved)}
    products = [term for term in terms if term.kind == "product"]
    rungs = [({m: shapes[rank] for m, shapes in ranked.items()}, products) for rank in range(4)]
    if len(terms) > 1:
        alone = {m: shapes[0] for m, shapes in ranked.items() if terms[0].predictors == (m,)}
        rungs.append((alone, [] if alone else products[:1]))
    proposals = [_proposal(case, *rung) for rung in rungs if terms]
    yield from {proposal.changes["formula"]: proposal for proposal in proposals}.values()


def _surface(case: Case) -> Iterator[Proposal]:
    """For a curve in the fitted value: named terms that can stand in for it."""
    if not case.working.terms("bend"):
        return
    specimen, found = case.specimen, case.working.regression
    named = Regression(found.errors, tuple(term for term in found.terms if term.kind != "bend"))
    named = add_terms(named, Candidates(specimen, case.level("mean"), bends=False).promising)
    named, gains = prune_terms(named, case.level("correlation"))
    instead = replace(case, working=replace(case.working, regression=named, gains=gains))
    yield from _ladder(
        instead, nonlinearity.culprits(instead, catalog.limits_of("nonlinearity", case.config))
    )


def for_nonlinearity(case: Case, check: Check) -> Ladders:
    blamed = nonlinearity.culprits(case, catalog.limits_of(check.name, case.config))
    yield _surface(case) if blamed[0].kind == "bend" else chain(_ladder(case, blamed), _surface(case))
