import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from auditor.config.schema import ReportOptions
from auditor.errors import AuditError
from auditor.plots import Plot, Points
from auditor.report.html import render_html, render_notebook
from auditor.report.index import IndexEntry, render_index
from auditor.report.prose import prose
from auditor.results import Coefficient, Section
from tests.report.records import HOSTILE, audit_of


def page_of(audit):
    return render_html(audit, ReportOptions(), Path())


def chapter(page, key):
    return re.search(rf'<section id="{key}">(.*?)</section>', page, re.S)[1]


def words(html):
    return " ".join(re.sub(r"<[^>]+>", " ", html).split())


@pytest.fixture(scope="module")
def page():
    return page_of(audit_of())


def test_page_one_gives_the_verdict_for_each_use_and_the_change(page):
    summary = words(chapter(page, "summary"))
    assert "cannot be trusted for prediction" in summary
    assert "Reading coefficients Use with care" in summary
    assert "Intervals and p-values Can be trusted" in summary
    assert "Prediction Do not trust" in summary
    assert "formula: sales ~ poly(advertising, 2) covariance: {type: HAC}" in summary
    assert "New: nonlinearity." in summary


def test_scorecard_accounts_for_every_check(page):
    rows = [words(row) for row in re.findall(r"<tr.*?</tr>", chapter(page, "summary"), re.S)]
    assert [row.split()[0] for row in rows] == ["fail", "warn", "warn", "fail", "note", "pass", "skipped"]
    assert "Waived: advertising is kept for prediction." in rows[3]
    assert "A symptom of nonlinearity" in rows[4]
    assert "There is no order column." in rows[6]


def test_findings_run_by_status_then_size_with_waived_ones_last(page):
    order = re.findall(r'id="finding-(\w+)"', page)
    assert order == ["nonlinearity", "leverage", "autocorrelation", "collinearity"]


def test_a_finding_tells_what_was_tried_even_when_it_failed(page):
    finding = words(re.search(r'id="finding-nonlinearity">(.*?)</article>', page, re.S)[1])
    story = [
        "misses a curve",
        "Figure 1.",
        "A fifth of",
        "recommended Add the square",
        "did not work Take the",
    ]
    places = [finding.index(part) for part in story]
    assert places == sorted(places)


def test_a_change_shows_before_and_after_and_warns_of_optimism(page):
    change = words(chapter(page, "recommendation"))
    assert "Nonlinearity fail cleared Influential rows warn remains" in change
    assert "Cross-validated error 4.92 4.38" in change and "optimistic" in change
    assert "New problems: Outliers" in words(chapter(page, "trials"))


def test_every_plot_is_drawn_once_and_numbered_in_order(page):
    audit = audit_of()
    holders = [*audit.checks.values(), *audit.remedies, *audit.sections]
    count = sum(len(holder.plots) for holder in holders) + len(audit.sections[0].appendix_plots)
    assert re.findall(r"Figure (\d+)\.", page) == [str(n + 1) for n in range(count)]


def test_results_from_the_sample_say_so(page):
    assert "Neighbouring errors are alike. From the sample." in words(page)
    assert "Drawn from a sample" in page
    assert "the verdict on autocorrelation" in chapter(page, "provenance")


def test_provenance_accounts_for_the_rows(page):
    facts = words(chapter(page, "provenance"))
    assert "405 read, 400 used. 5 rows left out: missing value (advertising)" in facts
    assert "ab12" * 16 in facts and "python 3.11" in facts and "Reviewer" in facts


def test_coefficients_and_predictions_show_without_any_section():
    model = words(chapter(page_of(replace(audit_of(), sections=())), "model"))
    assert "advertising 0.500 0.100 0.300 to 0.700 5.00 0.001" in model
    assert "24.47 23.97 to 24.96 14.81 to 34.12" in model


def test_a_huge_audit_is_cut_short_and_says_where_the_rest_is():
    audit = audit_of(others=tuple(f"x{i}" for i in range(300)))
    cloud = Plot("Cloud", "", "x", "y", (Points(*np.random.default_rng(0).uniform(size=(2, 3000))),))
    sections = tuple(Section(f"s{i}", "Why?", "Because.", appendix_plots=(cloud,) * 300) for i in range(12))
    page = page_of(replace(audit, sections=sections))
    assert len(page.encode()) < 3_000_000
    assert "of 301 rows are shown; the rest are in audit.json" in page
    assert "the rest are in flagged_rows.csv" in page and "more plots" in page
    assert words(chapter(page, "model")).split("t p ")[1].startswith("x299 ")


def test_an_aliased_coefficient_is_named_and_has_no_figures():
    audit = audit_of()
    model = replace(audit.model, aliased=("total",), coefficients=(Coefficient("total"),), r2=None, f=None)
    assert "total aliased – – – –" in words(page_of(replace(audit, model=model)))


def test_users_text_stays_text():
    audit = audit_of(HOSTILE)
    index = render_index([IndexEntry(HOSTILE, audit, "a/report.html"), IndexEntry(HOSTILE, error=HOSTILE)])
    for page in (page_of(audit), render_notebook(audit), index):
        assert "<script" not in page and "<img" not in page and "{{ 7 * 7 }}" in page
        assert not re.search("[\x00-\x08\x1b\u202e]", page)


def test_the_same_audit_gives_the_same_page(page):
    assert page_of(audit_of()) == page


def test_index_puts_trouble_first_and_links_each_report():
    failed = audit_of()
    passed = replace(failed, status="pass", gate=replace(failed.gate, passed=True))
    page = render_index(
        [
            IndexEntry("calm.yaml", passed, "calm #1/report.html"),
            IndexEntry("bent.yaml", failed, "bent/report.html"),
            IndexEntry("broken.yaml", error="There is no column 'rain'."),
        ]
    )
    assert re.findall(r"(\w+)\.yaml", page) == ["broken", "bent", "calm"]
    assert 'href="./calm%20%231/report.html"' in page
    assert "1 could not run, 1 failed the gate and 1 passed the gate." in page


def styled(tmp_path, files):
    (tmp_path / "style").mkdir()
    for name, text in files.items():
        (tmp_path / "style" / name).write_text(text, encoding="utf-8-sig")
    return render_html(audit_of(), ReportOptions(template="style"), tmp_path)


def test_a_house_style_replaces_single_templates(tmp_path):
    page = styled(
        tmp_path,
        {
            "masthead.html.j2": "<p>Model risk: {{ audit.status }}</p>",
            "signoff.html.j2": '{% include "built-in/signoff.html.j2" %}<p>Second line</p>',
        },
    )
    assert "Model risk: fail" in page and "Regression audit</p>" not in page and "\ufeff" not in page
    assert "Approved with conditions" in page and "Second line" in page


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"masthead.html.j2": "\n{% if %}"}, r"masthead\.html\.j2, line 2"),
        ({"masthead.html.j2": "{{ audit.titel }}"}, "line 1.*titel"),
        ({"masthead.html.j2": "{{ audit.__class__.__name__ }}"}, "unsafe"),
        ({"masthead.html.j2": "{% include 'logo.svg' %}"}, "no template 'logo.svg'"),
        ({"masthead.html": ""}, r"Did you mean 'masthead\.html\.j2'"),
    ],
)
def test_a_bad_template_is_refused_with_its_place(tmp_path, files, message):
    with pytest.raises(AuditError, match=message):
        styled(tmp_path, files)


def test_a_missing_template_folder_is_refused(tmp_path):
    with pytest.raises(AuditError, match="must name a folder"):
        render_html(audit_of(), ReportOptions(template="nowhere"), tmp_path)


def test_a_config_key_is_set_as_code_but_a_formulas_backticks_stay():
    sentence = "Set `order` or `estimator: ar1`, or drop `unit <price>`."
    assert (
        prose(sentence)
        == "Set <code>order</code> or <code>estimator: ar1</code>, or drop `unit &lt;price&gt;`."
    )


def test_a_checks_method_lists_its_thresholds(page):
    assert "<li><code>warn</code> = 0.02: share</li>" in chapter(page, "checks")


def test_a_remedy_counts_as_working_only_under_the_finding_that_it_clears():
    audit = audit_of()
    partial = replace(
        audit.remedies[0], targets=("nonlinearity", "leverage"), clears=("leverage",), worked=True
    )
    page = words(page_of(replace(audit, remedies=(partial,))))
    results = re.findall(r"What was tried (worked|did not work) Take", page)
    assert results == ["did not work", "worked"] and "Take the logarithm worked in part" in page


def test_the_plot_after_a_change_stands_beside_the_one_before():
    audit = audit_of()
    remedy = replace(audit.remedies[1], plots=audit.remedies[1].plots[:1])
    change = chapter(page_of(replace(audit, remedies=(remedy,))), "recommendation")
    assert change.count("<svg") == 2 and "Before the change: residuals by advertising" in change
