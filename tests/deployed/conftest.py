import numpy as np
import pandas as pd
import pytest

import auditor

FORMULA = "y ~ x + z + g"


def draw(n=400, seed=0):
    """Rows for which FORMULA is right, with errors of standard deviation 2."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "t": np.arange(n),
            "x": rng.normal(50, 9, n),
            "z": rng.normal(20, 4, n),
            "g": rng.choice(["east", "north", "west"], n),
            "error": rng.normal(0, 2, n),
        }
    )
    return rows.assign(y=10 + 0.5 * rows.x - 1.5 * rows.z + 4 * (rows.g == "west") + rows.error)


@pytest.fixture(scope="session")
def rows():
    return draw


@pytest.fixture(scope="session")
def freeze(tmp_path_factory):
    """Fits a model, and returns its result and the path of its model.json."""

    def freeze(data, formula=FORMULA, **keys):
        folder = tmp_path_factory.mktemp("model")
        result = auditor.audit(data=data, formula=formula, challengers=[], **keys)
        result.save(folder, "json")
        return result, str(folder / "model.json")

    return freeze


@pytest.fixture(scope="session")
def model(freeze):
    return freeze(draw())[1]


@pytest.fixture(scope="session")
def flagged():
    return lambda result: {name for name, check in result.checks.items() if check.flagged}
