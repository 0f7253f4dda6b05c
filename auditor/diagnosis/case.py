"""A model with everything that the checks need to judge it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditor import progress
from auditor.config import Config
from auditor.design.design import Design
from auditor.design.rows import Rows
from auditor.diagnosis.classical import Classical
from auditor.diagnosis.copies import Copies, find_copies, telling_columns
from auditor.diagnosis.row_harm import HeldRows, sort_held_rows
from auditor.diagnosis.sample import Focus, Sampler
from auditor.diagnosis.specimen import Specimen, lay_out
from auditor.diagnosis.sums import survey
from auditor.diagnosis.working import BUDGET, WorkingModel, grow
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

    def level(self, part: str) -> float:
        """This part's share of the false-alarm rate."""
        return BUDGET[part] * self.config.false_alarm_rate

    def with_covariance(self, fit: Fit, config: Config) -> "Case":
        """The covariance changes no residual, so the working model stands."""
        return replace(self, config=config, fit=fit)

    @cached_property
    def held(self) -> HeldRows:
        return sort_held_rows(self.specimen, self.working)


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
