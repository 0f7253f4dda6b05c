"""The fitted model and its summary."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.config import Config
from auditor.design.design import Design
from auditor.design.encoding import Encoding, TermColumns
from auditor.design.scans import Scan
from auditor.fit.ar1 import prais_winsten
from auditor.fit.covariance import Uncertainty, uncertainty
from auditor.fit.huber import huber
from auditor.fit.solution import Solution, least_squares
from auditor.results import Coefficient, ModelSummary, TermTest
from auditor.stats import qr
from auditor.stats.tails import f_tail, t_bound, t_two_sided


@dataclass(frozen=True)
class Fit:
    """`names`, `estimates` and `covariance` cover the kept columns only."""

    design: Design
    solution: Solution
    effects: Floats  # the chosen estimator's, in the solution's basis
    uncertainty: Uncertainty
    estimator: str

    @property
    def encoding(self) -> Encoding:
        return self.design.encoding

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.encoding.names[index] for index in self.solution.kept)

    @cached_property
    def aliased(self) -> tuple[str, ...]:
        kept = set(self.solution.kept.tolist())
        return tuple(name for index, name in enumerate(self.encoding.names) if index not in kept)

    @cached_property
    def estimates(self) -> Floats:
        return self.solution.coefficients(self.effects)

    @cached_property
    def covariance(self) -> Floats:
        bread = self.solution.to_coefficients
        return bread @ self.uncertainty.matrix @ bread.T

    @cached_property
    def errors(self) -> Floats:
        return np.sqrt(np.maximum(np.diag(self.covariance), 0))

    @property
    def rss(self) -> float:
        shift = self.effects - self.solution.effects
        return float(self.solution.rss + shift @ shift)

    @property
    def rse(self) -> float:
        return math.sqrt(self.rss / self.solution.df)

    @property
    def total(self) -> float:
        """The sum of squares about the mean; without an intercept, about zero."""
        solution = self.solution
        return solution.rss + float((solution.effects[int(self.encoding.formula.intercept) :] ** 2).sum())

    @property
    def r2(self) -> float:
        return 1 - self.rss / self.total if self.total else 1.0

    def places(self, term: TermColumns) -> Ints:
        """Where the term's columns are among the kept ones."""
        return np.arange(*np.searchsorted(self.solution.kept, [term.start, term.columns.stop]))

    @cached_property
    def measured_basis(self) -> Floats:
        """Takes the centred design to an orthonormal basis of its terms without factors.

        Empty where leverage in it would say nothing new.
        """
        encoding, solution = self.encoding, self.solution
        measured = [
            self.places(term) for term in encoding.terms if encoding.factors.keys().isdisjoint(term.parts)
        ]
        if not encoding.factors or not encoding.formula.intercept or sum(map(len, measured)) < 2:
            return np.zeros((0, len(encoding.names)))
        places = np.concatenate([[0], *measured])
        matrix = np.zeros((len(places), len(encoding.names)))
        matrix[:, solution.kept[places]] = np.linalg.inv(qr.triangle(solution.r[:, places].T)).T
        return matrix

    def wald(self, places: Ints) -> tuple[float | None, float | None]:
        """The F statistic and p-value for these coefficients all being zero, under the chosen covariance."""
        return self.wald_along(self.solution.r_inverse[places])

    def wald_along(self, contrasts: Floats) -> tuple[float | None, float | None]:
        """The same for independent combinations of the effects, one a row."""
        if not len(contrasts) or self.solution.perfect:
            return None, None
        directions = np.linalg.qr(contrasts.T).Q
        spread = directions.T @ self.uncertainty.matrix @ directions
        unit = np.trace(spread) / len(contrasts)
        root = qr.inverse_root(spread / unit, 1e-12) if unit > 0 else np.empty(0)
        if len(root) < len(contrasts):  # fewer clusters than coefficients
            return None, None
        f = float(((root @ directions.T @ self.effects) ** 2).sum() / unit / len(contrasts))
        return f, f_tail(f, len(contrasts), self.uncertainty.df)

    @cached_property
    def coefficients(self) -> tuple[Coefficient, ...]:
        found = {}
        reach = t_bound(0.05, self.uncertainty.df)
        for index, estimate, se in zip(
            self.solution.kept, self.estimates.tolist(), self.errors.tolist(), strict=True
        ):
            name = self.encoding.names[index]
            found[index] = Coefficient(name, estimate)
            if se > 0 and not self.solution.perfect:
                p = float(t_two_sided(estimate / se, self.uncertainty.df))
                found[index] = Coefficient(
                    name, estimate, se, estimate / se, p, estimate - reach * se, estimate + reach * se
                )
        return tuple(found.get(index) or Coefficient(name) for index, name in enumerate(self.encoding.names))


def solve_model(design: Design, config: Config) -> Solution:
    return prais_winsten(design) if config.estimator == "ar1" else least_squares(design)


def fit_model(
    design: Design, config: Config, solution: Solution | None = None, scan: Scan | None = None
) -> Fit:
    """`solution` saves the pass when the design has been solved already. `scan` makes the covariance's."""
    solution = solution or solve_model(design, config)
    robust = huber(design, solution) if config.estimator == "huber" and not solution.perfect else None
    effects = solution.effects + robust.shift if robust else solution.effects
    spread = uncertainty(design, solution, config.covariance, robust, scan or design.scan)
    return Fit(design, solution, effects, spread, config.estimator)


def summarise(fit: Fit, config: Config, log_weights: float) -> ModelSummary:
    """`log_weights` is Σ log w, which the likelihood of a weighted fit needs."""
    solution, formula = fit.solution, fit.encoding.formula
    n, first = solution.n, int(formula.intercept)
    r2, rse = fit.r2, fit.rse
    constant, response = solution.moments[:, 0 if first else -1], solution.moments[:, len(fit.encoding.names)]
    mean = float(constant @ response / (constant @ constant) + solution.encoder.centre[-1])
    yardstick = (
        mean > rse and not config.weights and formula.response.kind == "column" and not formula.offsets
    )
    deviance = None
    if not solution.perfect and fit.estimator != "huber":
        deviance = n * (math.log(2 * math.pi * fit.rss / n) + 1) - log_weights + solution.log_determinant
    parameters = solution.rank + 1 + (fit.estimator == "ar1")
    f, f_p = fit.wald(np.arange(first, solution.rank))
    return ModelSummary(
        formula=config.formula or formula.text,
        response=formula.response.label,
        estimator=fit.estimator,
        covariance=fit.uncertainty.name,
        n=n,
        df_resid=solution.df,
        rse=rse,
        rse_share=rse / mean if yardstick else None,
        r2=r2,
        adj_r2=1 - (1 - r2) * (n - first) / solution.df,
        f=f,
        f_p=f_p,
        aic=None if deviance is None else deviance + 2 * parameters,
        bic=None if deviance is None else deviance + math.log(n) * parameters,
        aliased=fit.aliased,
        coefficients=fit.coefficients,
        terms=tuple(
            TermTest(t.name, len(fit.places(t)), *fit.wald(fit.places(t))) for t in fit.encoding.terms
        ),
        weights=config.weights,
        rho=solution.rho if fit.estimator == "ar1" else None,
    )
