"""The Python API, and models that other libraries fitted."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from sklearn import linear_model as linear
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import auditor
from auditor import AuditError


def audit(**keys):
    return auditor.audit(challengers=[], **keys)


def column(result, name):
    return sorted(getattr(c, name) for c in result.model.coefficients)


def test_audit_writes_nothing_until_saved(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = audit(data=table, formula="bent ~ x + z + g")
    assert result.status == "fail" and result.checks["nonlinearity"].variables == ("z",)
    assert not list(tmp_path.iterdir())
    assert result.headline.split()[-1] in repr(result) and "<" in result._repr_html_()

    assert Path("out/audit.json") in result.save("out", formats=["json"])
    assert json.loads(Path("out/audit.json").read_bytes()) == result.to_dict()
    table.to_csv("rows.csv", index=False)
    assert auditor.run("out/remedies/recommended.yaml", data="rows.csv", formats="json").gate.passed
    assert "baseline" in audit(data=table, formula="bent ~ x", baseline="out/audit.json").changes.question


@pytest.mark.parametrize(
    "convert",
    [lambda t: t.to_dict("list"), lambda t: t.to_dict("records"), dict, pyarrow.table, polars.from_pandas],
)
def test_tables_in_memory_whatever_their_columns_are_called(convert, table):
    renamed = table.rename(columns={"x": "frame", "z": "path", "g": "missing"})
    result = audit(data=convert(renamed), formula="y ~ frame + path + missing")
    assert result.model.r2 == approx(smf.ols("y ~ x + z + g", table).fit().rsquared)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"wieghts": "x"}, "'weights'"),
        ({"folder": "/"}, "Unknown key"),
        ({"data": {"x": [1, 2], "y": [1]}}, "not a table"),
        ({"data": ["a.csv", "b.csv"]}, "glob"),
        ({"data": None}, "'data'"),
        ({"response": "y"}, "scikit-learn"),
    ],
)
def test_bad_keys(keys, words, table):
    with pytest.raises(AuditError, match=words):
        audit(**{"data": table, "formula": "y ~ x", **keys})


@pytest.mark.parametrize(
    ("formula", "audited"),
    [
        ("np.log(y) ~ x * g + I(z ** 2)", "log(y) ~ g + x + x:g + I(z ** 2)"),
        ("y ~ 0 + C(g) + Q('net pay')", "y ~ 0 + C(g) + `net pay`"),
        ("y ~ C(g, Treatment('west')) + x", "y ~ C(g, ref='west') + x"),
        ("y ~ C(g, Sum) + np.power(z, 2)", "y ~ C(g, coding='sum') + I(z ** 2)"),
        ("y ~ ranked + x", "y ~ C(ranked, ref='west') + x"),
        ("y ~ np.cbrt(z) + x", "y ~ `np.cbrt(z)` + x"),
        ("y ~ C(g, Helmert)", "y ~ `C(g, Helmert)[H.north]` + `C(g, Helmert)[H.west]`"),
    ],
)
def test_statsmodels_formulas(formula, audited, table):
    table = table.assign(ranked=pd.Categorical(table.g, ["west", "north", "east"]), **{"net pay": table.x})
    fitted = smf.ols(formula, table).fit()
    result = audit(model=fitted)
    assert result.model.formula == audited and not result.model.frozen
    assert column(result, "estimate") == approx(sorted(fitted.params))


@pytest.mark.parametrize(
    "options",
    [
        {"cov_type": "HC3"},
        {"cov_type": "HAC", "cov_kwds": {"maxlags": 3}},
        {"cov_type": "cluster", "cov_kwds": {"groups": np.arange(150) % 30}},
    ],
)
def test_statsmodels_weights_and_covariance(options, table):
    design = sm.add_constant(table[["x", "z"]].to_numpy(), prepend=False)
    fitted = sm.WLS(table.y.to_numpy(), design, weights=1 / table.z).fit(**options)
    result = audit(model=fitted)
    assert column(result, "estimate") == approx(sorted(fitted.params))
    assert column(result, "se") == approx(sorted(fitted.bse))


@pytest.mark.parametrize("api", ["formula", "arrays"])
def test_rows_that_statsmodels_dropped_keep_their_numbers(api, table):
    table = table.assign(who=[f"store {i}" for i in range(150)]).set_index(np.arange(150)[::-1])
    table.iloc[[3, 8], 0], table.iloc[89, 3] = np.nan, 500
    arrays = sm.OLS(table.y, sm.add_constant(table[["x", "z"]]), missing="drop")
    model = smf.ols("y ~ x + z", table) if api == "formula" else arrays
    result = audit(model=model.fit(), data=table, id="who")
    assert (result.model.n, result.checks["outliers"].rows[0]) == (148, 90)


def test_a_frame_edited_after_the_fit_does_not_change_the_model(table):
    fitted = smf.ols("y ~ x + z", table).fit()
    fitted.model.data.frame["x"] *= 2
    assert column(audit(model=fitted), "estimate") == approx(sorted(fitted.params))


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
def test_a_penalised_or_aliased_statsmodels_fit_keeps_its_coefficients(table):
    table = table.assign(twin=2 * table.x)
    penalised = smf.ols("y ~ x + g", table).fit_regularized(alpha=0.5, L1_wt=0)
    for fitted in (penalised, smf.ols("y ~ x + twin", table).fit()):
        result = audit(model=fitted)
        assert result.model.frozen and column(result, "estimate") == approx(sorted(fitted.params))


def test_statsmodels_refusals(table):
    fitted = smf.ols("y ~ x", table).fit()
    cases = {
        "not fitted": {"model": smf.ols("y ~ x", table)},
        "only OLS and WLS": {"model": smf.rlm("y ~ x", table).fit()},
        "'formula'": {"model": fitted, "formula": "y ~ z"},
        "'where'": {"model": fitted, "where": "x > 50"},
        "100 rows": {"model": fitted, "data": table.head(100)},
        "differs": {"model": fitted, "data": table[::-1]},
        "no equal": {"model": fitted.get_robustcov_results("fixed scale")},
        "is a str": {"model": "model.json"},
    }
    for words, keys in cases.items():
        with pytest.raises(AuditError, match=words):
            audit(**keys)


@pytest.mark.parametrize(
    ("model", "rows", "frozen"),
    [
        (linear.LinearRegression(), 150, False),
        (linear.LinearRegression(fit_intercept=False), 150, False),
        (make_pipeline(StandardScaler(), linear.LinearRegression()), 150, False),
        (linear.LinearRegression(), 100, True),
        (linear.Ridge(alpha=500), 150, True),
        (make_pipeline(StandardScaler(), linear.Lasso(alpha=0.5)), 150, True),
    ],
)
def test_scikit_learn(model, rows, frozen, table):
    table = table.assign(west=table.g == "west", **{"cost ($)": table.z})
    features = table[["x", "cost ($)", "west"]]
    model.fit(features.head(rows), table.y.head(rows))
    result = audit(model=model, data=table, response="y")
    estimates = {c.name.strip("`"): c.estimate for c in result.model.coefficients}
    fits = estimates.get("Intercept", 0) + sum(estimates[name] * features[name] for name in features)
    assert result.model.frozen == frozen and fits.to_numpy() == approx(model.predict(features))


def test_scikit_learn_on_bare_arrays(table):
    x, y = table[["x", "z"]].to_numpy(), table.y.to_numpy()
    model = linear.LinearRegression().fit(x, y)
    assert audit(model=model, data=x, response=y).model.r2 == approx(model.score(x, y))
    assert audit(model=model, data=table[["x", "z", "y"]], response=table.y).model.formula == "y ~ x + z"
    with pytest.raises(AuditError, match="2 unnamed columns"):
        audit(model=model, data=table, response="y")


@pytest.mark.parametrize(
    "model",
    [
        linear.PoissonRegressor(solver="newton-cholesky"),
        linear.RidgeClassifier(),
        DecisionTreeRegressor(),
        make_pipeline(PolynomialFeatures(), linear.Ridge()),
    ],
)
def test_what_is_not_a_linear_regression_is_refused(model, table):
    model.fit(table[["x", "z"]], (table.y > 58) * 1)
    with pytest.raises(AuditError, match=r"not a fitted linear regression|PolynomialFeatures step"):
        audit(model=model, data=table, response="y")
