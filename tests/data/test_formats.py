import datetime as dt
import json
import sys
from decimal import Decimal

import fsspec
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

pytestmark = pytest.mark.usefixtures("any_part_size")

WRITERS = {
    "parquet": lambda t, path: t.to_parquet(path, row_group_size=40),
    "feather": lambda t, path: t.to_feather(path),
    "xlsx": lambda t, path: t.to_excel(path, index=False, startrow=2, startcol=1),
    "ods": lambda t, path: t.to_excel(path, index=False),
    "jsonl": lambda t, path: t.to_json(path, orient="records", lines=True),
    "jsonl.gz": lambda t, path: t.to_json(path, orient="records", lines=True),
    "json": lambda t, path: t.to_json(path, orient="records", indent=1),
    "dta": lambda t, path: t.to_stata(path, write_index=False, version=118),
    "sav": lambda t, path: pyreadstat.write_sav(t, path),
    "xpt": lambda t, path: pyreadstat.write_xport(t, path),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_format(suffix, sales, read, refusal, tmp_path):
    WRITERS[suffix](sales, tmp_path / f"sales.{suffix}")
    assert read({"path": f"sales.{suffix}"}, ".").table == sales.to_dict("list")
    assert read({"path": f"sales.{suffix}"}, "Y G").table == {"G": list(sales.g), "Y": list(sales.y)}
    assert f"broken.{suffix}" in refusal(b"x,y\n1,2\n" * 9, "x", name=f"broken.{suffix}")


@pytest.mark.parametrize("suffix", ["parquet", "feather", "xlsx", "jsonl", "dta"])
def test_no_rows(suffix, sales, refusal, tmp_path):
    WRITERS[suffix](sales[["x", "y"]].head(0), tmp_path / f"sales.{suffix}")
    assert "rows" in refusal({"path": f"sales.{suffix}"}, "x")


@pytest.fixture(params=["frame", "parquet", "feather"])
def stored(request, tmp_path):
    def stored(frame):
        if request.param == "frame":
            return frame
        getattr(frame, f"to_{request.param}")(tmp_path / f"table.{request.param}")
        return {"path": f"table.{request.param}"}

    return stored


def test_pandas_types(stored, read):
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None], "Int8"),
            "big": np.array([2**63, 1], np.uint64),
            "small": np.array([0.5, np.inf], np.float32),
            "flag": pd.array([True, None], "boolean"),
            "price": [Decimal("1234.57"), None],
            "size": pd.Categorical([4, 6], categories=[8, 6, 4]),
            "grade": pd.Categorical([None, "1"], categories=["2", "1"]),
            "word": pd.array([" a", None], "string"),
            "digits": ["1.5", "?"],
            "day": [dt.date(1500, 1, 2), None],
            "moment": pd.to_datetime(["2020-06-01 12:00", None]).tz_localize("Europe/Paris"),
            "month": pd.period_range("2020-01", periods=2, freq="M"),
            "wait": pd.to_timedelta(["36h", None]),
            "nothing": [None, None],
        }
    )
    assert read(stored(frame), ".").table == {
        "count": [1, None],
        "big": [2.0**63, 1],
        "small": [0.5, np.inf],
        "flag": [1, None],
        "price": [1234.57, None],
        "size": ["4", "6"],
        "grade": [None, "1"],
        "word": ["a", None],
        "digits": [1.5, None],
        "day": ["1500-01-02", None],
        "moment": ["2020-06-01 10:00:00", None],
        "month": ["2020-01-01", "2020-02-01"],
        "wait": [1.5, None],
        "nothing": [None, None],
    }
    assert read(stored(frame), "size", numeric="size")["size"] == [4, 6]
    assert read(stored(frame), "big count", identifiers="big count").table == {
        "big": ["9223372036854775808", "1"],
        "count": [1, None],
    }
    assert read(stored(frame), "count flag", text="count flag").table == {
        "count": ["1", None],
        "flag": ["True", None],
    }


def test_only_a_named_index_is_a_column(stored, read, sales):
    assert list(read(stored(sales.sample(frac=1, random_state=0)), ".").table) == list(sales)
    assert read(stored(sales.set_index("g")), "g")["g"] == list(sales.g)
    years = sales.set_axis(pd.RangeIndex(1850, 2000, name="year"))
    assert read(stored(years), "year")["year"] == list(range(1850, 2000))


def test_totals_row_in_a_frame(stored, read, sales):
    numbers = sales[["x", "n"]]
    assert len(read(stored(pd.concat([numbers, numbers.sum().to_frame().T])), ".").frame) == len(sales)


def test_date_format_on_stored_numbers(stored, read):
    found = read(stored(pd.DataFrame({"day": [20200131]})), "day", order="day", date_format="%Y%m%d")
    assert found["day"] == ["2020-01-31"]


def test_mixed_and_unusable_objects(read, refusal):
    frame = pd.DataFrame({"v": [1.234, "2", None, 10**30], "w": [1, 2, "2o", 3], 0: [[1], [], [], []]})
    assert read(frame, "v")["v"] == [1.234, 2, None, 1e30]
    assert "'2o' in row 3" in refusal(frame, "w")
    assert "not numbers, text or dates" in refusal(frame, "0")
    assert "not a table" in refusal(np.zeros((2, 2)), "v")
    assert "rows" in refusal(frame.head(0), "v")


def test_arrow_frames(read, sales):
    columns = sales.to_dict("list")
    assert read(pa.table(columns), ".").table == columns
    assert read(pl.DataFrame(columns), ".").table == columns
    assert read(pl.DataFrame(columns).cast({"g": pl.Categorical}), ".").table == columns


def test_hash_of_a_frame_covers_every_column(read, sales):
    sha256 = read(sales, "x").sha256
    assert read(sales.copy(), "g y").sha256 == sha256
    assert read(sales.assign(g=sales.g.str.upper()), "x").sha256 != sha256
    assert read(sales[::-1], "x").sha256 != sha256


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_sheets(read, refusal, tmp_path):
    workbook(tmp_path / "a.xlsx", Notes=[["About y"]], Old=[["y", "x"], [1, 0]], New=[["y", "z"], [2, 0]])
    path = {"path": "a.xlsx"}
    assert read(path, "y z").loaded.source == "a.xlsx, sheet 'New'"
    assert "`sheet`" in refusal(path, "y")
    assert [read(path, "y", sheet=sheet)["y"] for sheet in ("old", 3)] == [[1], [2]]
    assert "Did you mean 'New'" in refusal(path, "y", sheet="Neww")


def test_cells_of_a_workbook(read, tmp_path):
    rows = [
        ["Report"],
        ["region", "day", 2020, "paid"],
        ["east", dt.datetime(2020, 1, 2, 6), 1.234, True],
        [None, "2020-01-03", "2.5", False],
        [],
        [7, dt.date(2020, 1, 4), "#N/A", None],
        ["Total", None, 3.734],
    ]
    book = workbook(tmp_path / "a.xlsx", Data=rows)
    book["Data"].merge_cells("A3:A4")
    book.save(tmp_path / "a.xlsx")
    assert read({"path": "a.xlsx"}, "region day 2020 paid").table == {
        "region": ["east", "east", "7"],
        "day": ["2020-01-02 06:00:00", "2020-01-03", "2020-01-04"],
        "2020": [1.234, 2.5, None],
        "paid": [1, 0, None],
    }


def test_json_lines_of_mixed_types(read, refusal):
    lines = "".join(json.dumps(record) + "\n" for record in [{"x": 1}] * 300 + [{"x": "NA", "late": 2}])
    found = read(lines, "x late", name="a.jsonl")
    assert (found["x"][-2:], found["late"][-2:]) == ([1, None], [None, 2])
    assert "row 302" in refusal(lines + "{oops\n", "x", name="a.jsonl")


def test_value_labels(read, tmp_path):
    frame = pd.DataFrame({"region": [1, 2, None]})
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels={"region": {1: "east", 2: "west"}})
    assert read({"path": "a.sav"}, "region")["region"] == ["east", "west", None]
    assert read({"path": "a.sav"}, "region", numeric="region")["region"] == [1, 2, None]


def test_missing_extra(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    assert "pip install 'regression-auditor[stats-files]'" in refusal(b"", "x", name="a.dta")


@pytest.mark.parametrize("path", ["parts [1]", "parts */part*.csv"])
def test_files_in_natural_order_with_columns_matched_by_name(path, read, refusal, tmp_path):
    folder = tmp_path / "parts [1]"
    folder.mkdir()
    files = {"part10.csv": "Y;X\n6;5\n", "part2.csv": "x,y\n1,2\n3,4\nTotal,6\n", "part3.csv": "x,y\n"}
    for name, content in (files | {"README.txt": "hello", "._part1.csv": "junk"}).items():
        (folder / name).write_text(content)
    found = read({"path": path}, ".")
    assert found.table == {"x": [1, 3, 5], "y": [2, 4, 6]}
    (folder / "part11.csv").write_text("x,z\n7,8\n")
    assert "part11.csv" in refusal({"path": path}, "x y")
    assert read({"path": path}, "x y", optional="y")["y"] == [2, 4, 6, None]
    assert read({"path": path}, "x").sha256 != found.sha256


def test_types_are_settled_across_files(read, refusal, tmp_path):
    pd.DataFrame({"v": [1, 2]}).to_parquet(tmp_path / "1.parquet")
    pd.DataFrame({"v": ["x"]}).to_parquet(tmp_path / "2.parquet")
    assert "'x' in row 3" in refusal({"path": "."}, "v")
    assert read({"path": "."}, "v", factors="v")["v"] == ["1", "2", "x"]


def test_partitioned_folder(read, sales, tmp_path):
    sales.to_parquet(tmp_path / "sales", partition_cols=["g"])
    found = read({"path": "sales"}, "g x")
    assert sorted(zip(found["g"], found["x"], strict=True)) == sorted(zip(sales.g, sales.x, strict=True))


def test_fsspec_paths(read, refusal, sales, tmp_path):
    root = f"memory://{tmp_path.name}"
    with fsspec.open(f"{root}/a.parquet", "wb") as stream:
        sales.to_parquet(stream)
    for path in (root, f"{root}/*.parquet", f"{root}/a.parquet"):
        assert read({"path": path}, ".").table == sales.to_dict("list")
    assert "no file" in refusal({"path": f"{root}/b.csv"}, "x")


def test_wrong_paths(refusal, tmp_path):
    assert "no data files" in refusal({"path": "."}, "x")
    (tmp_path / "sales.csv").touch()
    assert "Did you mean 'sales.csv'" in refusal({"path": "sale.csv"}, "x")
    (tmp_path / "sales.xlsx").touch()
    assert "glob" in refusal({"path": "."}, "x")
