"""Simulated data sets whose right verdict is known."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd


@dataclass
class Scenario:
    """A sound model of y on a, b, c and a factor, which each kind then alters."""

    rng: np.random.Generator
    n: int
    config: dict[str, Any] = field(default_factory=dict)
    expected: set[str] = field(default_factory=set)  # must be flagged
    allowed: set[str] = field(default_factory=set)  # may fairly be flagged too

    def __post_init__(self) -> None:
        common = self.rng.normal(size=self.n)
        self.x = {name: 0.3 * common + self.rng.normal(size=self.n) for name in "abc"}
        self.other = {"zone": self.rng.choice(["north", "south", "west"], self.n)}
        self.signal = 0.8 * (self.other["zone"] == "south")
        self.errors = self.rng.normal(size=self.n)
        self.terms: list[str] = []
        self.afterwards: list[Callable[[pd.DataFrame], pd.DataFrame]] = []

    def finished(self) -> dict[str, Any]:
        slopes = self.rng.uniform(0.6, 1.4, len(self.x)) * self.rng.choice([-1, 1], len(self.x))
        mean = sum(slope * x / x.std() for slope, x in zip(slopes, self.x.values(), strict=True))
        table = pd.DataFrame(self.x | self.other | {"y": 20 + mean + self.signal + self.errors})
        for change in self.afterwards:
            table = change(table)
        return {"data": table, "formula": "y ~ " + " + ".join([*self.x, "zone", *self.terms]), **self.config}

    def timed(self) -> None:
        self.other["t"], self.config["order"] = np.arange(self.n), "t"

    def grouped(self, size: int) -> np.ndarray:
        self.other["site"], self.config["group"] = np.arange(self.n) // size, "site"
        return self.other["site"]

    def by_group(self, groups: np.ndarray) -> np.ndarray:
        return self.rng.normal(size=groups[-1] + 1)[groups]

    def persistent(self, rho: float, lag: int = 1) -> np.ndarray:
        values = self.rng.normal(size=self.n)
        for at in range(lag, self.n):
            values[at] = rho * values[at - lag] + values[at] * (np.sqrt(1 - rho**2) or 1)
        return values

    def some_rows(self, share: float, least: int) -> np.ndarray:
        return self.rng.choice(self.n, max(int(share * self.n), least), replace=False)


Kind = Callable[[Scenario], None]
SOUND: dict[str, Kind] = {}
FAULTY: dict[str, Kind] = {}


def sound(kind: Kind) -> Kind:
    SOUND[kind.__name__] = kind
    return kind


def faulty(*expected: str, allowed: tuple[str, ...] = ()) -> Callable[[Kind], Kind]:
    def register(kind: Kind) -> Kind:
        def planted(s: Scenario) -> None:
            kind(s)
            s.expected |= set(expected)
            s.allowed |= set(allowed)

        FAULTY[kind.__name__] = planted
        return planted

    return register


@sound
def plain(s: Scenario) -> None:
    pass


@sound
def discrete_predictors(s: Scenario) -> None:
    s.x = {
        "a": s.rng.poisson(2, s.n) * 1.0,
        "b": s.rng.integers(1, 6, s.n) * 1.0,
        "c": s.rng.integers(0, 2, s.n) * 1.0,
    }


@sound
def skewed_predictors(s: Scenario) -> None:
    s.x["a"], s.x["b"] = s.rng.lognormal(0, 1, s.n), s.rng.exponential(size=s.n)
    s.x["c"] = s.rng.lognormal(0, 0.8, s.n) * (s.rng.random(s.n) < 0.4)


@sound
def many_predictors(s: Scenario) -> None:
    s.x |= {f"v{index}": s.rng.normal(size=s.n) for index in range(min(s.n // 8, 40))}


@sound
def heavy_tails(s: Scenario) -> None:
    s.errors = s.rng.standard_t(5, s.n)


@sound
def rounded_response(s: Scenario) -> None:
    s.afterwards.append(lambda table: table.round({"y": 0, "a": 0, "b": 0, "c": 0}))


@sound
def right_weights(s: Scenario) -> None:
    s.other["size"] = s.rng.lognormal(2, 1, s.n)
    s.errors *= 3 / np.sqrt(s.other["size"])
    s.config["weights"] = "size"


@sound
def independent_groups(s: Scenario) -> None:
    s.x["a"] = s.x["a"] + s.by_group(s.grouped(10))


@sound
def trending_predictors(s: Scenario) -> None:
    s.timed()
    s.x["a"], s.x["b"] = s.persistent(0.9), np.linspace(0, 3, s.n) + s.x["b"] / 2


@sound
def far_rows_that_fit(s: Scenario) -> None:
    s.x["a"][s.some_rows(0.01, 2)] += 10


@sound
def rare_levels(s: Scenario) -> None:
    shares = 1 / np.arange(1, min(s.n // 12, 25) + 2) ** 1.5
    s.other["zone"] = s.rng.choice(
        [f"z{index}" for index in range(len(shares))], s.n, p=shares / shares.sum()
    )
    s.signal = 0.8 * (s.other["zone"] == "z1")


@sound
def right_curve(s: Scenario) -> None:
    s.other["dose"] = s.rng.lognormal(1, 0.8, s.n)
    s.signal = s.signal + 2 * np.log(s.other["dose"]) + s.x["b"] * (s.other["zone"] == "west")
    s.terms += ["log(dose)", "b:zone"]


@sound
def funnel_with_hc3(s: Scenario) -> None:
    s.errors *= np.exp(0.5 * s.x["a"])
    s.config["covariance"] = "HC3"


@sound
def serial_with_ar1(s: Scenario) -> None:
    s.timed()
    s.errors, s.x["a"] = s.persistent(0.7), s.persistent(0.7)
    s.config["estimator"] = "ar1"


@sound
def panel_with_group_levels(s: Scenario) -> None:
    groups = s.grouped(max(s.n // 30, 8))
    s.other["t"], s.config["order"] = np.arange(s.n) % max(s.n // 30, 8), "t"
    s.signal = s.signal + s.by_group(groups)
    s.terms.append("C(site)")


@sound
def clusters_with_cluster_errors(s: Scenario) -> None:
    groups = s.grouped(max(s.n // 30, 1))
    s.x["a"], s.errors = s.by_group(groups), s.errors + 0.7 * s.by_group(groups)
    s.config["covariance"] = "cluster"


@sound
def panel_with_shocks_in_time(s: Scenario) -> None:
    periods = min(s.n // 8, 10)
    s.grouped(periods)
    s.other["t"], s.config["order"] = np.arange(s.n) % periods, "t"
    s.signal = s.signal + s.rng.normal(size=periods)[s.other["t"]]
    s.terms.append("C(t)")


@faulty("nonlinearity")
def log_curve(s: Scenario) -> None:
    s.x["a"] = s.rng.lognormal(0, 0.9, s.n)
    s.signal = s.signal + 2.5 * np.log(s.x["a"])


@faulty("nonlinearity")
def wave(s: Scenario) -> None:
    s.x["a"] = s.rng.uniform(0, 10, s.n)
    s.signal = s.signal + 1.5 * np.sin(s.x["a"])


@faulty("nonlinearity")
def threshold(s: Scenario) -> None:
    s.signal = s.signal + 4 * (s.x["b"] > 0.6)


@faulty("nonlinearity")
def curve_in_a_count(s: Scenario) -> None:
    s.x["a"] = s.rng.integers(0, 6, s.n) * 1.0
    s.signal = s.signal + 0.45 * (s.x["a"] - 2) ** 2


@faulty("nonlinearity")
def two_factors_interact(s: Scenario) -> None:
    s.other["plan"] = s.rng.choice(["basic", "plus"], s.n)
    s.signal = s.signal + 3.5 * (s.other["plan"] == "plus") * (s.other["zone"] == "west")
    s.terms.append("plan")


@faulty("nonlinearity")
def curve_among_many(s: Scenario) -> None:
    many_predictors(s)
    s.signal = s.signal + 0.9 * s.x["v1"] ** 2


@faulty("nonlinearity", allowed=("heteroscedasticity",))
def multiplicative(s: Scenario) -> None:
    s.afterwards.append(lambda table: table.assign(y=np.exp((table.y - 12) / 2.5)))


@faulty("heteroscedasticity")
def spread_in_proportion(s: Scenario) -> None:
    s.x["a"] = s.rng.uniform(0.3, 5, s.n)
    s.errors *= s.x["a"] / 2


@faulty("heteroscedasticity")
def spread_at_both_ends(s: Scenario) -> None:
    s.errors *= 0.3 + np.abs(s.x["c"])


@faulty("heteroscedasticity")
def forgotten_weights(s: Scenario) -> None:
    s.x["a"] = s.rng.lognormal(2, 1, s.n)
    s.errors *= 3 / np.sqrt(s.x["a"])


@faulty("autocorrelation")
def alternating_errors(s: Scenario) -> None:
    s.timed()
    s.errors = s.persistent(-0.6)


@faulty("autocorrelation")
def seasonal_errors(s: Scenario) -> None:
    s.timed()
    s.errors = s.persistent(0.65, lag=7)


@faulty("autocorrelation")
def moving_average_errors(s: Scenario) -> None:
    s.timed()
    s.errors, s.x["a"] = (s.errors + 0.9 * np.roll(s.errors, 1)) / 1.35, s.persistent(0.8)


@faulty("autocorrelation")
def clustered_errors(s: Scenario) -> None:
    groups = s.grouped(max(s.n // 60, 5))
    s.x["a"], s.errors = s.x["a"] + s.by_group(groups), s.errors + s.by_group(groups)


@faulty("autocorrelation")
def group_level_predictor(s: Scenario) -> None:
    groups = s.grouped(max(s.n // 22, 2))
    s.x["a"], s.errors = s.by_group(groups), s.errors + s.by_group(groups)


@faulty("outliers")
def slipped_decimal(s: Scenario) -> None:
    rows = s.some_rows(0.002, 1)
    s.afterwards.append(lambda table: table.assign(y=table.y.where(~table.index.isin(rows), table.y * 10)))


@faulty("outliers")
def shifted_batch(s: Scenario) -> None:
    s.errors[s.some_rows(0.08, 3)] += 8


@faulty("leverage", allowed=("outliers",))
def masked_cluster(s: Scenario) -> None:
    rows = s.some_rows(0.08, 4)

    def move(table: pd.DataFrame) -> pd.DataFrame:
        table.loc[rows, ["a", "b", "y"]] = s.rng.normal([6, 6, 45], 0.4, (len(rows), 3))
        return table

    s.afterwards.append(move)


@faulty("specification")
def missing_value_code(s: Scenario) -> None:
    rows = s.some_rows(0.003, 1)
    s.afterwards.append(lambda table: table.assign(b=table.b.where(~table.index.isin(rows), 999_999)))


@faulty("collinearity")
def near_total(s: Scenario) -> None:
    s.x["total"] = s.x["a"] + s.x["b"] + s.x["c"] + s.rng.normal(0, 0.3, s.n)


@faulty("specification")
def doubled_rows(s: Scenario) -> None:
    s.afterwards.append(lambda table: table.iloc[np.repeat(np.arange(s.n // 2), 2)].reset_index(drop=True))


@faulty("stability")
def level_break(s: Scenario) -> None:
    s.timed()
    s.signal = s.signal + 2.5 * (s.other["t"] > s.rng.uniform(0.3, 0.8) * s.n)


@faulty("stability")
def slope_break(s: Scenario) -> None:
    s.timed()
    s.signal = s.signal + 2 * s.x["b"] * (s.other["t"] > s.rng.uniform(0.3, 0.7) * s.n)


def _together(*kinds: Kind) -> None:
    def combined(s: Scenario) -> None:
        for kind in kinds:
            kind(s)

    FAULTY[" + ".join(next(k for k, v in (FAULTY | SOUND).items() if v is kind) for kind in kinds)] = combined


_together(wave, spread_at_both_ends)
_together(curve_in_a_count, missing_value_code)
_together(alternating_errors, slipped_decimal)
_together(heavy_tails, threshold)
_together(clustered_errors, spread_at_both_ends)
_together(curve_in_a_count, near_total, spread_at_both_ends)


def draw(name: str, n: int, seed: int) -> tuple[Scenario, dict[str, Any]]:
    scenario = Scenario(np.random.default_rng([seed, n, *name.encode()]), n)
    (SOUND | FAULTY)[name](scenario)
    return scenario, scenario.finished()
