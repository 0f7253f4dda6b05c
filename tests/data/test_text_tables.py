import bz2
import csv
import gzip
import hashlib
import lzma
import subprocess
import sys
import zipfile

import pytest

pytestmark = pytest.mark.usefixtures("any_part_size")


def plain(table, **options):
    return table.to_csv(index=False, **options)


def each_row(table, change):
    header, *rows = plain(table).splitlines()
    return "\n".join([header, *map(change, rows)])


def european(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


SAVED = {
    "clean": plain,
    "semicolons": lambda t: plain(t, sep=";"),
    "decimal commas": lambda t: plain(t, sep=";", decimal=","),
    "quoted decimal commas": lambda t: plain(t, decimal=","),
    "thousands points": lambda t: plain(t.assign(x=t.x.map(european)), sep=";", decimal=","),
    "thousands commas": lambda t: plain(t.assign(x=t.x.map("{:,.2f}".format))),
    "pipes": lambda t: plain(t, sep="|"),
    "aligned with spaces": lambda t: t.to_string(index=False),
    "unicode text": lambda t: plain(t, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "windows-1252": lambda t: plain(t).encode("cp1252"),
    "byte-order mark": lambda t: plain(t, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "decomposed accents": lambda t: plain(t).replace("ü", "u\u0308"),
    "old Mac line ends": lambda t: plain(t, lineterminator="\r"),
    "title": lambda t: "Sales of x, by y,,\n\nSource,y\n" + plain(t),
    "sep line": lambda t: "sep=;\n" + plain(t, sep=";"),
    "empty rows": lambda t: each_row(t, lambda row: row + "\n,,,\n\n  "),
    "empty rows at the end": lambda t: plain(t) + ",,,\n" * 400,
    "empty columns": lambda t: "".join(f",{row},,\n" for row in plain(t).splitlines()),
    "trailing delimiter": lambda t: each_row(t, lambda row: row + ","),
    "trailing delimiter in the header": lambda t: plain(t).replace("y\n", "y,\n", 1),
    "padded": lambda t: plain(t).replace(",", " , "),
    "padded and quoted": lambda t: plain(t, quoting=csv.QUOTE_NONNUMERIC).replace(",", ", "),
    "header case": lambda t: plain(t.rename(columns=lambda name: f" {name.upper()}\xa0")),
    "line breaks in remarks": lambda t: plain(t.assign(remark='a 5" nail,\n1,2,east,4\n')),
    "bare inch marks": lambda t: each_row(t, lambda row: row + ',5" nail').replace("y\n", "y,size\n", 1),
    "row names with no header": lambda t: t.set_axis(range(1, 151)).to_csv(sep=" ", index_label=False),
    "footnote": lambda t: plain(t) + "\nSource: the sales ledger\n",
    "end-of-file mark": lambda t: plain(t) + "\x1a",
}


@pytest.mark.parametrize("saved", SAVED)
def test_reads_like_the_clean_file(saved, sales, read):
    assert read(SAVED[saved](sales), "x n g y").table == sales.to_dict("list")


@pytest.mark.parametrize("saved", ["clean", "decimal commas", "title", "sep line", "empty columns"])
def test_finds_the_header_with_no_names_to_go_by(saved, sales, read):
    assert read(SAVED[saved](sales), ".").table == sales.to_dict("list")


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed(suffix, module, sales, read, refusal):
    content = module.compress(plain(sales, sep="\t").encode("utf-16"))
    found = read(content, ".", name=f"data.TSV.{suffix}")
    assert found.table == sales.to_dict("list")
    assert found.sha256 == hashlib.sha256(content).hexdigest()
    assert "Cannot read" in refusal(content[:-40], "x", name=f"cut.tsv.{suffix}")


def test_zipped(sales, read, tmp_path):
    with zipfile.ZipFile(tmp_path / "sales.zip", "w") as archive:
        archive.writestr("sales.csv", plain(sales))
        archive.writestr("__MACOSX/._sales.csv", "junk")
    assert read({"path": "sales.zip"}, ".").table == sales.to_dict("list")


def test_an_accent_far_into_a_windows_file(read, monkeypatch):
    monkeypatch.setattr("auditor.data.sources.blocks.HEAD_BYTES", 256)
    assert read(("g,y\n" + "a,1\n" * 200 + "é,2\n").encode("cp1252"), "g y")["g"][-1] == "é"


def test_other_code_pages_need_their_name(read, refusal):
    content = ("город,y\n" + "Москва,1\nКазань,2\n" * 9).encode("cp1251")
    assert "`encoding`" in refusal(content, "y")
    assert read(content, "город", encoding="cp1251")["город"][:2] == ["Москва", "Казань"]
    assert "`encoding`" in refusal(content, "y", encoding="utf-8")
    assert "`encoding`" in refusal(content, "y", encoding="klingon")


def test_headers(read, refusal):
    assert read("X,x,Y\n1,2,3\n", "x y").table == {"x": [2], "y": [3]}
    assert read("x,z,z\n1,2,3\n", "x w", optional="w").table == {"x": [1]}
    assert "twice" in refusal("x,z,z\n1,2,3\n", "x z")
    assert "twice" in refusal("x,z,z\n1,2,3\n", "x .")
    assert "Did you mean 'income'" in refusal("Title\nincome,y\n1,2\n", "incme y")
    assert "Did you mean 'income'" in refusal("income;cost\n1,5;2,5\n", "incme")
    assert list(read(",Unnamed: 0,B,a\n0,0,1,2\n", "b .").table) == ["b", "a"]
    assert read("x,y\n1,2\nx,y\n3,4\n", "x y", header_row=3).table == {"x": [3], "y": [4]}


def test_one_column(read):
    assert read("y\n1,5\n2,5\n", "y")["y"] == [1.5, 2.5]
    assert read("y\n1.5\n\n2.5", "y")["y"] == [1.5, 2.5]


def test_a_row_that_is_empty_only_in_the_wanted_columns_is_counted(read):
    assert read("x,z\n1,a\n,b\n,\n3,c\n", "x")["x"] == [1, None, 3]


@pytest.mark.parametrize("content", ["", "\n\n", "x,y", "x,y\n", "x,y\n,\n"])
def test_no_rows(content, refusal):
    assert "rows" in refusal(content, "x y")


@pytest.mark.parametrize("row", ["1,234,5,a", "1", '1,2,"open'])
def test_a_broken_row_is_refused_with_its_number(row, refusal):
    assert "row 301" in refusal("x,y,z\n" + "1,2,a\n" * 300 + f"{row}\n" + "1,2,a\n" * 300, "x y")


def test_rows_may_stop_short_of_unused_columns(read):
    assert read("x,y,remark\n1,2\n3,4,seen\n", "x y")["y"] == [2, 4]


def test_binary_junk(refusal):
    assert "data.csv" in refusal(bytes(range(256)) * 9, "x")


@pytest.mark.parametrize("label", ["Total", "GRAND TOTAL:", "", "all stores"])
def test_totals_row_is_left_out(label, sales, read):
    found = read(plain(sales) + f"{sales.x.sum():.1f},{sales.n.sum()},{label},\n", "x n g y")
    assert found.table == sales.to_dict("list")
    assert set(found.frame.columns["g"].names) == set(sales.g)
    assert "total" in found.notes.lower()


def test_totals_label_in_a_numeric_or_an_unused_column(read):
    content = "year,y\n2001,5\n2002,7\nTotal,12\nAverage,6\n"
    assert read(content, "year y").table == {"year": [2001, 2002], "y": [5, 7]}
    assert read(content, "y")["y"] == [5, 7]


def test_a_firm_called_total_is_kept_and_pointed_out(read):
    found = read("firm,y\nBP,5\nShell,7\nTotal,6\n", "y")
    assert found["y"] == [5, 7, 6]
    assert "labelled as a total" in found.notes


def test_a_column_that_says_total_in_every_row(read):
    found = read("ages,y\n" + "Total,5\n" * 3, "y")
    assert (found["y"], found.notes) == ([5, 5, 5], "")


def test_a_grade_called_average_is_kept(read):
    assert read("grade,y\nGood,5\nAverage,7\nAverage,6\n", "grade y")["y"] == [5, 7, 6]
    assert read("grade,y\nGood,5\nBad,7\nAverage,\n", "grade y")["y"] == [5, 7, None]


def test_a_chance_sum_is_kept(read):
    assert len(read("a,b\n" + "1,0\n0,1\n-1,0\n0,-1\n" * 5 + "1,1\n1,1\n", "a b").frame) == 22


def test_clean_files_load_without_the_slow_imports(sales, tmp_path):
    sales.to_csv(tmp_path / "a.csv", index=False)
    sales.to_parquet(tmp_path / "a.parquet")
    script = """
import sys, pathlib
from auditor.config.schema import DataSpec
from auditor.data.engines import open_engine
from auditor.data.load import load
from auditor.data.table import Request
with open_engine() as engine:
    for path in ("a.csv", "a.parquet"):
        load(DataSpec(path=path), Request(("x", "n", "g")), engine, pathlib.Path())
print(*{"pandas", "pyarrow.compute", "pyarrow.dataset", "rich", "duckdb"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (0, ""), done.stderr
