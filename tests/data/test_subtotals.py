import numpy as np
import pandas as pd
import pytest
from pytest import approx

from auditor.data import limits
from tests.tables import audit, column, sound

TABLE = sound(60).sort_values("g")[["g", "x", "z", "y"]].round(2)
FIGURES = ["x", "z", "y"]


def total(rows, label, **instead):
    return pd.DataFrame([{"g": label, **rows[FIGURES].sum().round(2), **instead}])


def blocks(arrange):
    return pd.concat([piece for name, rows in TABLE.groupby("g") for piece in arrange(name, rows)])


REPORTS = {
    "below": blocks(lambda name, rows: [rows, total(rows, "Subtotal")]),
    "above": blocks(lambda name, rows: [total(rows, name.upper()), rows]),
    "and a grand total": pd.concat(
        [blocks(lambda name, rows: [rows, total(rows, f"{name} Total")]), total(TABLE, "Grand Total")]
    ),
    "above, with a grand total last": pd.concat(
        [blocks(lambda name, rows: [total(rows, name.upper()), rows]), total(TABLE, "Grand Total")]
    ),
    "of one block": blocks(lambda name, rows: [rows, total(rows, "b Total")][: 1 + (name == "b")]),
    "with one withheld": blocks(
        lambda name, rows: [rows, total(pd.concat([rows, TABLE[: int(name == "a")]]), "Subtotal")]
    ),
    "with an average": blocks(lambda name, rows: [rows, total(rows, "", x=rows.x.mean())]),
    "rounded apart": blocks(lambda name, rows: [rows, total(rows, "Total").round(1)]),
    "a lone row's": pd.concat(
        [
            TABLE[:1],
            total(TABLE[:1], "Sum"),
            TABLE[1:30],
            total(TABLE[1:30], "Sum"),
            TABLE[30:],
            total(TABLE[30:], "Sum"),
        ]
    ),
}


@pytest.mark.parametrize("rows", [1000, 11])
@pytest.mark.parametrize("name", REPORTS)
def test_totals_are_left_out_and_named(name, rows, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PART_ROWS", rows)
    REPORTS[name].to_csv(tmp_path / "t.csv", index=False)
    expected = column(audit(TABLE, "y ~ x + z"), "estimate")
    for data in (REPORTS[name], tmp_path / "t.csv"):
        result = audit(data, "y ~ x + z")
        assert column(result, "estimate") == approx(expected)
        assert "totals" in " ".join(result.data.notices) and "was kept" not in " ".join(result.data.notices)
        assert result.data.rows_read - sum(item.count for item in result.data.left_out) == 60


def test_a_label_in_a_column_of_numbers(tmp_path):
    table = blocks(lambda name, rows: [rows, total(rows, name, x=f"Total {name}")])
    table.to_csv(tmp_path / "t.csv", index=False)
    assert audit(tmp_path / "t.csv", "y ~ x + z").model.n == 60


def test_labelled_totals_may_stand_anywhere_and_may_be_chosen():
    women, men = TABLE[:30].assign(g="women"), TABLE[30:].assign(g="men")
    both = pd.DataFrame(women[FIGURES].to_numpy() + men[FIGURES].to_numpy(), columns=FIGURES).assign(
        g="Total"
    )
    table = pd.concat([both, women, men]).sample(frac=1, random_state=0)
    assert audit(table, "y ~ x + g").model.n == audit(table, "y ~ x").model.n == 60
    assert audit(table, "y ~ x", where="g == 'Total'").model.n == 30


def test_a_firm_called_total_stays():
    result = audit(TABLE.replace({"g": {"b": "Total"}}), "y ~ x + g")
    assert result.model.n == 60 and "were kept" in result.data.notices[0]


@pytest.mark.parametrize(
    "pattern",
    [np.tile([1, 2, 3], 20), np.tile([10, 20, 30], 20), 2.0 ** np.arange(60), np.repeat(TABLE.x[:30], 2)],
)
def test_patterns_are_not_totals(pattern):
    table = TABLE.assign(y=np.asarray(pattern), z=np.asarray(pattern)[::-1])
    assert audit(table, "y ~ x + z").model.n == 60


def test_amounts_add_up_no_more_surely_than_their_quantities():
    quantities = np.array([6, 3, 1, 10, 3, 3, 1, 4, 3])
    assert (
        audit(
            pd.DataFrame({"x": quantities, "y": 249.99 * quantities - 10 * (quantities == 1)}), "y ~ x"
        ).model.n
        == 9
    )


def test_small_counts_seldom_add_up_by_chance(read):
    for seed in range(150):
        counts = np.random.default_rng(seed).poisson(1 + seed % 5, size=(4 + seed % 12, 2))
        assert not len(read(pd.DataFrame(counts, columns=["y", "x"]), "y x").loaded.totals)
