import re

import numpy as np
import pandas as pd
import pytest

from auditor.plots import Intervals
from auditor.report.figures import NARROW, draw

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ALWAYS = {"relationship", "effects", "prediction"}
RIVALS = {"subsets", "challengers"}
MODELS = [
    ("y ~ 1", {}, set()),
    ("y ~ constant", {}, set()),
    ("y ~ I(t == 3)", {}, {"factors", "challengers"}),
    ("y ~ 0 + x", {}, {"challengers"}),
    ("y ~ 0 + g + x + z", {}, {"factors", *RIVALS}),
    ("y ~ x + twice + z + constant + only", {}, RIVALS),
    ("y ~ g + coarse + x", {}, {"factors", *RIVALS}),
    ("y ~ x * z * g", {}, {"interactions", *RIVALS}),
    ("y ~ x:z", {}, {"interactions", "challengers"}),
    ("y ~ (x + z + w + g + h)^2", {}, {"interactions", *RIVALS}),
    ("y ~ x * only + z * constant", {}, RIVALS),
    ("y ~ C(store) * g", {}, {"interactions", *RIVALS}),
    ("y ~ C(store) * x", {}, {"interactions", *RIVALS}),
    ("y ~ rare * x + rare:g", {}, {"interactions", *RIVALS}),
    ("y ~ poly(x / z, 2) + bs(w, df = 5)", {}, {"curves", *RIVALS}),
    ("y ~ z + I(z > 5) + C(h, sum)", {}, {"curves", "factors", *RIVALS}),
    ("y ~ store + C(store)", {}, RIVALS),
    ("y ~ I(g == 'a') + I(g == 'b') + ifelse(h == 'u', 1, 0)", {}, {"factors", *RIVALS}),
    ("y ~ day * g + ns(x, 3)", {"order": "day"}, {"interactions", "curves", *RIVALS}),
    ("y ~ poly(day, 2) + x", {"order": "day", "estimator": "ar1", "covariance": "HAC"}, {"curves", *RIVALS}),
    ("y ~ lag(y) + diff(x) + lag(g) + offset(z)", {"order": "t"}, {"factors", *RIVALS}),
    ("log(y) ~ x + poly(z, 2) + h", {"weights": "w", "estimator": "huber"}, {"curves", "factors", *RIVALS}),
    ("y ~ x * h + z", {"group": "coarse", "covariance": "cluster"}, {"interactions", *RIVALS}),
]


def assert_readable(said):
    for section in said.values():
        plots = section.plots + section.appendix_plots
        text = " ".join(
            [section.question, section.answer, *section.details, *(plot.caption for plot in plots)]
        )
        assert section.answer.endswith(".") and not re.search(r"\b(nan|inf|None)\b|–|∞|  ", text), text
        for plot in plots:
            assert draw(plot, NARROW).shapes
            assert all(len(layer.names) <= 12 for layer in plot.layers if isinstance(layer, Intervals))


@pytest.mark.parametrize(("formula", "keys", "more"), MODELS, ids=[model[0] for model in MODELS])
def test_each_kind_of_model_gets_the_sections_that_apply(says, table, formula, keys, more):
    table = table.assign(constant=1.0, twice=2 * table.x, only="q", coarse=np.where(table.g == "a", "A", "B"))
    table["rare"] = (table.t % 60 == 0) * 1.0
    said = says(table, formula, challengers=["knn", "ridge", "lasso", "pcr", "pls"], **keys)
    assert set(said) == ALWAYS | more
    assert_readable(said)


def test_a_perfect_fit_reads_nothing_into_rounding(says, table):
    said = says(table.assign(y=1 + 2 * table.x), "y ~ x + z * g")
    assert set(said) == {"relationship", "effects"} and "exactly" in said["relationship"].answer


@pytest.mark.parametrize("rows", [5, 11])
def test_few_rows_are_not_cross_validated_against_challengers(says, table, rows):
    said = says(table[:rows], "y ~ x * z")
    assert said["challengers"].answer.startswith("Not compared")
    assert_readable(said)


def test_without_an_intercept_f_is_not_called_a_relationship(says, table):
    assert "predicting zero" in says(table.assign(y=50 + table.noise), "y ~ 0 + x")["relationship"].answer


def test_an_aliased_slope_is_not_read_as_its_own(says, table):
    text = says(table.assign(twice=2 * table.x), "y ~ x + twice + z").text("effects")
    assert "rise of 1 in x" not in text and "cannot give x and twice" in text


def test_a_factor_of_500_levels(says):
    rng = np.random.default_rng(0)
    codes, x = np.arange(2000) % 500, rng.normal(size=2000)
    table = pd.DataFrame(
        {"g": [f"l{c}" for c in codes], "x": x, "y": x + 9 * (codes == 77) + rng.normal(size=2000)}
    )
    said = says(table, "y ~ x + g")
    rows = said["factors"].tables[0].rows
    assert len(rows) == 499 and rows[0][1] == "l77"
    assert_readable(said)


def test_300_predictors(says):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(4000, 300))).add_prefix("x")
    said = says(table.assign(y=table.x200 + rng.normal(size=4000)), "y ~ .")
    assert said["effects"].tables[0].rows[0][0] == "x200" and "about 15 would pass" in said["effects"].answer
    assert said["relationship"].statistics["cv_rmse"] == pytest.approx((1 + 300 / 3700) ** 0.5, rel=0.03)
    assert_readable(said)


def test_past_the_sample_exact_figures_stay_exact(says):
    rng, n = np.random.default_rng(0), 70_000
    table = pd.DataFrame({"x": rng.normal(size=n), "z": rng.normal(size=n), "g": rng.choice(list("abc"), n)})
    table["y"] = table.x + table.z**2 + rng.normal(size=n)
    ends = table.loc[[table.x.idxmin(), table.x.idxmax()]]
    said = says(table, "y ~ x + g + poly(z, 2)", predict=ends)
    assert said["effects"].statistics["slopes_alone"]["x"] == pytest.approx(
        np.polyfit(table.x, table.y, 1)[0]
    )
    assert said["relationship"].statistics["cv_rmse"] == pytest.approx(1, rel=0.03)
    assert said["challengers"].sampled and not any("runs from" in row.note for row in said.predictions)
    assert_readable(said)


def test_units_change_no_conclusion(says, table):
    plain = says(table, "y ~ x * g + poly(z, 2) + noise")
    scaled = says(
        table.assign(x=table.x * 1e7 + 1e10, z=table.z / 1e6, y=table.y * 1e-9),
        "y ~ x * g + poly(z, 2) + noise",
    )
    assert scaled["subsets"].statistics == plain["subsets"].statistics
    assert scaled["effects"].answer == plain["effects"].answer
    assert scaled["curves"].statistics["z"] == pytest.approx(plain["curves"].statistics["z"])
    assert scaled["challengers"].plots[0].layers[0].y * 1e9 == pytest.approx(
        plain["challengers"].plots[0].layers[0].y
    )
