import os
import signal
import sys
from contextlib import contextmanager
from operator import attrgetter

import numpy as np
import pytest
from distributed import LocalCluster

from auditor.config.schema import DaskEngine, DataSpec
from auditor.data import limits
from auditor.data.engines import open_engine
from auditor.data.frame import Frame, spelled
from auditor.data.load import load
from auditor.data.table import Request
from auditor.errors import AuditError


@contextmanager
def running(workers, **options):
    with LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        **options,
    ) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def cluster():
    with running(2) as cluster:
        with cluster.get_client() as client:
            client.run(setattr, limits, "PART_ROWS", 60)
        yield cluster


@pytest.fixture
def dask(cluster):
    return DaskEngine(dask=cluster.scheduler_address)


@pytest.mark.parametrize("path", ["csv", "csv/*.csv", "parquet", "sales.csv.gz", "sales.feather"])
def test_reads_what_the_local_engine_reads(path, dask, sales, read, tmp_path):
    messy = sales.assign(x=sales.x.map("${:,.2f}".format), remark="two\nlines, 1,2")
    (tmp_path / "csv").mkdir()
    for start in (0, 100):
        messy[start : start + 100].to_csv(tmp_path / f"csv/{start}.csv", index=False)
    messy.to_csv(tmp_path / "sales.csv.gz", index=False, encoding="utf-16")
    messy.to_parquet(tmp_path / "parquet", partition_cols=["g"], row_group_size=20)
    messy.to_feather(tmp_path / "sales.feather")
    local, remote = (
        read({"path": path}, "."),
        read({"path": (tmp_path / path).as_uri().replace("%2A", "*")}, ".", engine=dask),
    )
    assert (remote.table, remote.sha256) == (local.table, local.sha256)
    assert sorted(remote["x"]) == sorted(sales.x)


def test_errors_keep_their_rows(dask, refusal):
    assert "'oops' in row 901" in refusal("x,y\n" + "1,2\n" * 900 + "1,oops\n", "x y", engine=dask)
    assert "row 901" in refusal("x,y\n" + "1,2\n" * 900 + "1,2,3\n", "x y", engine=dask)
    assert "no file" in refusal({"path": "absent.csv"}, "x", engine=dask)


def test_sorted(dask, panel, tmp_path):
    panel.to_parquet(tmp_path / "panel.parquet", row_group_size=200)
    with open_engine(dask) as engine:
        parts = load(DataSpec(path="panel.parquet"), Request(tuple(panel)), engine, tmp_path).parts
        thinned = parts.derive(lambda frame, count: frame[:count], [200, 0, 200, 200, 200])
        whole = Frame.concat(list(thinned.sorted(["store", "week"]).map(lambda frame: frame)))
    expected = panel.drop(range(200, 400)).sort_values(["store", "week"], kind="stable")
    assert whole.rows.tolist() == list(expected.index + 1)
    assert spelled(whole.columns["kind"]) == list(expected.kind.fillna(""))


def test_a_killed_worker_changes_nothing(dask, sales, tmp_path):
    sales.to_parquet(tmp_path / "sales.parquet", row_group_size=10)
    with open_engine(dask) as engine:
        parts = load(DataSpec(path="sales.parquet"), Request(("x",)), engine, tmp_path).parts.sorted(["x"])
        holders = list(parts.map(lambda frame: os.getpid()))
        assert os.getpid() not in holders
        os.kill(holders[0], signal.SIGTERM if sys.platform == "win32" else signal.SIGKILL)
        columns = list(parts.map(attrgetter("columns")))
    assert np.concatenate([part["x"] for part in columns]).tolist() == sorted(sales.x)


def test_unreachable_scheduler(closed_port, monkeypatch):
    monkeypatch.setattr("auditor.data.cluster.CONNECT_SECONDS", 0.3)
    with (
        pytest.raises(AuditError, match="Cannot reach"),
        open_engine(DaskEngine(dask=f"tcp://127.0.0.1:{closed_port}")),
    ):
        pass


def test_no_workers_and_a_scheduler_that_goes_away(monkeypatch):
    monkeypatch.setattr("auditor.data.cluster.IDLE_SECONDS", 0)
    with running(0) as cluster, open_engine(DaskEngine(dask=cluster.scheduler_address)) as engine:
        with pytest.raises(AuditError, match="no workers"):
            engine.run([os.getpid])
        cluster.close()
        with pytest.raises(AuditError, match="was lost"):
            engine.run([os.getpid])


def test_missing_extra(closed_port, monkeypatch):
    monkeypatch.delitem(sys.modules, "auditor.data.cluster", raising=False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(AuditError, match=r"pip install 'regression-auditor\[dask\]'"):
        open_engine(DaskEngine(dask=f"tcp://127.0.0.1:{closed_port}"))
