import os

import fsspec
import pandas as pd
import pytest
from deltalake import write_deltalake

from auditor.config.schema import DataSpec
from auditor.data.engines import open_engine
from auditor.data.load import load
from auditor.data.sources import opening
from auditor.data.table import Request
from auditor.errors import AuditError


@pytest.fixture(params=["{}", "file://{}", "memory://{}"])
def root(request, tmp_path):
    """Within a hidden folder, which the paths spell out."""
    return request.param.format(f"{tmp_path.as_posix()}/_home")


def put(location, *values):
    frame = pd.DataFrame({"x": values})
    with fsspec.open(location, "wb") as stream:
        if location.endswith(".jsonl"):
            frame.to_json(stream, orient="records", lines=True)
        else:
            write = {"csv": frame.to_csv, "xlsx": frame.to_excel, "parquet": frame.to_parquet}
            write.get(location.rpartition(".")[2], frame.to_feather)(stream)


@pytest.mark.parametrize(
    ("pattern", "values"),
    [
        ("**/*.csv", [1, 2, 3]),
        ("*/*.csv", [1, 2, 3]),
        ("_temporary/**/*.csv", [4]),
        ("_temp*/0/*/*.csv", [4]),
        ("*/.ipynb_checkpoints/*.csv", [6]),
        ("_spark_metadata", [7]),
    ],
)
def test_a_wildcard_passes_over_hidden_folders(pattern, values, root, read):
    folders = ["_part=1", "a", "year=2020", "_temporary/0/year=2020", "_temporary/0/_temporary"]
    for value, folder in enumerate([*folders, "a/.ipynb_checkpoints", "_spark_metadata"], 1):
        put(f"{root}/{folder}/part.csv", value)
    assert read({"path": f"{root}/{pattern}"}, "x")["x"] == values


@pytest.mark.parametrize("scheme", ["", "file://"])
@pytest.mark.parametrize("path", ["t", "t/g=a", "t/*/*.parquet", "t/g=a/*", "**/*.parquet"])
def test_a_delta_table_is_refused(path, scheme, refusal, tmp_path):
    for value in (1, 2):
        table = pd.DataFrame({"x": [value], "g": ["a"]})
        write_deltalake(tmp_path / "t", table, mode="overwrite", partition_by=["g"])
    said = refusal({"path": f"{scheme}{tmp_path.as_posix()}/{path}"}, "x")
    assert "a Delta table" in said and "to_pyarrow_table" in said


@pytest.mark.parametrize("path", ["t", "t/data", "t/**/*.parquet"])
@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("metadata/v1.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("_delta_log/0.json", "Delta"),
    ],
)
def test_other_tables_with_a_log(path, log, kind, root, read, refusal):
    for name in (
        "t/data/a.parquet",
        "t/notes/a.csv",
        "beside/a.parquet",
        "beside/metadata/a.csv",
        f"t/{log}",
    ):
        put(f"{root}/{name}", 1)
    assert kind in refusal({"path": f"{root}/{path}"}, "x")
    for plain in ("t/data/a.parquet", "t/notes", "beside"):
        assert read({"path": f"{root}/{plain}"}, "x")["x"] == [1]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "feather", "xlsx", "jsonl"])
@pytest.mark.parametrize("name", ["b.{}", "*.{}"])
def test_a_file_that_changes_gives_no_hash(name, suffix, root, tmp_path):
    for stem in "ab":
        put(f"{root}/{stem}.{suffix}", 1, 5)
    with open_engine() as engine:
        loaded = load(DataSpec(path=f"{root}/{name.format(suffix)}"), Request(("x",)), engine, tmp_path)
        assert loaded.sha256() == loaded.sha256()
        put(f"{root}/b.{suffix}", 1, 5, 9)
        with pytest.raises(AuditError, match=rf"b\.{suffix} changed during the audit"):
            loaded.sha256()


def rewrite_keeping_size_and_time(path):
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:  # the file system's clock is coarse
        path.write_text("x\n2\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "change", [rewrite_keeping_size_and_time, os.remove, lambda path: path.write_text('x\n1,"')]
)
def test_a_change_is_found_by_reading_alone(change, tmp_path, monkeypatch):
    """`predict` and a holdout are never asked for their hash."""

    def open_then_change(*arguments):
        opened = open_file(*arguments)
        change(tmp_path / "a.csv")
        return opened

    open_file = opening._open_file
    monkeypatch.setattr(opening, "_open_file", open_then_change)
    (tmp_path / "a.csv").write_text("x\n1\n")
    with open_engine() as engine, pytest.raises(AuditError, match="changed during"):
        load(DataSpec(path="a.csv"), Request(("x",)), engine, tmp_path)
