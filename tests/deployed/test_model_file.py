import json
from pathlib import Path

import numpy as np
import pytest
import statsmodels.formula.api as smf

import auditor
from auditor import AuditError

VERSION_1 = Path(__file__).with_name("model_version_1.json")
FIGURES = ("fit", "ci_low", "ci_high", "pi_low", "pi_high")


def test_holds_the_coefficients_and_their_covariance(model, rows):
    stored, oracle = json.loads(Path(model).read_text()), smf.ols("y ~ x + z + g", rows()).fit()
    order = ["Intercept", "x", "z", "g[T.north]", "g[T.west]"]
    assert stored["schema_version"] == 2
    assert list(stored["coefficients"].values()) == pytest.approx(oracle.params[order].tolist())
    lower = oracle.cov_params().loc[order, order].to_numpy()[np.tril_indices(5)]
    assert np.concatenate(stored["covariance"]) == pytest.approx(lower)
    assert stored["reference"]["error"] == pytest.approx(oracle.scale**0.5)


def test_does_not_grow_with_the_rows(model, freeze, rows):
    assert Path(freeze(rows(5000))[1]).stat().st_size < 1.1 * Path(model).stat().st_size


def test_version_1_is_still_read(rows, flagged):
    result = auditor.audit(data=rows(200, 1).assign(w=1.0), frozen=VERSION_1)
    stored = json.loads(VERSION_1.read_text())
    assert {c.name: c.estimate for c in result.model.coefficients} == stored["coefficients"]
    assert result.checks["performance"].statistics["rmse"] == pytest.approx(2, rel=0.1)
    assert not flagged(result)


@pytest.mark.parametrize(
    "keys",
    [
        {"formula": "log(y + 50) ~ ns(x, 3) + poly(z, 2) * g + scale(t)"},
        {"formula": "y ~ x + z + C(g, coding='sum')", "weights": "1 / x^2", "covariance": "HC3"},
        {"formula": "y ~ 0 + g + z + offset(0.5 * x)", "estimator": "huber"},
        {"formula": "y ~ x + z + I(x + z) + g"},
        {"formula": "y ~ x + z + g", "estimator": "ar1", "order": "t"},
        {"formula": "y ~ I(x + 1e9) + z + I(t > 200)"},
    ],
)
def test_frozen_model_is_the_fitted_one(keys, freeze, rows):
    wanted = rows(6, 1)
    fitted, path = freeze(rows(), predict=wanted, **keys)
    frozen = auditor.audit(data=rows(), frozen=path, predict=wanted)
    assert frozen.model.frozen and frozen.model.aliased == fitted.model.aliased
    for ours, theirs in zip(frozen.model.coefficients, fitted.model.coefficients, strict=True):
        assert (ours.name, ours.estimate) == (theirs.name, theirs.estimate)
        assert (ours.se or 0) == pytest.approx(theirs.se or 0)
    for ours, theirs in zip(frozen.predictions, fitted.predictions, strict=True):
        assert [getattr(ours, f) for f in FIGURES] == pytest.approx(
            [getattr(theirs, f) for f in FIGURES], abs=1e-6
        )
    assert not frozen.checks["performance"].flagged and not frozen.checks["drift"].flagged


def test_a_frozen_run_writes_the_same_model(model, rows, tmp_path):
    auditor.audit(data=rows(50, 1), frozen=str(Path(model).parent)).save(tmp_path, "json")
    assert (tmp_path / "model.json").read_text() == Path(model).read_text()


def edited(**changes):
    return lambda text: json.dumps(json.loads(text) | changes)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[:500], "damaged"),
        (lambda text: "[1, 2]", "not a model"),
        (lambda text: '{"schema_version": 1, "status": "pass"}', "not a model"),
        (lambda text: text.replace('"rho": 0.0', '"rho": NaN'), "damaged"),
        (lambda text: text.replace('"Intercept"', '"Constant"'), "damaged"),
        (lambda text: text.replace('"east",', ""), "damaged"),
        (edited(schema_version=3), "Upgrade"),
        (edited(schema_version="one"), "schema_version"),
        (edited(df="many"), "df"),
        (edited(encoding={}), "damaged"),
        (edited(basis={"centre": [0], "root": [[1, 2]], "aliased": [], "covariance": 1}), "damaged"),
    ],
)
def test_a_bad_file_is_refused(damage, words, model, rows, tmp_path):
    (tmp_path / "model.json").write_text(damage(Path(model).read_text()))
    with pytest.raises(AuditError, match=words):
        auditor.audit(data=rows(), frozen=tmp_path)


def test_a_missing_file_is_refused(rows, tmp_path):
    with pytest.raises(AuditError, match="Cannot read the frozen model"):
        auditor.audit(data=rows(), frozen=tmp_path / "none.json")


def test_a_config_may_repeat_the_model_but_not_contradict_it(model, rows):
    assert auditor.audit(data=rows(20), frozen=model, formula="y~g+z+x").model.frozen
    for keys in ({"formula": "y ~ x"}, {"weights": "x"}):
        with pytest.raises(AuditError, match="differs"):
            auditor.audit(data=rows(20), frozen=model, **keys)
