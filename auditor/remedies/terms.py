"""Remedies that drop, merge, centre or complete terms: for collinearity and for the specification."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from auditor.checks import catalog, collinearity
from auditor.design.formula import Term
from auditor.design.functions import inputs_of
from auditor.design.syntax import Node, parse
from auditor.diagnosis.case import Case
from auditor.diagnosis.hierarchy import omissions
from auditor.diagnosis.overlap import Family, Overlap
from auditor.diagnosis.predictors import underlying
from auditor.remedies.proposal import Ladders, Proposal, edited, less, rounded, term_text
from auditor.remedies.rows import leaving_out
from auditor.results import Check
from auditor.wording import listed, number

_MOST_DROPPED = 20
_ALL_SYMPTOMS = ("nonlinearity", "heteroscedasticity", "autocorrelation", "outliers", "leverage", "normality")


def _terms_using(case: Case, families: Sequence[Family]) -> list[Term]:
    terms = case.fit.encoding.formula.terms
    return [term for term in terms if any(f.inputs <= set(inputs_of(*term)) for f in families)]


def _dropping(case: Case, overlap: Overlap, limit: float) -> Iterator[Proposal]:
    """One predictor at a time, whichever costs least R², until no overlap is left."""
    fit = case.fit
    aliased = [term for term in fit.encoding.terms if not len(fit.places(term))]
    remaining, dropped = list(overlap.families), list[Family]()

    def explained(without: Sequence[Family]) -> float:
        gone = _terms_using(case, without)
        places = [overlap.places(term) for term in fit.encoding.terms if term.parts not in gone]
        return overlap.explained(np.concatenate([np.zeros(0, int), *places]))

    while len(dropped) < _MOST_DROPPED and (involved := collinearity.inflated(overlap, remaining, limit)[1]):
        expected = [family for family in involved if not set(family.variables) & set(case.config.expect)]
        dropped.append(max((expected or involved)[:4], key=lambda family: explained([*dropped, family])))
        remaining.remove(dropped[-1])
    if dropped or aliased:
        lost = max(explained([]) - explained(dropped), 0)
        yield Proposal(
            f"drop {listed([*(term.name for term in aliased), *(family.name for family in dropped)])}",
            {"formula": edited(case, drop=[*(term.parts for term in aliased), *_terms_using(case, dropped)])},
            f"Dropping costs {'under 0.0001' if lost < 1e-4 else number(lost, 2)} of R². "
            "The coefficients that stay take over the effect of what is dropped.",
        )


def _averaging(case: Case, overlap: Overlap, limit: float) -> Iterator[Proposal]:
    involved = collinearity.inflated(overlap, overlap.families, limit)[1]
    plain = [
        f for f in involved if len(f.places) == 1 == len(_terms_using(case, [f])) == len(f.terms[0].parts)
    ]
    plain = [family for family in plain if family.terms[0].parts[0] not in case.fit.encoding.factors]
    if len(plain) < 2:
        return
    likeness = overlap.correlations(np.concatenate([family.places for family in plain]))[0]
    twins = [(family, r) for family, r in zip(plain, likeness, strict=True) if abs(r) > 0.85][:6]
    if len(twins) > 1:
        total = " ".join(f"{'+' if r > 0 else '-'} scale({f.terms[0].parts[0].text})" for f, r in twins)[2:]
        formula = edited(
            case, [f"I(({total}) / {len(twins)})"], _terms_using(case, [family for family, _ in twins])
        )
        caveat = "The average's coefficient measures their joint effect, per standard deviation."
        yield Proposal(
            f"average {listed(f.name for f, _ in twins)}, standardized", {"formula": formula}, caveat
        )


def for_collinearity(case: Case, check: Check) -> Ladders:
    overlap, limit = Overlap(case.fit), catalog.limits_of(check.name, case.config)["warn"]
    yield _dropping(case, overlap, limit)
    yield _averaging(case, overlap, limit)


def centring(case: Case) -> Proposal | None:
    """For terms that overlap only because they are powers and products of the same predictors."""
    formula, overlap = case.fit.encoding.formula, Overlap(case.fit)
    built = {underlying(p) for term in formula.terms for p in term if len(term) > 1 or p.calls("I")}
    centres = {
        m.node: less(m.node.text, rounded(float(np.mean(m.typical)), m.spread))
        for m in case.specimen.measures
        if m.node and m.node in built and m.distinct > 2 and (m.node,) in formula.terms
    }
    blocks = [places for term in case.fit.encoding.terms if len(places := overlap.places(term))]
    if not centres or not formula.intercept or len(blocks) < 2:
        return None
    if (
        max(factors.max() for factors in overlap.inflation(blocks))
        < catalog.limits_of("collinearity", case.config)["fail"]
    ):
        return None

    def centred(part: Node) -> Node:
        inner = part.args[0] if part.calls("I") else part
        if inner.applies("^") and inner.args[0] in centres:
            return parse(f"I(({centres[inner.args[0]]})^{inner.args[1].text})")
        return parse(f"I({centres[part]})") if part in centres else part

    changed = replace(formula, terms=tuple(tuple(map(centred, term)) for term in formula.terms))
    caveat = "The fit is the same. Each main effect is then the slope at the average, and is easier to read."
    return Proposal(f"centre {listed(node.label for node in centres)}", {"formula": changed.text}, caveat)


def for_specification(case: Case, check: Check) -> Ladders:
    flaws = check.statistics["flaws"]
    if "hierarchy" in flaws:
        missing = [item.term for item in omissions(case)]
        add = [term_text(term) for term in missing if term]
        formula = edited(case, add)
        if () in missing:
            written = case.fit.encoding.formula
            formula = replace(written, intercept=True, terms=(*written.terms, *filter(None, missing))).text
        action = f"add {listed(['an intercept'] * (() in missing) + add)}"
        yield [Proposal(action, {"formula": formula}, "", _ALL_SYMPTOMS)]
    if "repeated rows" in flaws and case.specimen.sample.complete:
        caveat = "Better still, remove them where the data is made."
        yield leaving_out(
            case, np.flatnonzero(case.copies.rows), "copies of other rows", caveat, _ALL_SYMPTOMS
        )
    if "restated" in flaws:
        named = [
            family for family in Overlap(case.fit).families if set(family.variables) <= set(check.variables)
        ][:1]
        if named and len(case.fit.encoding.terms) > 1:
            formula = edited(case, drop=_terms_using(case, named))
            caveat = "The error grows, since the earlier fit was too good to be true."
            yield [Proposal(f"drop {named[0].name}", {"formula": formula}, caveat)]
