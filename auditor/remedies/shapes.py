"""Remedies for a missed curve or interaction: the simplest shape that leaves nothing that matters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations

import numpy as np

from auditor.arrays import Floats
from auditor.checks import catalog, nonlinearity
from auditor.checks.drawing import is_dated
from auditor.design.bases import natural_spline
from auditor.design.formula import Term
from auditor.diagnosis.candidates import Candidates
from auditor.diagnosis.case import Case
from auditor.diagnosis.mean import add_terms, prune_terms
from auditor.diagnosis.mean_harm import harm_of_missing
from auditor.diagnosis.predictors import Measure, Predictor, family
from auditor.diagnosis.regression import Regression
from auditor.diagnosis.whitening import Extra
from auditor.remedies.proposal import Ladders, Proposal, edited, less, rounded
from auditor.remedies.response import for_response
from auditor.results import Check
from auditor.stats.tails import chi2_bound
from auditor.wording import listed

_SYMPTOMS = ("heteroscedasticity", "autocorrelation", "outliers", "leverage", "stability", "normality")
_TAIL_KNOTS = (0.001, 0.005, 0.02, 0.07, 0.17, 0.33, 0.5, 0.67, 0.83, 0.93, 0.98, 0.995, 0.999)


@dataclass(frozen=True, eq=False)
class Shape:
    name: str
    terms: tuple[str, ...]  # in place of the predictor's own terms
    columns: Floats
    straight: bool = True  # the straight line is still in it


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
    if measure.node.kind == "column" and not crossed and not dated and values.min() >= 0:
        if values.min() > 0:
            yield Shape("log", (f"log({x})",), np.log(values)[None], False)
        yield Shape("square root", (f"sqrt({x})",), np.sqrt(values)[None], False)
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
        knot = rounded(_best_knot(without, measure, step=True), measure.spread / 10)
        yield Shape("step", (x, f"I({x} > {knot})"), (values > float(knot))[None] * 1.0)
    ends = [float(values.min()), float(values.max())]
    for df in (3, 4, 6, 9, 12, None):
        shares = (
            [i / df for i in range(1, df)] if df else [s for s in _TAIL_KNOTS if min(s, 1 - s) * rows >= 8]
        )
        texts = dict.fromkeys(rounded(measure.quantile(share), measure.spread) for share in shares)
        knots = {text: float(text) for text in texts if ends[0] < float(text) < ends[1]}
        if knots and len(knots) + 2 <= min(measure.distinct, rows // 10):
            by_df = df and len(knots) == df - 1 and measure.distinct > 50 and case.specimen.sample.complete
            term = f"ns({x}, {df})" if by_df else f"ns({x}, knots=c({', '.join(knots)}))"
            yield Shape("spline", (term,), natural_spline(values, sorted(knots.values()), ends))


def _replaces_the_line(case: Case, measure: Measure, shape: Shape, fit: Regression) -> bool:
    """Whether the shape, fitted beside the straight line, has about the slope that the line had alone."""
    specimen, (column,) = case.specimen, shape.columns
    if measure.name not in case.fit.names:
        return False
    slope = specimen.estimates[case.fit.names.index(measure.name)] / specimen.unit
    rows = specimen.sample.typical & ~case.working.held
    implied = fit.coefficients[-1] * np.polyfit(measure.standard[rows], column[rows], 1)[0] / measure.spread
    return bool(slope and 0.5 < implied / slope < 1.8)


def _ranked_shapes(case: Case, measure: Measure) -> Iterator[tuple[Shape, list[str]]]:
    """The shapes that fit about as well as the working model, each with those that failed before it."""
    specimen, working, best = case.specimen, case.working, case.working.regression
    others = tuple(t for t in best.terms if not (t.kind == "curve" and t.predictors[0] is measure))
    limit = catalog.limits_of("nonlinearity", case.config)
    failed: dict[Shape, float] = {}
    for shape in shapes_of(case, measure, Regression(best.errors, others)):
        fit = Regression(
            best.errors, (*others, Extra("curve", (), "", shape.columns * specimen.root_weights, 0))
        )
        spare = max(best.extra_columns - fit.extra_columns, 1)
        if not shape.straight and not _replaces_the_line(case, measure, shape, fit):
            failed[shape] = np.inf
            continue
        if fit.deviance - best.deviance > chi2_bound(0.05, spare):
            left = harm_of_missing(
                specimen,
                working.kept,
                working.kept_root,
                fit.residuals - best.residuals,
                best.residuals,
                spare,
            )
            if nonlinearity.size_of(left, limit) > 0.5:
                failed[shape] = fit.deviance
                continue
        yield shape, list(dict.fromkeys(worse.name for worse in failed))
    if failed:
        yield min(failed, key=failed.__getitem__), []


def _own_terms(case: Case, measure: Measure) -> list[Term]:
    assert measure.node
    encoding = case.fit.encoding
    alone = [
        term for term in encoding.formula.terms if len(term) == 1 and family(term[0]) == family(measure.node)
    ]
    return [term for term in alone if term[0] not in encoding.factors]


def _proposal(
    case: Case, shapes: dict[Measure, tuple[Shape, list[str]]], products: Sequence[Extra]
) -> Proposal:
    add: list[str] = []
    drop: list[Term] = []
    actions, caveats = [], []
    standing_for: dict[Predictor, str] = {}
    for measure, (shape, failed) in shapes.items():
        own = _own_terms(case, measure)
        gone = [term for term in own if term[0].text not in shape.terms]
        new = listed(text for text in shape.terms if text not in [term[0].text for term in own])
        new = f"a spline in {measure.name}" if "knots=" in new else new
        add, drop = [*add, *shape.terms], [*drop, *gone]
        actions.append(
            f"use {new} in place of {listed(term[0].label for term in gone)}" if gone else f"add {new}"
        )
        caveats += [f"Simpler shapes for {measure.name} ({listed(failed, 6)}) left a curve."] * bool(failed)
        if not shape.straight or shape.name == "levels":
            standing_for[measure] = shape.terms[0]
    mains = {family(term[0]) for term in case.fit.encoding.formula.terms if len(term) == 1}
    for product in products:
        texts = [standing_for.get(p, p.node.text) for p in product.predictors if p.node]
        add += [p.node.text for p in product.predictors if p.node and family(p.node) not in mains] + [
            ":".join(texts)
        ]
    # A flexible curve can reach any row that lies apart, which says nothing about whether the row belongs.
    flexible = any(
        m.apart.any() and s.name not in ("log", "square root", "quadratic") for m, (s, _) in shapes.items()
    )
    symptoms = tuple(name for name in _SYMPTOMS if name != "leverage" or not flexible)
    if products:
        crossed = listed((" × ".join(p.name for p in product.predictors) for product in products), 8)
        actions.append(f"add the interaction{'s' * (len(products) > 1)} {crossed}")
    return Proposal(
        listed(actions, 8).replace(" and add ", " and ", all(a.startswith("add ") for a in actions)),
        {"formula": edited(case, add, drop)},
        " ".join(caveats),
        symptoms,
    )


def _ladder(case: Case, terms: Sequence[Extra]) -> Iterator[Proposal]:
    curved = dict.fromkeys(
        p for t in terms if t.kind == "curve" for p in t.predictors if isinstance(p, Measure)
    )
    products = [term for term in terms if term.kind == "product"]
    if not curved and not products:
        return
    ranked = {measure: _ranked_shapes(case, measure) for measure in curved}
    chosen = {measure: first for measure, shapes in ranked.items() if (first := next(shapes, None))}
    yield _proposal(case, chosen, products)
    if not all(shape.straight for shape, _ in chosen.values()):
        for measure, (shape, _) in chosen.items():
            if not shape.straight:
                chosen[measure] = next(
                    (found for found in ranked[measure] if found[0].straight), chosen[measure]
                )
        yield _proposal(case, chosen, products)
    for measure, shapes in ranked.items():
        chosen[measure] = next((found for found in shapes if found[0].name == "spline"), chosen[measure])
    yield _proposal(case, chosen, products)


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
    names = [measure.node.text for measure in specimen.measures if measure.node and measure.distinct > 2]
    if 2 <= len(names) <= 8 and specimen.n >= 5 * len(names) ** 2:
        add = [f"I({name}^2)" for name in names] + [f"{a}:{b}" for a, b in combinations(names, 2)]
        yield Proposal("add every square and pairwise product", {"formula": edited(case, add)})


def for_nonlinearity(case: Case, check: Check) -> Ladders:
    blamed = nonlinearity.culprits(case, catalog.limits_of(check.name, case.config))
    if blamed[0].kind == "bend":
        yield from for_response(case, check)
        yield _surface(case)
    else:
        yield chain(_ladder(case, blamed), _surface(case))
        yield from for_response(case, check)
