import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from auditor.config.schema import ReportOptions
from auditor.report.html import render_html, render_notebook
from auditor.report.index import IndexEntry, render_index
from tests.report.records import HOSTILE, LONG, audit_of

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")

OPEN_FOLDS = "document.querySelectorAll('details').forEach(fold => fold.open = true)"
BROKEN_LINKS = "[...document.links].map(a => a.hash.slice(1)).filter(id => !document.getElementById(id))"
CLASHING_LABELS = """[...document.querySelectorAll('svg')].flatMap(svg => {
  const frame = svg.getBoundingClientRect();
  const labels = [...svg.querySelectorAll('text')].map(t => [t.textContent, t.getBoundingClientRect()]);
  const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
  return labels.filter(([, a], i) => a.left < frame.left - 2 || a.right > frame.right + 2
    || labels.slice(0, i).some(([, b]) => overlap(a, b))).map(([text]) => text);
})"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens HTML on a phone's screen, and fails the test on any request or complaint."""
    context = browser.new_context(viewport={"width": 390, "height": 800}, offline=True)
    path, trouble = tmp_path / "page.html", []

    def opened(html):
        path.write_text(html, encoding="utf-8")
        page = context.new_page()
        page.on("request", lambda request: request.url != path.as_uri() and trouble.append(request.url))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert trouble == []


@pytest.mark.parametrize("name", ["advertising", LONG, HOSTILE], ids=["plain", "long", "hostile"])
def test_the_report_reads_on_a_phone(visit, name):
    page = visit(render_html(audit_of(name), ReportOptions(), Path()))
    page.evaluate(OPEN_FOLDS)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate(BROKEN_LINKS) == []
    assert page.evaluate(CLASHING_LABELS) == []
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
    assert len(ids) == len(set(ids))
    assert page.locator("script, img, svg:not([aria-label]), figure:not(:has(figcaption))").count() == 0


def test_a_link_on_the_scorecard_opens_the_check_in_the_appendix(visit):
    page = visit(render_html(audit_of(), ReportOptions(), Path()))
    assert not page.locator("#check-outliers").is_visible()
    page.click(".scorecard a[href='#check-outliers']")
    page.locator("#check-outliers").wait_for(timeout=5000)
    assert "No row stands out." in page.locator("#check-outliers").inner_text()


def test_links_in_a_notebook_stay_inside_the_report(visit):
    page = visit(f'<meta charset="utf-8">{render_notebook(audit_of())}')
    report = page.frames[1]
    report.click("nav a[href='#provenance']")
    report.wait_for_function("scrollY > 0", timeout=5000)
    assert report.locator("h1").inner_text() == "Model of advertising"


def test_the_index_reads_on_a_phone(visit):
    page = visit(
        render_index([IndexEntry(LONG, audit_of(LONG), "a/report.html"), IndexEntry("b", error=LONG)])
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 390
