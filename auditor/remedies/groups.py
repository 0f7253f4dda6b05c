"""Remedies for what the rows of a group share: cluster errors, or a level for each group."""

from collections.abc import Sequence

import numpy as np

from auditor.checks import catalog, group_bias
from auditor.checks.heteroscedasticity import ENOUGH_CLUSTERS
from auditor.design.formula import MAX_COLUMNS
from auditor.design.syntax import column
from auditor.diagnosis.case import Case
from auditor.diagnosis.predictors import Measure
from auditor.diagnosis.within import has_group_levels
from auditor.remedies.proposal import Ladder, Proposal, differenced, edited
from auditor.wording import listed

# Levels are dense columns, so a fit costs rows × groups². These take about 0.3, 3 and 30 seconds.
_LIGHT_WORK, _HEAVY_WORK, _MOST_WORK = 3e8, 2e9, 2e10
_SOME_CLUSTERS = 10  # from here cluster errors are rough, but better than none beside a level for each group


def _fixed_within_groups(case: Case) -> list[str]:
    """Predictors that a level for each group would absorb."""
    specimen = case.specimen
    assert specimen.groups is not None
    same_group = np.diff(specimen.groups) == 0
    return [
        p.name
        for p in specimen.predictors
        if not np.diff(p.values if isinstance(p, Measure) else p.codes)[same_group].any()
    ]


def _without_group_effects(case: Case, needed: bool, absorbed: Sequence[str]) -> tuple[str, str] | None:
    """The action and the formula: a level for each group, or differences where that would take too long."""
    group, count = str(case.config.group), case.rows.groups
    work = case.rows.n * count**2 if count + case.fit.solution.rank <= MAX_COLUMNS else np.inf
    needed = needed and not absorbed
    if needed and case.config.order and work > _HEAVY_WORK:
        return f"take differences within each {group}", differenced(case)
    if work > (_MOST_WORK if needed else _LIGHT_WORK):
        return None
    terms = [term.parts for term in case.fit.encoding.terms if term.name in absorbed]
    return f"give each {group} its own level", edited(case, [f"C({column(group).text})"], terms)


def _removing_group_effects(case: Case, needed: bool) -> list[Proposal]:
    if has_group_levels(case.specimen) or not (needed or case.working.correlation.within_group):
        return []
    absorbed = _fixed_within_groups(case)
    if not (found := _without_group_effects(case, needed, absorbed)):
        return []
    action, changes = found[0], {"formula": found[1]}
    if case.rows.groups >= _SOME_CLUSTERS and case.config.covariance.type != "cluster":
        action, changes = f"{action}, with clustered standard errors", changes | {"covariance": "cluster"}
    caveat = "Each slope then describes changes within a group."
    if absorbed:
        caveat += f" It is not recommended, since it leaves nothing to learn about {listed(absorbed)}."
    return [Proposal(action, changes, caveat, advisable=not absorbed, eases="autocorrelation")]


def need_their_own_levels(case: Case) -> bool:
    """Where a conclusion differs within groups, or the groups differ and are too few for cluster errors."""
    few = case.rows.groups < ENOUGH_CLUSTERS and case.working.correlation.within_group > 0
    return few or group_bias.conclusions_differ(case, catalog.limits_of("autocorrelation", case.config))


def remedies(case: Case, biased: bool) -> list[Ladder]:
    needed = biased or need_their_own_levels(case)
    levels, clustering = _removing_group_effects(case, needed), []
    if case.rows.groups >= ENOUGH_CLUSTERS and case.config.covariance.type != "cluster":
        action = f"use standard errors clustered by {case.config.group}"
        caveat = "Cluster errors change the standard errors, not the coefficients."
        eases = "autocorrelation" if biased else None
        clustering = [Proposal(action, {"covariance": "cluster"}, caveat, eases=eases)]
    return [ladder for ladder in ((levels, clustering) if needed else (clustering, levels)) if ladder]
