import errno
import io
import os
import sys
import tempfile
import threading
import time

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from auditor import progress
from auditor.config.schema import DataSpec
from auditor.data import limits
from auditor.data.engines import open_engine
from auditor.data.frame import Frame, spelled
from auditor.data.load import load
from auditor.data.local import in_order, thread_count
from auditor.data.table import Request
from auditor.errors import AuditError


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    return tmp_path / "scratch"


@pytest.fixture(params=["in memory", "spilled"])
def parts(request, panel, scratch, monkeypatch):
    monkeypatch.setattr(limits, "PART_ROWS", 100)
    if request.param == "spilled":
        monkeypatch.setattr(limits, "HELD_BYTES", 5000)
    with open_engine() as engine:
        yield load(DataSpec(frame=panel), Request(tuple(panel)), engine, scratch).parts
    assert not list(scratch.iterdir())


def test_map_and_derive_take_one_argument_a_part(parts):
    cut = parts.derive(lambda frame, count: frame[:count], range(10))
    assert list(cut.map(lambda frame, tag: (tag, len(frame)), "abcdefghij")) == list(
        zip("abcdefghij", range(10), strict=True)
    )


def test_sorted(parts, panel):
    whole = Frame.concat(list(parts.sorted(["store", "week"]).map(lambda frame: frame)))
    expected = panel.sort_values(["store", "week"], kind="stable")
    assert whole.rows.tolist() == list(expected.index + 1)
    assert spelled(whole.columns["kind"]) == list(expected.kind.fillna(""))
    np.testing.assert_array_equal(whole.columns["week"], expected.week)


def test_sorting_no_rows_leaves_one_empty_part(parts):
    assert list(parts.derive(lambda frame: frame[:0]).sorted(["week"]).map(len)) == [0]


def test_an_error_during_a_sort_comes_through(parts):
    def refuse(frame):
        if frame.rows[0] > 800:
            raise AuditError("late")
        return frame

    with pytest.raises(AuditError, match=r"^late$"):
        parts.derive(refuse).sorted(["week"])


def test_large_parquet_is_read_again_in_place_of_being_copied(sales, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PART_ROWS", 40)
    monkeypatch.setattr(limits, "HELD_BYTES", 100)
    monkeypatch.setattr(tempfile, "TemporaryFile", None)
    sales.to_parquet(tmp_path / "sales.parquet")
    with open_engine() as engine:
        parts = load(DataSpec(path="sales.parquet"), Request(("x", "g")), engine, tmp_path).parts
        for _ in range(2):
            whole = Frame.concat(list(parts.map(lambda frame: frame)))
            assert (list(whole.columns["x"]), spelled(whole.columns["g"])) == (list(sales.x), list(sales.g))
        os.utime(tmp_path / "sales.parquet", (0, 0))
        with pytest.raises(AuditError, match="changed"):
            list(parts.map(len))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_conversion_of_a_table_that_outgrows_memory(suffix, sales, read, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PART_ROWS", 20)
    monkeypatch.setattr(limits, "HELD_BYTES", 3000)
    getattr(sales.assign(x=sales.x.map("${:,.2f}".format)), f"to_{suffix}")(tmp_path / f"a.{suffix}")
    assert read({"path": f"a.{suffix}"}, ".").table == sales.to_dict("list")


def test_full_disk(sales, refusal, monkeypatch):
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(limits, "HELD_BYTES", 0)
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **options: Full())
    assert "TMPDIR" in refusal(sales, "x")


def test_parts_are_cut_by_rows_and_by_bytes(read, monkeypatch):
    monkeypatch.setattr(limits, "PART_BYTES", 1600)
    assert read(pd.DataFrame({"a": range(250), "b": 1}), "a b").loaded.sizes == (100, 100, 50)


def test_look_ahead_is_bounded_and_stops_with_its_reader():
    started = []
    results = in_order(lambda job=job: started.append(job) or job for job in range(1000))
    assert [next(results) for _ in range(3)] == [0, 1, 2]
    results.close()
    assert len(started) <= 3 + thread_count()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("audit")]


def test_one_part_runs_inline():
    assert list(in_order([threading.get_ident])) == [threading.get_ident()]


def test_blas_has_one_thread_only_while_the_engine_is_open():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before = threads()
        with open_engine():
            assert threads() <= {1}
        assert threads() == before


@pytest.mark.parametrize(
    ("terminal", "quiet_seconds", "shown"), [(True, 0, True), (True, 60, False), (False, 0, False)]
)
def test_progress_shows_only_on_a_terminal_in_a_long_run(terminal, quiet_seconds, shown, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "_line", progress._Line())
    monkeypatch.setattr(progress, "QUIET_SECONDS", quiet_seconds)
    progress.enable()
    with pytest.raises(KeyboardInterrupt), progress.stage("Reading [bold]"):
        for _ in progress.tracked(range(400 if shown else 4), None):
            if "Reading" not in screen.getvalue():
                time.sleep(0.05)
        raise KeyboardInterrupt
    assert ("Reading [bold]" in screen.getvalue()) == shown
    assert screen.getvalue().count("\x1b[?25l") == screen.getvalue().count("\x1b[?25h")  # the cursor is back
    assert sys.stderr is screen
