import csv
import io
import re
from dataclasses import replace
from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
from ruamel.yaml import YAML

from auditor.report.cells import statistic_lines
from auditor.report.csv import render_csv
from auditor.report.grids import grids
from auditor.report.junit import render_junit, render_junit_error
from auditor.report.markdown import render_markdown, render_markdown_error
from auditor.report.model_tables import coefficient_table
from auditor.report.outline import config_lines
from auditor.report.terminal import printable, render_section, render_summary
from auditor.results import Coefficient, Gate, Section, Table
from tests.report.records import HOSTILE, audit_of


def outcomes(audit):
    root = fromstring(render_junit(audit).encode())
    return root, {case.get("name"): case[0].tag for case in root.iter("testcase")}


def test_junit_has_one_case_for_each_check_and_fails_only_the_gate():
    audit = audit_of(HOSTILE)
    root, cases = outcomes(audit)
    assert list(cases) == list(audit.checks)
    assert {name: tag for name, tag in cases.items() if tag != "system-out"} == {
        "nonlinearity": "failure",
        "stability": "skipped",
    }
    assert root.attrib == {"tests": "7", "failures": "1", "errors": "0", "skipped": "1"}
    assert "<script>" in root.find(".//failure").text


def test_junit_fails_a_required_check_that_did_not_run():
    _, cases = outcomes(replace(audit_of(), gate=Gate(False, "fail", (), ("stability", "drift"))))
    assert cases["stability"] == cases["drift"] == "failure"


def test_junit_error_is_readable_xml():
    root = fromstring(render_junit_error(HOSTILE, "No column 'a\x00'.").encode())
    assert root.get("errors") == "1" and root.find(".//error").text == r"No column 'a\x00'."


def test_markdown_has_the_scorecard_and_the_change():
    text = render_markdown(audit_of())
    assert "| **fail** | nonlinearity | The model misses a curve in advertising. |" in text
    assert "| **fail** (waived) | collinearity |" in text and "| skipped | stability |" in text
    assert "```yaml\nformula: sales ~ poly(advertising, 2)\n" in text


@pytest.mark.parametrize(
    ("title", "shown"),
    [
        ("<b>a</b> &amp;", "&lt;b&gt;a&lt;/b&gt; &amp;amp;"),
        ("*a* _b_ unit_price $x$ a|b", r"\*a\* \_b\_ unit_price \$x\$ a\|b"),
        ("![a](b)\n# c", r"!\[a\](b) \# c"),
        ("ask @team on #12 at www.example.test", "ask `@team` on `#12` at `www.example.test`"),
        ("@a`b", "`` @a`b ``"),
    ],
)
def test_markdown_keeps_text_as_text(title, shown):
    assert render_markdown_error(title, "").startswith(f"## {shown}: error\n")


def test_markdown_error_cannot_leave_its_block():
    assert render_markdown_error("Sales", "a\n```\n# b").endswith("````text\na\n```\n# b\n````\n")


def test_summary_is_short_and_has_colour_only_on_request():
    plain = render_summary(audit_of(), colour=False)
    assert len(plain.splitlines()) < 20 and "\x1b" not in plain
    assert "FAIL     nonlinearity: The model misses a curve in advertising." in plain
    assert "SKIPPED  stability" in plain and "A symptom of nonlinearity." in plain
    assert "\x1b[1;31mFAIL" in render_summary(audit_of(), colour=True)


def test_data_cannot_steer_the_terminal():
    audit = audit_of(HOSTILE)
    section = Section("key", HOSTILE, HOSTILE, (HOSTILE,), tables=(audit.flagged_rows,))
    for text in (render_summary(audit, colour=False), render_section(section), render_markdown(audit)):
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", text)
    assert printable("売上\x1b[2J\r") == r"売上\x1b[2J\r"


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        ("=1+8", "'=1+8"),
        ("@SUM(A1)", "'@SUM(A1)"),
        (" -2+3", "' -2+3"),
        ("a;=1+8", "a;'=1+8"),
        ("-17", "-17"),
        ('Smith, "J"', 'Smith, "J"'),
        (np.float64(-0.1234567890123456), "-0.1234567890123456"),
        (float("nan"), ""),
        (None, ""),
    ],
)
def test_csv_holds_no_live_formula(cell, written):
    text = render_csv(Table("", (("=name", "text"), ("row", "row")), ((cell, 1),)))
    assert list(csv.reader(io.StringIO(text))) == [["'=name", "row"], [written, "1"]]


@pytest.mark.parametrize(
    "changes",
    [
        {"formula": "`a: b` ~ x # 1", "weights": "1 / x^2"},
        {"covariance": {"type": "HAC", "lags": 4}, "exclude": [{"ids": ["NO", "007"], "reason": "é"}]},
    ],
)
def test_config_lines_can_be_pasted_into_a_config(changes):
    assert YAML(typ="safe").load(f"data: a.csv\n{config_lines(changes)}") == {"data": "a.csv", **changes}


def test_statistics_read_as_words_and_keep_the_names_in_the_data():
    statistics = {
        "breusch_pagan_p": 1e-9,
        "max_cooks_distance": np.float64(0.12345),
        "vif": {"unit_price": 160.67, "p": 2.0},
        "lags": [1, 4],
        "exact": True,
        "white": None,
    }
    assert statistic_lines(statistics) == [
        ("Breusch–Pagan p", "< 0.0001"),
        ("Largest Cook’s distance", "0.123"),
        ("VIF: unit_price", "161"),
        ("VIF: p", "2.00"),
        ("Lags", "1 and 4"),
        ("Exact", "yes"),
        ("White", "–"),
    ]


def test_a_table_too_wide_for_the_page_is_split_and_loses_no_column():
    names = [f"column{i}" for i in range(25)]
    table = Table("Wide", (("Row", "row"), *((name, "number") for name in names)), ((7, *[1234.5] * 25),))
    parts = grids(table, 10)
    assert len(parts) > 1 and all(part.columns[0].name == "Row" for part in parts)
    assert [column.name for part in parts for column in part.columns[1:]] == names


@pytest.mark.parametrize(
    ("estimate", "se", "shown"),
    [
        (-0.157845, 0.006446, ("−0.1578", "−0.1707 to −0.1450")),
        (-0.0001, 0.0537, ("0.000", "−0.107 to 0.107")),
        (1234567.8, 4321.0, ("1,234,568", "1,225,926 to 1,243,210")),
        (3e-9, 1e-9, ("3.00e−9", "1.00e−9 to 5.00e−9")),
        (2.0, 1e-15, ("2.0000000", "2.0000000 to 2.0000000")),
        (2.0, 0.0, ("2.00", "2.00 to 2.00")),
    ],
)
def test_an_estimate_and_its_interval_share_their_last_digit(estimate, se, shown):
    coefficient = Coefficient("x", estimate, se, 1.0, 0.5, estimate - 2 * se, estimate + 2 * se)
    [row] = coefficient_table(replace(audit_of().model, coefficients=(coefficient,)), 10).rows
    assert (row[1], row[3]) == shown
