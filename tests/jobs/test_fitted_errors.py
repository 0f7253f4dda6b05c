"""The standard errors of a statsmodels result are matched, or refused with the option that is to blame."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from pytest import approx

import auditor
from auditor import AuditError

ROW = np.arange(150)
FIRM, YEAR = ROW // 15, ROW % 15
ZERO_WEIGHTS = (ROW % 10 > 0) * 1.0


@pytest.fixture
def panel(table):
    return table.assign(firm=FIRM, year=YEAR, day=ROW, shuffled=np.random.default_rng(0).permutation(150))


def fit(table, kind, weights=1.0, formula="y ~ x + z + g", **options):
    return smf.wls(formula, table, weights=weights).fit(cov_type=kind, cov_kwds=options)


def errors(model, **keys):
    return sorted(c.se for c in auditor.audit(model=model, challengers=[], **keys).model.coefficients)


@pytest.mark.parametrize(
    ("kind", "options", "keys"),
    [
        ("HAC", {"maxlags": None}, {}),
        ("HAC", {"maxlags": 0, "kernel": "uniform"}, {}),
        ("HAC", {"maxlags": 3, "kernel": "bartlett"}, {"order": "day"}),
        ("HC3", {"weights": ZERO_WEIGHTS}, {}),
        ("HC1", {}, {"order": "shuffled", "group": "firm"}),
        ("cluster", {"groups": FIRM, "df_correction": False}, {"order": "year"}),
        ("cluster", {"groups": np.array(list("jihgfedcba"))[FIRM]}, {"group": "firm"}),
        ("hac-panel", {"groups": FIRM, "maxlags": 2, "use_correction": False}, {"order": "year"}),
        ("hac-panel", {"groups": FIRM % 2, "maxlags": 2, "use_correction": False}, {}),
        ("hac-panel", {"time": YEAR, "maxlags": 2, "use_correction": False}, {}),
    ],
)
def test_errors_that_a_config_can_state_are_matched(kind, options, keys, panel):
    model = fit(panel, kind, **options)
    assert errors(model, **keys) == approx(sorted(model.bse))


def test_errors_chosen_after_the_fit_and_with_rows_dropped(panel):
    panel.loc[[3, 70], "x"] = np.nan
    plain = smf.ols("y ~ x + z", panel).fit()
    for model in (
        plain.get_robustcov_results("HAC", maxlags=None),
        plain.get_robustcov_results("cluster", groups=np.delete(FIRM, [3, 70])),
        plain.get_robustcov_results(),
    ):
        assert errors(model) == approx(sorted(model.bse))


def test_statsmodels_own_rounding_is_not_held_against_it(panel):
    model = fit(panel.assign(t=2000 + YEAR), "HAC", formula="y ~ x + t + I(t ** 2)", maxlags=2)
    assert errors(model) == approx(sorted(model.bse), rel=1e-2)


@pytest.mark.parametrize(
    ("kind", "options", "keys", "words"),
    [
        ("HAC", {"maxlags": 3, "use_correction": True}, {}, "use_correction=True"),
        ("HAC", {"maxlags": 3, "kernel": "uniform"}, {}, "kernel, weights_uniform"),
        ("HAC", {"maxlags": 3}, {"order": "shuffled"}, "'order'"),
        ("HAC", {"maxlags": 3}, {"group": "firm"}, "'group'"),
        ("HAC", {"maxlags": 3, "weights": ZERO_WEIGHTS}, {}, "15 rows of zero weight"),
        ("nonrobust", {"weights": ZERO_WEIGHTS}, {}, "zero weight"),
        ("HC1", {"weights": ZERO_WEIGHTS}, {}, "zero weight"),
        ("HC0", {"formula": "y ~ x + C(day == 7)"}, {}, "leverage 1"),
        ("cluster", {"groups": FIRM, "use_correction": False}, {}, "use_correction=False"),
        ("cluster", {"groups": FIRM}, {"group": "year"}, "'group'"),
        ("cluster", {"groups": np.column_stack([FIRM, YEAR])}, {}, "two sets of groups"),
        ("hac-panel", {"groups": FIRM, "maxlags": 2}, {}, "use_correction='hac'"),
        ("hac-groupsum", {"time": YEAR, "maxlags": 2}, {}, "hac-groupsum"),
        ("fixed scale", {"scale": 2.0}, {}, "fixed scale"),
    ],
)
def test_other_errors_are_refused_until_a_covariance_is_chosen(kind, options, keys, words, panel):
    model = fit(panel, kind, **options)
    with pytest.raises(AuditError, match=f"{words}.*covariance"):
        errors(model, **keys)
    assert auditor.audit(model=model, challengers=[], covariance="HC3", **keys).model.covariance == "HC3"


def test_errors_edited_after_the_fit_are_refused(panel):
    model = fit(panel, "HC1")
    model._results.cov_params_default = 4 * model._results.cov_params_default
    with pytest.raises(AuditError, match=r"by up to 50%.*changed after the fit"):
        errors(model)
