"""What the model says: one section for each question that applies to it."""

from auditor.analyses.challengers import challengers
from auditor.analyses.curves import curves
from auditor.analyses.effects import effects
from auditor.analyses.extent import extent_of
from auditor.analyses.factors import factors
from auditor.analyses.interactions import interactions
from auditor.analyses.predictions import predict
from auditor.analyses.profile import Profile
from auditor.analyses.relationship import accuracy, relationship
from auditor.analyses.subject import Subject
from auditor.analyses.subsets import subsets
from auditor.analyses.validation import Validation
from auditor.analyses.valley import valley
from auditor.data.engines import Engine
from auditor.design.source import Source
from auditor.diagnosis.case import Case
from auditor.results import Prediction, Section


def what_the_model_says(
    case: Case, engine: Engine, source: Source | None = None
) -> tuple[tuple[Section, ...], tuple[Prediction, ...]]:
    """`source` is the data that lags in the rows to predict continue from."""
    subject, validation = Subject(case), Validation(case.specimen)
    profile = Profile(subject)
    prediction: Section | None
    if case.config.predict:
        extent = extent_of(case.fit)
        prediction, predictions = predict(subject.model, case.config, engine, extent, source)
    else:
        prediction, predictions = accuracy(subject, validation), ()
    sections = [relationship(subject, validation), effects(subject, profile)]
    # In a perfect fit, whatever these would compare or test may be rounding.
    if case.fit.solution.perfect:
        return tuple(filter(None, [*sections, prediction])), predictions
    more = (
        factors(subject),
        interactions(subject, profile),
        curves(subject, profile),
        valley(subject),
        prediction,
        subsets(subject),
        challengers(subject, validation),
    )
    return (*sections, *filter(None, more)), predictions
