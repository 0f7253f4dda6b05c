"""What the model says: one section for each question that applies to it."""

from auditor.analyses.extent import extent_of
from auditor.analyses.linear import LinearModel
from auditor.analyses.predictions import predict
from auditor.data.engines import Engine
from auditor.design.rows import Source
from auditor.diagnosis.case import Case
from auditor.results import Prediction, Section


def what_the_model_says(
    case: Case, engine: Engine, source: Source | None = None
) -> tuple[tuple[Section, ...], tuple[Prediction, ...]]:
    """`source` is the data that lags in the rows to predict continue from."""
    if not case.config.predict:
        return (), ()
    model = LinearModel.of(case.fit)
    section, predictions = predict(model, case.config, engine, extent_of(case.fit.design, model), source)
    return (section,), predictions
