"""Lags, AR(1) errors, HAC errors and the serial statistics count steps in time."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import auditor
from auditor import AuditError
from auditor.data import limits
from tests.tables import audit, column, estimates

N = 96
MONTHS = pd.date_range("2009-01-01", periods=N, freq="MS")
QUARTERS = pd.period_range("1990Q1", periods=N, freq="Q")
YEARS = np.arange(1931, 1931 + N)
WEEKS = pd.date_range("2019-09-02", periods=N, freq="7D")

CALENDARS = {
    "whole numbers": np.arange(N),
    "five-yearly": 5 * YEARS,
    "decimal years": (2000 + np.arange(N) / 12).round(3),
    "month ends": pd.date_range("2009-01-31", periods=N, freq="ME"),
    "last working days": pd.date_range("2009-01-01", periods=N, freq="BME"),
    "quarters": QUARTERS.astype(str),
    "periods": QUARTERS,
    "weeks": WEEKS,
    "days": pd.date_range("2024-02-01", periods=N),
    "working days": pd.bdate_range("2024-01-02", periods=N),
    "hours": pd.date_range("2024-03-30", periods=N, freq="h", tz="Europe/London"),
    "2015.10": [f"{day.year}.{day.month}" for day in MONTHS],
    "2015.01": MONTHS.year + MONTHS.month / 100,
    "10.2015": [f"{day.month}.{day.year}" for day in MONTHS],
    "10.2015 as a number": [float(f"{day.month}.{day.year}") for day in MONTHS],
    "102015": MONTHS.strftime("%m%Y"),
    "151031": pd.bdate_range("1987-11-02", periods=N).strftime("%y%m%d").astype(int),
    "three terms": [20050 + 10 * (k // 3) + k % 3 + 1 for k in range(N)],
    "months of 4, 4 and 5 weeks": pd.Timestamp("2010-01-02")
    + pd.to_timedelta(np.cumsum([28, 28, 35] * 32), "D"),
    "201510": MONTHS.year * 100 + MONTHS.month,
    "2015.4": QUARTERS.year + QUARTERS.quarter / 10,
    "20154": QUARTERS.year * 10 + QUARTERS.quarter,
    "201553": WEEKS.strftime("%G%V").astype(int),
    "20151031": pd.bdate_range("2023-11-01", periods=N).strftime("%Y%m%d").astype(int),
    "2011-12": [f"{year}-{(year + 1) % 100:02}" for year in YEARS],
    "2011/2012": [f"{year}/{year + 1}" for year in YEARS],
    "FY2011": [f"FY{year}" for year in YEARS],
    "2011/12 Q1": [f"{q.year}/{(q.year + 1) % 100:02} Q{q.quarter}" for q in QUARTERS],
    "2011H1": [f"{1970 + k // 2}H{k % 2 + 1}" for k in range(N)],
    "Jan-49": pd.date_range("1946-01-01", periods=N, freq="MS").strftime("%b-%y"),
    "31/01/49": pd.date_range("1946-01-31", periods=N, freq="ME").strftime("%d/%m/%y"),
}


def series(times):
    """y is 3 times the x of the step before."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=len(times))
    return pd.DataFrame({"t": times, "x": x, "y": 3 * np.roll(x, 1) + rng.normal(0, 0.01, len(x))})


def with_gaps(table):
    return table.sample(frac=0.7, random_state=1).sort_index()


def neighbours(table, lag=1):
    return int(np.isin(table.index - lag, table.index).sum())


@pytest.mark.parametrize("name", CALENDARS)
def test_a_lag_is_a_step_of_the_calendar(name, tmp_path):
    whole = series(CALENDARS[name])
    for table in (whole, with_gaps(whole)):
        table.sample(frac=1, random_state=0).to_csv(tmp_path / "t.csv", index=False)
        for data in (table, tmp_path / "t.csv"):
            result = audit(data, "y ~ lag(x)", order="t")
            assert (result.model.n, estimates(result)["lag(x)"]) == (neighbours(table), approx(3, abs=0.01))
    assert "gaps" in " ".join(result.data.notices)


def test_a_long_lag_reaches_over_a_gap(monkeypatch):
    monkeypatch.setattr(limits, "PART_ROWS", 7)
    whole = series(MONTHS)
    table = with_gaps(whole.assign(dy=whole.y.diff(12), x3=whole.x.shift(3)))
    usable = table[np.isin(table.index - 12, table.index) & np.isin(table.index - 3, table.index)]
    found = audit(table, "diff(y, 12) ~ lag(x, 3)", order="t")
    assert column(found, "estimate") == approx(column(audit(usable, "dy ~ x3"), "estimate"))


def test_holidays_are_no_gaps_but_a_closure_and_a_filtered_day_are():
    days = pd.bdate_range("2024-01-02", periods=140).delete([9, 34, 35])
    table = series(days)
    assert audit(table, "y ~ lag(x)", order="t").model.n == 136
    assert audit(table.drop(range(60, 80)), "y ~ lag(x)", order="t").model.n == 115
    assert audit(table, "y ~ lag(x)", order="t", where="t != '2024-04-10'").model.n == 134
    serials = (days - pd.Timestamp("1899-12-30")).days
    assert audit(table.assign(t=serials), "y ~ lag(x)", order="t").model.n == 136


def test_weekends_that_where_removes_are_gaps():
    table = series(pd.date_range("2024-01-01", periods=70)).assign(weekday=lambda d: d.t.dt.day_of_week)
    result = audit(table, "y ~ lag(x)", order="t", where="weekday < 5")
    assert (result.model.n, estimates(result)["lag(x)"]) == (40, approx(3, abs=0.01))


def test_a_series_that_where_thins_evenly_has_its_own_step():
    table = series(pd.date_range("1990-01-01", periods=360, freq="MS")).assign(month=lambda d: d.t.dt.month)
    result = audit(table, "y ~ lag(x)", order="t", where="month == 12")
    assert result.model.n == 29 and result.data.notices == ("One step of 't' is 1 year.",)


def test_a_filter_that_leaves_few_neighbours_joins_none():
    table = series(np.arange(900)).assign(promo=np.random.default_rng(0).random(900) < 0.07)
    result = audit(table, "y ~ lag(x)", order="t", where="promo")
    assert (result.model.n, estimates(result)["lag(x)"]) == (
        neighbours(table[table.promo]),
        approx(3, abs=0.03),
    )


def test_a_series_keeps_its_own_week_among_others():
    stock, coin = (
        series(pd.bdate_range("2024-01-01", periods=60)),
        series(pd.date_range("2024-01-01", periods=90)),
    )
    table = pd.concat([stock.assign(k="stock"), coin.assign(k="coin")])
    assert audit(table, "y ~ lag(x)", order="t", where="k == 'stock'").model.n == 59


def test_numbers_that_roll_over_are_counted_by_row_and_a_counter_has_no_weekends():
    clock = [100 * hour + minute for hour in range(6, 18) for minute in range(0, 60, 10)]
    assert audit(series(clock), "y ~ lag(x)", order="t").model.n == 71
    table = series(np.arange(140)).query("t % 7 < 5")
    assert audit(table, "y ~ lag(x)", order="t").model.n == 80


@pytest.mark.parametrize("name", ["2015.10", "2015.01", "2011-12"])
def test_new_rows_are_read_as_the_data_was(name, tmp_path):
    table = series(CALENDARS[name])
    result = audit(table[:72], "y ~ lag(x)", order="t", predict=table[72:73])
    assert result.predictions[0].fit == approx(table.y[72], abs=0.05)
    result.save(tmp_path, "json")
    assert auditor.audit(data=table[71:75], frozen=tmp_path).model.n == 3


def test_each_group_may_keep_its_own_year_end():
    ends = [pd.date_range("1990-01-01", periods=30, freq=f"YE-{month}") for month in ("DEC", "JUN", "MAR")]
    table = pd.concat([series(days).assign(firm=k).drop(10) for k, days in enumerate(ends)])
    result = audit(table, "y ~ lag(x)", order="t", group="firm")
    assert (result.model.n, estimates(result)["lag(x)"]) == (81, approx(3, abs=0.01))


def test_the_times_of_events_are_counted_by_row():
    moments = pd.Timestamp("2024-01-01") + pd.to_timedelta(
        np.random.default_rng(0).exponential(size=N).cumsum(), "D"
    )
    result = audit(series(moments), "y ~ lag(x)", order="t")
    assert result.model.n == N - 1 and "no regular step" in result.data.notices[0]


@pytest.fixture
def persistent():
    rng = np.random.default_rng(2)
    errors = np.zeros(400)
    for t in range(1, 400):
        errors[t] = 0.8 * errors[t - 1] + rng.normal()
    x = rng.normal(size=400)
    table = with_gaps(pd.DataFrame({"t": np.arange(400), "x": x, "y": 1 + 2 * x + errors}))
    design = np.c_[np.ones(len(table)), table.x]
    return table, design, np.abs(np.subtract.outer(table.t.to_numpy(), table.t.to_numpy()))


@pytest.mark.parametrize("rows", [10_000, 23])
def test_serial_methods_across_gaps(rows, persistent, monkeypatch):
    monkeypatch.setattr(limits, "PART_ROWS", rows)
    table, design, apart = persistent
    residuals = table.y.to_numpy() - design @ np.linalg.lstsq(design, table.y)[0]
    scores, bread = design * residuals[:, None], np.linalg.inv(design.T @ design)
    hac = audit(table, "y ~ x", order="t", covariance={"type": "HAC", "lags": 5})
    meat = scores.T @ np.maximum(1 - apart / 6, 0) @ scores
    assert column(hac, "se") == approx(np.sqrt(np.diag(bread @ meat @ bread)))
    moves = np.diff(residuals)[np.diff(table.t) == 1]
    statistic = hac.checks["autocorrelation"].statistics["durbin_watson"]
    assert statistic == approx(moves @ moves / (residuals @ residuals) * (len(table) - 1) / len(moves))

    gls = audit(table, "y ~ x", order="t", estimator="ar1")
    rho, n = gls.model.rho, len(table)
    covariance = rho**apart / (1 - rho**2)
    information = design.T @ np.linalg.solve(covariance, design)
    exact = np.linalg.solve(information, design.T @ np.linalg.solve(covariance, table.y))
    left = table.y.to_numpy() - design @ exact
    rss = left @ np.linalg.solve(covariance, left)
    later, earlier = (side[np.diff(table.t) == 1] for side in (left[1:], left[:-1]))
    assert rho == approx(later @ earlier / (earlier @ earlier)) and column(gls, "estimate") == approx(exact)
    assert column(gls, "se") == approx(np.sqrt(rss / (n - 2) * np.diag(np.linalg.inv(information))))
    assert gls.model.aic == approx(
        n * (np.log(2 * np.pi * rss / n) + 1) + np.linalg.slogdet(covariance)[1] + 8
    )
    assert not gls.checks["autocorrelation"].flagged


def test_a_frozen_model_keeps_its_step(tmp_path):
    table = series(MONTHS)
    audit(table, "y ~ lag(x)", order="t").save(tmp_path, "json")
    assert json.loads((tmp_path / "model.json").read_text())["calendar"]["step"] == approx(365.25 / 12)
    later = table[(table.index % 2 == 0) | (table.index == 41)]
    result = auditor.audit(data=later, frozen=tmp_path)
    assert result.model.n == 2 and result.model.rse < 0.05


def test_predictions_take_lags_by_the_calendar():
    table = series(pd.bdate_range("2024-01-01", periods=N).delete(90))
    result = audit(table[:90], "y ~ lag(x)", order="t", predict=table[90:].drop(columns="y"))
    assert [p.fit for p in result.predictions] == approx(table.y[90:].tolist(), abs=0.05)
    table = series(MONTHS)
    result = audit(table[:90], "y ~ lag(x)", order="t", predict=table[91:])
    assert [p.fit is None for p in result.predictions] == [True, False, False, False, False]


def test_two_digit_years_stay_one_series():
    years = np.arange(1975, 2025)
    result = audit(series(years % 100), "y ~ lag(x)", order="t")
    assert (result.model.n, estimates(result)["lag(x)"]) == (49, approx(3, abs=0.01))
    assert "years from 1975" in result.data.notices[0]
    table = (
        series(years[::2] % 100).assign(y=lambda d: 2 * years[::2] + d.x / 100).rename(columns={"t": "year"})
    )
    for rows in (table, table.sort_values("year")):
        result = audit(rows, "y ~ year", order="year", predict=table[-1:])
        assert estimates(result)["year"] == approx(2, abs=1e-3) and result.predictions[0].fit == approx(
            4046, abs=0.1
        )


def test_periods_are_compared_as_they_are_written():
    dotted, fiscal = series(CALENDARS["2015.10"]), series(CALENDARS["2011-12"])
    for where in ("t >= 2016.10", "t >= '2016.10'", "t >= '2016-10'"):
        assert audit(dotted.assign(y=dotted.x + dotted.y), "y ~ 1", order="t", where=where).model.n == 3
    assert audit(fiscal, "y ~ x", order="t", where="t >= '2011-12'").model.n == 16
    assert audit(fiscal, "y ~ x", where="t >= '2011-12'").model.n == 16


def test_months_that_a_float_has_merged_are_refused():
    with pytest.raises(AuditError, match="October"):
        audit(series(np.array(CALENDARS["2015.10"], float)), "y ~ lag(x)", order="t")
