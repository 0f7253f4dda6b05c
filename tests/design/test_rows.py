import numpy as np
import pandas as pd
import pytest
from pytest import approx

from auditor import AuditError
from tests.tables import audit, column, sound

TABLE = sound().assign(day=pd.date_range("2020-01-01", periods=200))


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("x > 9 and g != 'a'", (TABLE.x > 9) & (TABLE.g != "a")),
        ("not (z^2 < 9 or x**2 > 150)", ~((TABLE.z**2 < 9) | (TABLE.x**2 > 150))),
        ("g in ['a', 'c'] | t %% 2 == 0", (TABLE.g != "b") | (TABLE.t % 2 == 0)),
        ("g %in% c('a', 'b') & -2^2 < -z + 4", (TABLE.g != "c") & (TABLE.z < 8)),
        ("day >= '2020-03-01'", TABLE.day >= "2020-03-01"),
        ("site not in (1, 2)", ~TABLE.site.isin([1, 2])),
    ],
    ids=range(6),
)
def test_where(where, rows):
    assert column(audit(TABLE, where=where), "estimate") == approx(column(audit(TABLE[rows]), "estimate"))


def test_each_dropped_row_is_counted_once_under_its_first_reason():
    table = TABLE.copy()
    table.loc[[0, 1, 2], "x"] = np.nan
    table.loc[[2, 3], "z"] = np.nan
    table.loc[[3, 4], "w"] = 0
    result = audit(table, where="t < 190", weights="w", exclude=[{"rows": [1, 50], "reason": "typo"}])
    counts = [(item.reason.split(":")[0], item.column, item.count) for item in result.data.left_out]
    assert counts == [
        ("not kept by where", None, 10), ("excluded", None, 2), ("missing value", "x", 2),
        ("missing value", "z", 1), ("weight of zero", None, 1),
    ]  # fmt: skip
    assert (result.data.rows_read, result.data.rows_used) == (200, 184)


def test_lags_run_along_the_order_within_groups_and_over_dropped_rows():
    table = TABLE.copy()
    table.loc[[20, 77], "z"] = np.nan
    by_site = table.groupby("site")
    written = table.assign(dy=by_site.y.diff(), x2=by_site.x.shift(2), g1=by_site.g.shift(1))
    shuffled = table.sample(frac=1, random_state=1).assign(site=lambda t: "s" + t.site.astype(str))
    found = audit(shuffled, "diff(y) ~ lag(x, 2) + z + lag(g)", order="t", group="site")
    assert column(found, "estimate") == approx(column(audit(written, "dy ~ x2 + z + g1"), "estimate"))


def test_a_lag_over_repeated_times_is_refused():
    with pytest.raises(AuditError, match="Set `group`"):
        audit(TABLE, "y ~ lag(x)", order="site")


def test_exclusion_by_id():
    result = audit(TABLE, id="who", exclude=[{"ids": ["r3", "r9"], "reason": "test"}])
    assert column(result, "estimate") == approx(column(audit(TABLE.drop([3, 9])), "estimate"))


def test_pinned_rows_are_refused_on_other_data():
    exclude = [{"rows": [3], "reason": "typo", "data_sha256": audit(TABLE).data.sha256}]
    assert audit(TABLE, exclude=exclude).model.n == 199
    with pytest.raises(AuditError, match="another version of the data"):
        audit(sound(seed=1), exclude=exclude)


def test_an_offset_is_a_coefficient_of_one():
    expected = column(audit(TABLE.assign(y=TABLE.y - 2 * TABLE.x), "y ~ z"), "estimate")
    assert column(audit(TABLE, "y ~ z + offset(2 * x)"), "estimate") == approx(expected)


@pytest.mark.parametrize("where", ["day >= 2020-03-01", "day < 01/06/2020", "day > 2020"])
def test_an_unquoted_date_is_not_read_as_arithmetic(where):
    with pytest.raises(AuditError, match="quoted date"):
        audit(TABLE, where=where)


@pytest.mark.parametrize("where", ["month >= 'Apr 2020'", "'2020-04-01' <= month"])
def test_months_are_compared_in_time_not_by_alphabet(where):
    table = TABLE.assign(month=TABLE.day.dt.strftime("%b %Y"))
    assert audit(table, where=where).model.n == (TABLE.day >= "2020-04-01").sum()
    with pytest.raises(AuditError, match="not a date with a year"):
        audit(table.assign(month=table.month.str[:3]), where=where)


def test_a_fiscal_year_of_bare_months_is_refused_as_an_order():
    months = pd.date_range("2020-01-01", periods=24, freq="MS").strftime("%b")
    assert audit(TABLE.head(12).assign(m=months[:12]), "y ~ x", order="m").model.n == 12
    with pytest.raises(AuditError, match="gives no year"):
        audit(TABLE.head(12).assign(m=months[9:21]), "y ~ x", order="m")


def test_forms_from_r_and_pandas():
    table = TABLE.assign(band=pd.cut(TABLE.z, 3), w=TABLE.w.where(TABLE.t > 9))
    formula = "y ~ poly(x, 2, raw=T) + relevel(factor(g), ref='b') + band + sin(2 * np.pi * t / 52)"
    model = audit(table, formula, where="!is.na(w)").model
    assert (model.n, [term.df for term in model.terms], model.coefficients[3].name) == (
        190,
        [2, 2, 2, 1],
        "g[a]",
    )
