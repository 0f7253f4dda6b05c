import numpy as np
import pandas as pd
import pytest
from pytest import approx

from auditor import AuditError
from benchmarks.scenarios import FAULTY, SOUND
from benchmarks.verdicts import outcome
from tests.tables import EXAMPLES, audit, flagged, sound


@pytest.mark.parametrize("kind", [*SOUND, *FAULTY])
def test_simulated_kind_is_diagnosed_and_cured(kind):
    found = outcome(kind, 600, seed=0)
    assert found.exact and found.cured is not False, found.remark


@pytest.mark.parametrize(
    "kind", ["plain", "rare_levels", "wave", "masked_cluster", "clustered_errors", "level_break"]
)
def test_verdicts_hold_past_the_sample(kind):
    found = outcome(kind, 70_000, seed=0)
    assert found.exact and found.cured is not False, found.remark


def test_a_single_wild_row_is_found_in_large_data():
    table = sound(120_000)
    table.loc[77_776, "y"] = 1e4
    result = audit(table)
    assert result.data.sample_rows < 30_000
    assert (flagged(result), result.checks["outliers"].rows[0]) == ({"outliers"}, 77_777)


def test_a_real_but_tiny_fault_is_only_a_note():
    table = sound(45_000)
    table["y"] += 0.012 * (table.x - 10) ** 2
    check = audit(table).checks["nonlinearity"]
    assert (check.status, check.variables) == ("note", ("x",))


def test_symptoms_of_a_curve_name_their_cause():
    table = sound(500).sort_values("x")
    checks = audit(table.assign(y=table.y + 0.5 * (table.x - 10) ** 2)).checks
    assert checks["nonlinearity"].variables == ("x",)
    for name in ("autocorrelation", "outliers", "normality"):
        assert (checks[name].status, checks[name].explained_by) == ("note", "nonlinearity")


def test_auto_is_curved_and_credit_collinear():
    auto = audit(EXAMPLES / "data/Auto.csv", "mpg ~ horsepower").checks["nonlinearity"]
    credit = audit(EXAMPLES / "data/Credit.csv", "Balance ~ Age + Rating + Limit").checks["collinearity"]
    assert (auto.status, auto.variables) == ("fail", ("horsepower",))
    assert (credit.status, set(credit.variables)) == ("fail", {"Rating", "Limit"})


def persistent(n, rho, seed=1):
    return pd.Series(np.random.default_rng(seed).normal(size=n)).ewm(alpha=1 - rho, adjust=False).mean() / (
        1 - rho
    )


def serial(n, rho):
    table = pd.DataFrame({"t": range(n), "x": persistent(n, 0.8, seed=2)})
    return table.assign(y=table.x + persistent(n, rho).tail(n - 8).reindex(range(n)).fillna(0)).tail(n - 8)


def test_without_an_order_correlation_only_warns_and_a_sorted_file_is_skipped():
    table = serial(600, 0.8)
    assert audit(table, "y ~ x", order="t").checks["autocorrelation"].status == "fail"
    assert audit(table, "y ~ x").checks["autocorrelation"].status == "warn"
    assert audit(table.sort_values("y"), "y ~ x").checks["autocorrelation"].status == "skipped"


@pytest.mark.parametrize(
    ("n", "covariance", "status"),
    [(3000, "HAC", "note"), (3000, {"type": "HAC", "lags": 1}, "warn"), (60, "HAC", "warn")],
)
def test_hac_handles_only_a_long_series_with_enough_lags(n, covariance, status):
    assert (
        audit(serial(n, 0.8), "y ~ x", order="t", covariance=covariance).checks["autocorrelation"].status
        == status
    )


@pytest.mark.parametrize(("groups", "status"), [(50, "note"), (6, "warn")])
def test_cluster_errors_need_enough_groups(groups, status):
    table = sound(600).assign(site=np.arange(600) % groups)
    table["y"] += np.random.default_rng(0).normal(size=groups)[table.site] * 2
    assert audit(table, group="site", covariance="cluster").checks["autocorrelation"].status == status


def test_robust_errors_do_not_repair_prediction_intervals():
    table = sound(600)
    table["y"] += np.random.default_rng(1).normal(size=600) * table.z
    assert audit(table, covariance="HC3").checks["heteroscedasticity"].status == "note"
    check = audit(table, covariance="HC3", predict=table.head(2)).checks["heteroscedasticity"]
    assert (check.status, check.harms, check.variables) == ("warn", ("prediction",), ("z",))


def test_skewed_errors_matter_only_for_prediction_intervals():
    table = sound(2000)
    table["y"] += 4 * np.random.default_rng(1).exponential(size=2000) - 60
    assert audit(table).checks["normality"].status == "note"
    assert audit(table, predict=table.head(2)).checks["normality"].status == "warn"


def test_a_break_is_dated_and_explains_the_correlation():
    table = sound(300).assign(day=pd.date_range("2021-01-01", periods=300))
    checks = audit(table.assign(y=table.y + 6 * (table.t >= 181)), order="day").checks
    assert (checks["stability"].status, checks["stability"].statistics["break_at"]) == ("fail", "2021-07-01")
    assert checks["autocorrelation"].explained_by == "stability"


def test_gaps_and_repeated_times_are_named():
    check = audit(sound().assign(t=lambda t: t.t.where(t.t != 50, 49) + 10 * (t.t > 120)), order="t").checks[
        "stability"
    ]
    assert (check.statistics["gaps"], check.statistics["repeated_times"]) == (2, 1)
    assert "49" in check.summary


def test_unrelated_random_walks_are_spurious_and_related_ones_are_not():
    steps = np.random.default_rng(3).normal(0.3, 1, size=(3, 250))
    table = pd.DataFrame({"t": range(250), "x": steps[0].cumsum(), "y": steps[1].cumsum()})
    result = audit(table, "y ~ x", order="t")
    assert (flagged(result), result.checks["autocorrelation"].explained_by) == (
        {"stationarity"},
        "stationarity",
    )
    assert not flagged(audit(table.assign(y=table.x + 2 * steps[2]), "y ~ x", order="t"))


TABLE = sound(300)
NOISE = np.random.default_rng(8).normal(size=300)
FLAWS = {
    "hierarchy": (TABLE, {"formula": "y ~ x:z + z + g"}),
    "repeated rows": (pd.concat([TABLE, TABLE.head(90)]), {}),
    "restated": (TABLE.assign(net=0.8 * TABLE.y + 0.2 * NOISE), {"formula": "y ~ x + z + net"}),
    "few rows": (TABLE.head(8), {"formula": "y ~ x + z"}),
    "binary": (TABLE.assign(y=TABLE.y + 3 * NOISE > 45), {}),
    "count": (TABLE.assign(y=np.random.default_rng(0).poisson(np.exp(TABLE.x / 3 - 3))), {}),
    "piled": (TABLE.assign(y=(TABLE.y + 12 * NOISE).clip(upper=58)), {}),
    "dropped rows": (TABLE.assign(z=TABLE.z.where(NOISE < 0.3)), {}),
    "sign": (TABLE, {"expect": {"z": "positive", "x": "positive"}}),
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flaw_of_specification_is_found_without_its_symptoms(flaw):
    table, config = FLAWS[flaw]
    result = audit(table, **config)
    # No count model is tried, so a count's curve and funnel cannot be shown to be symptoms.
    also = {"nonlinearity", "heteroscedasticity"} if flaw == "count" else set()
    assert flagged(result) == {"specification"} | also
    assert result.checks["specification"].statistics["flaws"] == [flaw]


def test_separate_slopes_are_not_a_broken_hierarchy():
    assert audit(TABLE, "y ~ z + g + g:x").checks["specification"].status == "pass"


def test_thresholds_can_be_set_and_checks_turned_off():
    table = TABLE.assign(near=TABLE.x + 0.8 * NOISE)
    formula = "y ~ x + near + z + g"
    assert audit(table, formula).checks["collinearity"].status == "warn"
    assert audit(table, formula, checks={"collinearity": {"warn": 9}}).checks["collinearity"].status == "pass"
    assert audit(table, formula, checks={"collinearity": "off"}).checks["collinearity"].status == "skipped"
    for checks, hint in (({"colinearity": "off"}, "collinearity"), ({"collinearity": {"wran": 3}}, "warn")):
        with pytest.raises(AuditError, match=hint):
            audit(table, formula, checks=checks)


def test_reported_harm_is_the_true_harm():
    table = sound(20_000)
    table["y"] += np.random.default_rng(1).normal(size=20_000) * np.sqrt(8) * (table.g == "b")
    statistics = audit(table).checks["heteroscedasticity"].statistics
    assert statistics["spread_ratio"] == approx(3, rel=0.05)
    assert statistics["standard_error_ratio"] == approx(np.sqrt((1 + 9) / (2 * 11 / 3)), rel=0.03)


def panel(groups, periods, seed=0):
    rng, site = np.random.default_rng(seed), np.repeat(np.arange(groups), periods)
    table = pd.DataFrame(
        {"site": site, "t": np.tile(np.arange(periods), groups), "x": rng.normal(size=len(site))}
    )
    return table.assign(
        fixed=rng.normal(size=groups)[site], y=rng.normal(size=groups)[site] + rng.normal(size=len(site))
    )


def test_what_is_fixed_within_a_panel_is_not_a_spurious_trend():
    table = panel(40, 25).assign(age=lambda t: t.t + 10 * t.fixed)
    table["y"] += table.fixed + 0.3 * table.age + persistent(1000, 0.5)
    assert not flagged(audit(table, "y ~ age + x", order="t", group="site", covariance="cluster"))


def test_a_wandering_error_is_not_a_curve_in_time():
    for seed in range(4):
        table = pd.DataFrame({"t": range(150), "y": np.random.default_rng(seed).normal(size=150).cumsum()})
        assert flagged(audit(table, "y ~ t", order="t")) == {"autocorrelation"}


def test_pairs_with_their_own_levels_are_sound():
    assert not flagged(audit(panel(30, 2), "y ~ t + C(site)"))


def test_cluster_errors_are_not_trusted_or_recommended_for_two_treated_groups():
    table = panel(50, 10).assign(treated=lambda t: t.site < 2)
    assert (
        audit(table, "y ~ treated", group="site", covariance="cluster").checks["autocorrelation"].status
        == "warn"
    )
    assert not any(remedy.recommended for remedy in audit(table, "y ~ treated", group="site").remedies)


def test_a_short_dynamic_panel_is_flagged():
    check = audit(panel(40, 6), "y ~ lag(y) + x + C(site)", order="t", group="site").checks["specification"]
    assert (check.status, check.statistics["flaws"]) == ("warn", ["dynamic panel"])


def test_few_rows_and_handled_spread_are_trusted_only_with_care():
    assert {answer.answer for answer in audit(sound(25)).trust} == {"with care"}
    result = audit(TABLE.assign(y=TABLE.y + NOISE * TABLE.z), covariance="HC3")
    assert [answer.answer for answer in result.trust] == ["yes", "yes", "with care"]
