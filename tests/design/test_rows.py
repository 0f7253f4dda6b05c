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
