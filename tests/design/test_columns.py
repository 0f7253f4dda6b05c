"""A column has one meaning, which its source gives it."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from pytest import approx

import auditor
from auditor import AuditError
from tests.tables import audit, estimates, recommended, sound

TABLE = sound(120)
SIZES = ["low", "mid", "high"]
ORDERED = TABLE.assign(size=pd.Categorical(SIZES * 40, SIZES, ordered=True))
REGIONS = {1: "North", 2: "South", 3: "East", 4: "West"}


def names(result):
    return list(estimates(result))[1:]


@pytest.mark.parametrize("kept_in", ["pandas", "polars", "t.parquet", "t.feather"])
def test_declared_levels_keep_their_order(kept_in, tmp_path):
    ORDERED.to_parquet(tmp_path / "t.parquet")
    ORDERED.to_feather(tmp_path / "t.feather")
    polars = pl.DataFrame({"y": TABLE.y.to_numpy(), "size": pl.Series(SIZES * 40, dtype=pl.Enum(SIZES))})
    data = {"pandas": ORDERED, "polars": polars}.get(kept_in, tmp_path / kept_in)
    assert names(audit(data, "y ~ size")) == ["size[mid]", "size[high]"]
    result = audit(data, "y ~ size", where="'low' < size")
    assert (result.model.n, names(result)) == (80, ["size[high]"])


def test_words_have_no_order_unless_declared():
    for size in (SIZES * 40, pd.Categorical(SIZES * 40)):
        with pytest.raises(AuditError, match="in which order"):
            audit(TABLE.assign(size=size), where="size >= 'mid'")
    with pytest.raises(AuditError, match="in which order"):
        audit(TABLE.assign(size=["S", "M", "L"] * 40), where="size >= 'M'")
    assert audit(TABLE.assign(age=["<5", "5-9", "10-14"] * 40), where="age >= '5-9'").model.n == 80
    assert audit(TABLE, where="g <= 'b'").model.n == (TABLE.g <= "b").sum()


def test_a_frozen_model_remembers_the_order(tmp_path):
    fitted = audit(ORDERED, "y ~ x + I(size >= 'mid')")
    fitted.save(tmp_path, "json")
    frozen = auditor.audit(data=ORDERED.astype({"size": str}), frozen=tmp_path)
    assert frozen.model.r2 == approx(fitted.model.r2)


@pytest.fixture
def survey(tmp_path):
    table = TABLE[["x", "y"]].assign(region=np.int32([1, 2, 3, 4] * 30), age=[85.0, 99, 20, 31, 45, 52] * 20)
    labels = {"region": REGIONS, "age": {85: "85 or more", 99: "Refused"}}
    pyreadstat.write_sav(table, tmp_path / "t.sav", variable_value_labels=labels)
    pyreadstat.write_dta(table.astype({"age": "int32"}), tmp_path / "t.dta", variable_value_labels=labels)
    return table


@pytest.mark.parametrize("file", ["t.sav", "t.dta"])
def test_labelled_columns(file, survey, tmp_path):
    path = tmp_path / file
    for where in ("region != 4", "region != 'West'", "region < 4", "region <= 'East'", "region %% 4 > 0"):
        assert names(audit(path, "y ~ region", where=where)) == ["region[South]", "region[East]"]
    assert len(names(audit(path, "y ~ region", weights="region"))) == 3
    assert len(names(audit(path, "y ~ ifelse(is.na(region), 1, region)", missing={"region": 4}))) == 2
    assert names(audit(path, "y ~ region + I(region^2)")) == ["region", "I(region^2)"]
    assert audit(path, "y ~ age", where="age != 'Refused'").model.n == 100
    for missing, rows in (([99], 100), (["Refused"], 100), ({"region": [4]}, 90), ({"region": "West"}, 90)):
        result = audit({"path": path, "missing": missing}, "y ~ age + region")
        assert result.model.n == rows and names(result)[0] == "age"


def test_a_scale_is_a_measurement_however_many_labels(survey, tmp_path):
    marks = {"region": "scale", "age": "ordinal"}
    pyreadstat.write_sav(
        survey, tmp_path / "s.sav", variable_value_labels={"region": REGIONS}, variable_measure=marks
    )
    assert names(audit(tmp_path / "s.sav", "y ~ region")) == ["region"]
    assert names(audit(tmp_path / "s.sav", "y ~ C(region)"))[0] == "region[South]"


def test_a_filter_never_retypes_a_predictor():
    table = TABLE.assign(cyl=pd.Categorical([4, 6, 8, 12] * 30), month=["Jan", "Feb", "Mar", "Apr"] * 30)
    assert names(audit(table, "y ~ cyl", where="cyl > 4")) == ["cyl[8]", "cyl[12]"]
    assert names(audit(table, "y ~ month", where="month > 2")) == ["month[Mar]"]
    with pytest.raises(AuditError, match="'unknown' in row 1"):
        audit(TABLE.assign(x=["unknown", *TABLE.t[1:] % 9]), where="x != 'unknown'")


def test_stata_dates_and_single_floats(tmp_path):
    table = TABLE[["x", "y"]].assign(month=600.0 + TABLE.t, day=20_000.0 + TABLE.t)
    formats = {"month": "%tm", "day": "%tdCCYY-NN-DD"}
    pyreadstat.write_dta(table, tmp_path / "t.dta", variable_format=formats)
    assert audit(tmp_path / "t.dta", "y ~ x", where="month >= '2019-01'").model.n == 12
    assert audit(tmp_path / "t.dta", "y ~ x", where="day < '2014-10-14'").model.n == 10
    table.assign(dose=np.float32([0.1, 0.2, 0.3] * 40)).to_stata(tmp_path / "f.dta")
    assert audit(tmp_path / "f.dta", "y ~ x", where="dose <= 0.2").model.n == 80


def test_arrow_types_keep_their_values(tmp_path):
    ends = pa.array(np.array(["2020-01-01", "9999-12-31"] * 60, "datetime64[us]"))
    table = pa.table({"y": TABLE.y, "until": ends, "dose": np.float32([0.1, 0.2, 1234.56] * 40)})
    pq.write_table(table, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert audit(tmp_path / "t.parquet", "y ~ 1", where="until > '2262-12-31'").model.n == 60
    assert names(audit(tmp_path / "t.parquet", "y ~ C(dose)")) == ["dose[0.2]", "dose[1234.56]"]


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
def test_a_period_is_a_date_in_a_fresh_process_too(suffix, tmp_path):
    table = TABLE.assign(month=pd.period_range("2010-01", periods=120, freq="M"))
    getattr(table, f"to_{suffix}")(tmp_path / f"t.{suffix}")
    (tmp_path / "c.yaml").write_text(f"data: t.{suffix}\nformula: y ~ month")
    subprocess.run(
        [sys.executable, "-m", "auditor", "run", "c.yaml", "--out", "o", "--format", "json"], cwd=tmp_path
    )
    found = json.loads((tmp_path / "o/audit.json").read_text())["model"]["coefficients"][1]["estimate"]
    assert found == approx(estimates(audit(table, "y ~ month"))["month"])


def test_a_date_is_compared_in_the_zone_of_its_column():
    table = TABLE.assign(day=pd.date_range("2024-01-01", periods=120, tz="Europe/Berlin"))
    for where, rows in (
        ("day >= '2024-04-01'", 29),
        ("day < '2024-02-01'", 31),
        ("day < '2024-02-01 00:00Z'", 32),
    ):
        assert audit(table, "y ~ x", where=where).model.n == rows
    broken = table.assign(day=table.day.dt.tz_convert("America/New_York"), y=table.y + 30 * (table.t >= 60))
    changes = recommended(audit(broken, order="day")).changes
    assert (
        not audit(broken, order="day", **changes).checks["outliers"].flagged and "UTC" in changes["formula"]
    )


def test_missing_serves_a_frame_and_the_rows_to_predict():
    table = TABLE.assign(z=TABLE.z.mask(TABLE.t < 5, -1))
    result = audit(table, missing={"z": [-1]}, predict=table[4:6])
    assert result.model.n == 115 and [p.fit is None for p in result.predictions] == [True, False]
    with pytest.raises(AuditError, match="Did you mean 'site'"):
        audit(table, missing={"sitte": [-1]})
