import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import auditor
from auditor import AuditError
from auditor.checks.catalog import OF_THE_FIT


def performance(data, model, **keys):
    return auditor.audit(data=data, frozen=model, **keys).checks["performance"]


@pytest.mark.parametrize("weighted", [False, True])
def test_statistics_match_a_direct_calculation(weighted, freeze, rows):
    old, new = (d.assign(w=d.z / 20 if weighted else 1.0) for d in (rows(), rows(150, 1)))
    new["y"] += 0.1 * new.x
    found = performance(new, freeze(old, weights="w" if weighted else None)[1]).statistics
    fitted = smf.wls("y ~ x + z + g", old, weights=old.w).fit()
    new["fit"] = fitted.predict(new)
    errors = new.y - new.fit
    low, high = fitted.get_prediction(new, weights=new.w).conf_int(obs=True).T
    assert found["rmse"] == pytest.approx(np.mean(new.w * errors**2) ** 0.5)
    assert found["error_ratio"] == pytest.approx(found["rmse"] / fitted.scale**0.5)
    assert found["bias"] == pytest.approx(np.average(errors, weights=new.w))
    assert found["calibration_slope"] == pytest.approx(
        smf.wls("y ~ fit", new, weights=new.w).fit().params["fit"]
    )
    assert found["coverage"] == pytest.approx(np.mean((low <= new.y) & (new.y <= high)))
    assert found["refit_error"] == pytest.approx(
        smf.wls("y ~ x + z + g", new, weights=new.w).fit().scale ** 0.5
    )


def test_a_sound_model_is_quiet_and_no_skipped_check_passes(model, rows, flagged):
    result = auditor.audit(data=rows(400, 1), frozen=model)
    assert not flagged(result) and [answer.answer for answer in result.trust] == ["yes"] * 3
    for name in OF_THE_FIT & result.checks.keys():
        check = result.checks[name]
        assert check.status == "skipped" or "judged on a refit" in check.summary


@pytest.mark.parametrize(
    ("change", "words", "variables"),
    [
        (lambda d: d.y + 3, "too low by", ("y",)),
        (lambda d: d.y - 0.5 * (d.z - 20), "effect of z", ("z",)),
        (lambda d: d.y + 4 * (d.g == "north"), "effect of g", ("g",)),
        (lambda d: d.y + d.error, "misses by more", ("y",)),
    ],
)
def test_a_change_is_named_and_blamed_on_nothing_else(change, words, variables, model, rows, flagged):
    result = auditor.audit(data=rows(400, 1).assign(y=change), frozen=model)
    check = result.checks["performance"]
    assert flagged(result) == {"performance"} and check.status == "fail"
    assert words in check.summary and check.variables == variables and check.size > 1


def test_a_real_but_tiny_bias_is_a_note(freeze, rows):
    path = freeze(rows(20_000))[1]
    assert performance(rows(20_000, 1).assign(y=lambda d: d.y + 0.3), path).status == "note"


def test_thresholds_can_be_moved(model, rows):
    biased = rows(400, 1).assign(y=lambda d: d.y + 2)
    lenient = {"performance": {"warn": 2, "fail": 3, "warn_bias": 2}}
    assert performance(biased, model, checks=lenient).status == "note"
    assert performance(biased, model, checks={"performance": "off"}).status == "skipped"


def test_one_wild_outcome_is_listed(model, rows):
    new = rows(200, 1)
    new.loc[16, "y"] = 999
    result = auditor.audit(data=new, frozen=model)
    assert result.checks["performance"].rows == (17,)
    assert result.flagged_rows.rows[0][0] == 17 and result.flagged_rows.rows[0][-1] > 900


def test_a_late_break_is_placed_in_its_period(model, rows):
    new = rows(600, 1).assign(y=lambda d: d.y + 4 * (d.t >= 550))
    check = performance(new, model, order="t")
    assert check.flagged and "550 to 599" in check.summary


def test_a_year_of_monthly_runs_is_quiet_until_the_break(freeze, rows, tmp_path):
    def dated(table, start):
        return table.assign(day=pd.Timestamp(start) + pd.to_timedelta(table.t * 28 // len(table), "D"))

    path = freeze(pd.concat(dated(rows(60, 100 + m), f"2024-{m}-1") for m in range(1, 13)), order="day")[1]
    config = tmp_path / "monthly.yaml"
    config.write_text(f"data: month.csv\nfrozen: {path}\nfail_on: warn\nreport: {{formats: [json]}}\n")
    passed = []
    for month in range(1, 13):
        new = dated(rows(60, month), f"2025-{month}-1")
        new.assign(y=new.y + 3 * (month >= 7)).to_csv(tmp_path / "month.csv", index=False)
        result = auditor.run(config)
        passed.append(result.gate.passed)
        assert result.gate.failing == ("performance",) * (month >= 7)
    assert passed == [True] * 6 + [False] * 6
    assert len((tmp_path / "reports/monthly/history.jsonl").read_text().splitlines()) == 12


@pytest.mark.parametrize("count", [1, 2, 3, 4, 8])
def test_fewer_rows_than_coefficients_are_scored(count, model, rows, tmp_path):
    new = rows(count, 1)
    result = auditor.audit(data=new, frozen=model, order="t")
    assert not result.checks["performance"].flagged and "too thin" in result.checks["performance"].summary
    assert result.checks["outliers"].status == "skipped"
    assert result.save(tmp_path, "html")
    assert performance(new.assign(y=new.y + 200), model).status == "fail"


def test_a_month_without_the_reference_level_is_scored(model, rows):
    new = rows(90, 1).query("g != 'east'")
    assert performance(new, model).status == "pass"
    assert performance(new.assign(y=new.y + 4), model).status == "fail"


def test_what_groups_share_is_not_taken_for_bias(freeze, rows):
    def grouped(seed, effects):
        table = rows(50 * len(effects), seed)
        return table.assign(store=table.t // 50, y=table.y + np.repeat(effects, 50))

    old, new = grouped(0, np.random.default_rng(0).normal(0, 2, 30)), grouped(1, [2.5, 1.5])
    assert not performance(new, freeze(old, group="store")[1]).flagged
    assert performance(new, freeze(old.sample(frac=1, random_state=0))[1]).flagged


def test_a_curve_in_the_new_rows_is_found_on_a_refit(model, rows):
    new = rows(400, 1).assign(y=lambda d: d.y + 0.1 * (d.z - 20) ** 2)
    check = auditor.audit(data=new, frozen=model).checks["nonlinearity"]
    assert check.flagged and check.variables == ("z",) and "judged on a refit" in check.summary


def test_a_fault_in_training_is_not_vouched_for(freeze, rows):
    def overlapping(seed):
        return rows(300, seed).assign(u=lambda d: d.x + np.random.default_rng(seed + 9).normal(size=300))

    result = auditor.audit(data=overlapping(1), frozen=freeze(overlapping(0), "y ~ x + u + z + g")[1])
    assert "gave 'warn'" in result.checks["collinearity"].summary and result.trust[0].answer != "yes"


def test_expected_signs_are_those_of_the_frozen_model(model, rows):
    result = auditor.audit(data=rows(20, 1), frozen=model, expect={"z": "positive", "x": "positive"})
    assert result.checks["specification"].status == "fail" and result.checks["specification"].variables == (
        "z",
    )


def test_an_exact_model_passes_only_while_it_is_exact(freeze, rows):
    path = freeze(rows(60).assign(y=lambda d: d.y - d.error))[1]
    assert performance(rows(60, 1).assign(y=lambda d: d.y - d.error), path).status == "pass"
    assert performance(rows(60, 1), path).status == "fail"


def test_new_rows_are_read_as_the_training_rows_were(freeze, rows, tmp_path):
    codes = {"east": "01", "north": "02", "west": "A3"}
    path = freeze(rows().replace({"g": codes}), "y ~ x + z + C(g)")[1]
    rows(60, 1).replace({"g": codes}).query("g != 'A3'").to_csv(tmp_path / "new.csv", index=False)
    assert performance(tmp_path / "new.csv", path).status == "pass"
    with pytest.raises(AuditError, match="'x'"):
        performance(rows(60, 1).assign(x="tall"), path)


def test_a_small_month_does_not_clear_a_curve_found_in_training(freeze, rows):
    path = freeze(rows().assign(y=lambda d: d.y + 0.1 * (d.z - 20) ** 2))[1]
    result = auditor.audit(data=rows(40, 1).assign(y=lambda d: d.y + 1.6), frozen=path)
    assert result.checks["nonlinearity"].status == "skipped" and result.trust[0].answer != "yes"


def test_wandering_errors_do_not_excuse_a_gross_miss(freeze, rows):
    old = rows(200).assign(y=lambda d: d.y + d.error.cumsum())
    fitted, path = freeze(old, order="t")
    assert performance(
        rows(60, 1).assign(y=lambda d: d.y + old.error.cumsum().mean() + 4 * fitted.model.rse), path
    ).flagged


def test_one_placeholder_value_is_not_taken_for_a_changed_slope(model, rows):
    checks = auditor.audit(
        data=rows(200, 1).assign(x=lambda d: d.x.mask(d.t == 4, 999_999)), frozen=model
    ).checks
    assert checks["performance"].rows == (5,) and "effect" not in checks["performance"].summary
    assert (checks["drift"].status, checks["drift"].variables) == ("note", ("x",))
