"""An audit from end to end: config, data, design, fit, checks, remedies, record."""

from auditor import progress
from auditor.analyses.sections import what_the_model_says
from auditor.checks import catalog, verdicts
from auditor.checks.flagged_rows import flagged_rows
from auditor.config import Config
from auditor.data.engines import open_engine
from auditor.data.load import load
from auditor.data.table import Loaded
from auditor.deployed.stored import store
from auditor.design.design import Design, build_design
from auditor.design.rows import Source, describe_left_out, open_source
from auditor.design.spec import read_spec, request_for
from auditor.diagnosis.case import Case, examine
from auditor.fit.model import fit_model, summarise
from auditor.monitor import gate, provenance
from auditor.remedies.search import try_remedies
from auditor.results import Audit, DataSummary
from auditor.wording import counted


def run_audit(config: Config) -> Audit:
    catalog.validate_settings(config)
    with open_engine(config.engine) as engine:
        loaded = load(config.data, request_for(config), engine, config.folder)
        source, design = _design(loaded, config)
        with progress.stage("Fitting"):
            fit = fit_model(design, config)
        case, classical = examine(fit, config)
        with progress.stage("Trying remedies"):
            checks, remedies = try_remedies(case, verdicts.judge(case), source, loaded)
        checks = verdicts.with_evidence(case, classical, checks)
        sections, predictions = what_the_model_says(case, engine, source)
        ruling = gate.rule(checks, config)
        return Audit(
            status=ruling.status,
            headline=ruling.headline,
            trust=ruling.trust,
            gate=ruling.gate,
            provenance=provenance.describe(config),
            data=_data_summary(loaded, case),
            model=summarise(fit, config, float(classical.sums.totals["log_weights"][0])),
            checks=ruling.checks,
            remedies=remedies,
            sections=sections,
            predictions=predictions,
            flagged_rows=flagged_rows(case, checks),
            stored_model=store(case, checks).to_dict(),
        )


def validate(config: Config) -> list[str]:
    """Checks the config against the data without fitting, and says what would be fitted."""
    catalog.validate_settings(config)
    with open_engine(config.engine) as engine:
        loaded = load(config.data, request_for(config), engine, config.folder)
        design = _design(loaded, config)[1]
    size = f"{counted(design.n, 'row')} of {sum(loaded.sizes):,}, {counted(len(design.encoding.names), 'coefficient')}"
    return [
        *filter(None, [f"{design.encoding.formula.text}: {size}.", describe_left_out(design.rows.left_out)]),
        *loaded.assumptions,
    ]


def _design(loaded: Loaded, config: Config) -> tuple[Source, Design]:
    spec = read_spec(config, loaded.kinds)
    with progress.stage("Preparing the rows"):
        source = open_source(loaded, spec, config)
        return source, build_design(source, spec, config)


def _data_summary(loaded: Loaded, case: Case) -> DataSummary:
    return DataSummary(
        source=loaded.source,
        sha256=loaded.sha256(),
        rows_read=sum(loaded.sizes),
        rows_used=case.rows.n,
        left_out=case.rows.left_out,
        assumptions=loaded.assumptions,
        sample_rows=None if case.specimen.sample.complete else len(case.specimen),
    )
