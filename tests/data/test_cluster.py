import os
import signal
import sys
from contextlib import contextmanager
from itertools import count
from operator import attrgetter

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

import auditor
from auditor.config.schema import DaskEngine, DataSpec
from auditor.data import limits
from auditor.data.cluster import ClusterParts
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
        yield cluster


@pytest.fixture
def dask(cluster):
    with cluster.get_client() as client:
        client.wait_for_workers(2)  # one may be starting again, after a test killed it
        client.run(setattr, limits, "PART_ROWS", 60)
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


def kill(pid):
    os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))


def test_a_killed_worker_changes_nothing(dask, sales, tmp_path):
    sales.to_parquet(tmp_path / "sales.parquet", row_group_size=10)
    with open_engine(dask) as engine:
        parts = load(DataSpec(path="sales.parquet"), Request(("x",)), engine, tmp_path).parts.sorted(["x"])
        holders = list(parts.map(lambda frame: os.getpid()))
        assert os.getpid() not in holders
        kill(holders[0])
        columns = list(parts.map(attrgetter("columns")))
    assert np.concatenate([part["x"] for part in columns]).tolist() == sorted(sales.x)


MODELS = {
    "plain": {"formula": "y ~ x + z + kind", "covariance": "HC3"},
    "series": {
        "formula": "y ~ poly(x, 2) + lag(z, 1)",
        "order": "time",
        "covariance": "HAC",
        "where": "z < 2",
    },
    "panel": {"formula": "y ~ x + diff(z)", "order": "time", "group": "store", "covariance": "cluster"},
    "robust": {"formula": "y ~ x * kind", "estimator": "huber", "weights": "exp(z)", "id": "name"},
}


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"x": rng.normal(size=360), "z": rng.normal(size=360), "time": rng.permutation(360)})
    table = table.assign(
        kind=rng.choice(list("abc"), 360), store=table.time % 30, name=[f"n{n}" for n in range(360)]
    )
    table["y"] = table.x + 0.5 * table.x**2 + rng.normal(size=360) * np.exp(0.4 * table.z)
    table.loc[[5, 200], "x"] = np.nan
    folder = tmp_path_factory.mktemp("stores")
    for start in (0, 130, 260):
        table[start : start + 130].to_parquet(folder / f"part{start}.parquet", row_group_size=60)
    table.to_csv(folder / "whole.csv", index=False)
    return folder


def nearly(found):
    close = {
        key: pytest.approx(value, rel=1e-9, abs=1e-12)
        for key, value in found.items()
        if isinstance(value, float)
    }
    return found | close


def findings(path, **config):
    """Every figure, status and row number of an audit, by its path in the result."""

    def leaves(value, path):
        if not isinstance(value, dict | list):
            yield path, value
            return
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, f"{path}/{key}")

    result = auditor.audit(data=str(path), **config).to_dict()
    return dict(leaves({key: result[key] for key in ("status", "model", "checks", "remedies")}, ""))


@pytest.mark.parametrize(
    ("model", "path"), [("plain", "whole.csv"), *((model, "*.parquet") for model in MODELS)]
)
def test_audit_is_the_same_whatever_the_parts_or_engine(model, path, stores, dask, monkeypatch):
    whole = nearly(findings(stores / "whole.csv", **MODELS[model]))
    assert findings(stores / path, engine=dask, **MODELS[model]) == whole
    monkeypatch.setattr(limits, "PART_ROWS", 47)
    monkeypatch.setattr(limits, "HELD_BYTES", 5000)
    assert findings(stores / path, **MODELS[model]) == whole


def test_audit_survives_a_killed_worker(stores, dask, monkeypatch):
    scan, scans = ClusterParts.map, count(1)

    def scan_and_kill(parts, *arguments):
        results = scan(parts, *arguments)
        if next(scans) == 4:
            holder = next(scan(parts, lambda frame: os.getpid()))
            yield next(results)
            kill(holder)
        yield from results

    expected = findings(stores / "*.parquet", **MODELS["series"])
    monkeypatch.setattr(ClusterParts, "map", scan_and_kill)
    found = findings(stores / "*.parquet", engine=dask, **MODELS["series"])
    assert next(scans) > 5
    assert found == nearly(expected)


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
