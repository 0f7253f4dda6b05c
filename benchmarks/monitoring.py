"""False alarms and power of `performance` and `drift`, by simulation.

    python benchmarks/monitoring.py [sound|faulty|refit] [--trials 100] [--only TEXT]

Each trial draws fresh training rows and fresh new rows. It runs the product's own stages, less the remedies
and the report, which have no say in these verdicts.
"""

import argparse
import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from auditor.api.tables import config_of
from auditor.data.engines import Engine, open_engine
from auditor.deployed.intake import open_for
from auditor.deployed.model import FrozenModel
from auditor.deployed.stored import store
from auditor.diagnosis.case import examine
from auditor.pipeline.new_data import accuracy_on, judge_new_data
from auditor.pipeline.refit import checks_of_the_fit
from auditor.pipeline.training import prepare
from auditor.results import Check

Random = np.random.Generator
FORMULA = "y ~ a + b + c + g"
SIZES = ((30, 30), (60, 1_000), (200, 50), (1_000, 30), (1_000, 1_000), (100_000, 100_000))
HOLDOUTS = ((60, "last"), (60, "fraction"), (500, "last"), (500, "fraction"), (100_000, "last"))
KINDS: dict[str, dict[str, Any]] = {
    "normal": {},
    "heavy tails": {},
    "skewed": {},
    "unequal spread": {"covariance": "HC3"},
    "weighted": {"weights": "w"},
    "groups": {"group": "unit"},
    "serial": {"order": "t"},
    "shared times": {"order": "t"},
    "panel": {"order": "t", "group": "unit"},
    "trend": {"order": "t", "formula": FORMULA + " + t"},
}


def persistent(rng: Random, n: int, rho: float) -> np.ndarray:
    return lfilter([math.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=n + 100))[100:]


def draw(rng: Random, kind: str, n: int) -> pd.DataFrame:
    """Rows for which the formula is right, with errors of variance 1."""
    t, size = np.arange(n), 5 if n < 400 else 20
    unit = t // size
    a, b, c, error = rng.normal(size=n), rng.lognormal(0, 0.6, n), rng.uniform(size=n), rng.normal(size=n)
    w = rng.uniform(0.3, 3, n)
    if kind == "heavy tails":
        error, a = rng.standard_t(3, n) / math.sqrt(3), rng.standard_t(3, n)
    elif kind == "skewed":
        error = rng.exponential(size=n) - 1
    elif kind == "unequal spread":
        error *= 0.3 + 1.3 * c
    elif kind == "weighted":
        error /= np.sqrt(w)
    elif kind == "serial":
        error, a = persistent(rng, n, 0.6), persistent(rng, n, 0.8)
    elif kind in ("groups", "shared times", "panel"):
        error = persistent(rng, n, 0.5) if kind == "panel" else error
        error = 0.8 * error + 0.6 * rng.normal(size=n)[unit]
        a = rng.normal(size=n)[unit]
        t = unit if kind == "shared times" else t % size
    g = rng.choice(["east", "north", "west"], n, p=[0.5, 0.3, 0.2])
    y = 1 + a + 0.5 * b - 2 * c + (g == "west") + error + 0.01 * t * (kind == "trend")
    return pd.DataFrame(
        {"y": y, "a": a, "b": b, "c": c, "g": g, "t": t, "unit": unit, "w": w, "error": error}
    )


def judged(
    engine: Engine, rows: pd.DataFrame, new: pd.DataFrame | None, refit: bool = False, **keys: Any
) -> dict[str, Check]:
    config = config_of({"data": rows, "formula": FORMULA} | keys)
    training = prepare(config, engine)
    stored = store(examine(training.design, config, classical=False)[0], {})
    if new is None:
        return training.back_test(stored, engine)[0]
    scored = open_for(FrozenModel.of(stored), config_of({"data": new, "frozen": "model.json"}), engine)[1]
    return judge_new_data(scored, accuracy_on(scored)) | (checks_of_the_fit(scored) if refit else {})


Trial = Callable[[Engine, Random], dict[str, Check]]
Change = Callable[[pd.DataFrame, Random], pd.DataFrame]


def frozen(kind: str, before: int, after: int, change: Change | None = None, refit: bool = False) -> Trial:
    def trial(engine: Engine, rng: Random) -> dict[str, Check]:
        rows = draw(rng, kind, before + after)
        new = change(rows[before:], rng) if change else rows[before:]
        return judged(engine, rows[:before], new, refit, **KINDS[kind])

    return trial


def held_out(kind: str, n: int, how: str) -> Trial:
    return lambda engine, rng: judged(engine, draw(rng, kind, n), None, holdout={how: 0.25}, **KINDS[kind])


FAULTS: dict[str, Change] = {
    "bias 0.6": lambda d, _: d.assign(y=d.y + 0.6),
    "bias 1": lambda d, _: d.assign(y=d.y + 1),
    "slope 1 to 2": lambda d, _: d.assign(y=d.y + d.a),
    "noise times 1.25": lambda d, _: d.assign(y=d.y + 0.25 * d.error),
    "noise times 1.6": lambda d, _: d.assign(y=d.y + 0.6 * d.error),
    "one level off by 1.5": lambda d, _: d.assign(y=d.y + 1.5 * (d.g == "west")),
    "one row off by 100": lambda d, _: d.assign(y=d.y + 100 * (np.arange(len(d)) == 7)),
    "predictor up 0.7": lambda d, _: d.assign(a=d.a + 0.7, y=d.y + 0.7),
    "predictor up 1.5": lambda d, _: d.assign(a=d.a + 1.5, y=d.y + 1.5),
    "predictor twice as wide": lambda d, _: d.assign(a=2 * d.a, y=d.y + d.a),
    "new level in 10%": lambda d, rng: d.assign(g=np.where(rng.uniform(size=len(d)) < 0.1, "south", d.g)),
}


def scenarios(which: str) -> Iterator[tuple[str, str, int, Trial]]:
    """Each with its kind, its sizes, and its number of rows."""
    if which == "sound":
        for kind in KINDS:
            for before, after in SIZES:
                yield kind, f"frozen {before}, then {after}", before + after, frozen(kind, before, after)
            for n, how in HOLDOUTS:
                yield kind, f"holdout {how} of {n}", n, held_out(kind, n, how)
    elif which == "faulty":
        for name, change in FAULTS.items():
            for after in (30, 100, 1_000):
                yield name, f"frozen 1000, then {after}", 1_000, frozen("normal", 1_000, after, change)
        for kind in ("heavy tails", "groups", "serial"):
            for after in (30, 100, 1_000):
                trial = frozen(kind, 1_000, after, FAULTS["bias 1"])
                yield f"bias 1, {kind}", f"frozen 1000, then {after}", 1_000, trial
    else:
        for name in ("none", "bias 1", "slope 1 to 2", "predictor up 1.5"):
            for kind, after in (("normal", 50), ("normal", 500), ("trend", 200)):
                trial = frozen(kind, 1_000, after, FAULTS.get(name), refit=True)
                yield name, f"{kind}, frozen 1000, then {after}", 1_000, trial


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("which", nargs="?", default="sound", choices=["sound", "faulty", "refit"])
    parser.add_argument("--trials", type=int, default=100, help="a tenth as many past 10,000 rows")
    parser.add_argument("--only", default="", help="scenarios whose name holds this text")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    totals: dict[str, Counter[str]] = {}
    with open_engine() as engine:
        for index, (kind, sizes, rows, trial) in enumerate(scenarios(options.which)):
            if options.only not in f"{kind}: {sizes}":
                continue
            counts = Counter[str]()
            for repeat in range(max(options.trials // (10 if rows > 10_000 else 1), 1)):
                checks = trial(engine, np.random.default_rng([options.seed, index, repeat]))
                flagged = [name for name, check in checks.items() if check.flagged]
                counts.update(["trials", *flagged, *["any"] * bool(flagged)])
            print(f"{kind}: {sizes}: {shares(counts)}", flush=True)
            for key in (kind, sizes, "all"):
                totals.setdefault(key, Counter()).update(counts)
    print()
    for key, counts in sorted(totals.items()):
        print(f"{key}: {shares(counts)}")


def shares(counts: Counter[str]) -> str:
    names = dict.fromkeys(["any", "performance", "drift", *counts])
    found = (f"{name} {counts[name] / counts['trials']:.1%}" for name in names if name != "trials")
    return f"{', '.join(found)} of {counts['trials']}"


if __name__ == "__main__":
    main()
