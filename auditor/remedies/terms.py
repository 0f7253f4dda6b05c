"""Remedies that drop, merge, centre or complete terms: for collinearity and for the specification."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from auditor.checks import catalog
from auditor.config.schema import missing_by_column
from auditor.data.frame import spell
from auditor.design.formula import Term
from auditor.design.syntax import Node, parse
from auditor.diagnosis.case import Case
from auditor.diagnosis.hierarchy import omissions
from auditor.diagnosis.overlap import Family, Overlap
from auditor.diagnosis.predictors import underlying
from auditor.diagnosis.rivalry import Rivalry
from auditor.remedies.proposal import Ladders, Proposal, edited, less, rounded, term_text
from auditor.remedies.rows import leaving_out
from auditor.results import Check
from auditor.wording import listed, number

_MOST_DROPPED, _MOST_WEIGHED = 20, 6
# Enough rows make any predictor clear. With this VIF, and under this share of the RSS, it is still a copy.
_NEAR_COPY, _NEXT_TO_NOTHING = 20, 0.05
_ALL_SYMPTOMS = ("nonlinearity", "heteroscedasticity", "autocorrelation", "outliers", "leverage", "normality")


def _terms_using(case: Case, families: Sequence[Family]) -> list[Term]:
    return [term.parts for term in Overlap(case.fit).terms_using(families)]


def _least_needed(case: Case, rivalry: Rivalry, dropped: Sequence[Family]) -> tuple[Family, bool] | None:
    """The next predictor to drop, and whether it can be spared: it is unclear, or a near copy of others.

    The formula's first predictor is often the question, so it goes last, and only as a near copy.
    """
    involved, found = rivalry.involved(dropped), []
    for family, vif in list(involved.items())[:_MOST_WEIGHED]:
        worth, first = rivalry.worth([family], dropped), family is rivalry.rivals[0]
        copy = vif >= _NEAR_COPY and (worth.p > 0.05 or worth.share < _NEXT_TO_NOTHING)
        spare = copy or (worth.p > 0.05 and not first)
        expected = bool(set(family.variables) & set(case.config.expect))
        found.append((not spare or expected, first, worth.share, family))
    if not found:
        return None
    needed, _, _, family = min(found, key=lambda option: option[:3])
    return family, not needed


def _dropping(case: Case, rivalry: Rivalry, severe: bool) -> Proposal | None:
    """From a severe overlap, while predictors can be spared. Otherwise one is dropped to show the cost."""
    fit, dropped = case.fit, list[Family]()
    aliased = [term for term in fit.encoding.terms if not len(fit.places(term))]
    while (
        (option := _least_needed(case, rivalry, dropped))
        and option[1]
        and severe
        and len(dropped) < _MOST_DROPPED
    ):
        dropped.append(option[0])
    advisable = bool(dropped or aliased)
    if not advisable:
        if not option:
            return None
        dropped = [option[0]]
    lost = max(rivalry.explained([]) - rivalry.explained(dropped), 0)
    caveats = [
        f"Dropping costs {'under 0.0001' if lost < 1e-4 else number(lost, 2)} of R².",
        "The coefficients that stay take over the effect of what is dropped.",
    ]
    if not advisable:
        why = (
            "the overlap does little harm"
            if option and option[1]
            else f"{dropped[0].name} is needed in its own right"
        )
        caveats.append(f"It is not recommended, since {why}.")
    formula = edited(case, drop=[*(term.parts for term in aliased), *_terms_using(case, dropped)])
    names = listed([*(term.name for term in aliased), *(family.name for family in dropped)], _MOST_DROPPED)
    return Proposal(f"drop {names}", {"formula": formula}, " ".join(caveats), advisable=advisable)


def _averaging(case: Case, rivalry: Rivalry) -> Iterator[Proposal]:
    plain = [
        f
        for f in rivalry.involved()
        if len(f.places) == 1 == len(_terms_using(case, [f])) == len(f.terms[0].parts)
        and f.terms[0].parts[0] not in case.fit.encoding.factors
    ]
    if len(plain) < 2:
        return
    likeness = rivalry.overlap.correlations(np.concatenate([family.places for family in plain]))[0]
    twins = [(family, r) for family, r in zip(plain, likeness, strict=True) if abs(r) > 0.85][:6]
    if len(twins) > 1:
        total = " ".join(f"{'+' if r > 0 else '-'} scale({f.terms[0].parts[0].text})" for f, r in twins)[2:]
        formula = edited(case, [f"I(({total}) / {len(twins)})"], _terms_using(case, [f for f, _ in twins]))
        caveat = (
            "The average's coefficient measures their joint effect, per standard deviation. "
            "Take it only if they measure one thing."
        )
        action = f"average {listed(f.name for f, _ in twins)}, standardized"
        yield Proposal(action, {"formula": formula}, caveat, advisable=False)


def for_collinearity(case: Case, check: Check) -> Ladders:
    limit = catalog.limits_of(check.name, case.config)
    rivalry = Rivalry(case.specimen, limit["warn"])
    involved = rivalry.involved()
    # Predictors that do not matter even together have no effect for the overlap to blur.
    severe = max(involved.values(), default=0) >= limit["fail"] and rivalry.worth(list(involved)).p < 0.05
    if dropping := _dropping(case, rivalry, severe):
        yield [dropping]
        yield _averaging(case, rivalry)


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


def marking_missing(case: Case) -> Proposal:
    cells = missing_by_column(
        case.config.missing, *({c.column: tuple(map(spell, c.values))} for c in case.codes)
    )
    missing = {
        name: [int(c) if re.fullmatch(r"-?[1-9]\d*", c) else c for c in own] for name, own in cells.items()
    }
    which = listed(f"{listed(map(spell, code.values))} in {code.column}" for code in case.codes)
    caveat = "Check the codebook first. Rows with a code drop out, so error is compared on those that stay."
    symptoms = (*_ALL_SYMPTOMS, "collinearity", "stability", "stationarity")
    return Proposal(f"mark {which} as missing", {"missing": missing}, caveat, symptoms, eases="specification")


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
            caveat = "The earlier fit was too good to be true, so its error is no standard to meet."
            yield [Proposal(f"drop {named[0].name}", {"formula": formula}, caveat)]
