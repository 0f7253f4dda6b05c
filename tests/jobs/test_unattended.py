"""What a scheduled job relies on when nobody is watching."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from xml.etree.ElementTree import parse

import duckdb
import fsspec
import pytest

import auditor
from auditor import pipeline

BENT = "bent ~ x + z + g"
TEXTS = ("--format", "html,json,junit,markdown")


def everything_in(folder):
    return "".join(path.read_text() for path in Path(folder).rglob("*") if path.is_file())


def suite(folder):
    (found,) = parse(Path(folder, "junit.xml")).getroot()
    assert {case.get("classname") for case in found} == {found.get("name")}
    return found.get("name")


@pytest.mark.parametrize("check", ["stability", "drift"])
def test_never_passes_but_says_what_is_required(check, write_config, command):
    config = write_config(fail_on="never", require=[check])
    code, out, _ = command("run", config, *TEXTS, "--out", "qa", "--quiet")
    assert code == 0
    for text in (out, Path("qa/report.html").read_text(), Path("qa/summary.md").read_text()):
        assert f"{check} was required and skipped" in text
    assert "is required" in parse("qa/junit.xml").find(f".//testcase[@name='{check}']/skipped").text
    gate = json.loads(Path("qa/audit.json").read_text())["gate"]
    assert gate["passed"] and not gate["failing"] and gate["reasons"][0].startswith(f"{check} is required")


@pytest.mark.parametrize("in_repository", [True, False])
def test_each_config_is_a_suite_of_its_own(in_repository, write_config, command, tmp_path, monkeypatch):
    if in_repository:
        Path(".git").mkdir()
    configs = [write_config(name, title="Sales") for name in ("a.yaml", "b.yaml", "eu/a.yaml", "us/a.yaml")]
    command("run", *configs, "--out", "qa", "--format", "junit")
    names = [suite(f"qa/{folder}") for folder in ("a", "b", "eu-a", "us-a")]
    assert len(set(names)) == 4 and not any(letter.isdigit() for letter in "".join(names))
    monkeypatch.chdir("eu")
    for text in (Path("a.yaml").read_text(), "data: ["):
        Path("a.yaml").write_text(text)
        command("run", "a.yaml", "--out", "alone", "--format", "junit")
        assert suite("alone") == names[2]


def test_a_suite_has_one_name_in_every_checkout(write_config, command):
    Path(write_config("one/a.yaml")).with_name(".git").mkdir()
    shutil.copytree("one", "two")
    command("run", "one/a.yaml", "two/a.yaml", "--format", "junit")
    assert suite("one/reports/a") == suite("two/reports/a") == "a.yaml"


class Panic(BaseException):
    pass


@pytest.mark.parametrize("error", [Panic(), SystemExit(1), SystemExit(0)])
def test_any_exception_exits_2_and_the_batch_carries_on(error, write_config, command, monkeypatch):
    def run_audit(config, run=pipeline.run_audit):
        if config.title:
            raise error
        return run(config)

    monkeypatch.setattr(pipeline, "run_audit", run_audit)
    code, out, _ = command("run", write_config("a.yaml", title="Broken"), write_config("b.yaml"), *TEXTS)
    assert code == 2 and "1 passed the gate, 0 failed it, 1 could not run" in out


def test_a_panic_outside_a_run_exits_2(write_config, command, monkeypatch):
    def panic(*arguments):
        raise Panic

    # In this order, since `starter` keeps the `validate` that it finds when it is first imported.
    monkeypatch.setattr("auditor.cli.starter.write_starter", panic)
    monkeypatch.setattr(pipeline, "validate", panic)
    assert command("validate", write_config())[0] == command("init", "data.csv", "--formula", "y ~ x")[0] == 2


def test_data_that_grows_during_the_audit(write_config, command, monkeypatch):
    def examine(*arguments, examine=pipeline.examine):
        with Path("data.csv").open("a") as data:
            data.write("1,2,east,3,4\n")
        return examine(*arguments)

    monkeypatch.setattr(pipeline, "examine", examine)
    code, _, err = command("run", write_config(), *TEXTS)
    assert code == 2 and "data.csv changed during the audit" in err


@pytest.mark.parametrize(
    ("streams", "keys", "code"),
    [(">&-", {}, 0), ("2>&-", {"formula": BENT}, 1), ("<&- >&- 2>&-", {}, 0), (">&- 2>&-", {"wher": 1}, 2)],
)
def test_closed_streams(streams, keys, code, write_config):
    start = [sys.executable, "-m", "auditor", "run", write_config(**keys), "--format", "junit"]
    assert subprocess.run(["sh", "-c", f'exec "$@" {streams}', "sh", *start]).returncode == code
    assert suite("reports/model").startswith("model.yaml")


@pytest.mark.parametrize(("options", "code"), [(["--format", "json"], 0), (["--typo"], 2)])
def test_a_broken_pipe(options, code, write_config):
    reader, writer = os.pipe()
    os.close(reader)
    start = [sys.executable, "-m", "auditor", "run", write_config(), *options]
    assert subprocess.run(start, stdout=writer, stderr=writer).returncode == code
    os.close(writer)


def test_no_secret_in_any_output(write_config, command, table, monkeypatch):
    with closing(sqlite3.connect("a.db")) as database:
        table.to_sql("t", database)
    monkeypatch.setenv("TOKEN", "HUSH")
    monkeypatch.setenv("AUDIT_DEBUG", "1")
    url = "sqlite:///a.db?credentials=HUSH&password=ab;HUSH"
    configs = [
        write_config(name, formula=BENT, data={"url": url, "query": f"select * from t where g != {value}"})
        for name, value in (("a.yaml", "'${TOKEN}'"), ("b.yaml", "${TOKEN}"))
    ]
    _, out, err = command("run", *configs, "--out", "qa", *TEXTS)
    assert "1 failed it, 1 could not run" in out and "no such column: ***" in err
    assert "HUSH" not in out + err + everything_in("qa")


def test_a_remedy_takes_a_signed_path_from_a_variable(write_config, tmp_path, monkeypatch):
    url = f"memory://{tmp_path.name}/data.csv?sig=HUSH"
    fsspec.filesystem("memory").pipe(url, Path("data.csv").read_bytes())
    auditor.run(write_config(formula=BENT, data=url), out="qa", formats=TEXTS[1])
    monkeypatch.setenv("AUDIT_DATA_URL", url)
    assert auditor.run("qa/remedies/recommended.yaml", formats=TEXTS[1]).gate.passed
    assert "HUSH" not in everything_in("qa")


def test_a_remedy_runs_as_it_is_with_harmless_parameters(write_config):
    with duckdb.connect("a.duckdb") as database:
        database.execute("create table t as from 'data.csv'")
    source = {"url": "duckdb:///a.duckdb?threads=1", "query": "select * from t"}
    auditor.run(write_config(formula=BENT, data=source), out="qa", formats="json")
    assert auditor.run("qa/remedies/recommended.yaml", formats="json").gate.passed
