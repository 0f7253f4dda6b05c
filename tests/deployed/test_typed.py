import numpy as np
import pytest

import auditor
from auditor import AuditError

TRUE = {"Intercept": 10, "x": 0.5, "z": -1.5, "g[north]": 0, "g[west]": 4}


def typed(data, coefficients, formula="y ~ x + z + g", **keys):
    return auditor.audit(data=data, formula=formula, coefficients=coefficients, **keys)


def without(*names):
    return {name: value for name, value in TRUE.items() if name not in names}


@pytest.mark.parametrize(
    ("formula", "coefficients"),
    [
        ("y ~ x + z + g", TRUE),
        ("y ~ x + z + g", {"Intercept": 14, "x": 0.5, "z": -1.5, "g[north]": -4, "g[east]": -4}),
        ("y ~ 0 + x + z + g", {"x": 0.5, "z": -1.5, "g[east]": 10, "g[north]": 10, "g[west]": 14}),
        ("y ~ x * g + z", TRUE | {"x:g[north]": 0, "x:g[west]": 0}),
        ("y ~ x + z + I(g == 'west')", without("g[north]", "g[west]") | {"I(g == 'west')[True]": 4}),
        (
            "y ~ x + z + C(g, coding='sum')",
            {"Intercept": 34 / 3, "x": 0.5, "z": -1.5, "g[west vs mean]": 8 / 3, "g[north vs mean]": -4 / 3},
        ),
        (
            "y ~ poly(x, 2, raw=TRUE) + z + g",
            without("x") | {"poly(x, 2, raw=TRUE)[1]": 0.5, "poly(x, 2, raw=TRUE)[2]": 0},
        ),
    ],
)
def test_the_true_model_leaves_the_true_errors(formula, coefficients, rows, flagged):
    data = rows(200)
    result = typed(data, coefficients, formula)
    assert {c.name: c.estimate for c in result.model.coefficients} == coefficients
    assert result.model.rse == pytest.approx(np.mean(data.error**2) ** 0.5)
    assert not flagged(result) and result.checks["drift"].status == "skipped"


@pytest.mark.parametrize("absent", ["east", "west"])
@pytest.mark.parametrize("term", ["g", "C(g, ref='east')"])
def test_a_level_may_be_absent(absent, term, rows):
    data = rows(60).query(f"g != '{absent}'")
    assert typed(data, TRUE, f"y ~ x + z + {term}").model.rse == pytest.approx(np.mean(data.error**2) ** 0.5)


def test_a_wrong_coefficient_is_named(rows):
    check = typed(rows(200), TRUE | {"Intercept": 0, "z": -1}).checks["performance"]
    assert (check.status, check.variables) == ("fail", ("z",))


@pytest.mark.parametrize(
    ("formula", "coefficients", "words"),
    [
        ("y ~ poly(x, 2)", TRUE, r"poly\(x, 2\).*learned"),
        ("y ~ ns(x, 3)", TRUE, "learned"),
        ("y ~ I(scale(x)^2)", TRUE, "learned"),
        ("y ~ x + z + g", without("Intercept") | {"(Intercept)": 10}, "Did you mean 'Intercept'"),
        ("y ~ x + z + g", without("z"), "no value for z"),
        ("y ~ x + z + g", without("g[north]"), r"no value for g\[north\]"),
        ("y ~ x + z + g", without("g[west]") | {"g[wset]": 4}, r"'g\[wset\]' is meant for 'g\[west\]'"),
    ],
)
def test_refusals(formula, coefficients, words, rows):
    with pytest.raises(AuditError, match=words):
        typed(rows(60), coefficients, formula)


def test_a_misspelt_level_does_not_make_the_real_one_the_reference(rows):
    with pytest.raises(AuditError, match=r"Did you mean g\[west\]"):
        typed(rows(60).query("g != 'east'"), without("g[west]") | {"g[wset]": 4})


def test_predicts_and_can_be_frozen(rows, tmp_path):
    wanted = rows(3, 1)
    result = typed(rows(60), TRUE, predict=wanted)
    assert [p.fit for p in result.predictions] == pytest.approx((wanted.y - wanted.error).tolist())
    assert result.predictions[0].pi_low is None
    result.save(tmp_path, "html")
    assert auditor.audit(data=rows(60), frozen=tmp_path).model == result.model
