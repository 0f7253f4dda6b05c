"""The command: exit codes, messages and subcommands."""

import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from auditor import pipeline
from auditor.cli import workers
from auditor.config.document import parse
from auditor.config.reader import build_config
from auditor.report import pdf

BENT = "bent ~ x + z + g"
JSON = ("--format", "json")


def raising(error):
    def function(*arguments):
        raise error

    return function


def test_exit_codes(write_config, command):
    code, out, err = command("run", write_config(), *JSON)
    assert (code, err) == (0, "") and "audit.json" in out and "\x1b" not in out
    assert command("run", write_config(formula=BENT), *JSON)[0] == 1
    assert command("run", "model.yaml", *JSON, "--fail-on", "never")[0] == 0
    code, out, err = command("run", write_config(formula="y ~ xx"), *JSON)
    assert (code, out) == (2, "") and "'xx'" in err
    assert command("run", "model.yaml", "--format", "docx")[0] == 2
    assert command("run", "--no-such-option")[0] == 2


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (ValueError("db://me:hunter2@h"), "ValueError"),
        (KeyboardInterrupt(), "stopped"),
        (MemoryError(), "memory"),
    ],
)
def test_a_fault_or_ctrl_c_exits_2_and_tells_ci(error, words, write_config, command, monkeypatch):
    monkeypatch.setattr(pipeline, "run_audit", raising(error))
    code, _, err = command("run", write_config(), "--format", "junit,markdown")
    told = [err, *(Path("reports/model", name).read_text() for name in ("junit.xml", "summary.md"))]
    assert code == 2
    assert all(words in text and "Traceback" not in text and "hunter2" not in text for text in told)


def test_quiet_speaks_only_of_trouble(write_config, command):
    assert command("run", write_config(), *JSON, "--quiet") == (0, "", "")
    assert "nonlinearity" in command("run", write_config(formula=BENT), *JSON, "--quiet")[1].lower()


def test_data_option_starts_at_the_working_directory_and_keeps_reading_options(write_config, command, table):
    table.head(100).assign(x=[-999, *table.x[1:100]]).to_csv("new.csv", index=False)
    config = write_config("models/m.yaml", data={"path": "gone.csv", "missing": [-999]})
    assert command("run", config, *JSON, "--data", "new.csv", "--out", "out")[0] == 0
    assert json.loads(Path("out/audit.json").read_text())["data"]["rows_used"] == 99


def test_without_pango_the_other_formats_are_written(write_config, command, monkeypatch):
    monkeypatch.setattr(pdf, "render_pdf", raising(pdf.PdfUnavailable("Install Pango.")))
    code, _, err = command("run", write_config())
    assert (code, err) == (0, "Install Pango.\n") and Path("reports/model/report.html").exists()
    assert command("run", "model.yaml", "--format", "pdf,json", "--out", "named")[0] == 2
    assert Path("named/audit.json").exists()


def test_many_configs_stay_apart_and_the_worst_code_wins(write_config, command):
    configs = [write_config("broken.yaml", wher=1), write_config("eu/m.yaml", formula=BENT)]
    configs += [write_config("us/m.yaml"), "us/../us/m.yaml"]
    code, out, err = command("run", *configs, "--out", "qa", "--format", "json,junit")
    assert code == 2 and "broken.yaml" in err and "3 models: 1 passed the gate, 1 failed it" in out
    assert json.loads(Path("qa/eu-m/audit.json").read_text())["status"] == "fail"
    assert json.loads(Path("qa/us-m/audit.json").read_text())["gate"]["passed"]
    assert "<error" in Path("qa/broken/junit.xml").read_text()
    index = Path("qa/index.html").read_text()
    assert "eu-m/audit.json" in index and "wher" in index


def test_models_audited_side_by_side_give_what_they_give_alone(write_config, command, monkeypatch):
    monkeypatch.setattr(workers, "thread_count", lambda: 2)
    monkeypatch.setattr(workers, "JOBS_PER_WORKER", 1)
    configs = [write_config("a.yaml", formula=BENT), write_config("b.yaml", wher=1), write_config("c.yaml")]
    code, out, err = command("run", *configs, *JSON, "--out", "qa")
    assert code == 2 and "wher" in err and out.index("a.yaml") < out.index("c.yaml")
    command("run", "a.yaml", *JSON, "--out", "alone")
    assert Path("qa/a/audit.json").read_bytes() == Path("alone/audit.json").read_bytes()


def test_a_stopped_batch_leaves_no_earlier_verdict_standing(write_config, command, monkeypatch):
    arguments = ("run", write_config("a.yaml"), write_config("b.yaml"), "--format", "junit")
    assert command(*arguments)[0] == 0
    monkeypatch.setattr(pipeline, "run_audit", raising(KeyboardInterrupt()))
    assert command(*arguments)[0] == 2
    assert all("stopped" in Path("reports", name).read_text() for name in ("b/junit.xml", "index.html"))


def test_a_batch_clears_the_report_of_a_lone_config_from_its_folder(write_config, command):
    command("run", write_config("a.yaml"), *JSON, "--out", "qa")
    command("run", "a.yaml", write_config("b.yaml", baseline="qa/audit.json"), *JSON, "--out", "qa")
    assert Path("qa/audit.json").exists() and not Path("qa/flagged_rows.csv").exists()


def test_configs_that_choose_one_folder_stay_apart(write_config, command):
    configs = [write_config(name, report={"dir": "out"}) for name in ("m.yaml", "m.yml")]
    assert command("run", *configs, *JSON)[0] == 0
    assert len(list(Path("out").glob("*/audit.json"))) == 2 and Path("reports/index.html").exists()


def test_init_writes_a_config_that_runs(write_config, command):
    assert command("init", "data.csv", "--formula", "`y` ~ x + z + g", "--out", "models/m.yaml")[0] == 0
    assert command("run", "models/m.yaml", *JSON)[0] == 0
    assert "exists" in command("init", "data.csv", "--formula", "y ~ x", "--out", "models/m.yaml")[2]
    assert command("init", "data.csv", "--formula", "y ~ xx")[0] == 2 and not Path("data.yaml").exists()

    uncommented = re.sub(r"(?m)^#(?=\w)", "", Path("models/m.yaml").read_text())
    assert build_config(parse(uncommented.encode(), "m.yaml"), Path()).waive[0].check == "collinearity"
    jsonschema.validate(
        {"data": "a.csv", "formula": "y ~ x", "covariance": "HC3", "require": "drift", "order": 2020},
        json.loads(command("schema", "config")[1]),
    )


def test_validate_writes_nothing(write_config, command):
    code, out, err = command("validate", write_config("bad.yaml", order="weak"), write_config())
    assert code == 2 and "model.yaml is valid" in out and "weak" in err and not Path("reports").exists()


def test_explain(command):
    assert "collinearity" in command("explain")[1].split()
    assert "VIF" in command("explain", "Collinearity")[1]
    code, _, err = command("explain", "colinearity")
    assert code == 2 and "'collinearity'" in err


def test_compare(write_config, command):
    command("run", write_config(formula=BENT), *JSON, "--out", "a")
    command("run", write_config(formula=f"{BENT} + I(z^2)"), *JSON, "--out", "b")
    code, out, _ = command("compare", "a/audit.json", "b")
    assert code == 0 and "Resolved: nonlinearity" in out
    assert command("compare", "a/audit.json", "a/model.json")[0] == 2


def test_schemas_describe_real_files(write_config, command):
    command("run", write_config(formula=BENT, predict="data.csv", checks={"normality": "off"}), *JSON)
    schemas = {kind: json.loads(command("schema", kind)[1]) for kind in ("config", "result")}
    jsonschema.validate(json.loads(Path("reports/model/audit.json").read_text()), schemas["result"])
    config = json.loads(Path("model.yaml").read_text())
    jsonschema.validate(config, schemas["config"])
    for wrong in ({"folder": "/"}, {"covariance": "HC9"}, {"data": {"frame": 1}}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(config | wrong, schemas["config"])


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_imports_nothing_heavy(option):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "auditor", option], capture_output=True, text=True
    )
    assert done.returncode == 0 and "audit" in done.stdout
    assert not re.search(r"numpy|pydantic|pyarrow|ruamel", done.stderr)
