import json
import sys

import numpy as np
import pandas as pd
import pytest

from auditor import cli


@pytest.fixture
def table():
    """Rows for which y ~ x + z + g is right and bent ~ x + z + g misses a curve."""
    rng = np.random.default_rng(1)
    x, z, g = rng.normal(50, 9, 150), rng.uniform(1, 9, 150), rng.choice(["east", "north", "west"], 150)
    y = 40 + 0.5 * x - 1.5 * z + 4 * (g == "west") + rng.normal(0, 2, 150)
    return pd.DataFrame({"x": x, "z": z, "g": g, "y": y, "bent": y + 1.5 * (z - 5) ** 2}).round(3)


@pytest.fixture
def write_config(tmp_path, table, monkeypatch):
    """Writes a config beside data.csv, in a working directory of the test's own."""
    monkeypatch.chdir(tmp_path)
    table.to_csv("data.csv", index=False)

    def write(name="model.yaml", **keys):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        data = "../" * name.count("/") + "data.csv"
        path.write_text(json.dumps({"data": data, "formula": "y ~ x + z + g", "challengers": [], **keys}))
        return name

    return write


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `audit` in this process, and gives its exit code, standard output and standard error."""
    monkeypatch.setattr(cli.process, "tune", lambda: None)
    monkeypatch.setattr(cli.process, "finish", sys.exit)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["audit", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    return run
