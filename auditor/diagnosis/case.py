"""A model with everything that the checks need to judge it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditor import progress
from auditor.config import Config
from auditor.design.design import Design
from auditor.design.functions import columns_of
from auditor.design.rows import Rows
from auditor.design.sequence import shifts_in
from auditor.diagnosis.budget import Part, levels_for
from auditor.diagnosis.classical import Classical
from auditor.diagnosis.codes import Code, likely_codes
from auditor.diagnosis.copies import Copies, find_copies, telling_columns
from auditor.diagnosis.influence import Deletions
from auditor.diagnosis.row_harm import HeldRows, sort_held_rows
from auditor.diagnosis.sample import Focus, Sampler
from auditor.diagnosis.specimen import Specimen, lay_out
from auditor.diagnosis.sums import survey
from auditor.diagnosis.within import Contrast, within_contrasts
from auditor.diagnosis.working import WorkingModel, grow
from auditor.fit.model import Fit, fit_model, solve_model


@dataclass(frozen=True, eq=False)
class Case:
    config: Config
    fit: Fit
    rows: Rows  # of the whole data, even where the fit is to a sample
    specimen: Specimen
    copies: Copies
    working: WorkingModel

    @classmethod
    def of(cls, specimen: Specimen, rows: Rows, copies: Copies) -> "Case":
        return cls(specimen.config, specimen.fit, rows, specimen, copies, grow(specimen, ~copies.rows))

    def level(self, part: Part) -> float:
        """This part's share of the false-alarm rate."""
        return levels_for(self.specimen)[part]

    def with_covariance(self, fit: Fit, config: Config) -> "Case":
        """The covariance changes no residual, so the working model stands."""
        return replace(self, config=config, fit=fit)

    @cached_property
    def codes(self) -> list[Code]:
        return likely_codes(self.specimen)

    @cached_property
    def held(self) -> HeldRows:
        return sort_held_rows(self.specimen, self.working)

    @cached_property
    def has_lagged_response(self) -> bool:
        formula = self.fit.encoding.formula
        return bool(set(columns_of(*shifts_in(formula.parts))) & set(columns_of(formula.response)))

    @cached_property
    def contrasts(self) -> list[Contrast]:
        """A lagged response is biased within groups too, and AR(1) errors already lean on the changes."""
        if self.has_lagged_response or self.fit.estimator == "ar1":
            return []
        return within_contrasts(self.specimen, self.working)

    @cached_property
    def deletions(self) -> Deletions:
        return Deletions(self.specimen, self.working)


def classical_of(case: Case) -> Classical:
    """For a remedy's trial, which was examined without them."""
    solution = case.fit.solution
    sums = survey(case.fit.design, solution, (), Sampler(solution.n, solution.rank), True).result()
    return Classical(solution, sums, case.specimen.sample)


def examine(
    design: Design, config: Config, classical: bool = True, focus: Focus | None = None
) -> tuple[Case, Classical]:
    """Fits the model and gathers the evidence. Without `classical`, only what verdicts need."""
    with progress.stage("Fitting"):
        solution = solve_model(design, config)
    many_levels = any(len(factor.levels) > 8 for factor in design.encoding.factors.values())
    sampler = Sampler(solution.n, solution.rank, focus, many_levels)
    with progress.stage("Checking every row"):
        pending = survey(design, solution, telling_columns(config), sampler, classical)
        fit = fit_model(design, config, solution, pending.scan)
        sums = pending.result()
    sample = sampler.finish(sums.draw)
    specimen = lay_out(fit, config, sample)
    copies = (
        Copies(np.zeros(len(specimen), bool))
        if solution.perfect
        else find_copies(specimen, sums.fingerprints)
    )
    return Case.of(specimen, fit.design.rows, copies), Classical(solution, sums, sample)
