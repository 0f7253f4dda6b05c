"""The files of real runs."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import auditor
from auditor import AuditError
from auditor.config.reader import read_config
from auditor.monitor.history import History
from auditor.monitor.snapshot import read_snapshot

BENT = "bent ~ x + z + g"
OUT = Path("reports/model")
SAMPLES = Path(__file__).parent / "samples"


def run(config, **options):
    return auditor.run(config, **{"formats": "json", **options})


def test_the_same_input_gives_the_same_bytes_and_history_grows(write_config):
    first = run(write_config(formula=BENT))
    stored = (OUT / "audit.json").read_bytes()
    second = run("model.yaml", formats="json,markdown")
    assert (OUT / "audit.json").read_bytes() == stored and json.loads(stored) == second.to_dict()
    assert first.changes is None and "Still flagged: nonlinearity" in second.changes.answer
    assert len(History(OUT / "history.jsonl").recent) == 2


def test_the_report_shows_changes_and_trends(write_config, table):
    for rows in (100, 120):
        table.head(rows).to_csv("month.csv", index=False)
        run(write_config(), data="month.csv")
    table.assign(y=table.bent).to_csv("month.csv", index=False)
    run("model.yaml", data="month.csv", formats="html")
    page = (OUT / "report.html").read_text(encoding="utf-8")
    assert "New: nonlinearity" in page and "Error over runs" in page


def test_a_baseline_is_compared_with_and_never_overwritten(write_config):
    run(write_config(formula=BENT), out="approved")
    stored = Path("approved/audit.json").read_bytes()
    config = write_config(formula=f"{BENT} + I(z^2)", baseline="approved/audit.json")
    assert run(config).changes.statistics["resolved"] == ["nonlinearity"]
    with pytest.raises(AuditError, match="is an input"):
        run(config, out="approved")
    assert Path("approved/audit.json").read_bytes() == stored


def test_the_frozen_model_is_never_overwritten(write_config):
    run(write_config())
    model = (OUT / "model.json").stat()
    assert run(write_config(formula=None, frozen=str(OUT / "model.json"))).model.frozen
    assert (OUT / "model.json").stat().st_ino == model.st_ino


def test_the_data_is_never_overwritten(write_config):
    shutil.copy("data.csv", "predictions.csv")
    with pytest.raises(AuditError, match="is an input"):
        run(write_config(predict="predictions.csv"), out=".")
    assert Path("predictions.csv").read_bytes() == Path("data.csv").read_bytes()


@pytest.mark.parametrize(("data", "out"), [(".", "."), ("*.csv", "."), ("**/*.csv", "reports/m")])
def test_outputs_never_become_the_next_runs_data(data, out, write_config):
    with pytest.raises(AuditError, match="as data"):
        run(write_config(data=data), out=out)
    assert run("model.yaml", data="*.csv", out="reports/m").data.rows_read == 150


@pytest.mark.parametrize("text", ['{"report": {"formats": ["junit"]}, "wher": 1}', "data: ["])
def test_a_broken_config_replaces_the_old_verdict_and_keeps_the_old_report(text, write_config):
    run(write_config(), formats="json,junit")
    kept = {name: (OUT / name).read_bytes() for name in ("audit.json", "history.jsonl", "model.json")}
    Path("model.yaml").write_text(text)
    with pytest.raises(AuditError):
        auditor.run("model.yaml")
    assert "<error" in (OUT / "junit.xml").read_text()
    assert kept == {name: (OUT / name).read_bytes() for name in kept}


def test_predictions_are_written_only_while_asked_for(write_config):
    result = run(write_config(formula="log(y) ~ x + z + g", predict="data.csv"))
    written = pd.read_csv(OUT / "predictions.csv")
    assert written.fit.tolist() == pytest.approx([p.fit for p in result.predictions], rel=1e-14)
    assert written.pi_low_original_scale[0] == pytest.approx(result.predictions[0].back_transformed["pi_low"])
    run(write_config())
    assert not (OUT / "predictions.csv").exists()


def test_two_runs_at_once_both_reach_the_history(write_config):
    configs = [write_config("a.yaml"), write_config("b.yaml", formula=BENT)]
    start = [sys.executable, "-m", "auditor", "run", "--out", "out", "--format", "json,junit"]
    runs = [subprocess.Popen([*start, config], stdout=subprocess.DEVNULL) for config in configs]
    assert [process.wait() for process in runs] == [0, 1]
    history = History(Path("out/history.jsonl")).recent
    assert len(history) == 2 and history[-1].model == read_snapshot(Path("out")).model
    assert ("<failure" in Path("out/junit.xml").read_text()) == (history[-1].status == "fail")


@pytest.mark.parametrize("out", ["models/out", "elsewhere"])
def test_the_recommended_remedy_runs_as_it_is(out, write_config):
    title = "No: <b>\n# 'é' \"1.10\""
    keys = {"formula": BENT, "title": title, "predict": "../data.csv", "report": {"dir": f"../{out}"}}
    run(write_config("models/m.yaml", **keys))
    stored = Path(out, "audit.json").read_bytes()
    cured = run(Path(out, "remedies/recommended.yaml"))
    assert cured.gate.passed and cured.predictions and cured.provenance.title == title
    assert Path(out, "audit.json").read_bytes() == stored


def test_a_remedy_finds_its_database_and_holds_no_password(write_config, table):
    with closing(sqlite3.connect("sales.db")) as database:
        table.to_sql("sales", database)
    source = {"url": "sqlite:///sales.db", "query": "select *\nfrom sales"}
    result = run(write_config(formula=BENT, data=source))
    assert run(OUT / "remedies/recommended.yaml").gate.passed

    secret = result.config.changed({"data": source | {"url": "postgresql://me:hunter2@db/sales"}})
    files = replace(result, config=secret).save("saved")
    assert not any(b"hunter2" in file.read_bytes() for file in files)
    assert read_config(Path("saved/remedies/recommended.yaml")).data.url == "${AUDIT_DATA_URL}"


def test_an_edited_remedy_is_kept_beside_the_new_one(write_config):
    run(write_config(formula=BENT))
    (OUT / "remedies/recommended.yaml").write_text("mine")
    run("model.yaml")
    assert (OUT / "remedies/recommended.yaml").read_text() == "mine"
    assert (OUT / "remedies/recommended-2.yaml").exists()


def test_version_1_files_are_still_read(write_config):
    OUT.mkdir(parents=True)
    shutil.copy(SAMPLES / "history-v1.jsonl", OUT / "history.jsonl")
    result = run(write_config(formula=f"{BENT} + I(z^2)", baseline=str(SAMPLES / "audit-v1.json")))
    assert result.changes.statistics["resolved"] == ["nonlinearity"]
    assert [run.status for run in History(OUT / "history.jsonl").recent][:2] == ["fail", "fail"]
    assert json.loads((SAMPLES / "audit-v1.json").read_bytes()).keys() <= result.to_dict().keys()


def test_a_remedy_runs_when_the_rows_to_predict_lack_its_new_column(write_config, table):
    table.assign(t=range(150), y=table.y + 9 * (table.index > 80)).to_csv("data.csv", index=False)
    table.head(3).to_csv("new.csv", index=False)
    run(write_config(order="t", predict="new.csv"))
    assert "`predict` is left out" in (OUT / "remedies/recommended.yaml").read_text()
    assert run(OUT / "remedies/recommended.yaml").gate.passed
