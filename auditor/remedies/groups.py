"""Remedies for what the rows of a group share: cluster errors, or a level for each group."""

from collections.abc import Mapping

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

# Levels are dense columns, so a fit costs rows × groups². Only bias is worth many seconds of that.
_WORK, _WORK_FOR_BIAS = 3e8, 2e10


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


def _removing_group_effects(case: Case, biased: bool, errors: Mapping[str, str]) -> list[Proposal]:
    group, count = str(case.config.group), case.rows.groups
    if has_group_levels(case.specimen) or not (biased or case.working.correlation.within_group):
        return []
    caveat, absorbed = f"Each slope then describes changes within one {group}.", _fixed_within_groups(case)
    if absorbed:
        caveat += f" It is not recommended, since it leaves nothing to learn about {listed(absorbed)}."
    ending = ", with clustered standard errors" if errors else ""
    fits = count + case.fit.solution.rank <= MAX_COLUMNS
    if fits and case.rows.n * count**2 <= (_WORK_FOR_BIAS if biased else _WORK):
        terms = [t.parts for t in case.fit.encoding.terms if t.name in absorbed]
        action, formula = (
            f"give each {group} its own level",
            edited(case, [f"C({column(group).text})"], terms),
        )
    elif biased and case.config.order:
        action, formula = f"take differences within each {group}", differenced(case)
    else:
        return []
    changes = {"formula": formula, **errors}
    return [Proposal(action + ending, changes, caveat, advisable=not absorbed, eases="autocorrelation")]


def need_their_own_levels(case: Case) -> bool:
    """Where the groups overturn a conclusion, or differ and are too few for cluster errors."""
    few = case.rows.groups < ENOUGH_CLUSTERS and case.working.correlation.within_group > 0
    return few or group_bias.overturns(case, catalog.limits_of("autocorrelation", case.config))


def remedies(case: Case, biased: bool) -> list[Ladder]:
    if case.rows.groups < ENOUGH_CLUSTERS:
        return [ladder] if (ladder := _removing_group_effects(case, biased, {})) else []
    errors = {} if case.config.covariance.type == "cluster" else {"covariance": "cluster"}
    clustering = Proposal(
        f"use standard errors clustered by {case.config.group}",
        errors,
        "Cluster errors change the standard errors, not the coefficients.",
        eases="autocorrelation" if biased else None,
    )
    ladders = [[clustering] if errors else [], _removing_group_effects(case, biased, errors)]
    return list(reversed(ladders) if biased else ladders)
