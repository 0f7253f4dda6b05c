"""Nothing is lost: whole files, and only the auditor's own, whatever happens to a run."""

import errno
import json
import os
import signal
import subprocess
import sys

import pytest

from auditor import AuditError
from auditor.output.failure import write_failure
from auditor.output.folder import MANIFEST, Folder

OLD = {"report.html": b"old page", "audit.json": b"old result", "remedies/old.yaml": b"old remedy"}
NEW = {"report.html": b"new page", "audit.json": b"new result", "remedies/new.yaml": b"new remedy"}


def write(path, files, inputs=(), history=b"one\n"):
    folder = Folder(path, inputs)
    with folder.locked():
        folder.replace(files, clear=True, ledgers={"history.jsonl": history})


def contents(path):
    files = {file.relative_to(path).as_posix(): file for file in path.rglob("*") if file.is_file()}
    own = (MANIFEST, "history.jsonl", ".audit")
    return {name: file.read_bytes() for name, file in files.items() if not name.startswith(own)}


def full_disk(monkeypatch, after):
    calls = iter(range(after))

    def fsync(_):
        if next(calls, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)


def test_an_earlier_runs_files_go_and_the_users_stay(tmp_path):
    write(tmp_path, OLD | {"report.pdf": b"old print"})
    mine = {"notes.txt": b"mine", "remedies/mine.yaml": b"mine", "predictions.csv": b"mine"}
    for name, content in mine.items():
        (tmp_path / name).write_bytes(content)
    write(tmp_path, NEW)
    assert contents(tmp_path) == NEW | mine


def test_a_file_that_the_auditor_did_not_write_is_never_overwritten(tmp_path):
    (tmp_path / "report.html").write_bytes(b"mine")
    with pytest.raises(AuditError, match=r"report\.html is not on record"):
        write(tmp_path, NEW)
    assert contents(tmp_path) == {"report.html": b"mine"}


def test_an_input_is_neither_overwritten_nor_cleared(tmp_path):
    write(tmp_path, OLD)
    with pytest.raises(AuditError, match="is an input"):
        write(tmp_path, NEW, inputs=[tmp_path / "remedies/../audit.json"])
    write(tmp_path, NEW, inputs=[tmp_path / "remedies/old.yaml"])
    assert contents(tmp_path) == NEW | {"remedies/old.yaml": b"old remedy"}


def test_edits_survive(tmp_path):
    write(tmp_path, OLD)
    (tmp_path / "report.html").write_bytes(b"signed")
    (tmp_path / "remedies/old.yaml").write_bytes(b"tuned")
    write(tmp_path, NEW)
    write(tmp_path, NEW)
    aside = next(tmp_path.glob("report.edited-*.html")).name
    assert contents(tmp_path) == NEW | {aside: b"signed", "remedies/old.yaml": b"tuned"}


def test_a_private_report_stays_private(tmp_path):
    write(tmp_path, OLD)
    (tmp_path / "report.html").chmod(0o600)
    mode = (tmp_path / "report.html").stat().st_mode
    write(tmp_path, NEW)
    assert (tmp_path / "report.html").stat().st_mode == mode


def test_the_manifest_reaches_nothing_outside_its_folder(tmp_path):
    write(tmp_path / "out", OLD)
    (tmp_path / "data.csv").write_bytes(b"old page")
    manifest = json.loads((tmp_path / "out" / MANIFEST).read_text())
    manifest["files"]["../data.csv"] = manifest["files"]["report.html"]
    (tmp_path / "out" / MANIFEST).write_text(json.dumps(manifest))
    write(tmp_path / "out", NEW)
    assert (tmp_path / "data.csv").exists()


@pytest.mark.parametrize("after", range(6))
def test_a_full_disk_changes_nothing(after, tmp_path, monkeypatch):
    write(tmp_path, OLD)
    full_disk(monkeypatch, after)
    with pytest.raises(AuditError, match="No space left"):
        write(tmp_path, NEW, history=b"one\ntwo\n")
    assert contents(tmp_path) == OLD and (tmp_path / "history.jsonl").read_bytes() == b"one\n"


def test_with_no_room_for_the_error_the_old_verdict_goes(tmp_path, monkeypatch):
    write(tmp_path, OLD | {"junit.xml": b"all passed"})
    full_disk(monkeypatch, 0)
    write_failure(tmp_path, "model", "No space", ["junit"])
    assert contents(tmp_path) == OLD


SIGNALLED_RUN = """
import os, sys
from pathlib import Path
from auditor.output.folder import Folder
path, call, count, number = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
real, calls = getattr(os, call), iter(range(count))
def signalling(*arguments):
    if next(calls, None) is None:
        os.kill(os.getpid(), number)
    return real(*arguments)
setattr(os, call, signalling)
folder = Folder(path)
with folder.locked():
    folder.replace(%r, clear=True, ledgers={"history.jsonl": b"one\\ntwo\\n"})
"""


def signalled(path, call, count, number):
    command = [sys.executable, "-c", SIGNALLED_RUN % NEW, path, call, str(count), str(int(number))]
    assert subprocess.run(command, capture_output=True).returncode == -number


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize(("call", "count"), [("fsync", 2), *(("replace", count) for count in range(6))])
def test_a_killed_run_leaves_whole_files_and_the_next_run_recovers(call, count, tmp_path):
    write(tmp_path, OLD)
    signalled(tmp_path, call, count, signal.SIGKILL)
    left = contents(tmp_path)
    assert all(left[name] in (OLD[name], NEW[name]) for name in ("report.html", "audit.json"))
    assert (tmp_path / "history.jsonl").read_bytes() in (b"one\n", b"one\ntwo\n")
    assert left == OLD or not json.loads((tmp_path / MANIFEST).read_text())["complete"]
    write(tmp_path, {"audit.json": b"third"})
    assert contents(tmp_path) == {"audit.json": b"third"} and not (tmp_path / ".audit-staging").exists()


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_request_to_stop_waits_until_the_files_agree(number, tmp_path):
    write(tmp_path, OLD)
    signalled(tmp_path, "replace", 2, number)
    assert contents(tmp_path) == NEW
