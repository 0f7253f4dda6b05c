"""Comparison and history, on runs made by hand."""

import json

import pytest

from auditor import AuditError
from auditor.monitor.compare import changes, compare
from auditor.monitor.history import History
from auditor.monitor.snapshot import Snapshot, read_snapshot


def finding(status, size=1.0, variables=("x",), waived=False):
    return {"status": status, "summary": "Seen.", "waived": waived, "variables": variables, "size": size}


def run(slope=2.0, response="y", sha="a", **checks):
    coefficients = [
        {"name": "x", "estimate": slope, "se": 0.5},
        {"name": "twin", "estimate": None, "se": None},
    ]
    model = {"formula": f"{response} ~ x", "response": response, "n": 50, "rse": 1.0, "r2": 0.5}
    return Snapshot(
        schema_version=1,
        status="pass",
        data={"sha256": sha},
        model=model | {"coefficients": coefficients},
        checks=checks,
    )


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        (finding("note"), finding("warn"), "new"),
        (finding("skipped"), finding("fail"), "new"),
        (finding("warn"), finding("fail"), "worsened"),
        (finding("fail", 2), finding("fail", 4), "worsened"),
        (finding("fail"), finding("warn"), "improved"),
        (finding("warn"), finding("note"), "resolved"),
        (finding("fail"), finding("skipped"), "no longer assessed"),
        (finding("warn"), finding("warn", variables=("z",)), "changed"),
        (finding("warn"), finding("warn", waived=True), "changed"),
        (finding("warn"), finding("warn", 1.1), "unchanged"),
        (finding("pass"), finding("note"), None),
        (finding("skipped"), finding("skipped"), None),
    ],
)
def test_kinds_of_change(before, after, kind):
    section = compare(run(outliers=before), run(outliers=after), "then")
    assert [name for name, checks in section.statistics.items() if checks] == ([kind] if kind else [])


def test_moves_are_in_the_earlier_standard_errors():
    section = compare(run(slope=1), run(slope=-0.5), "then")
    assert section.tables[0].rows == (("x", 1, -0.5, -3, "changed sign"),)
    assert "1 coefficient moved" in section.answer and section.plots


def test_coefficients_of_another_response_are_not_compared():
    section = compare(run(slope=1), run(slope=9, response="log(y)"), "then")
    assert not section.tables and "The formula was y ~ x and is now log(y) ~ x." in section.details


def test_the_baseline_wins_over_the_previous_run_and_trends_need_three():
    earlier = [run(slope=1, sha="a"), run(slope=2, sha="b")]
    assert changes(run(), None, []) is None
    assert not changes(run(), None, earlier[1:]).plots
    section = changes(run(slope=2.5, sha="c"), run(slope=9), earlier)
    assert "baseline" in section.question and section.statistics["moved"] == ["x"]
    assert section.plots[-1].layers[0].y.tolist() == [-3, -1, 0]
    assert len(section.tables[-1].rows) == 3


def test_a_damaged_line_of_history_is_kept_and_passed_over(tmp_path):
    path = tmp_path / "history.jsonl"
    path.write_bytes(History(path).including(run(slope=1)) + b'{"schema_version":1,"sta')
    path.write_bytes(History(path).including(run(slope=3)))
    assert [r.model.coefficients[0].estimate for r in History(path).recent] == [1, 3]
    assert path.read_text().splitlines()[1] == '{"schema_version":1,"sta'


def test_another_programs_history_is_refused(tmp_path):
    (tmp_path / "history.jsonl").write_text('{"command": "ls"}\n')
    with pytest.raises(AuditError, match="not an audit's history"):
        History(tmp_path / "history.jsonl")


@pytest.mark.parametrize("read", [History, read_snapshot])
def test_a_newer_version_is_refused(read, tmp_path):
    (tmp_path / "stored").write_text(json.dumps({"schema_version": 2}))
    with pytest.raises(AuditError, match=r"version 2.*Upgrade"):
        read(tmp_path / "stored")


@pytest.mark.parametrize("text", ["", "[]", '{"schema_version": 1}', "[" * 100_000], ids=len)
def test_what_is_no_result_is_refused(text, tmp_path):
    (tmp_path / "audit.json").write_text(text)
    with pytest.raises(AuditError, match="not the result of an audit"):
        read_snapshot(tmp_path)
