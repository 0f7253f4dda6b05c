"""Puts the ruling and the provenance around an audit's results."""

from collections.abc import Iterable, Mapping

from auditor.config import Config
from auditor.data.table import Loaded
from auditor.deployed.stored import GivenModel
from auditor.monitor import gate, provenance
from auditor.results import (
    Assumption,
    Audit,
    Check,
    DataSummary,
    ModelSummary,
    Prediction,
    Remedy,
    RowsLeftOut,
    Section,
    Table,
)


def record(
    config: Config,
    data: DataSummary,
    model: ModelSummary,
    checks: Mapping[str, Check],
    stored: GivenModel,
    flagged_rows: Table,
    remedies: tuple[Remedy, ...],
    sections: tuple[Section, ...],
    predictions: tuple[Prediction, ...],
) -> Audit:
    ruling = gate.rule(checks, config)
    return Audit(
        status=ruling.status,
        headline=ruling.headline,
        trust=ruling.trust,
        gate=ruling.gate,
        provenance=provenance.describe(config),
        data=data,
        model=model,
        checks=ruling.checks,
        remedies=remedies,
        sections=sections,
        predictions=predictions,
        flagged_rows=flagged_rows,
        stored_model=stored.to_dict(),
    )


def data_summary(
    loaded: Loaded,
    used: int,
    left_out: Iterable[RowsLeftOut],
    notes: Iterable[Assumption],
    sample_rows: int | None,
) -> DataSummary:
    assumptions = (*loaded.assumptions, *notes)
    return DataSummary(
        source=loaded.source,
        sha256=loaded.sha256(),
        rows_read=sum(loaded.sizes),
        rows_used=used,
        left_out=tuple(left_out),
        assumptions=tuple(note.text for note in assumptions),
        sample_rows=sample_rows,
        notices=tuple(note.text for note in assumptions if note.changes_rows),
    )
