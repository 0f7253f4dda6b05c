"""Refits a changed config and judges it again, by the same code as the audit itself."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from auditor.checks import verdicts
from auditor.config import Config
from auditor.config.schema import missing_by_column
from auditor.data.frame import Frame, Labels
from auditor.data.parts import Held
from auditor.data.types.drafts import without_codes
from auditor.design.design import Design, build_design
from auditor.design.expressions import slot, underlying_column
from auditor.design.functions import requirements_of
from auditor.design.rows import select_rows
from auditor.design.sequence import shifts_in
from auditor.design.source import Source
from auditor.design.spec import read_spec
from auditor.diagnosis.case import Case, examine
from auditor.diagnosis.copies import Copies, find_copies
from auditor.diagnosis.held_rows import outlier_bound
from auditor.diagnosis.specimen import lay_out
from auditor.errors import AuditError
from auditor.fit.model import fit_model
from auditor.remedies.proposal import Proposal
from auditor.results import SEVERITY, Check

OF_ROWS = frozenset({"leverage", "outliers"})
_CLEARLY_SMALLER = 0.7


@dataclass(frozen=True, eq=False)
class Trial:
    steps: tuple[Proposal, ...]
    case: Case
    checks: Mapping[str, Check]
    sampled: bool = False  # fitted to the sample only

    @property
    def changes(self) -> dict[str, Any]:
        return changes_of(self.steps)

    @cached_property
    def flagged(self) -> set[str]:
        return {name for name, check in self.checks.items() if check.flagged}

    def clears(self, name: str) -> bool:
        """A check that can no longer be assessed has not been cleared."""
        check = self.checks[name]
        return not check.flagged and not (check.status == "skipped" and check.applicable)

    def blamed(self, name: str) -> set[int]:
        """The numbers of all the rows behind a finding. The check lists only the worst."""
        if name not in self.flagged & OF_ROWS:
            return set()
        case = self.case
        strays = case.held.remote if name == "leverage" else case.held.ordinary
        return {*self.checks[name].rows, *case.specimen.sample.frame.rows[strays].tolist()}

    def removes(self, name: str, before: "Trial") -> bool:
        """Clears it, and leaves its worst rows ordinary: blamed by no check, and within a 5% bound."""
        if name not in OF_ROWS or not self.clears(name):
            return self.clears(name)
        worst, case = before.checks[name].rows[:3], self.case
        sizes = np.abs(case.working.surprises[np.isin(case.specimen.sample.frame.rows, worst)])
        odd = sizes > outlier_bound(0.05, case.specimen.n, case.working.regression.df - 1)
        return not odd.any() and all(self.blamed(other).isdisjoint(worst) for other in OF_ROWS)

    def mends(self, name: str, before: "Trial") -> bool:
        """Whether the finding is gone or clearly less grave, or a step has done its part of it."""
        now, then = self.checks[name], before.checks[name]
        if not now.flagged:
            return self.clears(name)
        milder = SEVERITY[now.status] < SEVERITY[then.status] or now.size < _CLEARLY_SMALLER * then.size
        return milder or any(step.eases == name for step in self.steps)


def changes_of(steps: tuple[Proposal, ...]) -> dict[str, Any]:
    return {key: value for step in steps for key, value in step.changes.items()}


def _without_codes(frame: Frame, codes: Mapping[str, Sequence[str]]) -> Frame:
    coded = {name: values for name, values in frame.columns.items() if name in codes}
    return frame.including(
        {n: without_codes(v, codes[n]) for n, v in coded.items() if not isinstance(v, Labels)}
    )


@dataclass(frozen=True)
class Bench:
    audited: Trial  # the user's own model
    source: Source
    _done: dict[str, Trial | None] = field(default_factory=dict)

    @property
    def runs(self) -> int:
        return len(self._done)

    def attempt(self, start: Trial, proposal: Proposal) -> Trial | None:
        return self.run(
            (*start.steps, proposal), start if proposal.changes.keys() == {"covariance"} else None
        )

    def run(self, steps: tuple[Proposal, ...], same_fit: Trial | None = None) -> Trial | None:
        """None if the changed model cannot be fitted. `same_fit` differs from it only in the covariance."""
        key = json.dumps(changes_of(steps), sort_keys=True)
        if key not in self._done:
            try:
                self._done[key] = self._run(steps, same_fit)
            except AuditError:
                self._done[key] = None
        return self._done[key]

    def _run(self, steps: tuple[Proposal, ...], start: Trial | None) -> Trial:
        config = self.audited.case.config.changed(changes_of(steps))
        if start:
            start = (
                start
                if start.sampled or self.audited.case.specimen.sample.complete
                else self.on_sample(start)
            )
            fit = start.case.fit
            case = start.case.with_covariance(fit_model(fit.design, config, fit.solution), config)
            return Trial(steps, case, verdicts.judge(case), start.sampled)
        if self.audited.case.specimen.sample.complete:
            return self.on_all_rows(steps)
        case = self._sampled_case(config)
        return Trial(steps, case, verdicts.judge(case), True)

    def on_all_rows(self, steps: tuple[Proposal, ...]) -> Trial:
        audited = self.audited.case
        config = audited.config.changed(changes_of(steps))
        if changes_of(steps).keys() == {"covariance"}:
            case = audited.with_covariance(
                fit_model(audited.fit.design, config, audited.fit.solution), config
            )
        else:
            design = self._design(config)
            case = examine(design, config, classical=False)[0]
        return Trial(steps, case, verdicts.judge(case))

    def _design(self, config: Config) -> Design:
        """A formula that only reshapes the same columns keeps the same rows, which spares a pass."""
        audited, scope = self.audited.case, self.source.scope
        old, new = audited.fit.design.spec, read_spec(config, scope.kinds)
        factors = {part for part in new.formula.parts if scope.is_factor(part)}
        same_inputs = set(requirements_of(*new.expressions)) == set(requirements_of(*old.expressions))
        same_rules = new.weights == old.weights and all(
            getattr(config, key) == getattr(audited.config, key) for key in ("exclude", "missing")
        )
        same_rows = same_inputs and same_rules and factors == audited.rows.levels.keys()
        return build_design(
            self._marked(self.source, config), new, config, audited.rows if same_rows else None
        )

    def _marked(self, source: Source, config: Config) -> Source:
        """As it would have been read under the config's `missing`."""
        if config.missing == self.audited.case.config.missing:
            return source
        lags = shifts_in(self.audited.case.fit.design.spec.expressions)
        cells = missing_by_column(config.missing)
        by_slot = cells | {slot(lag): cells.get(underlying_column(lag) or "", ()) for lag in lags}
        return replace(source, parts=source.parts.derive(partial(_without_codes, codes=by_slot)))

    def on_sample(self, trial: Trial) -> Trial:
        """The same model fitted to the sample, to set beside other trials there. Its diagnosis stands."""
        key = "sample" + json.dumps(trial.changes, sort_keys=True)
        if key not in self._done:
            case = trial.case
            sample = case.specimen.sample
            source = Source(Held([sample.frame[sample.searchable]]), self.source.scope, 0)
            fit = fit_model(build_design(source, case.fit.design.spec, case.config), case.config)
            same = fit.names == case.fit.names
            self._done[key] = (
                Trial(trial.steps, case.with_covariance(fit, case.config), trial.checks, True)
                if same
                else trial
            )
        return self._done[key] or trial

    def _sampled_case(self, config: Config) -> Case:
        audited, scope = self.audited.case, self.source.scope
        spec = read_spec(config, scope.kinds)
        rows = select_rows(
            self._marked(Source(Held([audited.specimen.sample.frame]), scope, 0), config), spec, config
        )
        frame = Frame.concat(list(rows.parts.map(lambda part: part)))
        searchable = audited.specimen.sample.carried_to(frame).searchable
        fit = fit_model(build_design(Source(Held([frame[searchable]]), scope, 0), spec, config), config)
        known = np.all([fit.encoding.codes(part, frame) >= 0 for part in fit.encoding.factors], axis=0)
        sample = audited.specimen.sample.carried_to(frame if known.all() else frame[known])
        specimen = lay_out(fit, config, sample, trial_of=audited.specimen)
        copies = (
            find_copies(specimen, None) if audited.copies.share else Copies(np.zeros(len(specimen), bool))
        )
        if audited.copies.share:
            copies = Copies(copies.rows, audited.copies.share, audited.copies.narrowing)
        return Case.of(specimen, audited.rows, copies)
