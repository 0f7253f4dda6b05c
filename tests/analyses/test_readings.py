"""The relationship, effects, factors, interactions, curves and the collinear pair."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from auditor.diagnosis.folds import folds_of
from auditor.plots import Line


def lines(plot):
    return [layer for layer in plot.layers if isinstance(layer, Line)]


def contrast(fitted, text):
    test = fitted.t_test(text)
    return [test.effect[0], *test.conf_int()[0], float(test.pvalue)]


def test_the_textbook_fit_of_mpg_on_horsepower(says, example):
    said = says(example("Auto"), "mpg ~ horsepower")
    figures = said["relationship"].statistics
    assert [figures[key] for key in ("f", "r2", "rse")] == approx([599.7, 0.606, 4.906], rel=1e-3)
    assert "0.158 lower" in said.text("effects")


def test_the_cross_validated_error_is_that_of_real_refits(says, table):
    said = says(table, "y ~ x + z + g", weights="w")
    folds, errors = folds_of(said.case.specimen)[0], table.y * 0
    for fold in range(10):
        rest = table[folds != fold]
        fitted = smf.wls("y ~ x + z + g", rest, weights=rest.w).fit()
        errors[folds == fold] = (table.y - fitted.predict(table))[folds == fold]
    wanted = np.sqrt(np.average(errors**2, weights=table.w))
    assert said["relationship"].statistics["cv_rmse"] == approx(wanted)


def test_rows_with_a_level_to_themselves_do_not_flatter_the_error(says, table):
    said = says(table.assign(g=np.where(table.t <= 120, table.t, 0)), "y ~ x + z + C(g)")
    assert said["relationship"].statistics["cv_rmse"] > said.case.fit.rse
    assert "leaves out 120 rows" in said.text("relationship")


def test_a_slope_alone_and_adjusted(says, table):
    table = table.assign(proxy=table.z + 2 * table.noise)
    said = says(table, "y ~ x + z + g + proxy", weights="w")
    rows = {row[0]: row[1:] for row in said["effects"].tables[0].rows}
    full, without, alone = (
        smf.wls(f"y ~ {right}", table, weights=table.w).fit()
        for right in ("x + z + g + proxy", "x + z + g", "proxy")
    )
    assert rows["proxy"] == approx((alone.params.proxy, full.params.proxy, 1 - full.ssr / without.ssr))
    assert rows["g[c]"][0] == approx(smf.wls("y ~ g", table, weights=table.w).fit().params["g[T.c]"])
    assert "proxy fades" in said.text("effects") and "stands in for z" in said.text("effects")
    drawn = said["effects"].plots[0].layers[1]
    assert drawn.low[drawn.names.index("proxy")] == approx(alone.conf_int()[0].proxy * table.proxy.std())


def test_a_simple_regression_gets_no_classical_interval_under_another_covariance(says, table):
    adjusted, alone, _ = says(table, "y ~ x + z", covariance="HC3")["effects"].plots[0].layers
    assert np.isfinite(adjusted.low).all() and np.isnan(alone.low).all()


def test_the_added_variable_plot_shows_both_residuals(says, table):
    plot = says(table, "y ~ x + z + g")["effects"].appendix_plots[0]
    assert plot.title == "Added variable: x"
    assert plot.layers[0].x == approx(smf.ols("x ~ z + g", table).fit().resid.to_numpy())
    assert plot.layers[0].y == approx(smf.ols("y ~ z + g", table).fit().resid.to_numpy())


@pytest.mark.parametrize("log", ["log", "log10", "log2"])
def test_logs_read_as_percentages(says, table, log):
    table = table.assign(y=np.exp(0.2 * table.z + 1e-5 * table.noise) * table.x**-2)
    text = says(table, f"{log}(y) ~ z + {log}(x)").text("effects")
    assert "22.1% higher" in text and "17.4% lower" in text and "a rise of 10% in x" in text


def test_the_textbook_factor_with_three_levels(says, example):
    factors = says(example("Credit"), "Balance ~ Ethnicity")["factors"]
    assert factors.statistics["Ethnicity"]["p"] == approx(0.96, abs=0.005)
    assert [row[4] for row in factors.tables[0].rows] == approx([-18.69, -12.50], abs=0.005)
    assert "no clear difference" in factors.answer


@pytest.mark.parametrize("formula", ["y ~ g + x", "y ~ 0 + g + x"])
def test_levels_are_compared_with_or_without_an_intercept(says, table, formula):
    fitted = smf.ols("y ~ g + x", table).fit(cov_type="HC1", use_t=True)
    said = says(table, formula, covariance="HC1")
    assert said["factors"].tables[0].rows[1][4:] == approx(contrast(fitted, "g[T.c]"))
    assert said["factors"].statistics["g"]["f"] == approx(fitted.f_test("g[T.b], g[T.c]").fvalue)
    assert said["relationship"].statistics["r2"] == approx(fitted.rsquared)


def test_sum_coding_gives_the_last_level_too(says, table):
    means = table.groupby("g").y.mean()
    rows = says(table, "y ~ C(g, sum)")["factors"].tables[0].rows
    assert {row[1]: row[4] for row in rows} == approx((means - means.mean()).to_dict())


def test_a_level_for_each_cluster_gets_no_interval(says, table):
    factors = says(table, "y ~ x + C(store)", group="store", covariance="cluster")["factors"]
    assert factors.tables[0].rows[0][5:] == (None, None, None) and "interval" not in factors.answer


def test_slopes_at_each_level(says, example):
    credit = example("Credit")
    fitted, additive = (smf.ols(f"Balance ~ Income {sign} Student", credit).fit() for sign in "*+")
    said = says(credit, "Balance ~ Income * Student")
    others, students = said["interactions"].tables[0].rows
    assert others[2:] == approx(contrast(fitted, "Income"))
    assert students[2:] == approx(contrast(fitted, "Income + Income:Student[T.Yes]"))
    assert said["interactions"].statistics["Income × Student"]["share"] == approx(
        1 - fitted.ssr / additive.ssr
    )
    assert "does not show" in said["interactions"].answer
    assert "On average" not in said.text("effects") and "factors" not in said


@pytest.mark.parametrize("formula", ["y ~ x * z", "y ~ x + z + I(x * z)"])
def test_slopes_at_values_of_a_measurement(says, table, formula):
    table = table.assign(z=table.z.round(), y=table.y + 0.2 * table.x * table.z.round())
    fitted, section = smf.ols("y ~ x * z", table).fit(), says(table, formula)["interactions"]
    rows = [row for row in section.tables[0].rows if row[0] == "Slope of x"]
    assert len(rows) == 3 and "depends on z (p < 0.0001)" in section.answer
    for row, line in zip(rows, lines(section.plots[0]), strict=True):
        z = float(row[1].removeprefix("z = "))
        assert row[2:] == approx(contrast(fitted, f"x + {z} * x:z"))
        assert line.y == approx(fitted.predict(pd.DataFrame({"x": line.x, "z": z})).to_numpy())


def test_two_factors_are_compared_cell_by_cell(says, table):
    cells = table.groupby(["h", "g"]).y.mean()
    rows = {row[:2]: row[2] for row in says(table, "y ~ g * h")["interactions"].tables[0].rows}
    assert rows["g c against a", "h = w"] == approx(cells["w", "c"] - cells["w", "a"])


def test_a_product_without_its_margin_claims_no_difference(says, table):
    answer = says(table, "y ~ g + g:x")["interactions"].answer
    assert "lower-order term" in answer and "p <" not in answer


def test_a_curved_variable_has_no_slope(says, table):
    rows = says(table, "y ~ ns(z, 3) * g + log(x) * g")["interactions"].tables[0].rows
    assert {row[0] for row in rows if row[0].startswith("Slope")} == {"Slope of log(x)"}


@pytest.mark.parametrize("shape", ["poly(horsepower, 2)", "horsepower + I(horsepower^2)"])
def test_the_fitted_curve(says, example, shape):
    auto = example("Auto")
    fitted = smf.ols("mpg ~ horsepower + I(horsepower**2) + year", auto).fit()
    section = says(auto, f"mpg ~ {shape} + year")["curves"]
    band, line = section.plots[0].layers[1:3]
    wanted = fitted.get_prediction(pd.DataFrame({"horsepower": line.x, "year": auto.year.mean()}))
    assert line.y == approx(wanted.predicted_mean) and band.low == approx(wanted.conf_int()[:, 0])
    assert section.statistics["horsepower"]["bend_p"] == approx(fitted.pvalues.iloc[2], rel=1e-6, abs=0)
    assert "falls to a low near" in section.answer


def test_a_ring_of_the_valley_has_one_rss(says, example):
    credit = example("Credit")
    section = says(credit, "Balance ~ Age + Rating + Limit")["collinear"]
    assert section.statistics["pair"] == ["Rating", "Limit"]
    full, ring = smf.ols("Balance ~ Age + Rating + Limit", credit).fit(), lines(section.plots[0])[1]
    for rating, limit in zip(ring.x[::25], ring.y[::25], strict=True):
        assert full.f_test((np.eye(4)[2:], [rating, limit])).pvalue == approx(0.05)


def test_terms_that_overlap_by_construction_have_no_valley(says, table):
    assert "collinear" not in says(table, "y ~ x * z + w + I(w^2)")
