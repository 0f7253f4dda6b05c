import json

import numpy as np
import pytest
from pytest import approx

import auditor
from auditor import AuditError
from auditor.data.types import evidence
from auditor.design.spelling import is_near_miss
from tests.tables import audit, column, sound

TABLE = sound().assign(region=["north", "west"] * 100)
GAPPY = TABLE.assign(z=TABLE.z.mask(TABLE.t % 4 == 0))


@pytest.mark.parametrize(
    ("typed", "level"),
    [("nroth", "north"), ("West", "west"), ("noth", "north"), ("nerth", "north"),
     ("north east", "North-East"), ("Zurich", "Zürich"), ("store 7", "Store_007"),
     ("west ", "west"), ("NROTH", "NORTH")],
)  # fmt: skip
def test_near_misses(typed, level):
    assert is_near_miss(typed, level)


@pytest.mark.parametrize(
    ("typed", "level"),
    [("test", "west"), ("south", "north"), ("store 17", "store 18"), ("2024Q1", "2024Q2"), ("UK", "US"),
     ("Gambia", "Zambia"), ("planA", "planB"), ("stage VII", "stage VIII"), ("GOOG", "GOOGL"), ("A+", "A-"),
     ("A", "A+"), ("r1", "r11"), ("male", "female"), ("Iceland", "Ireland"), ("-1", "1")],
)  # fmt: skip
def test_other_values(typed, level):
    assert not is_near_miss(typed, level)


@pytest.mark.parametrize("most_names", [5000, 1])
@pytest.mark.parametrize(
    "keys",
    [
        {"where": "region != 'nroth'"},
        {"where": "region in ['west', 'North']"},
        {"formula": "y ~ x + I('nroth' == region)"},
        {"weights": "ifelse(region == 'nroth', 2, 1)"},
        {"id": "region", "exclude": {"ids": ["nroth"], "reason": "closed"}},
    ],
)
def test_a_near_miss_is_refused_with_the_right_name(keys, most_names, monkeypatch):
    monkeypatch.setattr(evidence, "MOST_NAMES", most_names)
    with pytest.raises(AuditError, match="Did you mean 'north'"):
        audit(TABLE, **keys)


def test_a_word_that_means_missing_names_the_blanks():
    table = TABLE.assign(note=["n/k", "ok"] * 100)
    assert audit(table, where="note != 'n/k'", missing=["n/k"]).model.n == 100


def test_an_absent_value_is_no_fault():
    assert audit(TABLE, where="region != 'test'").model.n == 200
    assert audit(TABLE, where="region not in ['north', 'North']").model.n == 100
    assert audit(TABLE, id="who", exclude={"ids": ["r200"], "reason": "closed"}).model.n == 200


@pytest.mark.parametrize(
    ("where", "rows"),
    [("note != 'test'", 150), ("not (note == 'test')", 150), ("note not in ['test', 'ok']", 100),
     ("note == 'ok'", 50), ("blank != 'test'", 200), ("flag != 2", 100), ("note != ''", 100),
     ("flag < 2", 100)],
)  # fmt: skip
def test_a_blank_equals_nothing_in_where(where, rows):
    table = TABLE.assign(note=["test", "ok", None, None] * 50, blank=None, flag=[1, None] * 100)
    assert audit(table, where=where).model.n == rows
    assert audit(table, "y ~ x + I(note == 'ok')").model.n == 100


@pytest.mark.parametrize(
    "terms",
    [
        "{z} + {gap}",
        "x * {z}",
        "poly({z}, 2) + g",
        "log({z}) + {gap}:x",
        "scale({z}) + g:{gap}",
    ],
)
def test_a_filled_gap_keeps_its_row(terms, tmp_path):
    filled = GAPPY.assign(z=GAPPY.z.fillna(5), gap=GAPPY.z.isna())
    expected = audit(filled, "y ~ " + terms.format(z="z", gap="gap"), predict=filled[:2])
    formula = "y ~ " + terms.format(z="ifelse(is.na(z), 5, z)", gap="is.na(z)")
    result = auditor.audit(data=GAPPY, formula=formula, predict=GAPPY[:2])
    assert result.model.n == 200 and column(result, "estimate") == approx(column(expected, "estimate"))
    assert {n: c.status for n, c in result.checks.items()} == {
        n: c.status for n, c in expected.checks.items()
    }
    result.save(tmp_path, "html")
    for found in (result, auditor.audit(data=GAPPY, frozen=tmp_path, predict=GAPPY[:2])):
        assert [p.fit for p in found.predictions] == approx([p.fit for p in expected.predictions])


@pytest.mark.parametrize(
    ("term", "rows"),
    [("ifelse(is.na(z), 0, scale(z))", 200), ("ifelse(is.na(z), x, z)", 200),
     ("ifelse(t %% 8 == 0, 1, z)", 175), ("I(is.na(z) or z > 5)", 200), ("ifelse(z > 5, 1, 0)", 150),
     ("is.na(z) + z", 150), ("ifelse(is.na(h), 'none', h)", 200)],
)  # fmt: skip
def test_a_row_is_dropped_only_if_a_term_has_no_value(term, rows):
    assert audit(GAPPY.assign(h=GAPPY.g.mask(GAPPY.t < 30)), f"y ~ x + {term}").model.n == rows


@pytest.mark.parametrize(
    ("expression", "values"),
    [
        ("2 * t %% 3", 2 * (TABLE.t % 3)),
        ("-t %% 3", -TABLE.t % 3),
        ("t %% 3^2", TABLE.t % 9),
        ("2 * t % 3", 2 * TABLE.t % 3),
        ("x * g %in% c('a', 'b')", TABLE.x * (TABLE.g != "c")),
        ("x + site %in% c(1, 2)", TABLE.x + TABLE.site.isin([1, 2])),
        ("x * (site + 1 in [2, 3])", TABLE.x * TABLE.site.isin([1, 2])),
    ],
    ids=range(7),
)
def test_operators_bind_as_in_r(expression, values, tmp_path):
    result = audit(TABLE, f"y ~ I({expression})")
    assert column(result, "estimate") == approx(column(audit(TABLE.assign(v=values), "y ~ v"), "estimate"))
    result.save(tmp_path, "json")
    assert auditor.audit(data=TABLE, frozen=tmp_path).model.r2 == approx(result.model.r2)


def test_a_version_1_model_keeps_the_meaning_of_its_formula(tmp_path):
    fitted = audit(TABLE, "y ~ x + I(2 * t % 3)")
    fitted.save(tmp_path, "json")
    stored = json.loads((tmp_path / "model.json").read_text().replace(" % ", " %% "))
    del stored["calendar"], stored["encoding"]["declared"], stored["profile"]["measured_leverage"]
    (tmp_path / "model.json").write_text(json.dumps(stored | {"schema_version": 1}))
    assert auditor.audit(data=TABLE, frozen=tmp_path).model.r2 == approx(fitted.model.r2)


def test_a_lone_level_hides_no_extrapolation_from_a_frozen_model(tmp_path):
    table = TABLE.assign(z=TABLE.x + np.random.default_rng(7).normal(0, 0.5, 200), g=["d", *TABLE.g[1:]])
    new = table[1:3].assign(x=[10, 8.5], z=[10, 11.5])
    audit(table).save(tmp_path, "json")
    result = auditor.audit(data=table, frozen=tmp_path, predict=new)
    assert [p.extrapolation for p in result.predictions] == [False, True]
