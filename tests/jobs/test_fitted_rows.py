"""Which rows a model from another library was fitted to, and what its audit may then say."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from sklearn import linear_model as linear
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import auditor
from auditor import AuditError
from tests.tables import trust

FEATURES = ["x", "z"]


def rows(count, seed=0):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(50, 9, count), rng.uniform(1, 9, count)
    return pd.DataFrame({"x": x, "z": z, "y": 40 + 0.5 * x - 1.5 * z + rng.normal(0, 2, count)})


TRAINING, FRESH = rows(300), rows(120, seed=2)


def fitted(model, table=TRAINING, **options):
    return model.fit(table[table.columns.drop("y")], table.y, **options)


def audit(model, data=TRAINING, **keys):
    return auditor.audit(model=model, data=data, response="y", challengers=[], **keys)


def assert_judged_in_sample(result, reason):
    assert result.model.frozen and reason in result.checks["performance"].summary
    assert {name for name, check in result.checks.items() if check.status == "skipped"} == {
        "performance",
        "drift",
    }
    assert trust(result)["prediction"] == trust(result)["inference"] == "unknown"
    assert not re.search("new rows?", str(result.to_dict()), re.IGNORECASE)


def scaled(model):
    return make_pipeline(StandardScaler(), model)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (linear.Ridge(), "was fitted to these rows"),
        (linear.LassoCV(), "was fitted to these rows"),
        (linear.BayesianRidge(), "was fitted to these rows"),
        (scaled(linear.ElasticNet(alpha=0.01)), "was fitted to these rows"),
        (linear.HuberRegressor(), "may have been fitted"),
        (scaled(linear.SGDRegressor(random_state=0)), "may have been fitted"),
    ],
)
def test_training_rows_are_judged_as_such(model, reason):
    result = audit(fitted(model))
    assert_judged_in_sample(result, reason)
    assert (result.status, trust(result)["coefficients"]) == ("pass", "yes")
    intercept, *slopes = (c.estimate for c in result.model.coefficients)
    assert intercept + TRAINING[FEATURES].to_numpy() @ slopes == approx(model.predict(TRAINING[FEATURES]))


@pytest.mark.parametrize("options", [{"L1_wt": 0, "alpha": 1e-4}, {"alpha": 1e-4, "maxiter": 2000}])
def test_a_regularized_statsmodels_fit_holds_its_training_rows(options):
    model = smf.wls("y ~ x + z", TRAINING, weights=1 + TRAINING.index % 2).fit_regularized(**options)
    result = auditor.audit(model=model)
    assert_judged_in_sample(result, "was fitted to these rows")
    assert [c.estimate for c in result.model.coefficients] == approx(list(model.params))


def test_training_rows_in_a_file_and_picked_by_where(tmp_path):
    pd.concat([TRAINING.assign(part="train"), FRESH.assign(part="test")]).to_csv(path := tmp_path / "all.csv")
    result = audit(fitted(linear.Ridge()), path, where="part == 'train'")
    assert_judged_in_sample(result, "was fitted to these rows")
    result.save(tmp_path / "out", formats="html")
    assert "not fitted to this data" not in (tmp_path / "out/report.html").read_text()


def test_faults_of_the_training_data_are_found():
    twin = TRAINING.x + np.random.default_rng(1).normal(0, 0.1, 300)
    table = TRAINING.assign(twin=twin, y=TRAINING.y + 0.6 * (TRAINING.z - 5) ** 2)
    result = audit(fitted(linear.Ridge(), table), table)
    assert {name for name, check in result.checks.items() if check.flagged} == {
        "collinearity",
        "nonlinearity",
    }
    assert set(result.checks["collinearity"].variables) == {"x", "twin"}
    assert "least-squares refit" in result.checks["collinearity"].summary and not result.remedies


@pytest.mark.parametrize(
    ("alpha", "status", "answer"), [(1, "pass", "yes"), (200, "note", "with care"), (1e5, "fail", "no")]
)
def test_the_refit_does_not_vouch_for_coefficients_far_from_it(alpha, status, answer):
    result = audit(fitted(linear.Ridge(alpha)))
    assert (result.checks["specification"].status, trust(result)["coefficients"]) == (status, answer)
    assert result.checks["performance"].status == "skipped"


@pytest.mark.parametrize("model", [linear.Ridge(), linear.LinearRegression()])
def test_an_indicator_for_every_level_is_no_fault_but_a_copied_column_is(model):
    rng = np.random.default_rng(0)
    levels = {"area": rng.choice(["far east", "north", "west"], 300), "open": rng.choice(["no", "yes"], 300)}
    coded = pd.get_dummies(TRAINING.assign(**levels))
    result = audit(fitted(model, coded), coded)
    assert result.checks["collinearity"].status == "pass" and len(result.model.coefficients) == 8
    copied = coded.assign(twin=2 * coded.x)
    overlap = audit(fitted(model, copied), copied).checks["collinearity"]
    assert (overlap.status, set(overlap.variables)) == ("fail", {"x", "twin"})


def test_settings_apply_on_training_rows():
    model = fitted(linear.Ridge(1e5))
    assert audit(model, checks={"specification": "off"}).gate.passed
    assert "expected to be positive" in audit(model, expect={"z": "positive"}).checks["specification"].summary
    assert audit(fitted(linear.Ridge()), require="performance").gate.failing == ("performance",)


def test_more_features_than_rows_leave_nothing_to_judge():
    table = (
        pd.DataFrame(np.random.default_rng(0).normal(size=(20, 30))).add_prefix("c").eval("y = 3 * c0 + c1")
    )
    result = audit(fitted(linear.Lasso(0.1), table), table)
    assert result.status == "skipped" and "Too few rows" in result.checks["collinearity"].summary


def test_an_exact_fit_is_still_refitted():
    table = TRAINING.eval("y = 0.1 + 0.3 * x - z")
    assert not audit(fitted(linear.LinearRegression(), table), table).model.frozen


@pytest.mark.parametrize("model", [linear.LinearRegression(), linear.Ridge(), scaled(linear.Ridge())])
def test_training_and_test_rows_together_are_not_new(model):
    both = pd.concat([TRAINING, FRESH]).sample(frac=1, random_state=0)
    assert_judged_in_sample(audit(fitted(model), both), "may have been fitted")


@pytest.mark.parametrize(("weights", "power"), [("z", 1), ("1 / z", -1), ("1 / z^2", -2)])
def test_sample_weights_are_found_among_the_columns(weights, power):
    plain, ridge = (
        audit(fitted(model, sample_weight=TRAINING.z**power))
        for model in (linear.LinearRegression(), linear.Ridge())
    )
    assert (plain.model.weights, plain.model.frozen) == (weights, False)
    assert ridge.model.weights == weights and "was fitted to these" in ridge.checks["performance"].summary


@pytest.mark.parametrize("model", [linear.LinearRegression(), linear.Ridge()])
@pytest.mark.parametrize("span", [(0.1, 1), (0.8, 1.6)])
def test_sample_weights_that_are_not_given_do_not_make_rows_new(model, span):
    weights = np.random.default_rng(1).uniform(*span, 300)
    assert_judged_in_sample(audit(fitted(model, sample_weight=weights)), "may have been fitted")


@pytest.mark.parametrize("model", [linear.LinearRegression(), scaled(linear.Ridge())])
def test_rows_that_look_new_are_scored_but_trusted_only_on_the_users_word(model):
    guessed, told = audit(fitted(model), FRESH), audit(model, FRESH, new_rows=True)
    assert guessed.checks["performance"].status == "pass"
    assert (trust(guessed)["prediction"], trust(told)["prediction"]) == ("with care", "yes")
    assert_judged_in_sample(audit(model, FRESH, new_rows=False), "may have been fitted")


def test_rows_of_unknown_origin_can_fail_a_model_but_not_pass_it():
    model = fitted(linear.Ridge())
    assert_judged_in_sample(audit(model, FRESH), "new_rows=True")
    assert audit(model, FRESH, new_rows=True).checks["performance"].status == "pass"
    shifted = audit(model, FRESH.eval("y = y + 4")).checks["performance"]
    assert shifted.status == "fail" and shifted.summary.startswith("On 120 rows the model predicts y too low")


def test_new_rows_refusals():
    ridge = {"model": fitted(linear.Ridge()), "data": TRAINING, "response": "y"}
    cases = {
        "was fitted to these rows": {**ridge, "new_rows": True},
        "balance exactly": {
            **ridge,
            "model": fitted(linear.LinearRegression(fit_intercept=False)),
            "new_rows": True,
        },
        "True or False": {**ridge, "new_rows": FRESH},
        "its own training rows": {"model": smf.ols("y ~ x", TRAINING).fit(), "new_rows": True},
        "goes with a scikit-learn": {"data": TRAINING, "formula": "y ~ x", "new_rows": True},
        "Unknown key": {**ridge, "row_origin": "new"},
    }
    for words, keys in cases.items():
        with pytest.raises(AuditError, match=words):
            auditor.audit(**keys)
