import builtins
import io
import platform
import re
import sys
from pathlib import Path

import pytest
from pypdf import PdfReader

from auditor.config.schema import ReportOptions
from auditor.errors import AuditError
from auditor.report import pdf, typesetter
from auditor.report.html import render_page
from auditor.report.page import Page
from auditor.report.pdf import PdfUnavailable, render_pdf
from auditor.report.press import Press
from tests.report.records import HOSTILE, LONG, audit_of


@pytest.fixture(scope="module")
def _pango():
    try:
        typesetter.load()
    except OSError:
        pytest.skip("Pango is not installed")


@pytest.fixture(scope="module")
def document(_pango):
    return render_pdf(audit_of(), ReportOptions(), Path())


@pytest.fixture(scope="module")
def pages(document):
    return [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(document)).pages]


def bookmarks(reader, items=None):
    for item in reader.outline if items is None else items:
        if isinstance(item, list):
            yield from bookmarks(reader, item)
        else:
            yield item.title, reader.get_destination_page_number(item) + 1


def test_page_one_holds_the_whole_verdict(pages):
    for text in ("cannot be trusted", "Do not trust", "There is no order column.", "poly(advertising, 2)"):
        assert text in pages[0]


def test_contents_and_bookmarks_agree_on_the_pages(document, pages):
    marks = dict(bookmarks(PdfReader(io.BytesIO(document))))
    for title in ("Findings", "2. Influential rows", "What the model says", "Appendix: the checks in detail"):
        assert re.search(rf"{title}[ .]+{marks[title]}\b", pages[marks["Contents"] - 1])
        assert title in pages[marks[title] - 1]


def test_every_later_page_has_the_title_and_its_number(pages):
    for number, text in enumerate(pages[1:], 2):
        assert "Model of advertising" in text and f"Page {number} of {len(pages)}" in text


def test_every_figure_has_alt_text(document, pages):
    def alts(element):
        element = element.get_object()
        if isinstance(element, dict):
            yield from [element["/Alt"]] if "/Alt" in element else []
            for child in element.get("/K", []):
                yield from alts(child)

    found = list(alts(PdfReader(io.BytesIO(document)).root_object["/StructTreeRoot"]))
    assert len(found) == len(re.findall(r"Figure \d+\.", " ".join(pages)))
    assert found[0].startswith("Residuals by advertising. Residual against advertising. Labelled:")


def test_paper_is_a4_unless_letter_is_asked_for(document):
    letter = PdfReader(io.BytesIO(render_pdf(audit_of(HOSTILE), ReportOptions(paper="Letter"), Path())))
    assert [round(side) for side in PdfReader(io.BytesIO(document)).pages[0].mediabox[2:]] == [595, 842]
    assert letter.pages[0].mediabox[2:] == [612, 792]
    assert "<script>" in letter.metadata.title
    assert "{{ 7 * 7 }}" in " ".join(letter.pages[0].extract_text().split())


@pytest.mark.usefixtures("_pango")
def test_long_names_stay_inside_the_margins_and_their_cells():
    weasyprint, fonts = typesetter.load()
    html = render_page(Page(audit_of(LONG), "A4"), ReportOptions(), Path())
    for page in weasyprint.HTML(string=html).render(font_config=fonts).pages:
        sheet = page._page_box
        cells = [
            box for box in sheet.descendants() if box.element_tag in ("td", "th") and hasattr(box, "colspan")
        ]
        for holder in (sheet, *cells):
            for box in holder.descendants():
                if getattr(box, "text", "").strip():
                    assert box.position_x + box.width <= holder.content_box_x() + holder.width + 4, box.text


def test_the_second_process_gives_the_same_bytes(document, monkeypatch):
    press = Press()
    press.start()
    monkeypatch.setattr(pdf, "PRESS", press)
    monkeypatch.delattr(typesetter, "typeset")
    try:
        assert render_pdf(audit_of(), ReportOptions(), Path()) == document
        assert press.typeset("<p>Another page").startswith(b"%PDF")
    finally:
        press.stop()


def test_the_pdf_is_still_made_when_the_second_process_dies(document, monkeypatch):
    press = Press()
    press.start()
    press._process.kill()
    monkeypatch.setattr(pdf, "PRESS", press)
    assert render_pdf(audit_of(), ReportOptions(), Path()) == document


@pytest.mark.usefixtures("_pango")
def test_a_template_cannot_pull_in_a_file(tmp_path):
    logo = tmp_path / "logo.svg"
    logo.write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    (tmp_path / "masthead.html.j2").write_text(f'<img src="{logo.as_uri()}">')
    with pytest.raises(AuditError, match="data: URL"):
        render_pdf(audit_of(), ReportOptions(template="."), tmp_path)


@pytest.mark.parametrize(
    ("system", "release", "line"),
    [
        ("linux", {"ID": "pop", "ID_LIKE": "ubuntu debian"}, "apt-get install libpango-1.0-0"),
        ("linux", {"ID": "rocky", "ID_LIKE": "rhel centos"}, "dnf install pango"),
        ("linux", {"ID": "nixos"}, "your package manager"),
        ("darwin", {}, "brew install pango"),
    ],
)
def test_without_pango_the_error_gives_the_install_line(monkeypatch, capsys, system, release, line):
    real_import = builtins.__import__

    def without_pango(name, *arguments, **options):
        if name == "weasyprint":
            print("WeasyPrint could not import some external libraries.")
            raise OSError("cannot load library 'libpango-1.0-0'")
        return real_import(name, *arguments, **options)

    monkeypatch.setattr(builtins, "__import__", without_pango)
    monkeypatch.setattr(typesetter, "load", typesetter.load.__wrapped__)
    monkeypatch.setattr(pdf, "PRESS", Press())
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: release)
    with pytest.raises(PdfUnavailable, match=line):
        render_pdf(audit_of(), ReportOptions(), Path())
    assert capsys.readouterr().out == ""
