"""An audit from end to end: config, data, design, fit, checks, remedies, record."""

from auditor import progress
from auditor.analyses.sections import what_the_model_says
from auditor.analyses.shrinkage import require_scikit_learn
from auditor.checks import catalog, verdicts
from auditor.checks.flagged_rows import flagged_rows
from auditor.config import Config
from auditor.data.engines import Engine, open_engine
from auditor.deployed.stored import store
from auditor.diagnosis.case import examine
from auditor.fit.model import summarise
from auditor.pipeline.record import record
from auditor.pipeline.training import prepare
from auditor.pipeline.validation import validate
from auditor.remedies.search import try_remedies
from auditor.results import Audit

__all__ = ["run_audit", "validate"]


def run_audit(config: Config) -> Audit:
    catalog.validate_settings(config)
    require_scikit_learn(config.challengers)
    with open_engine(config.engine) as engine:
        if config.frozen or config.coefficients:
            from auditor.pipeline.frozen import audit_frozen

            return audit_frozen(config, engine)
        return _audit_fit(config, engine)


def _audit_fit(config: Config, engine: Engine) -> Audit:
    training = prepare(config, engine)
    case, classical = examine(training.design, config)
    with progress.stage("Trying remedies"):
        remedies = try_remedies(case, verdicts.judge(case), training.source, training.loaded)
    checks = verdicts.with_evidence(case, classical, remedies.checks, remedies.cause_of)
    stored = store(case, checks)
    on_holdout, notes = training.back_test(stored, engine)
    sections, predictions = what_the_model_says(case, engine, training.whole)
    return record(
        config,
        training.summary(case, notes),
        summarise(case.fit, config, float(classical.sums.totals["log_weights"][0])),
        checks | on_holdout,
        stored,
        flagged_rows(case, checks),
        remedies.tried,
        sections,
        predictions,
    )
