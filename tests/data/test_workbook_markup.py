import re
import zipfile

import openpyxl
import pytest
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from odf.text import P
from openpyxl.worksheet.formula import ArrayFormula

from auditor.data.sources.markup.xlsx import cell_name

BOOK = {"path": "a.xlsx"}
ROWS = [["x", "y", "z"], [1, 2, 3], [4, "=A3*2", 6], [7, 8, 9]]


@pytest.fixture
def write(tmp_path):
    """Writes the rows as a workbook's second sheet, then applies `edits` to its XML, as other writers do."""

    def write(rows, *edits, hidden=(), formats=None):
        book = openpyxl.Workbook()
        book.active.append(["Notes", "=1+1", "=2+2"])
        sheet = book.create_sheet("Data")
        for row in rows:
            sheet.append(row)
        for number in hidden:
            sheet.row_dimensions[number].hidden = True
        for cell, code in (formats or {}).items():
            sheet[cell].number_format = code
        book.save(tmp_path / "a.xlsx")
        with zipfile.ZipFile(tmp_path / "a.xlsx") as archive:
            parts = {name: archive.read(name).decode() for name in archive.namelist()}
        with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
            for name, text in parts.items():
                for old, new in edits if name.endswith(("sheet2.xml", "workbook.xml")) else ():
                    text = re.sub(old, new, text)
                archive.writestr(name, text)

    return write


NO_VALUE = r"<v ?/>|<v></v>"
AS_TEXT = ('<c r="B3"', '<c r="B3" t="str"')
NO_PLACES = (r' r="\w+"', "")
PREFIXED = [(r"<(/?)(?=\w+[ />])", r"<\1x:"), ("xmlns=", "xmlns:x=")]


@pytest.mark.parametrize(
    "edits",
    [
        [],
        [(NO_VALUE, "")],
        [(NO_VALUE, ""), AS_TEXT],
        [(NO_VALUE, "<v>0</v>")],
        [("<f>.*?</f>", '<f t="shared" si="0"/>')],
        [("<f>", "\n  <f>"), ("</f>", "</f>\n")],
        [NO_PLACES],
        PREFIXED,
    ],
)
def test_a_formula_with_no_value_is_refused_where_it_is_used(edits, write, read, refusal):
    write(ROWS, *edits)
    assert "Cell B3 of a.xlsx, sheet 'Data', in the column 'y'" in refusal(BOOK, "x y")
    assert "B3" in refusal(BOOK, "x .")
    assert read(BOOK, "x z").table == {"x": [1, 4, 7], "z": [3, 6, 9]}


@pytest.mark.parametrize(
    ("edits", "value"),
    [
        ([(NO_VALUE, "<v>8</v>")], 8),
        ([AS_TEXT], None),
        ([(NO_VALUE, "<v>0</v>"), ('fullCalcOnLoad="1"', "")], 0),
        ([(NO_VALUE, "<v>0</v>"), ("<v>8</v>", "<f>A4+1</f><v>8</v>")], 0),
    ],
)
def test_a_stored_value_is_read(edits, value, write, read):
    write(ROWS, *edits)
    assert read(BOOK, "x y")["y"] == [2, value, 8]


def test_formulas_past_the_last_value_and_over_a_range(write, refusal):
    write([["x", "y"], [1, 2], ["=A2", "=B2"]])
    assert "Cell B3" in refusal(BOOK, "y")
    write([["x", "y", "z"], [1, ArrayFormula("B2:C3", "=A2:A3*{1,2}")], [2]])
    assert "Cell C2" in refusal(BOOK, "x z")


def test_a_dot_does_not_pass_over_a_header_with_no_value(write, read, refusal):
    write([["x", '="y"', "z"], [1, 2, 3]])
    assert "Cell B1" in refusal(BOOK, "x .")
    assert read(BOOK, "x z")["z"] == [3]


def test_formulas_outside_the_data_do_not_matter(write, read):
    write([["Report", "=TODAY()"], ["g", "y"], ["a", 1], ["b", 2], ["Total", "=SUM(B3:B4)"]])
    assert read(BOOK, "g y")["y"] == [1, 2]


def test_cell_names():
    assert [cell_name(9, column) for column in (0, 25, 26, 702)] == ["A10", "Z10", "AA10", "AAA10"]


@pytest.mark.parametrize(
    "edits",
    [
        [],
        [NO_PLACES],
        PREFIXED,
        [('hidden="1"', "hidden='true'")],
        [('hidden="1"', 'ht="0"')],
        [("<row ", '<row customHeight="0" ')],
    ],
)
def test_hidden_rows_are_kept_and_named(edits, write, read):
    write([["x", "y"], *([n, n % 3] for n in range(9))], *edits, hidden=[1, 3, 4, 5, 8, 30])
    found = read(BOOK, "x y")
    assert found["x"] == list(range(9))
    assert "4 rows hidden or filtered out in a.xlsx, sheet 'Data': 3–5 and 8," in found.notices


def test_hidden_rows_that_hold_no_data_are_not_named(write, read):
    write([["x", "y"], [1, 2], [], [3, 5]], hidden=[3])
    assert not read(BOOK, "x y").notes


def test_opendocument(read, refusal, tmp_path):
    def row(*cells, **options):
        table.addElement(element := TableRow(**options))
        for cell in cells:
            element.addElement(cell)

    def text(word, **options):
        (cell := TableCell(valuetype="string", **options)).addElement(P(text=word))
        return cell

    def number(value, **options):
        return TableCell(valuetype="float", value=value, **options)

    book = OpenDocumentSpreadsheet()
    book.spreadsheet.addElement(table := Table(name="Notes"))
    row(text("About"), numberrowsrepeated=9, visibility="collapse")
    book.spreadsheet.addElement(table := Table(name="Data"))
    row(*map(text, "wxyz"))
    row(number(1, numbercolumnsrepeated=4), numberrowsrepeated=2, visibility="filter")
    row(
        number(5, numbercolumnsrepeated=2, formula="of:=5"),
        TableCell(formula="of:=1"),
        text("", formula="of:=T(1)"),
    )
    row(TableCell(), numberrowsrepeated=1000, visibility="collapse")
    book.save(tmp_path / "a.ods")
    assert "Cell C4 of a.ods" in refusal({"path": "a.ods"}, "x y")
    found = read({"path": "a.ods"}, "x z")
    assert found.table == {"x": [1, 1, 5], "z": [1, 1, None]}
    assert "2 rows hidden or filtered out in a.ods, sheet 'Data': 2–3," in found.notices


@pytest.mark.parametrize("above", [1, 300])
@pytest.mark.parametrize(("value", "code"), [(-1e20, "yyyy-mm-dd"), (1e12, "[h]:mm:ss")])
def test_a_wild_date_is_refused(above, value, code, write, refusal):
    write([["x", "y"], *[[1, 2]] * above, [3, value]], formats={f"B{above + 2}": code})
    assert re.match("Cannot read a.xlsx .* formatted as a date", refusal(BOOK, "x y"))
