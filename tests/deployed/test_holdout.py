import numpy as np
import pytest
import statsmodels.formula.api as smf
from distributed import LocalCluster

import auditor
from auditor import AuditError
from auditor.api.tables import config_of
from auditor.data import limits
from auditor.pipeline import validate

FORMULA = "y ~ x + z + g"


def back_test(data, holdout, formula=FORMULA, **keys):
    return auditor.audit(data=data, formula=formula, holdout=holdout, challengers=[], **keys)


def estimates(result):
    return [c.estimate for c in result.model.coefficients]


def test_last_learns_nothing_from_the_held_out_rows(rows, freeze):
    data, formula = rows(), "y ~ ns(x, 3) + scale(z) + g"
    data.loc[300:, "x"] *= 3
    data.loc[390:, "g"] = "south"
    result = back_test(data.sample(frac=1, random_state=0), {"last": 0.25}, formula, order="t")
    assert estimates(result) == pytest.approx(estimates(freeze(data[:300], formula)[0]))
    assert result.checks["performance"].statistics["rows"] == 90
    assert result.data.rows_used + sum(item.count for item in result.data.left_out) == result.data.rows_read


def test_lags_cross_the_cut(rows):
    data = rows(200).assign(before=lambda d: d.y.shift())
    found = back_test(data, {"last": 0.2}, FORMULA + " + lag(y)", order="t").checks["performance"].statistics
    errors = data.y[160:] - smf.ols(FORMULA + " + before", data[:160]).fit().predict(data[160:])
    assert (found["rows"], found["rmse"]) == (40, pytest.approx(np.mean(errors**2) ** 0.5))


def test_last_keeps_each_time_whole_in_a_panel(rows):
    data = rows(400).assign(store=lambda d: d.t % 40, t=lambda d: d.t // 40)
    assert back_test(data, {"last": 0.22}, order="t", group="store").model.n == 320


def test_fraction_takes_whole_groups(rows):
    data = rows(400).assign(store=lambda d: "s" + (d.t % 20).astype(str))
    assert back_test(data.drop(range(0, 400, 20)), {"fraction": 0.25}, group="store").model.n % 20 == 0
    for term in ("store", "C(town)"):
        with pytest.raises(AuditError, match="whole groups of store"):
            back_test(data.assign(town=data.t % 20), {"fraction": 0.25}, f"{FORMULA} + {term}", group="store")


def test_a_sound_model_passes_and_a_break_fails(rows, flagged):
    result = back_test(rows(), {"fraction": 0.3})
    assert result.model.n == 280 and not flagged(result) and result.checks["performance"].status == "pass"
    broken = rows().assign(y=lambda d: d.y + 4 * (d.t >= 320))
    assert flagged(back_test(broken, {"last": 0.2}, order="t")) == {"performance"}


def test_overfitting_shows(rows):
    noise = {f"u{i}": np.random.default_rng(i + 1).normal(size=160) for i in range(45)}
    data = rows(160).assign(**noise).drop(columns=["t", "error"])
    assert "overfitting" in back_test(data, {"last": 0.5}, "y ~ .").checks["performance"].summary


def test_a_second_file_is_scored_as_a_frozen_model_would_be(rows, model):
    new = rows(100, 1).assign(y=lambda d: d.y + 3)
    result = back_test(rows(), {"data": new})
    assert result.model.n == 400 and result.checks["performance"].status == "fail"
    frozen = auditor.audit(data=new, frozen=model).checks["performance"]
    assert result.checks["performance"].statistics == pytest.approx(frozen.statistics)


def test_refusals(rows):
    with pytest.raises(AuditError, match="cannot split"):
        back_test(rows().assign(t=1), {"last": 0.2}, order="t")
    with pytest.raises(AuditError, match="held out: Too few rows"):
        back_test(rows(20), {"last": 0.9})
    with pytest.raises(AuditError, match=r"In `holdout`.*'z'"):
        back_test(rows(), {"data": rows().drop(columns="z")})


def test_validate_handles_every_kind_of_config(rows, model):
    def lines(**keys):
        return " ".join(validate(config_of({"data": rows()} | keys)))

    assert "not refitted" in lines(frozen=model)
    assert "no outcomes" in lines(frozen=model, data=rows().drop(columns="y"))
    assert "2 coefficients" in lines(formula="y ~ x", coefficients={"Intercept": 0, "x": 1})
    assert "80 held-out rows" in lines(formula=FORMULA, holdout={"last": 0.2})
    assert "30 held-out rows" in lines(formula=FORMULA, holdout={"data": rows(30)})
    for keys in ({"frozen": model}, {"formula": FORMULA}):
        with pytest.raises(AuditError, match="`expect` names 'zz'"):
            lines(expect={"zz": "positive"}, **keys)


def test_parts_and_engine_change_no_result(rows, model, tmp_path, monkeypatch):
    data = rows(400, 1).assign(store=lambda d: d.t % 10, t=lambda d: d.t // 10, z=lambda d: d.z + 3)
    data.loc[::9, "g"] = "south"
    data.to_parquet(tmp_path / "rows.parquet", row_group_size=70)
    common = {"data": tmp_path / "rows.parquet", "order": "t", "group": "store"}

    def figures(**engine):
        results = [
            auditor.audit(frozen=model, **common, **engine),
            back_test(holdout={"fraction": 0.3}, formula=FORMULA + " + lag(x)", **common, **engine),
        ]
        checks = [result.checks[name] for result in results for name in ("performance", "drift")]
        numbers = [
            v
            for c in checks
            for s in c.statistics.values()
            for v in (s.values() if isinstance(s, dict) else [s])
        ]
        return [(check.summary, check.rows) for check in checks], pytest.approx(numbers, rel=1e-8), numbers

    words, close, _ = figures()
    monkeypatch.setattr(limits, "PART_ROWS", 70)
    assert figures()[::2] == (words, close)
    options = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", **options) as cluster:
        assert figures(engine={"dask": cluster.scheduler_address})[::2] == (words, close)


def test_a_drift_within_training_does_not_excuse_the_holdout(rows):
    check = back_test(rows().assign(y=lambda d: d.y + d.t / 50), {"last": 0.2}, order="t").checks[
        "performance"
    ]
    assert check.status == "fail" and "too low" in check.summary
