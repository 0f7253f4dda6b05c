from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx

from tests.tables import audit, column, sound

TABLE = sound(240)
FORMULA = "y ~ g + x + z + x:z"  # in the order that statsmodels puts its columns


@pytest.mark.parametrize("weights", [None, "w"])
def test_summary_agrees_with_statsmodels(weights):
    result = audit(TABLE, FORMULA, weights=weights)
    model, expected = result.model, smf.wls(FORMULA, TABLE, weights=TABLE.w if weights else 1).fit()
    assert column(result, "estimate") == approx(expected.params.to_numpy(), rel=1e-9)
    assert column(result, "p") == approx(expected.pvalues.to_numpy(), rel=1e-7, abs=0)
    assert column(result, "ci_low") == approx(expected.conf_int()[0].to_numpy(), rel=1e-9)
    assert (model.r2, model.adj_r2, model.f) == approx(
        (expected.rsquared, expected.rsquared_adj, expected.fvalue)
    )
    assert model.aic == approx(expected.aic + 2)  # R counts the variance as a parameter
    tests = sm.stats.anova_lm(expected, typ=3)
    assert {term.name: term.f for term in model.terms} == approx(tests.F.iloc[1:-1].to_dict())


@pytest.mark.parametrize(
    ("config", "kind", "options"),
    [
        *(({"covariance": kind}, kind, {}) for kind in ("HC0", "HC1", "HC2", "HC3")),
        ({"covariance": "cluster", "group": "site"}, "cluster", {"groups": TABLE.site}),
        ({"covariance": {"type": "HAC", "lags": 45}, "order": "t"}, "HAC", {"maxlags": 45}),
        (
            {"covariance": {"type": "HAC", "lags": 3}, "order": "t", "group": "site"},
            "hac-panel",
            {"groups": TABLE.site, "maxlags": 3, "use_correction": False},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_covariances_agree_with_statsmodels(config, kind, options):
    expected = smf.ols(FORMULA, TABLE).fit(cov_type=kind, cov_kwds=options)
    assert column(audit(TABLE, FORMULA, **config), "se") == approx(expected.bse.to_numpy(), rel=1e-8)


def test_huber_agrees_with_statsmodels():
    table = TABLE.assign(y=TABLE.y + 12 * (TABLE.t % 30 == 0))
    result, expected = audit(table, FORMULA, estimator="huber"), smf.rlm(FORMULA, table).fit(tol=1e-12)
    assert column(result, "estimate") == approx(expected.params.to_numpy(), rel=1e-4)
    assert column(result, "se") == approx(expected.bse.to_numpy(), rel=1e-3)


def test_ar1_is_gls_at_its_own_rho():
    errors = pd.Series(np.random.default_rng(3).normal(size=240)).ewm(alpha=0.3, adjust=False).mean()
    table = TABLE.assign(y=TABLE.y + 8 * errors)
    result = audit(table, FORMULA, estimator="ar1", order="t")
    rho, steps = result.model.rho, np.abs(np.subtract.outer(np.arange(240), np.arange(240)))
    expected = smf.gls(FORMULA, table, sigma=rho**steps / (1 - rho**2)).fit()
    assert column(result, "estimate") == approx(expected.params.to_numpy(), rel=1e-8)
    assert column(result, "se") == approx(expected.bse.to_numpy(), rel=1e-8)
    assert result.model.aic == approx(expected.aic + 4)
    residuals = expected.resid.to_numpy()
    assert rho == approx(residuals[1:] @ residuals[:-1] / (residuals[:-1] @ residuals[:-1]))


def test_an_ill_conditioned_polynomial_keeps_every_column_and_its_digits():
    x = np.arange(40.0, 100.0)
    y = np.round(np.sin(x / 9) * 1000)
    rows = [[Fraction(int(value)) ** power for power in range(8)] for value in x]
    system = np.array(rows).T @ np.column_stack([np.array(rows), [Fraction(int(value)) for value in y]])
    for pivot in range(8):  # exact Gauss-Jordan
        system[pivot] /= system[pivot, pivot]
        system -= np.outer(system[:, pivot] * (np.arange(8) != pivot), system[pivot])
    result = audit(pd.DataFrame({"x": x, "y": y}), "y ~ poly(x, 7, raw=TRUE)")
    assert column(result, "estimate") == approx(system[:, -1].astype(float), rel=1e-7, abs=0)


def test_a_long_table_gives_the_same_fit_as_one_solve():
    table = sound(30_011)
    expected = smf.ols(FORMULA, table).fit()
    assert column(audit(table, FORMULA), "estimate") == approx(expected.params.to_numpy(), rel=1e-8)
