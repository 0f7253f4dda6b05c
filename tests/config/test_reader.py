"""Configs as people type and save them."""

import json
from datetime import date
from pathlib import Path

import numpy as np
import pytest

from auditor import AuditError
from auditor.config import Config
from auditor.config.document import MAX_BYTES, Document, parse
from auditor.config.reader import build_config, read_config

BASE = "data: a.csv\nformula: y ~ x\n"


def read(text):
    return build_config(parse(text if isinstance(text, bytes) else text.encode(), "c.yaml"), Path("/models"))


def refusal(text):
    with pytest.raises(AuditError) as caught:
        read(text)
    return str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("title", ["é", "Zürich – Genève, 5 €", "m² × °C", "“Año” ½"])
def test_encodings_and_line_ends(encoding, newline, title):
    text = f"{BASE}title: {title}\npurpose: |\n  one\n  two\n".replace("\n", newline)
    config = read(text.encode(encoding))
    assert (config.title, config.purpose, config.formula) == (title, "one\ntwo\n", "y ~ x")


@pytest.mark.parametrize("title", ["売上", "Продажи", "β", "📈", "Łódź", "مبيعات", "ÅÄÖ", "a→b", "매출"])
def test_utf8_is_never_mistaken_for_windows_text(title):
    assert read(f"{BASE}title: {title}\npredict: {{path: p, encoding: cp1252}}").title == title
    assert read(json.dumps({"data": "a", "formula": "y ~ x", "title": title}, indent="\t")).title == title


TYPED = [
    ("checks: {normality: off}", lambda c: c.checks, {"normality": "off"}),
    ("checks: {Normality: false, drift: on}", lambda c: c.checks, {"normality": "off", "drift": {}}),
    ("checks: {outliers: {warn: 1e-3}}", lambda c: c.checks["outliers"]["warn"], 0.001),
    ("covariance: hc3", lambda c: c.covariance.type, "HC3"),
    ("covariance: {type: hac, lags: 4}", lambda c: (c.covariance.type, c.covariance.lags), ("HAC", 4)),
    ("order: 2020\nid: 007\ngroup: NO", lambda c: (c.order, c.id, c.group), ("2020", "007", "NO")),
    ("report:\n\xa0\xa0dir:\xa0a\xa0b", lambda c: c.report.dir, "a\xa0b"),
    ("title: 1.10", lambda c: c.title, "1.10"),
    ("weights:\nreport:\nwaive: ~", lambda c: (c.weights, c.report.paper, c.waive), (None, "A4", ())),
    ("require: autocorrelation", lambda c: c.require, ("autocorrelation",)),
    ("report: {formats: 'HTML, md', paper: letter}", lambda c: c.report.formats, ("html", "markdown")),
    ("holdout: {last: 20%}", lambda c: c.holdout.last, 0.2),
    ("exclude: {rows: 5, reason: typo}", lambda c: c.exclude[0].rows, (5,)),
    ("id: k\nexclude: [{ids: [7, 007, 1.50], reason: x}]", lambda c: c.exclude[0].ids, (7, "007", "1.50")),
    ("waive: {check: a, reason: b, until: 2030/6/30}", lambda c: c.waive[0].until, date(2030, 6, 30)),
    ("waive: {check: a, reason: b, variables: net pay}", lambda c: c.waive[0].variables, ("net pay",)),
    ("predict: {path: p, missing: [-9, null, '']}", lambda c: c.predict.missing, ("-9", "null", "")),
    ("predict: {path: p, delimiter: tab}", lambda c: c.predict.delimiter, "\t"),
    ("expect: {x: +, 2020: Negative}", lambda c: c.expect, {"x": "positive", "2020": "negative"}),
    ("checks: {a: &t {warn: 1, fail: 2}, b: {<<: *t, fail: 3}}", lambda c: [*c.checks["b"].values()], [1, 3]),
]


@pytest.mark.parametrize(("text", "value", "expected"), TYPED, ids=[case[0] for case in TYPED])
def test_values_as_people_type_them(text, value, expected):
    assert value(read(BASE + text)) == expected


REFUSED = {
    "weigths: z": ["line 3", "'weigths'", "'weights'"],
    "report:\n  dir: a\n  fromats: [pdf]": ["line 5", "'formats'"],
    "waive:\n- {check: a, reason: b}\n- {check: a, reasn: b}": ["line 5", "item 2", "'reason'"],
    "sheet: 2": ["under 'data'"],
    "report:\n  fail_on: warn": ["top level"],
    "folder: /elsewhere": ["Unknown key 'folder'"],
    "predict: {frame: 1}": ["Unknown key 'frame'"],
    "title: a\nformula: y ~ z": ["line 4", "repeated from line 2"],
    "report:\n\tdir: a": ["line 4", "tabs"],
    "where: `net pay` > 0": ["line 3", "quotes"],
    'frozen: "C:\\Users\\m.json"': ["single quotes"],
    'frozen: "models\\new.json"': ["single quotes"],
    "predict: {url: ${URL}, query: q}": ["quotes around", "${"],
    "predict: {path: p, decimal: ,}": ["'decimal'", "quotes"],
    "predict: [a.csv, b.csv]": ["glob"],
    "predict: {url: u}": ["'query'"],
    "predict: {sheet: 1}": ["'path'"],
    "---\ntitle: b": ["second document"],
    "title: !include other.yaml": ["tag"],
    "estimator: hubber": ["'huber'"],
    "covariance: cluster": ["'group'"],
    "covariance: {type: HC3, lags: 2}": ["HAC"],
    "exclude: [{ids: [a], reason: r}]": ["'id'"],
    "exclude: [{rows: [0], reason: r}]": ["exclude.rows", "1"],
    "exclude: [{rows: [3]}]": ["'reason'"],
    "holdout: {last: 0.2, fraction: 0.2}": ["exactly one"],
    "holdout: {last: 20}": ["less than 1"],
    "frozen: m.json\ncoefficients: {x: 1}": ["'frozen'", "'coefficients'"],
    "frozen: m.json\nholdout: {last: 0.2}": ["'holdout'"],
    "coefficients: {x: nan}": ["finite"],
    "coefficients: {x: 2,9}": ["number"],
    "checks: {drift: off}\nrequire: [drift]": ["drift", "'require'"],
    "checks: {drift: 5}": ["off", "thresholds"],
    "checks: {drift: {warn: much}}": ["checks.drift.warn", "'much'"],
    "waive: [{check: a, reason: ' '}]": ["reason", "empty"],
    "waive: [{check: a, reason: b, until: 2030}]": ["2030-06-30"],
    "waive: [{check: a, reason: b, until: 01/02/2030}]": ["year first"],
    "engine: dask": ["{dask: ADDRESS}"],
}


@pytest.mark.parametrize("text", REFUSED)
def test_refused_with_the_place_and_the_fix(text):
    message = refusal(BASE + text)
    assert message.startswith("c.yaml") and all(word in message for word in REFUSED[text]), message


def test_formula_is_needed_unless_frozen():
    assert "'formula'" in refusal("data: a.csv")
    assert "'data'" in refusal("formula: y ~ x")
    assert read("data: a.csv\nfrozen: model.json").formula is None


@pytest.mark.parametrize("text", ["", "x,y\n1,2\n", "- a\n- b", "data:a.csv"])
def test_what_is_no_config_says_so(text):
    assert "not a config" in refusal(text)


@pytest.mark.parametrize(
    "text", ["data: {url:db://me:hunter2@h/x}", "data:\n  url: 'db://me:hunter2@h/x\nformula: y ~ x"]
)
def test_a_refusal_never_quotes_a_password(text):
    assert "hunter2" not in refusal(text)


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 60))
LIMITS = {
    "size": "#" * (MAX_BYTES + 1),
    "nesting": "title: " + "[" * 5000,
    "aliases": ALIASES,
    "aliased text": f"a: &a {'x' * 10_000}\nb: [{'*a, ' * 100}]",
    "values": f"title: [{'1,' * 30_000}]",
}


@pytest.mark.parametrize("name", LIMITS)
def test_limits(name):
    assert "limit" in refusal(BASE + LIMITS[name])


def test_an_alias_cannot_hold_itself():
    assert "alias" in refusal(BASE + "title: &a [*a]")


def test_paths_start_at_the_file_and_a_missing_one_names_its_neighbour(tmp_path):
    (tmp_path / "sales.yaml").write_text(BASE)
    assert read_config(tmp_path / "sales.yaml").folder == tmp_path
    with pytest.raises(AuditError, match=r"Did you mean 'sales\.yaml'"):
        read_config(tmp_path / "sale.yaml")
    with pytest.raises(AuditError, match="Cannot read"):
        read_config(tmp_path)


def test_python_values():
    exclude = [{"rows": np.array([3, 4]), "reason": "r"}, {"ids": np.int64(7), "reason": "r"}]
    keys = {"data": Path("a.csv"), "formula": "y ~ x", "id": "k", "exclude": exclude, "checks": {"a": False}}
    config = build_config(Document(keys), Path())
    assert (config.data.path, config.checks) == ("a.csv", {"a": "off"})
    assert (config.exclude[0].rows, config.exclude[1].ids) == ((3, 4), (7,))


def test_a_changed_config_is_validated_and_keeps_its_frame_and_folder():
    frame = object()
    config = Config.model_validate({"data": frame, "formula": "y ~ x", "folder": "/models"})
    changed = config.changed({"covariance": "HC3", "exclude": [{"rows": [1], "reason": "r"}]})
    assert changed.data.frame is frame and changed.folder == Path("/models")
    assert (changed.covariance.type, changed.exclude[0].rows) == ("HC3", (1,))
