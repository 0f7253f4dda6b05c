import math

import pytest

from auditor.data.types.dates import moment

pytestmark = pytest.mark.usefixtures("any_part_size")


def column(*cells, delimiter=","):
    quoted = (f'"{cell}"' if delimiter in cell else cell for cell in cells)
    return f"v{delimiter}other\n" + "".join(f"{cell}{delimiter}word\n" for cell in quoted)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,234.50", "($20.00)", "-$3", "$ (4.00)", "0"], [1234.5, -20, -3, -4, 0]),
        (["1.234,5 €", "12,00\xa0€", "−3 €"], [1234.5, 12, -3]),
        (["EUR 1e3", "EUR 2"], [1000, 2]),
        (["12%", "-0.5 %", "0"], [0.12, -0.005, 0]),
        (["1\u202f234,5", "12 345"], [1234.5, 12345]),
        (["1'234.5", "7-"], [1234.5, -7]),
        (["12,34,567", "1,234"], [1234567, 1234]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["950", "1,200", "3,417"], [950, 1200, 3417]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["+5", ".5", "5.", "1E-3", "1.e3", "007", "$1"], [5, 0.5, 5, 0.001, 1000, 7, 1]),
        (["12345678901234567890123"], [1.2345678901234568e22]),
        (["inf", "-Inf", "$1"], [math.inf, -math.inf, 1]),
        (["1", "?", "NA", "n/a", ".", "", "#N/A", "#DIV/0!", "NULL", "nan"], [1] + [None] * 9),
        (["", "NA"], [None, None]),
    ],
)
def test_numbers(cells, values, read):
    assert read(column(*cells), "v")["v"] == values


def test_late_rows_settle_the_type(read):
    assert read(column(*["1"] * 300, "1.5", "?"), "v")["v"][-2:] == [1.5, None]
    assert read(column(*["01"] * 99, *["A"] * 200), "v")["v"] == ["01"] * 99 + ["A"] * 200
    assert read(column(*[""] * 300, "A"), "v")["v"] == [None] * 300 + ["A"]
    assert read(column(*["1.234"] * 300, "2,5", delimiter=";"), "v")["v"][-2:] == [1234, 2.5]
    assert read(column(*["1.234"] * 300, "1.234.567"), "v")["v"][-2:] == [1234, 1234567]


def test_another_column_settles_thousands(read):
    assert read('a,b\n"1,234",0.5\n', "a")["a"] == [1234]
    assert read("a;b\n1.234;0,5\n", "a")["a"] == [1234]
    assert read("a;b\n1,234;0,5\n", "a")["a"] == [1.234]
    assert read("a,b\n" + '"1,234",1\n' * 300 + '"1,234",0.5\n', "a b")["a"][0] == 1234


def test_doubtful_marks_need_the_config(read, refusal):
    message = refusal(column("7", "1,234"), "v")
    assert all(word in message for word in ("'v'", "'1,234'", "row 2", "decimal"))
    assert "decimal" in refusal(column("1.234", delimiter=";"), "v")
    assert "decimal" in refusal('v,w\n1.234,"0,5"\n', "v")
    assert read(column("7", "1,234"), "v", decimal=",")["v"] == [7, 1.234]
    assert read(column("7", "1,234"), "v", decimal=".")["v"] == [7, 1234]
    assert "row 2" in refusal(column("7", "1.5"), "v", decimal=",")
    assert "row 301" in refusal(column(*["1.5"] * 300, "1,5"), "v")


@pytest.mark.parametrize("cells", [("$5", "€5"), ("5%", "0.05"), ("5", "5%")])
def test_mixed_units(cells, refusal):
    assert "mixes units" in refusal(column(*[cells[0]] * 300, cells[1]), "v")


@pytest.mark.parametrize("stray", ["2o.5", "-", "<0.5", "1,2,3", "2020-01-01", "true", "(5", "0x1F"])
def test_stray_word(stray, read, refusal):
    content = column(*["1.5"] * 256, stray, "2")
    message = refusal(content, "v")
    assert all(word in message for word in ("'v'", f"'{stray}'", "row 257", "`missing`"))
    assert read(content, "v", missing=[stray])["v"][255:] == [1.5, None, 2]
    for role in ("factors", "text", "identifiers"):
        assert read(content, "v", **{role: "v"})["v"][255:] == ["1.5", stray, "2"]


def test_measurements_never_become_a_factor(read, refusal):
    assert "'<LOD'" in refusal(column(*["<LOD"] * 60, *map(str, range(40))), "v")
    assert "units" in refusal(column(*(f"{n} kg" for n in range(40))), "v")
    assert read(column("36 months", "60 months"), "v").loaded.kinds == {"v": "text"}
    assert "used as a number" in refusal(column("a", "b"), "v", numeric="v")


def test_missing_codes(read):
    assert read(column("1", "-999", "-999.0"), "v", missing=["-999"])["v"] == [1, None, None]
    assert read(column("$1", "-999", "-999.0"), "v", missing=["-999"])["v"] == [1, None, None]


def test_na_and_none_in_text(read):
    content = "g,y\nNA,1\nNone,2\n,3\n#N/A,4\nEU,5\n"
    assert read(content, "g")["g"] == ["NA", "None", None, None, "EU"]
    assert read(content, "g", missing=["None"])["g"][:2] == ["NA", None]
    assert read(content + "EU,NA\n", "g")["g"][:2] == [None, "None"]
    assert read(content + "EU,1\n" * 300 + "EU,NA\n", "g y")["g"][0] is None


def test_none_beside_small_counts_may_mean_zero(read, refusal):
    content = column(*["1", "2"] * 150, "None")
    assert "'None' in row 301" in refusal(content, "v")
    assert read(content, "v", factors="v")["v"][-2:] == ["2", "None"]
    assert read(column("1.5", "None"), "v")["v"] == [1.5, None]


def test_quotes_around_commas_do_not_make_na_missing(read):
    assert read('who,region,y\n"Smith, J",NA,1\n', "region", text="region")["region"] == ["NA"]


def test_r_leaves_missing_bare(read):
    found = read('"","g","y"\n"1","NA",1\n"2",NA,NA\n"3","EU",2\n', ".")
    assert found.table == {"g": ["NA", None, "EU"], "y": [1, None, 2]}
    assert "missing" in found.notes


def test_a_clean_file_needs_no_assumptions(sales, read):
    assert read(sales.to_csv(index=False), ".").notes == ""


def test_booleans(read):
    found = read(column("TRUE", "false", "NA", "True"), "v")
    assert (found.loaded.kinds["v"], found["v"]) == ("boolean", [1, 0, None, 1])


@pytest.mark.parametrize(
    "cells",
    [("7", "007"), ("9007199254740993", "9007199254740992"), ("1.1", "1.10"), ("1E5", "2"), ("1,234", "5"),
     ("01/02/2020", "02/02/2020")],
)  # fmt: skip
def test_identifiers_keep_what_a_float_would_lose(cells, read):
    assert read(column(*[cells[0]] * 300, cells[1]), "v", identifiers="v")["v"][-2:] == list(cells)


def test_plain_identifiers_and_factors_are_numbers(read):
    assert read(column("10", "2.0"), "v", identifiers="v")["v"] == [10, 2]
    assert read(column("10", "2.0"), "v", factors="v")["v"] == [10, 2]


@pytest.mark.parametrize(
    ("cells", "moments"),
    [
        (["2020-02-29", "2020/3/1", "NA"], ["2020-02-29", "2020-03-01", None]),
        (["01/02/2020", "13/02/2020"], ["2020-02-01", "2020-02-13"]),
        (["1/2/20 1:05 PM", "2/13/21 12:00:30 am"], ["2020-01-02 13:05:00", "2021-02-13 00:00:30"]),
        (["31.12.1999", "1.1.2000"], ["1999-12-31", "2000-01-01"]),
        (["01/01/2020", "01/01/2021"], ["2020-01-01", "2021-01-01"]),
        (["5 Mar 2021", "06-MAR-21", "March 7th, 2021", "08mar2021"], [f"2021-03-0{d}" for d in "5678"]),
        (["2020-03-29T01:30:00+01:00", "2020-03-29T01:00:00Z"],
         ["2020-03-29 00:30:00", "2020-03-29 01:00:00"]),
        (["2020-03-29 01:30 -0530", "2020-03-29 01:00 UTC"], ["2020-03-29 07:00:00", "2020-03-29 01:00:00"]),
        (["2020-11", "Dec 2020", "Jan-21", "02/2021"],
         ["2020-11-01", "2020-12-01", "2021-01-01", "2021-02-01"]),
        (["2020Q4", "Q1 2021", "2021-Q2", "3Q21"], ["2020-10-01", "2021-01-01", "2021-04-01", "2021-07-01"]),
        (["2020-W53", "2021-W01"], ["2020-12-28", "2021-01-04"]),
        (["Sept", "October"], [9, 10]),
        (["9:30", "10:00"], [9.5, 10]),
    ],
)  # fmt: skip
def test_order(cells, moments, read):
    assert read(column(*cells), "v", order="v")["v"] == moments


def test_day_or_month_first(read, refusal):
    early = [f"01/{month:02}/2020" for month in range(1, 13)] * 20
    assert read(column(*early, "01/13/2020"), "v", order="v")["v"][1] == "2020-01-02"
    assert "date_format" in refusal(column(*early), "v", order="v")
    assert read(column(*early), "v", order="v", date_format="%d/%m/%Y")["v"][1] == "2020-02-01"
    assert read(column(*early), "v", date_format="%m/%d/%Y")["v"][1] == "2020-01-02"
    assert "row 243" in refusal(column(*early, "13/01/2020", "14/01/2020", "01/13/2020"), "v", order="v")
    assert "date_format" in refusal(column(*(f"21/03/{day:02}" for day in range(1, 29))), "v", order="v")


def test_two_digit_years_are_placed_around_the_widest_gap(read, refusal):
    cells = [f"31/12/{year}" for year in range(40, 80)]
    for keys in ({}, {"date_format": "%d/%m/%y"}):
        assert read(column(*cells), "v", order="v", **keys)["v"][::39] == ["1940-12-31", "1979-12-31"]
    assert read(column("31/12/99", "31/12/01"), "v", order="v")["v"] == ["1999-12-31", "2001-12-31"]
    assert "in full" in refusal(column(*(f"Jan-{year:02}" for year in range(100))), "v", order="v")


def test_flags_of_statistical_offices(read, refusal):
    found = read(column("1.5", "2.5 p", ":", ": c", "3 be", "4 (e)", "[x]", "5*"), "v")
    assert found["v"] == [1.5, 2.5, None, None, 3, 4, None, 5] and "flags" in found.notes
    assert "units" in refusal(column(*(f"{n} {'sd'[n % 2]}" for n in range(40))), "v")
    assert read(column(*(f"{n} e" for n in range(40))), "v")["v"] == list(range(40))
    assert read(column("1 b", "2 c"), "v")["v"] == ["1 b", "2 c"]


def test_missing_by_column(read, refusal):
    content = "g,y,z\nNA,99,NA\nEU,1,99\n"
    assert read(content, "y z", missing={"Y": [99]}).table == {"y": [None, 1], "z": [None, 99]}
    assert read(content, "y z", missing={"*": [1], "y": 99}).table == {"y": [None, None], "z": [None, 99]}
    assert read(content, "g z")["g"] == [None, "EU"]
    for missing in ({"g": []}, {"z": ["NA"]}):
        assert read(content, "g z", missing=missing).table == {"g": ["NA", "EU"], "z": [None, 99]}


def test_date_format(read, refusal):
    assert read(column("20200131"), "v", order="v", date_format="%Y%m%d")["v"] == ["2020-01-31"]
    assert read(column("01022020"), "v", order="v", date_format="%d%m%Y")["v"] == ["2020-02-01"]
    assert "row 1" in refusal(column("01/02/2020"), "v", order="v", date_format="%Y-%m-%d")
    assert "strptime" in refusal(column("01/02/2020"), "v", order="v", date_format="dd/mm/yyyy")


@pytest.mark.parametrize("cell", ["2021-02-29", "soon", "2021-13-01", "2021-01-01T00:00Z", "44197"])
def test_bad_dates(cell, refusal):
    assert f"'{cell}' in row 301" in refusal(column(*["2021-01-01"] * 300, cell), "v", order="v")


def test_words_cannot_give_the_order(refusal):
    assert "date_format" in refusal(column("first", "second"), "v", order="v")
    assert "date_format" in refusal(column("Jan 15", "Feb 01"), "v", order="v")


def test_periods_and_codes_are_levels_unless_they_give_the_order(read):
    assert read(column("Jan", "May"), "v")["v"] == ["Jan", "May"]
    assert read(column("2020Q1"), "v")["v"] == ["2020Q1"]
    assert read(column("20-45-17"), "v", factors="v")["v"] == ["20-45-17"]
    assert read(column("2020-01-05"), "v", factors="v").loaded.kinds == {"v": "date"}


def test_moment():
    assert [moment(text) for text in ("1970-01-03", "1970Q2", "13/01/1970")] == [2, 90, 12]
    assert [moment(text) for text in ("01/02/1970", "east", "May", "")] == [None] * 4
