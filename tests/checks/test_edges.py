"""Models at the edge get the right answer, a skip with its reason, or a refusal."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import auditor
from auditor import AuditError
from tests.tables import FORMULA, audit, estimates, flagged, sound

TABLE = sound(90)


def cell(name, value):
    return TABLE.assign(**{name: TABLE[name].where(TABLE.t != 6, value)})


@pytest.mark.parametrize(
    ("table", "config", "words"),
    [
        (TABLE.assign(y=0.1 * 3), {}, "is constant"),
        (TABLE.head(5), {}, "Too few rows"),
        (TABLE.assign(x=np.nan), {}, "No rows are left"),
        (cell("x", np.inf), {}, "row 7"),
        (cell("y", 0), {"formula": "log(y) ~ x"}, "row 7"),
        (cell("w", -1), {"weights": "w"}, "row 7"),
        (cell("w", 0), {"weights": "1 / w"}, "row 7"),
        (cell("x", 1e200), {}, "too large"),
        (TABLE, {"formula": "y ~ x + who"}, "'who' has 90 levels"),
        (TABLE, {"formula": "y ~ poly(site > 3, 2)"}, "distinct values"),
        (TABLE, {"expect": {"xx": "positive"}}, "Did you mean 'x'"),
        (TABLE.assign(site=1), {"group": "site", "covariance": "cluster"}, "two groups"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused(table, config, words):
    with pytest.raises(AuditError) as error:
        audit(table, **config)
    assert words in str(error.value)


def test_intercept_only():
    result = audit(TABLE, "y ~ 1")
    assert (estimates(result), result.model.f, flagged(result)) == (
        {"Intercept": approx(TABLE.y.mean())},
        None,
        set(),
    )


def test_a_constant_predictor_is_aliased():
    result = audit(TABLE.assign(k=0.1, one="only"), FORMULA + " + k + one")
    assert (result.model.aliased, flagged(result)) == (("k", "one[only]"), {"collinearity"})


def test_an_empty_cell_is_named_but_is_no_fault():
    table = TABLE.assign(h=np.where((TABLE.g == "c") | (TABLE.t % 2 == 0), "p", "q"))
    result = audit(table, "y ~ x + z + g * h")
    assert (result.model.aliased, result.checks["collinearity"].status) == (("g[c]:h[q]",), "note")


def test_a_slope_that_rests_on_one_row_fails():
    check = audit(TABLE.assign(k=np.where(TABLE.t == 6, 19, 8)), FORMULA + " + k").checks["leverage"]
    assert (check.status, check.rows, check.variables) == ("fail", (7,), ("k",))


def test_one_bad_row_on_an_exact_line():
    result = audit(TABLE.assign(y=2 * TABLE.t + 25 * (TABLE.t == 40)), "y ~ t")
    assert (flagged(result), result.checks["outliers"].rows) == ({"outliers"}, (41,))


def awkward(rng):
    """A table and config that mix the things that break numerical code."""
    n = int(rng.choice([4, 7, 11, 25, 60, 140]))
    makers = (
        lambda: rng.normal(size=n),
        lambda: rng.lognormal(0, 3, n),
        lambda: rng.integers(0, 3, n) * 1.0,
        lambda: rng.standard_cauchy(n),
        lambda: (rng.random(n) < 0.1) * rng.exponential(size=n),
        lambda: rng.normal(size=n).cumsum() + 1e9,
        lambda: np.arange(n) * 1e-12,
    )
    table = pd.DataFrame({name: makers[rng.integers(len(makers))]() for name in "xzy"})
    table["y"] += rng.choice([0, 1, 1e4]) * table.x ** rng.choice([1, 2]) / (table.x.abs().max() or 1)
    table = table.assign(
        g=rng.choice(list("abc"), n, p=[0.7, 0.25, 0.05]), t=np.arange(n) // rng.choice([1, 1, 5])
    )
    table = table.assign(site=rng.integers(0, rng.choice([2, 6, n]), n), w=rng.lognormal(0, 2, n))
    formulas = (
        "y ~ x",
        "y ~ x + z + g",
        "y ~ 0 + x + g",
        "y ~ x * g",
        "y ~ g",
        "y ~ 1",
        "y ~ x:z",
        "y ~ 0 + x",
        "y ~ x + I(x^2) + t",
    )
    config = {
        key: value
        for key, value in (("order", "t"), ("group", "site"), ("weights", "w"))
        if rng.random() < 0.35
    }
    config["covariance"] = str(
        rng.choice(["classical"] * 4 + ["HC3", "HAC", *["cluster"] * ("group" in config)])
    )
    return {
        "data": table,
        "formula": str(rng.choice(formulas)),
        "estimator": str(rng.choice(["ols"] * 4 + ["huber", "ar1"])),
        **config,
    }


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("batch", range(6))
def test_awkward_models_end_in_a_sensible_result_or_a_refusal(batch):
    audited = 0
    for seed in range(30 * batch, 30 * batch + 30):
        try:
            result = auditor.audit(**awkward(np.random.default_rng(seed)))
        except AuditError:
            continue
        audited += 1
        json.dumps(result.to_dict(), allow_nan=False)
        for check in result.checks.values():
            text = " ".join([check.summary, *check.consequences])
            assert not {"nan", "nan%", "inf", "inf%", "–"} & set(
                text.replace(",", " ").replace(".", " ").split()
            ), (seed, text)
    assert audited > 15
