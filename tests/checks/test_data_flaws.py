import numpy as np
import pytest
from pytest import approx

import auditor
from tests.tables import FORMULA, audit, column, flagged, recommended, sound, trust

TABLE = sound()
AGES = TABLE.assign(z=(18 + (TABLE.z - 1) * 8).round(), x=(TABLE.x / 2).round().clip(3, 7) - 2)


def coded(table, name, code, every=8):
    return table.assign(**{name: table[name].mask(table.t % every == 3, code)})


def flaws(result):
    return result.checks["specification"].statistics.get("flaws", [])


@pytest.mark.parametrize(
    ("table", "name", "code", "every"),
    [(TABLE, "z", 9999, 4), (TABLE, "z", -999, 8), (TABLE, "y", 9999, 8), (TABLE, "y", -99, 8),
     (TABLE, "x", 999.9, 200), (TABLE, "x", 9.96921e36, 8), (AGES, "z", 99, 8), (AGES, "z", -1, 8),
     (AGES, "x", 9, 8), (TABLE, "w", 9999, 8), (TABLE, "w", -7999, 8),
     (TABLE, "z", 255, 8), (TABLE, "z", -1.23e34, 8)],
)  # fmt: skip
def test_a_code_fails_the_gate_and_is_marked_missing(table, name, code, every):
    data, formula = coded(table, name, code, every), FORMULA + " + w"
    result = audit(data, formula)
    assert not result.gate.passed and set(trust(result).values()) == {"no"}
    assert flagged(result) == {"specification"} and result.checks["specification"].variables == (name,)
    assert len(result.remedies) == 1 and recommended(result).changes.keys() == {"missing"}
    cured = audit(data, formula, **recommended(result).changes)
    assert column(cured, "estimate") == approx(
        column(audit(table[table.t % every != 3], formula), "estimate")
    )


def test_several_codes_are_marked_together_and_the_file_runs(tmp_path):
    coded(coded(coded(TABLE, "z", 998, 11), "z", 999, 13), "x", -9999, 17).to_csv(tmp_path / "t.csv")
    (tmp_path / "c.yaml").write_text(f"data: t.csv\nformula: {FORMULA}\nreport: {{formats: json}}")
    assert recommended(auditor.run(tmp_path / "c.yaml")).changes == {
        "missing": {"x": [-9999], "z": [998, 999]}
    }
    assert "code" not in flaws(auditor.run(tmp_path / "reports/c/remedies/recommended.yaml"))


def test_codes_that_come_in_pairs_or_in_the_weights():
    likert = coded(coded(AGES, "x", 8, 7), "x", 9, 9)
    assert recommended(audit(likert)).changes["missing"] == {"x": [8, 9]}
    both = coded(coded(AGES.assign(z=AGES.z / 2), "z", 99), "y", 99)
    assert recommended(audit(both)).changes["missing"] == {"y": [99], "z": [99]}
    assert recommended(audit(coded(TABLE, "w", 9999), weights="1 / w")).changes["missing"] == {"w": [9999]}


def test_a_real_curve_is_mended_once_the_code_is_gone():
    data = coded(TABLE.assign(y=TABLE.y + 0.4 * (TABLE.x - 10) ** 2), "z", 9999)
    changes = recommended(audit(data)).changes
    assert changes == {"missing": {"z": [9999]}, "formula": "y ~ x + z + g + I(x^2)"}


def test_a_code_is_found_in_a_sample_and_under_a_lag():
    assert "code" in flaws(audit(coded(sound(120_000), "z", 9999, 1000)))
    result = audit(coded(TABLE, "z", 9999), FORMULA + " + lag(z)", order="t", holdout={"last": 0.1})
    assert "specification" not in recommended(result).new_problems and "code" in flaws(result)


PRICES = {
    "list prices": [199, 299, 499, 999],
    "one dear item": [5, 9, 12, 15, 20, 25, 30, 999],
    "a spend of 0": [0, 0, 500, 520, 560, 610, 700],
    "a rating": [1, 2, 3, 4, 5, 6, 7, 8, 9],
    "a coded design": [-1, 0, 1],
    "event time": list(range(-1, 20)),
}


@pytest.mark.parametrize("name", PRICES)
@pytest.mark.parametrize("shape", [lambda v: v, lambda v: np.log(v + 2)])
def test_real_values_stay_data(name, shape):
    price = np.resize(PRICES[name], 200).astype(float)
    table = TABLE.assign(price=price, y=TABLE.y + 5 * shape(price) / shape(price).std())
    assert "code" not in flaws(audit(table, FORMULA + " + price"))


def test_a_response_that_its_predictors_explain_is_data():
    table = TABLE.assign(g=TABLE.g.mask(TABLE.t % 8 == 3, "premium"))
    assert "code" not in flaws(audit(coded(table, "y", 999)))


def test_a_list_price_is_data_whatever_explains_it():
    table = TABLE.assign(price=[199, 299, 399, 499, 999] * 40, memory=[32, 64, 128, 256, 512] * 40)
    for formula in ("price ~ memory", "price ~ x", "y ~ price"):
        assert "code" not in flaws(audit(table, formula))


def test_a_formula_may_deal_with_a_code_itself():
    assert "code" not in flaws(audit(coded(TABLE, "z", 999), "y ~ x + ifelse(z == 999, 5, z)"))


@pytest.mark.parametrize("twin", ["Far east", "far east.", "far  east", "ｆar east"])
def test_levels_and_groups_typed_two_ways_warn(twin):
    table = TABLE.assign(place=["far east", twin, "west", "north"] * 50)
    for keys in ({"formula": FORMULA + " + place"}, {"group": "place"}):
        check = audit(table, **keys).checks["specification"]
        assert (check.status, check.variables) == ("warn", ("place",)) and repr(twin) in check.summary
    assert flagged(audit(table, where="place != 'far east'")) == {"specification"}
    assert not flagged(audit(table, FORMULA + " + place", where=f"place not in ['far east', '{twin}']"))
