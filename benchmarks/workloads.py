"""The inputs that `benchmarks.speed` times."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import auditor

CHUNK = 1_000_000


@dataclass(frozen=True)
class Workload:
    rows: int
    predictors: int = 12
    file: str = "data.parquet"
    faults: tuple[str, ...] = ("curve", "funnel")
    config: dict[str, Any] = field(default_factory=dict)
    levels: int = 6
    group_size: int = 10
    shuffled: bool = False
    against_script: bool = False
    formats: str = "html,json"
    copies: int = 1  # of the config, run by one command
    frozen: bool = False


WORKLOADS = {
    "small": Workload(500, 5, "data.csv", against_script=True),
    "small, sound": Workload(500, 5, "data.csv", (), against_script=True),
    "small, with PDF": Workload(500, 5, "data.csv", formats="html,json,pdf"),
    "medium": Workload(120_000, 15, "data.csv", against_script=True),
    "wide": Workload(25_000, 250, "data.csv", against_script=True),
    "large CSV": Workload(1_500_000, 15, "data.csv", against_script=True),
    "large Parquet": Workload(1_500_000, 15, against_script=True),
    "many faults": Workload(
        200_000, faults=("curve", "funnel", "serial", "outliers", "twins"), config={"order": "t"}
    ),
    "500 levels": Workload(200_000, levels=500),
    "100,000 groups": Workload(
        1_000_000, faults=("clusters",), config={"group": "site", "covariance": "cluster"}
    ),
    "shuffled panel": Workload(
        1_000_000, faults=("serial",), config={"group": "site", "order": "t"}, group_size=50, shuffled=True
    ),
    "HAC": Workload(1_000_000, faults=("serial",), config={"order": "t", "covariance": "HAC"}),
    "Huber": Workload(1_000_000, faults=("outliers",), config={"estimator": "huber"}),
    "AR(1)": Workload(1_000_000, faults=("serial",), config={"order": "t", "estimator": "ar1"}),
    "frozen": Workload(1_000_000, faults=(), frozen=True),
    "holdout": Workload(1_000_000, faults=(), config={"order": "t", "holdout": {"last": 0.2}}),
    "all challengers": Workload(
        20_000, 16, faults=(), config={"challengers": ["knn", "ridge", "lasso", "pcr", "pls"]}
    ),
    "workbook": Workload(30_000, file="data.xlsx"),
    "semicolons": Workload(500_000, file="semicolons.csv"),
    "SQLite": Workload(500_000, file="data.sqlite"),
    "fifty configs": Workload(500, 5, "data.csv", copies=50),
}
ON_REQUEST = {
    "10 million": Workload(10_000_000, 20, "parts"),
    "50 million": Workload(50_000_000, 20, "parts"),
}


def table(load: Workload, start: int, rows: int) -> pd.DataFrame:
    rng = np.random.default_rng([start, load.rows])
    x = rng.gamma(9, 1 / 3, (load.predictors, rows)).round(3)
    t = np.arange(start, start + rows)
    level, errors = rng.integers(load.levels, size=rows), rng.normal(size=rows)
    planted: dict[str, Callable[[], Any]] = {
        "serial": lambda: lfilter([0.7], [1, -0.7], errors),
        "clusters": lambda: errors + rng.normal(size=rows)[(t - start) // load.group_size],
        "funnel": lambda: errors * x[1] / 3,
        "outliers": lambda: errors + 15 * (rng.random(rows) < 0.005),
        "curve": lambda: errors + 0.6 * (x[0] - 3) ** 2,
    }
    for fault, plant in planted.items():
        errors = plant() if fault in load.faults else errors
    if "twins" in load.faults:
        x[3] = (x[2] + rng.normal(0, 0.1, rows)).round(3)
    y = np.cos(np.arange(load.predictors)) @ x + np.sin(level) + errors
    kinds = pd.Categorical.from_codes(level, [f"k{code}" for code in range(load.levels)])
    frame = pd.DataFrame(x.T).add_prefix("v").assign(kind=kinds, y=y.round(3))
    keys = {"t": t, "site": t // load.group_size}
    frame = frame.assign(**{name: values for name, values in keys.items() if name in load.config.values()})
    return frame.sample(frac=1, random_state=0) if load.shuffled else frame


def prepare(load: Workload, folder: Path) -> dict[str, Any]:
    """Writes the data, and gives the config."""
    path, source = folder / load.file, load.file
    formula = "y ~ " + " + ".join([*(f"v{index}" for index in range(load.predictors)), "kind"])
    data: Any = str(path)
    if source == "parts":
        path.mkdir()
        for start in range(0, load.rows, CHUNK):
            table(load, start, CHUNK).to_parquet(path / f"{start}.parquet")
    elif source.endswith(".sqlite"):
        with closing(sqlite3.connect(path)) as connection:
            table(load, 0, load.rows).to_sql("sales", connection, index=False)
        data = {"url": f"sqlite:///{path}", "query": "select * from sales"}
    else:
        writer = {".csv": "to_csv", ".xlsx": "to_excel", ".parquet": "to_parquet"}[path.suffix]
        style = {"sep": ";", "decimal": ","} if "semicolons" in source else {}
        getattr(table(load, 0, load.rows), writer)(path, index=False, **style)
    if load.frozen:
        auditor.audit(data=table(load, 1, 20_000), formula=formula, report={"formats": ["json"]}).save(
            folder / "fit"
        )
        return {"data": data, "frozen": str(folder / "fit/model.json"), "fail_on": "never"}
    return {"data": data, "formula": formula, "fail_on": "never", **load.config}
