"""Checks a config against its data without fitting, and says what would be audited."""

from auditor.analyses.shrinkage import require_scikit_learn
from auditor.checks import catalog
from auditor.checks.specification import expected_column
from auditor.config import Config
from auditor.data.engines import Engine, open_engine
from auditor.design.design import Design
from auditor.design.rows import describe_left_out
from auditor.pipeline.training import prepare
from auditor.wording import counted


def validate(config: Config) -> list[str]:
    catalog.validate_settings(config)
    require_scikit_learn(config.challengers)
    with open_engine(config.engine) as engine:
        design, lines = (_given if config.frozen or config.coefficients else _fitted)(config, engine)
    for name in config.expect:
        expected_column(design.encoding, name)
    return list(filter(None, lines))


def _size(design: Design, read: int) -> str:
    coefficients = counted(len(design.encoding.names), "coefficient")
    return f"{design.encoding.formula.text}: {counted(design.n, 'row')} of {read:,}, {coefficients}."


def _fitted(config: Config, engine: Engine) -> tuple[Design, list[str]]:
    training = prepare(config, engine)
    design, loaded = training.design, training.loaded
    lines = [_size(design, sum(loaded.sizes)), describe_left_out(training.left_out)]
    lines += [note.text for note in (*loaded.assumptions, *training.whole.assumptions)]
    if config.holdout:
        from auditor.deployed.holdout import open_holdout
        from auditor.deployed.model import FrozenModel
        from auditor.deployed.stored import GivenModel

        unfitted = FrozenModel.of(GivenModel.of(design, config, [None] * len(design.encoding.names)))
        new = open_holdout(unfitted, config, engine, training.held, design.spec)
        tested = f"{counted(new.scored.n, 'held-out row')} can be scored." if new.scored else new.why_unscored
        lines += [tested, *(note.text for note in new.assumptions)]
    return design, lines


def _given(config: Config, engine: Engine) -> tuple[Design, list[str]]:
    from auditor.deployed.intake import open_given

    loaded, new = open_given(config, engine)
    design = new.scored or new.described
    plan = "The model will be scored as it is, not refitted." if new.scored else new.why_unscored
    left_out = describe_left_out(design.rows.left_out)
    notes = [note.text for note in (*loaded.assumptions, *new.assumptions)]
    return design, [_size(design, sum(loaded.sizes)), plan, left_out, *notes]
