"""What lies around a table is passed over and named, and its columns are never shifted."""

import io

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("any_part_size")

TABLE = pd.DataFrame({"x": np.arange(60) % 7 + 0.5, "y": np.arange(60.0) ** 2 % 11, "g": ["a", "b"] * 30})
NUMBERS = TABLE[["x", "y"]]
HEADER, ROWS = "x,y,g\n", TABLE.to_csv(index=False, header=False)
BLANKS = TABLE.to_csv(index=False, header=False, sep=" ")


def saved_by_numpy(header, delimiter):
    text = io.StringIO()
    np.savetxt(text, NUMBERS, header=header, delimiter=delimiter)
    return text.getvalue()


# With a word that the notice must hold.
AROUND = {
    "comment header": ("# Readings\n# y vs x\n# x y g\n" + BLANKS, "header"),
    "glued comment header and units": ("#x y g\n#m kg name\n" + BLANKS, "#m"),
    "labelled comment header": ("# Columns: x y g\n" + BLANKS, ""),
    "comments above the header": ("# x and y, by g\n# made on Monday\n" + HEADER + ROWS, "header"),
    "a comment under the header": ("# x y g\n# y against x\n" + BLANKS, "against"),
    "a title of names": ("y versus x\nx y g\n" + BLANKS, "header"),
    "units in the header": ("# x [m] y [s] g\n" + BLANKS, ""),
    "statistics below": (HEADER + ROWS + "\n,,\nMean,3,\nSD,1,\n", "Mean"),
    "pages": ("\n".join(TABLE[k : k + 20].to_csv(index=False) for k in (0, 20, 40)), "repeats"),
    "a note between spaces": ("x y g\n" + BLANKS + "Divide by 100 to get the change in degrees\n", "Divide"),
    "numpy": (saved_by_numpy("x y", " "), ""),
    "numpy, commas in the header alone": (saved_by_numpy("x, y", " "), ""),
    "numpy, commas in the rows alone": (saved_by_numpy("x y", ","), ""),
    "units": (HEADER + "m/s,1000 t,\n" + ROWS, "m/s"),
    "a dash for no unit": (HEADER + "kg,-,-\n" + ROWS, "kg"),
    "dashes alone": (HEADER + "-,-,\n" + ROWS, "'-, -'"),
    "a rule": ("x y g\n--- --- ---\n" + BLANKS, "---"),
    "survey": (HEADER + 'Age?,Pay?,Where?\n"{""Id"":1}","{""Id"":2}","{""Id"":3}"\n' + ROWS, "2 rows"),
    "notes under the columns": (HEADER + ROWS + "provisional,estimated,\n", "provisional"),
    "a source with a comma": (HEADER + ROWS + "Source: the census, 2021\n", "census"),
    "many notes": (HEADER + ROWS + "\n" + "A remark on the figures, and more\n" * 40, "remark"),
    "facts below": (HEADER + ROWS + "\nRows,60\nMade by,someone\n", "Rows"),
    "second table": (HEADER + ROWS + "\nAnnual figures\n" + HEADER + ROWS * 3, "Annual"),
    "second table from a spreadsheet": (HEADER + ROWS + ",,\nAnnual,,\n" + HEADER + "1,2,c\n", "Annual"),
    "second table of other columns": (HEADER + ROWS + "\na,b,c,d\n" + "1,2,3,4\n" * 99, "a, b"),
    "files joined end to end": ("".join(TABLE[k : k + 30].to_csv(index=False) for k in (0, 30)), "repeats"),
    "a comment among the rows": (HEADER + ROWS.replace("\n", "\n# checked, twice\n", 1), "Comments"),
    "spaces and tabs": ("x\ty  g\n" + BLANKS.replace(" a", '\t"a"').replace(" b", " \t b "), ""),
    "aligned with tabs": ("x\t\ty\tg\n" + BLANKS.replace(" ", "\t"), ""),
    "a pandas index": (TABLE.to_string(), ""),
}  # fmt: skip


@pytest.mark.parametrize("name", AROUND)
def test_the_table_is_found(name, read):
    content, named = AROUND[name]
    found = read(content, "x y")
    assert found.table == NUMBERS.to_dict("list") and named in found.notices


def test_a_sheet_follows_the_same_rule(read, tmp_path):
    rows = [
        ["x", "y", "g"],
        ["m", "kg", None],
        *TABLE.to_numpy().tolist(),
        [],
        ["Annual"],
        ["x", "y"],
        [1, 2],
    ]
    pd.DataFrame(dict(enumerate(row)) for row in rows).to_excel(
        tmp_path / "t.xlsx", index=False, header=False
    )
    found = read({"path": "t.xlsx"}, "x y g")
    assert found.table == TABLE.to_dict("list") and "kg" in found.notices and "Annual" in found.notices


def test_a_second_table_may_be_headed_by_years(read):
    content = "region,x,y\nEast,1,2\nWest,3,5\n\nregion,2019,2020\nEast,7,8\n"
    assert read(content, "x y").table == {"x": [1, 3], "y": [2, 5]}


@pytest.mark.parametrize(
    "content",
    [
        "site id x y\n" + "11 1 3\n12 2 5\n" * 3,
        "site,id,x,y,z\n" + "11,1,3,0\n12,2,5,0\n" * 3,
        "# x y\n" + "7 1 3\n9 2 5\n" * 3,
        "x y z\n1 2 3\n4 5\n6 7 8\n",
        "# x [m] y [s]\n" + "7 1 3 4\n9 2 5 6\n" * 3,
    ],
)
def test_an_alignment_is_never_guessed(content, refusal):
    assert "cells" in refusal(content, "x y")


@pytest.mark.parametrize("row", ["oops,2,a", "oops,oops,a", "<1,<1,a"])
def test_words_within_a_table_do_not_end_it(row, refusal):
    assert "row 61" in refusal(HEADER + ROWS + f"{row}\n" + ROWS, "x y")


def test_a_comment_is_no_header_unless_it_lists_the_columns(refusal):
    assert "names its columns" in refusal("# y vs x\n" + "7 1 3\n9 2 5\n" * 3, "x y")
    assert "Two comments" in refusal("# t x y\n# y x t\n" + "7 1 3\n9 2 5\n" * 3, "x y")


@pytest.mark.parametrize(
    "rows",
    ["Year ending March 2000,1,2\n", "*38,1,2\n", "#A16,1,2\n7,1,2\n", "\nid,12,29\n", "\nx,1\n8,1,2\n"],
)
def test_a_row_with_figures_is_never_a_note(rows, read):
    content = "id,x,y\n" + "".join(f"{k},{k % 3},5\n" for k in range(30)) + rows
    assert len(read(content, "x").frame) == 30 + len(rows.strip().splitlines())


def test_sections_and_blank_figures_stay_in_the_table(read):
    assert len(read("g,x,y\n" + "a,1,2\nb,3,4\n\nNorth,,\nc,5,6\nd,,\n", "x y").frame) == 5
    assert read("x,y\nNA,NA\n1,2\n3,4\nNA,NA\n", "x y")["x"] == [None, 1, 3, None]


def test_dashes_beside_a_label_are_no_units(refusal):
    assert "row 1" in refusal(HEADER + "-,-,a\n" + ROWS, "x y")


def test_a_column_may_be_called_by_a_hash(read):
    assert read("#,y\n1,2\n2,3\n", ". y").table == {"#": [1, 2], "y": [2, 3]}
    assert read("#n,y\n1,2\n2,3\n", "#n y")["#n"] == [1, 2]
    assert read("id,y\n#1,2\n#a7,3\n#b,4\n", "y")["y"] == [2, 3, 4]
