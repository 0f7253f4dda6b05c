"""The rows that a model is fitted to, and those that are held out to test it."""

from dataclasses import dataclass

from auditor import progress
from auditor.config import Config
from auditor.data.engines import Engine
from auditor.data.load import load
from auditor.data.table import Loaded
from auditor.deployed.stored import StoredModel
from auditor.design.design import Design, build_design
from auditor.design.source import Source, open_source
from auditor.design.spec import read_spec, request_for
from auditor.diagnosis.case import Case
from auditor.errors import AuditError
from auditor.pipeline.record import data_summary
from auditor.results import Assumption, Check, DataSummary, RowsLeftOut

HELD_OUT = "held out for testing"


@dataclass(frozen=True)
class Training:
    config: Config
    loaded: Loaded
    whole: Source
    source: Source  # without the held-out rows
    held: Source | None
    design: Design

    @property
    def left_out(self) -> tuple[RowsLeftOut, ...]:
        held = (RowsLeftOut(HELD_OUT, self.held.rows_read),) if self.held else ()
        return (*held, *self.design.rows.left_out)

    def summary(self, case: Case, notes: tuple[Assumption, ...]) -> DataSummary:
        sampled = None if case.specimen.sample.complete else len(case.specimen)
        return data_summary(
            self.loaded, self.design.n, self.left_out, (*self.whole.assumptions, *notes), sampled
        )

    def back_test(
        self, stored: StoredModel, engine: Engine
    ) -> tuple[dict[str, Check], tuple[Assumption, ...]]:
        """The checks of the holdout, if there is one, and what was assumed about it."""
        if not self.config.holdout:
            return {}, ()
        from auditor.pipeline.new_data import back_test

        return back_test(stored, self.config, engine, self.held, self.design.spec)


def prepare(config: Config, engine: Engine) -> Training:
    loaded = load(config.to_read(config.data), request_for(config), engine, config.folder)
    spec = read_spec(config, loaded.kinds)
    with progress.stage("Preparing the rows"):
        whole = open_source(loaded, spec, config)
        if not config.holdout or config.holdout.data:
            return Training(config, loaded, whole, whole, None, build_design(whole, spec, config))
        from auditor.deployed.holdout import split

        source, held = split(whole, spec, config)
        try:
            return Training(config, loaded, whole, source, held, build_design(source, spec, config))
        except AuditError as error:
            raise AuditError(f"With {held.rows_read:,} of the rows held out: {error}") from None
