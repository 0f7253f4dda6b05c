from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from auditor.analyses.sections import what_the_model_says
from auditor.api.tables import config_of
from auditor.data.engines import open_engine
from auditor.data.load import load
from auditor.design.design import build_design
from auditor.design.source import open_source
from auditor.design.spec import read_spec, request_for
from auditor.diagnosis.case import examine

EXAMPLES = Path(__file__).parents[2] / "examples" / "data"


class Said(dict):
    """The sections by key, with the case and the predictions."""

    def text(self, key):
        return " ".join([self[key].answer, *self[key].details])

    def figures(self):
        return np.array([[p.fit, p.ci_low, p.ci_high, p.pi_low, p.pi_high] for p in self.predictions], float)


@pytest.fixture
def says():
    """Fits and analyses a model, without the checks' verdicts or the remedies."""

    def run(data, formula, **keys):
        config = config_of({"data": data, "formula": formula, **keys})
        with open_engine(config.engine) as engine:
            loaded = load(config.data, request_for(config), engine, config.folder)
            spec = read_spec(config, loaded.kinds)
            source = open_source(loaded, spec, config)
            case = examine(build_design(source, spec, config), config)[0]
            sections, predictions = what_the_model_says(case, engine, source)
        said = Said({section.key: section for section in sections})
        said.case, said.predictions = case, predictions
        return said

    return run


@pytest.fixture
def example():
    return lambda name: pd.read_csv(EXAMPLES / f"{name}.csv", skipinitialspace=True)


@pytest.fixture
def table():
    rng, n = np.random.default_rng(4), 240
    table = pd.DataFrame(
        {
            "x": rng.normal(50, 9, n),
            "z": rng.uniform(1, 9, n),
            "noise": rng.normal(size=n),
            "w": rng.uniform(0.5, 3, n),
            "g": rng.choice(list("abc"), n),
            "h": rng.choice(list("uvwxyz"), n),
            "t": np.arange(1, n + 1),
            "day": pd.date_range("2020-01-06", periods=n, freq="7D"),
            "store": np.arange(n) // 8,
        }
    )
    table["y"] = 40 + 0.5 * table.x - 1.5 * table.z + 4 * (table.g == "c") + rng.normal(0, 2, n)
    return table
