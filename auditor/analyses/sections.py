from auditor.data.engines import Engine
from auditor.diagnosis.case import Case
from auditor.results import Prediction, Section


def what_the_model_says(case: Case, engine: Engine) -> tuple[tuple[Section, ...], tuple[Prediction, ...]]:
    return (), ()
