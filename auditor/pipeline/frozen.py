"""The audit of a model that is given, not fitted: config, model, data, scores, checks, record."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from auditor.analyses.extent import Extent
from auditor.analyses.linear import LinearModel
from auditor.analyses.predictions import predict
from auditor.config import Config
from auditor.data.engines import Engine
from auditor.data.frame import Frame, spelled
from auditor.deployed.accuracy import Accuracy
from auditor.deployed.intake import NewData, open_given
from auditor.deployed.stored import GivenModel
from auditor.design.functions import columns_of
from auditor.design.sequence import numbers
from auditor.pipeline.in_sample import judge_in_sample
from auditor.pipeline.new_data import accuracy_on, judge_new_data
from auditor.pipeline.record import data_summary, record
from auditor.pipeline.refit import against_expectation, checks_of_the_fit
from auditor.results import (
    Audit,
    Cell,
    CellKind,
    Check,
    Coefficient,
    ModelSummary,
    Prediction,
    Section,
    Table,
    TermTest,
)


def audit_frozen(config: Config, engine: Engine) -> Audit:
    loaded, new = open_given(config, engine)
    design = new.scored or new.described
    accuracy = accuracy_on(new)
    summary = _summary(new, accuracy, config)
    if accuracy and config.row_origin not in ("new", "likely new"):
        checks = judge_in_sample(new, accuracy, loaded, summary.coefficients)
    else:
        checks = judge_new_data(new, accuracy) | checks_of_the_fit(new)
        checks |= against_expectation(new, summary.coefficients)
    sample = accuracy.scores.sample if accuracy else None
    sampled = len(sample.frame) if sample and not sample.complete else None
    return record(
        new.config.model_copy(update={"formula": summary.formula, "weights": config.weights}),
        data_summary(loaded, design.n, design.rows.left_out, new.assumptions, sampled),
        summary,
        checks,
        new.model.given or GivenModel.of(design, config, new.model.estimates.tolist()),
        _flagged_rows(new, checks),
        (),
        *_predicted(new, engine),
    )


def _summary(new: NewData, accuracy: Accuracy | None, config: Config) -> ModelSummary:
    """The coefficients and their tests are those of training; the error and R² are those of these rows."""
    model, stored, design = new.model, new.model.stored, new.scored or new.described
    encoding, given = model.encoding, model.estimates.tolist()
    coefficients, terms = tuple(map(Coefficient, encoding.names, given)), list[TermTest]()
    if stored:
        fit = model.as_fit(design)
        coefficients = tuple(replace(c, estimate=stored.coefficients[c.name]) for c in fit.coefficients)
        terms = [TermTest(t.name, len(fit.places(t)), *fit.wald(fit.places(t))) for t in encoding.terms]
    return ModelSummary(
        formula=model.given.formula if model.given else config.formula or encoding.formula.text,
        response=encoding.formula.response.label,
        estimator=stored.estimator if stored else "unknown",
        covariance=stored.covariance_name if stored else "unknown",
        n=design.n,
        df_resid=design.n,
        rse=accuracy.scores.moments.rmse if accuracy else None,
        rse_share=None,
        r2=accuracy.r2 if accuracy else None,
        adj_r2=None,
        f=None,
        f_p=None,
        aic=None,
        bic=None,
        aliased=tuple(c.name for c in coefficients if c.estimate is None),
        coefficients=coefficients,
        terms=tuple(terms),
        weights=model.weights.label if model.weights else None,
        rho=stored.rho if stored and stored.estimator == "ar1" else None,
        frozen=True,
    )


def _linear(new: NewData) -> LinearModel:
    model = new.model
    if model.stored:
        return LinearModel.of(model.as_fit(new.described))
    return LinearModel(model.encoding, model.estimates, weights=model.weights)


def _predicted(new: NewData, engine: Engine) -> tuple[tuple[Section, ...], tuple[Prediction, ...]]:
    if not new.config.predict:
        return (), ()
    config, stored, extent = new.config, new.model.stored, None
    if stored:
        profile = stored.profile
        measured = profile.measured_leverage or 0.0, new.model.as_fit(new.described).measured_basis
        extent = Extent(profile.ranges, profile.leverage, profile.weights, measured)
        config = config.model_copy(
            update={"covariance": config.covariance.model_copy(update={"type": stored.covariance_type})}
        )
    section, predictions = predict(_linear(new), config, engine, extent, new.source)
    return (section,), predictions


def _named(frame: Frame, rows: list[int]) -> Frame:
    return frame.copied(np.flatnonzero(np.isin(frame.rows, rows)))


def _flagged_rows(new: NewData, checks: Mapping[str, Check]) -> Table:
    """The rows that any check names, with the frozen model's own prediction and miss."""
    rows = list(dict.fromkeys(row for check in checks.values() for row in check.rows))
    config, encoding, design = new.config, new.model.encoding, new.described
    frame = design.rows.tails[0][:0]
    if rows:
        frame = Frame.concat(list(design.rows.parts.map(partial(_named, rows=rows))))
        frame = frame[np.argsort([rows.index(row) for row in frame.rows.tolist()])]
    named: list[Cell] = [
        " ".join(n for n, c in checks.items() if row in c.rows) for row in frame.rows.tolist()
    ]
    columns: list[tuple[str, CellKind, list[Cell]]] = [
        ("row", "row", frame.rows.tolist()),
        ("checks", "text", named),
    ]
    keys = [name for name in (config.id, config.group, config.order) if name]
    for name in dict.fromkeys([*keys, *columns_of(*design.spec.expressions)]):
        if (kind := encoding.scope.kinds[name]) == "number" and name not in keys:
            columns.append((name, "number", _known(numbers(frame, name).tolist())))
        else:
            columns.append((name, "text", [*spelled(frame.columns[name], kind)]))
    fitted = new.model.estimates @ encoding.matrix(frame) + encoding.offset(frame) if rows else np.empty(0)
    residuals = encoding.scope.numbers(encoding.formula.response, frame) - fitted
    columns += [
        ("fitted", "number", _known(fitted.tolist())),
        ("residual", "number", _known(residuals.tolist())),
    ]
    header = tuple((name, kind) for name, kind, _ in columns)
    return Table("Flagged rows", header, tuple(zip(*(cells for _, _, cells in columns), strict=True)))


def _known(values: list[float]) -> list[Cell]:
    return [value if np.isfinite(value) else None for value in values]
