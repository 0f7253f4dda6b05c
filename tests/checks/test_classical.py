import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats
from statsmodels.stats import diagnostic, stattools

from auditor.stats.arma import arma_order
from auditor.stats.clock import NEW_SERIES, Clock
from auditor.stats.tails import chance_negative
from tests.tables import FORMULA, audit, sound

TABLE = sound(150)
FIT = smf.ols(FORMULA, TABLE).fit()
X, INFLUENCE = FIT.model.exog, FIT.get_influence()
EXPECTED = {
    "reset_f": diagnostic.linear_reset(FIT, use_f=True).fvalue,
    "breusch_pagan": diagnostic.het_breuschpagan(FIT.resid, X)[0],
    "breusch_pagan_p": diagnostic.het_breuschpagan(FIT.resid, X)[1],
    "white": diagnostic.het_white(FIT.resid, X)[0],
    "white_p": diagnostic.het_white(FIT.resid, X)[1],
    "durbin_watson": stattools.durbin_watson(FIT.resid),
    "breusch_godfrey": 150
    * sm.OLS(FIT.resid, np.column_stack([X, FIT.resid.shift().fillna(0)])).fit().rsquared,
    "ljung_box": diagnostic.acorr_ljungbox(FIT.resid, [10]).lb_stat.item(),
    "max_abs_studentized": np.abs(INFLUENCE.resid_studentized_external).max(),
    "max_leverage": INFLUENCE.hat_matrix_diag.max(),
    "max_cooks_distance": INFLUENCE.cooks_distance[0].max(),
    "max_abs_dffits": np.abs(INFLUENCE.dffits[0]).max(),
    "max_abs_dfbetas": np.abs(INFLUENCE.dfbetas[:, 1:]).max(),
    "jarque_bera": stattools.jarque_bera(FIT.resid)[0],
}


def test_statistics_agree_with_statsmodels():
    found = {key: value for check in audit(TABLE).checks.values() for key, value in check.statistics.items()}
    assert {key: found[key] for key in EXPECTED} == approx(EXPECTED, rel=1e-6)


@pytest.mark.parametrize(
    ("n", "config"), [(20, {}), (130, {}), (64, {"group": "site"}), (160, {"group": "site"})]
)
def test_durbin_watson_p_matches_its_simulated_distribution(n, config):
    table = sound(n, seed=4)
    found = audit(table, "y ~ x + t + z + g", **config).checks["autocorrelation"].statistics
    q = np.linalg.qr(smf.ols("y ~ x + t + z + g", table).exog).Q
    noise = np.random.default_rng(0).normal(size=(40_000, n))
    noise -= noise @ q @ q.T
    within = np.diff(table.site) == 0 if config else True
    below = np.mean(
        (np.diff(noise) ** 2 * within).sum(axis=1) / (noise**2).sum(axis=1) < found["durbin_watson"]
    )
    assert found["durbin_watson_p"] == approx(2 * min(below, 1 - below), abs=0.015)


@pytest.mark.parametrize("ratio", [0.001, 0.3, 2.0])
def test_quadratic_form_tail_is_the_f_distribution_far_into_the_tail(ratio):
    weights = np.append(np.full(12, 1 / 12), np.full(7, -ratio / 7))
    assert chance_negative(weights) == approx(stats.f.cdf(ratio, 12, 7), rel=1e-7, abs=0)


def test_generalized_vif_of_a_factor_is_a_ratio_of_determinants():
    table = TABLE.assign(x=TABLE.x + 4 * (TABLE.g == "c"))
    r = np.corrcoef(smf.ols(FORMULA, table).exog[:, 1:].T)
    expected = np.linalg.det(r[:2, :2]) * np.linalg.det(r[2:, 2:]) / np.linalg.det(r)
    assert audit(table).checks["collinearity"].statistics["vif"]["g"] == approx(expected)


def test_arma_order_tells_a_moving_average_from_an_autoregression():
    shocks, clock = np.random.default_rng(0).normal(size=3000), Clock(np.r_[NEW_SERIES, np.ones(2999, int)])
    assert arma_order(shocks + 0.6 * np.roll(shocks, 1), clock) == (0, 1)
    assert arma_order(sm.tsa.filters.recursive_filter(shocks, [1.1, -0.5]), clock) == (2, 0)
