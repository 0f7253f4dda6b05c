"""Properties that rule out whole kinds of fault, on sound and faulty tables."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from auditor.data import limits
from auditor.design import design
from tests.tables import FORMULA, audit, column, sound


def faulty(seed):
    table = sound(260, seed)
    noise = np.random.default_rng([seed, 1]).normal(size=260)
    table["y"] += 0.3 * (table.x - 10) ** 2 * (seed % 2) + noise * np.exp(table.z / 4 - 1) * (seed % 3 > 0)
    table.loc[[17, 130], "y"] += [45, -60]
    return table


@pytest.fixture(params=range(4))
def table(request):
    return faulty(request.param) if request.param else sound(260)


def verdicts(result, *but):
    return {
        name: (c.status, c.explained_by, c.variables, c.rows)
        for name, c in result.checks.items()
        if name not in but
    }


def p_values(result):
    found = {
        k: v for check in result.checks.values() for k, v in check.statistics.items() if k.endswith("_p")
    }
    return approx(found | {term.name: term.p for term in result.model.terms if term.df}, rel=1e-5, abs=1e-200)


def assert_same(changed, original, *but):
    assert verdicts(changed, *but) == verdicts(original, *but)
    assert p_values(changed).expected == p_values(original)


def test_units_and_origins_change_nothing(table):
    moved = table.assign(x=table.x * 1e9 + 2e14, z=table.z * 1e-8 + 3e-7, y=table.y * 1e-5 + 40)
    assert_same(audit(moved), audit(table))


def test_shuffling_changes_nothing_given_the_order_and_labels_follow_their_rows(table):
    table.loc[[5, 99], "x"] = np.nan
    shuffled = table.sample(frac=1, random_state=2).reset_index(drop=True)
    original, changed = audit(table, order="t"), audit(shuffled, order="t")
    assert p_values(changed).expected == p_values(original)
    for name, check in original.checks.items():
        assert changed.checks[name].status == check.status
        assert [shuffled.who[row - 1] for row in changed.checks[name].rows] == [
            table.who[row - 1] for row in check.rows
        ]


def test_a_duplicated_column_changes_only_the_aliasing_finding(table):
    original, changed = audit(table), audit(table.assign(twin=3 * table.z), FORMULA + " + twin")
    assert_same(changed, original, "collinearity")
    assert (changed.model.aliased, changed.model.df_resid) == (("twin",), original.model.df_resid)
    assert set(changed.checks["collinearity"].variables) == {"twin", "z"}


def test_scaling_the_weights_changes_nothing_and_weight_zero_deletes_the_row(table):
    junk = sound(30, seed=9).assign(w=0.0, y=1e6)
    assert_same(
        audit(pd.concat([table.assign(w=table.w * 1e7), junk]), weights="w"), audit(table, weights="w")
    )


def test_deletion_statistics_equal_refits(table):
    table = table.head(40)
    full, refits = smf.wls(FORMULA, table, weights=table.w).fit(), []
    for row in table.index:
        rest = table.drop(row)
        fit = smf.wls(FORMULA, rest, weights=rest.w).fit()
        predicted = fit.get_prediction(table.loc[[row]])
        miss = table.y[row] - predicted.predicted_mean[0]
        cook = table.w @ (full.fittedvalues - fit.predict(table)) ** 2 / (5 * full.scale)
        refits.append(
            (
                abs(miss) / np.sqrt(fit.scale / table.w[row] + predicted.se_mean[0] ** 2),
                1 - full.resid[row] / miss,
                cook,
            )
        )
    checks = audit(table, weights="w").checks
    leverage = checks["leverage"].statistics
    found = (
        checks["outliers"].statistics["max_abs_studentized"],
        leverage["max_leverage"],
        leverage["max_cooks_distance"],
    )
    assert found == approx(np.max(refits, axis=0))
    assert np.sum(refits, axis=0)[1] == approx(40 * leverage["average_leverage"]) == 5


def test_negating_the_response_flags_the_same_rows(table):
    assert_same(audit(table.assign(y=-table.y)), audit(table))


def test_what_cannot_be_computed_is_skipped(table):
    exact = audit(table.assign(y=2e14 + 64 * table.t), "y ~ t").checks
    assert {exact[name].status for name in exact.keys() - {"specification"}} == {"skipped"}
    dummy = audit(table.assign(g=table.g == "a"), "y ~ g").checks["nonlinearity"]
    assert (dummy.status, dummy.statistics["reset_p"]) == ("skipped", None)
    alone = audit(table.assign(g=table.g.where(table.t != 3, "lone"))).checks["leverage"]
    assert (alone.status, alone.rows) == ("note", (4,))


@pytest.mark.parametrize(
    "config",
    [
        {
            "formula": "y ~ poly(x, 2) + ns(z, 3) + g",
            "weights": "w",
            "covariance": "HC3",
            "estimator": "huber",
        },
        {"formula": "y ~ lag(x, 2) + z + g", "order": "t", "covariance": {"type": "HAC", "lags": 40}},
        {
            "order": "t",
            "group": "site",
            "covariance": "cluster",
            "estimator": "ar1",
            "where": "t < 40 or t > 130",
        },
    ],
    ids=["weighted", "series", "panel"],
)
def test_block_size_changes_nothing(config, monkeypatch):
    table = faulty(1)
    original = audit(table, **config)
    monkeypatch.setattr(limits, "PART_ROWS", 37)
    monkeypatch.setattr(design, "block_rows", lambda columns, lead: lead + 11)
    changed = audit(table, **config)
    assert_same(changed, original)
    assert column(changed, "se") == approx(column(original, "se"), rel=1e-9)
