"""Each readable coefficient beside the one that its predictor gets in a regression by itself."""

from dataclasses import dataclass

import numpy as np

from auditor.analyses.linear import Estimates
from auditor.analyses.subject import Subject, Variable
from auditor.arrays import Floats, Ints
from auditor.stats import qr

_MOST_LEVELS = 4  # a longer factor has a plot of its own


@dataclass(frozen=True)
class Slopes:
    """One entry a coefficient. A factor counts only where each column compares a level with the reference."""

    variables: tuple[Variable, ...]
    names: tuple[str, ...]
    places: Ints  # among the kept columns
    adjusted: Estimates
    alone: Estimates  # by least squares, so with intervals only where the model's are classical too

    @classmethod
    def of(cls, subject: Subject) -> "Slopes":
        fit, overlap = subject.fit, subject.overlap
        readable = [variable for variable in subject.variables if _is_readable(subject, variable)]
        blocks = [fit.places(variable.terms[0]) for variable in readable]
        places = np.concatenate([np.empty(0, int), *blocks])
        value, se, df = np.hstack([np.empty((3, 0)), *(_alone(subject, block) for block in blocks)])
        value, se = value * overlap.to_units[places], se * overlap.to_units[places]
        valid = subject.classical and fit.estimator == "ols"
        return cls(
            tuple(variable for variable, block in zip(readable, blocks, strict=True) for _ in block),
            tuple(fit.names[place] for place in places),
            places,
            Estimates.of(fit.estimates[places], fit.errors[places], fit.uncertainty.df),
            Estimates.of(value, se if valid else se * np.nan, df),
        )


def _is_readable(subject: Subject, variable: Variable) -> bool:
    if variable.aliased or variable.role not in ("slope", "factor") or len(variable.terms) > 1:
        return False
    term = variable.terms[0]
    factor = subject.fit.encoding.factors.get(term.parts[0])
    return not factor or not (factor.sum_coded or term.indicators[0] or len(factor.levels) > _MOST_LEVELS)


def _alone(subject: Subject, places: Ints) -> Floats:
    """Standardized coefficients, their errors and degrees of freedom, with only a constant beside them."""
    columns, response = subject.overlap.standardised[:, places], subject.overlap.standardised[:, -1]
    if len(places) == 1:
        inverse = np.ones((1, 1))
    else:
        root = qr.inverse_root(columns.T @ columns)
        inverse = root.T @ root
    estimates = inverse @ (response @ columns)
    left = response - columns @ estimates
    df = max(subject.fit.solution.n - len(places) - 1, 1)
    return np.array([estimates, np.sqrt(inverse.diagonal() * (left @ left / df)), np.full(len(places), df)])
