import numpy as np
import pandas as pd
import pytest

import auditor
from auditor import AuditError


def drift(data, model, **keys):
    return auditor.audit(data=data, frozen=model, **keys).checks["drift"]


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda d: d.assign(z=d.z + 4, y=d.y - 6), "z"),
        (lambda d: d.assign(x=50 + (d.x - 50) / 4, y=d.y - 0.375 * (d.x - 50)), "x"),
        (lambda d: d[(d.g == "west") | (d.t % 6 == 0)], "g"),
    ],
)
def test_a_shift_warns_and_is_not_blamed_on_the_model(change, name, model, rows, flagged):
    result = auditor.audit(data=change(rows(400, 1)), frozen=model)
    check = result.checks["drift"]
    assert flagged(result) == {"drift"} and (check.status, check.variables) == ("warn", (name,))


def test_a_real_but_tiny_shift_is_a_note(freeze, rows):
    assert (
        drift(rows(8000, 1).assign(z=lambda d: d.z + 0.6).drop(columns="y"), freeze(rows(8000))[1]).status
        == "note"
    )


@pytest.mark.parametrize("without", [lambda d: d.drop(columns="y"), lambda d: d.assign(y=np.nan)])
def test_runs_alone_without_outcomes(without, model, rows, tmp_path):
    without(rows(200, 1)).to_csv(tmp_path / "new.csv", index=False)
    result = auditor.audit(data=tmp_path / "new.csv", frozen=model)
    assert {name for name, check in result.checks.items() if check.status != "skipped"} == {"drift"}
    assert "no outcomes" in result.checks["performance"].summary and result.trust[2].answer == "unknown"
    assert result.save(tmp_path / "out", "html,json")
    assert not auditor.audit(data=tmp_path / "new.csv", frozen=model, require="performance").gate.passed


def test_uses_the_rows_whose_outcome_is_still_missing(model, rows):
    new = rows(300, 1)
    new.loc[100:, "y"], new.loc[100:, "z"] = np.nan, new.z + 6
    checks = auditor.audit(data=new, frozen=model).checks
    assert (checks["drift"].statistics["rows"], checks["performance"].statistics["rows"]) == (300, 100)
    assert checks["drift"].flagged and not checks["performance"].flagged


def test_needs_neither_the_weights_nor_a_lag_of_the_outcome(freeze, rows):
    path = freeze(rows().assign(w=1.0), "y ~ lag(y) + x + z + g", order="t", weights="w")[1]
    assert drift(rows(100, 1).drop(columns="y").assign(x=lambda d: d.x + 15), path).variables == ("x",)
    with pytest.raises(AuditError, match="no column 'w'"):
        drift(rows(100, 1), path)


def test_unseen_levels_are_counted_and_not_scored(model, rows):
    new = rows(200, 1)
    new.loc[:19, ["g", "y"]] = "south", 1e6
    result = auditor.audit(data=new, frozen=model)
    check = result.checks["drift"]
    assert check.status == "warn" and "'south'" in check.summary and check.rows == tuple(range(1, 21))
    assert result.data.rows_used == 180 and result.checks["performance"].status == "pass"
    assert [item.count for item in result.data.left_out] == [20]


def test_no_row_at_a_known_level_fails(model, rows):
    checks = auditor.audit(data=rows(50, 1).assign(g="EAST"), frozen=model).checks
    assert (checks["drift"].status, checks["performance"].status) == ("fail", "skipped")


def test_a_predictor_that_goes_missing(model, rows):
    check = drift(rows(200, 1).assign(x=lambda d: d.x.where(d.t % 3 > 0)), model)
    assert (check.status, check.variables) == ("fail", ("x",))


def test_extrapolation_fails_unless_the_model_is_seen_to_hold(model, rows):
    new = rows(100, 1).assign(z=lambda d: d.z + 30, y=lambda d: d.y - 45)
    assert drift(new, model).status == "warn"
    blind = drift(new.drop(columns="y"), model)
    assert blind.status == "fail" and "outside the training range of z" in blind.summary


def test_new_combinations_of_usual_values(freeze, rows):
    old = rows().assign(u=lambda d: d.x + np.random.default_rng(5).normal(0, 2, len(d)))
    check = drift(old.assign(u=old.u.to_numpy()[::-1]), freeze(old, "y ~ x + u + z + g")[1])
    assert check.flagged and "combinations" in check.summary


@pytest.mark.parametrize(
    ("term", "keys"), [("t", {"order": "t"}), ("t", {}), ("day", {}), ("year", {"order": "day"})]
)
def test_time_that_moves_on_is_no_finding(term, keys, freeze, rows):
    table = rows(1500).assign(day=lambda d: pd.Timestamp("2020-01-01") + pd.to_timedelta(d.t, "D"))
    table["year"] = table.day.dt.year
    check = drift(table[1200:], freeze(table[:1000], f"y ~ x + z + g + {term}", **keys)[1])
    assert check.status == "pass" and "moves on with time" in check.summary


def test_a_file_sorted_by_a_predictor_hides_nothing(freeze, rows):
    assert drift(rows(200, 1).assign(z=lambda d: d.z + 4), freeze(rows().sort_values("z"))[1]).flagged


def test_one_month_of_a_seasonal_predictor_is_no_finding(freeze, rows):
    table = rows(1000).assign(warmth=lambda d: np.sin(d.t * 2 * np.pi / 365) + d.error[::-1].to_numpy() / 20)
    path = freeze(table[:730], "y ~ x + z + g + warmth", order="t")[1]
    assert not drift(table[805:835], path).flagged
    assert drift(table[805:835].assign(warmth=lambda d: d.warmth * 10), path).flagged
