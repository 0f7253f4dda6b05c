import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from auditor import AuditError
from auditor.analyses.linear import LinearModel
from auditor.analyses.predictions import predict
from auditor.data.engines import open_engine
from auditor.stats.tails import t_bound

NEW = pd.DataFrame({"x": [55.0, 42.0, 50.0], "z": [3.0, 6.5, 5.0], "g": ["c", "a", "b"], "w": [0.6, 1, 2.5]})
COLUMNS = ["mean", "mean_ci_lower", "mean_ci_upper", "obs_ci_lower", "obs_ci_upper"]


def expected(fitted, new=NEW, **keys):
    return fitted.get_prediction(new, **keys).summary_frame()[COLUMNS].to_numpy()


def test_the_textbook_intervals_for_98_horsepower(says, example):
    said = says(example("Auto"), "mpg ~ horsepower", predict=pd.DataFrame({"horsepower": [98]}))
    assert said.figures()[0] == approx([24.467, 23.973, 24.961, 14.809, 34.125], abs=1e-3)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("y ~ x * g + z", "y ~ x * g + z"),
        ("y ~ 0 + x + z", "y ~ 0 + x + z"),
        ("y ~ poly(x, 2) + scale(z) + C(g, sum)", "y ~ x + I(x**2) + z + g"),
    ],
)
def test_intervals_match_statsmodels(says, table, ours, theirs):
    assert says(table, ours, predict=NEW).figures() == approx(expected(smf.ols(theirs, table).fit()))


def test_the_mean_follows_the_chosen_covariance(says, table):
    fitted = smf.ols("y ~ x + z", table).fit(cov_type="HC3", use_t=True)
    said = says(table, "y ~ x + z", covariance="HC3", predict=NEW)
    assert said.figures() == approx(expected(fitted))
    assert "still assumes" in said.text("prediction")


def test_a_huge_predictor_costs_no_digits(says, table):
    far = says(table.assign(x=table.x + 1e9), "y ~ x + z", predict=NEW.assign(x=NEW.x + 1e9))
    assert far.figures() == approx(expected(smf.ols("y ~ x + z", table).fit()), rel=1e-7)


def test_weights_come_from_the_new_rows(says, table):
    fitted = smf.wls("y ~ x + z", table, weights=table.w).fit()
    said = says(table, "y ~ x + z", weights="w", predict=NEW)
    mean = fitted.get_prediction(NEW, weights=1.0)
    reach = t_bound(0.05, fitted.df_resid) * np.sqrt(mean.var_pred_mean + fitted.scale / NEW.w.to_numpy())
    assert said.figures()[:, 4] == approx(mean.predicted_mean + reach)
    unweighed = says(table, "y ~ x + z", weights="w", predict=NEW[["x", "z"]])
    assert unweighed.figures() == approx(expected(fitted, weights=1.0))
    assert "weight 1" in unweighed.predictions[0].note


def test_weight_one_is_not_assumed_where_no_row_is_near_it(says, table):
    first = says(table, "y ~ x + z", weights="w / 1000", predict=NEW[["x", "z"]]).predictions[0]
    assert first.ci_low < first.fit and first.pi_low is None and "no weight" in first.note


def test_an_offset_is_added_back(says, table):
    fitted = smf.ols("I(y - z) ~ x", table).fit()
    figures = says(table, "y ~ x + offset(z)", predict=NEW).figures()
    assert figures == approx(expected(fitted) + NEW.z.to_numpy()[:, None])


def test_back_transformed_ends_stay_in_order(says, table):
    logged = says(table, "log(y) ~ x", predict=NEW).predictions[0]
    assert logged.back_transformed["pi_low"] == approx(np.exp(logged.pi_low))
    inverse = says(table, "I(y^-1) ~ x", predict=NEW).predictions[0]
    assert inverse.back_transformed["pi_low"] == approx(1 / inverse.pi_high)
    assert inverse.back_transformed["ci_high"] == approx(1 / inverse.ci_low)


def test_ar1_uses_the_variance_of_the_whole_error(says, table):
    errors = np.zeros(len(table))
    for at, shock in enumerate(table.noise[1:], 1):
        errors[at] = 0.8 * errors[at - 1] + shock
    said = says(table.assign(y=table.x + errors), "y ~ x", estimator="ar1", order="t", predict=NEW)
    fit, (mean, _, ci, _, pi) = said.case.fit, said.figures()[0]
    own = ((pi - mean) ** 2 - (ci - mean) ** 2) / t_bound(0.05, len(table) - 2) ** 2
    assert own == approx(fit.rse**2 / (1 - fit.solution.rho**2)) and own > 2 * fit.rse**2


def test_each_row_without_a_number_has_its_reason(says, table, tmp_path):
    path = tmp_path / "new.csv"
    path.write_text("name;x;z;g\nfine;50,5;4;a\nlevel;50;4;q\ngap;;4;a\nnegative;50;-1;a\ncode;-999;4;a\n")
    table.to_csv(tmp_path / "data.csv", index=False)
    data = {"path": str(tmp_path / "data.csv"), "missing": ["-999"]}
    rows = says(data, "y ~ x + log(z) + g", predict=str(path)).predictions
    assert [row.row for row in rows] == [1, 2, 3, 4, 5]
    assert rows[0].inputs == {"x": 50.5, "z": 4, "g": "a"} and rows[0].fit and not rows[0].note
    reasons = ["no g 'q'", "x is missing", "log(z) is not a finite", "x is missing"]
    for row, reason in zip(rows[1:], reasons, strict=True):
        assert row.fit is None and row.pi_high is None and reason in row.note


def test_levels_that_look_like_numbers_stay_text(says, table, tmp_path):
    (tmp_path / "new.csv").write_text("g,x\n007,50\n")
    coded = table.assign(g=table.g.map({"a": "007", "b": "7", "c": "other"}))
    said = says(coded, "y ~ x + C(g)", predict=str(tmp_path / "new.csv"))
    assert said.predictions[0].fit == approx(said.case.fit.estimates[:2] @ [1, 50])


def test_dates_and_truth_values_are_read_as_in_the_data(says, table, tmp_path):
    (tmp_path / "new.csv").write_text("day,big\n2021-03-01,TRUE\n2030-01-01,FALSE\n")
    table = table.assign(big=table.z > 5, days=(table.day - table.day[0]).dt.days)
    said = says(table, "y ~ day + big", predict=str(tmp_path / "new.csv"))
    same = pd.DataFrame({"days": [420], "big": [True]})
    assert said.figures()[:1] == approx(expected(smf.ols("y ~ days + big", table).fit(), same))
    assert "from 2020-01-06" in said.predictions[1].note


@pytest.mark.parametrize(("text", "named"), [("x\n50\n", "z"), ("x,z\n2020-01-01,3\n", "holds dates")])
def test_a_file_that_does_not_fit_the_model_is_refused(says, table, tmp_path, text, named):
    (tmp_path / "new.csv").write_text(text)
    with pytest.raises(AuditError, match=f"In `predict`.*{named}"):
        says(table, "y ~ x + z", predict=str(tmp_path / "new.csv"))


def test_only_estimable_rows_are_predicted_under_aliasing(says, table):
    new = NEW.assign(total=NEW.x + NEW.z + [0, 0, 0.01])
    said = says(table.assign(total=table.x + table.z), "y ~ x + z + total", predict=new)
    assert said.figures()[:2] == approx(expected(smf.ols("y ~ x + z", table).fit())[:2])
    assert said.predictions[2].fit is None and "aliased" in said.predictions[2].note


def test_an_empty_cell_is_not_predicted(says, table):
    rows = table[(table.g != "c") | (table.h != "u")]
    new = pd.DataFrame({"g": ["c", "c"], "h": ["u", "v"]})
    empty, filled = says(rows, "y ~ g * h", predict=new).predictions
    assert empty.fit is None and filled.fit == approx(rows.query("g == 'c' and h == 'v'").y.mean())


def test_extrapolation_by_range_by_leverage_and_by_where(says, table):
    table = table.assign(twin=table.x + table.noise, g=np.where(table.t == 1, "rare", table.g))
    new = pd.DataFrame({"x": [50, 200, 58, 50], "twin": [50, 200, 45, 50], "g": "a", "z": [5, 5, 5, 20]})
    rows = says(table, "y ~ x + twin + g", where="z < 10", predict=new).predictions
    assert [row.extrapolation for row in rows] == [False, True, True, True]
    assert "x runs from" in rows[1].note and "combination" in rows[2].note and "where" in rows[3].note


def test_no_fitted_row_is_an_extrapolation(says, table):
    rows = says(table, "y ~ ns(x, 3) + z * g", weights="w", id="t", predict=table).predictions
    assert not any(row.extrapolation for row in rows) and rows[4].id == "5"


def test_lags_continue_from_the_end_of_the_data(says, table):
    new = pd.DataFrame({"t": [242, 241, 300], "x": [51.0, 49.0, 50.0]})
    said = says(table.sample(frac=1, random_state=1), "y ~ x + lag(x)", order="t", predict=new)
    second, first, distant = said.predictions
    assert first.fit == approx(said.case.fit.estimates @ [1, 49, table.x.iloc[-1]])
    assert second.fit == approx(said.case.fit.estimates @ [1, 51, 49])
    assert distant.fit is None and "lag(x)" in distant.note


def test_a_lag_comes_from_the_last_row_even_if_that_was_not_fitted(says, table):
    table.loc[len(table) - 1, "y"] = np.nan
    said = says(table, "y ~ lag(x)", order="t", predict=pd.DataFrame({"t": [241], "x": [1.0]}))
    assert said.predictions[0].fit == approx(said.case.fit.estimates @ [1, table.x.iloc[-1]])


def test_a_lagged_response_reaches_one_step_in_each_group(says, table):
    panel = table.assign(t=table.t % 8, store="s" + table.store.astype(str))
    new = pd.DataFrame({"store": ["s3", "s3", "s0", "new"], "t": [8, 9, 8, 8]})
    said = says(panel, "y ~ lag(y)", order="t", group="store", predict=new)
    last = panel[panel.t == 7].set_index("store").y
    wanted = [said.case.fit.estimates @ [1, y] for y in (last["s3"], np.nan, last["s0"], np.nan)]
    assert said.figures()[:, 0] == approx(wanted, nan_ok=True)


def test_rows_that_overlap_the_data_take_their_own_lags(says, table):
    said = says(table, "y ~ lag(x)", order="t", predict=table[10:12])
    assert said.predictions[0].fit is None
    assert said.predictions[1].fit == approx(said.case.fit.estimates @ [1, table.x[10]])


def test_the_mean_alone_and_a_perfect_fit(says, table):
    assert says(table, "y ~ 1", predict=NEW).figures()[:, 0] == approx([table.y.mean()] * 3)
    exact = says(table.assign(y=1 + 2 * table.x), "y ~ x", predict=NEW).predictions[0]
    assert exact.fit == approx(111) and exact.pi_low is None


def test_a_plain_model_predicts_as_the_fit_does(says, table):
    said = says(table, "y ~ x + z + g", predict=NEW)
    fit, config = said.case.fit, said.case.config
    with open_engine(config.engine) as engine:
        model = LinearModel(fit.encoding, fit.estimates, fit.covariance, fit.rse, fit.solution.df)
        full = predict(model, config, engine)[1]
        bare = predict(LinearModel(fit.encoding, fit.estimates), config, engine)[1]
    assert [row.pi_high for row in full] == approx(said.figures()[:, 4])
    assert bare[0].fit == approx(full[0].fit) and bare[0].ci_low is None
