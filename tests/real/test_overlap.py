import numpy as np
import pytest

from tests.tables import FORMULA, audit, flagged, recommended, sound

TABLE = sound(300)
NOISE = np.random.default_rng(3).normal(size=300)


@pytest.mark.parametrize(
    "derived",
    [
        TABLE.x**2 / 100,
        (TABLE.x**2).round(1),
        np.log(TABLE.x),
        TABLE.x * TABLE.z,
        TABLE.x * (TABLE.g == "b"),
    ],
    ids=["square", "rounded square", "log", "product", "product with a level"],
)
@pytest.mark.parametrize("formula", [f"{FORMULA} + made", "y ~ made + x + z + g"])
def test_a_precomputed_power_or_product_is_no_rival(derived, formula):
    check = audit(TABLE.assign(made=derived), formula).checks["collinearity"]
    assert check.status == "note" and check.statistics["vif"]["made"] > 10


def test_a_near_copy_is_still_a_rival():
    result = audit(TABLE.assign(made=TABLE.x + NOISE / 100), f"{FORMULA} + made")
    assert result.checks["collinearity"].status == "fail"
    assert recommended(result).changes == {"formula": FORMULA}


def test_overlap_is_judged_after_group_and_time_effects(real):
    formula = "I(fatal / pop * 1e4) ~ beertax + state + C(year)"
    result = real("AER/Fatalities", formula, group="state", order="year", covariance="cluster")
    assert "collinearity" not in flagged(result)
    assert all("beertax" in remedy.changes.get("formula", formula) for remedy in result.remedies)


@pytest.mark.parametrize("past", ["lag(y)", "before"])
def test_the_responses_own_past_is_no_rival(past):
    table = TABLE.assign(x=NOISE.cumsum() + TABLE.t, y=lambda t: t.x + TABLE.z, before=lambda t: t.y.shift())
    assert not audit(table, f"y ~ x + {past}", order="t").checks["collinearity"].flagged


def test_clear_predictors_are_kept_and_the_cost_of_dropping_one_is_shown(real):
    result = real("DAAG/litters", "brainwt ~ lsize + bodywt")
    assert result.checks["collinearity"].status == "warn"
    assert not any(remedy.recommended for remedy in result.remedies)
    assert "needed in its own right" in result.remedies[0].caveat


def test_a_moderate_overlap_that_hides_nothing_is_a_note(real):
    result = real("carData/Prestige", "prestige ~ education + log(income) + type")
    assert result.checks["collinearity"].status == "note" and not flagged(result)


def test_a_constant_is_not_called_a_combination():
    check = audit(TABLE.assign(k=0.1, twice=2 * TABLE.x), f"{FORMULA} + k + twice").checks["collinearity"]
    assert check.summary.startswith("k is constant, and twice is an exact combination of x, so")


def test_a_ratio_is_one_predictor_with_an_elasticity(real):
    formula = "log(packs) ~ log(price / cpi) + log(income / population / cpi)"
    sections = {section.key: section for section in real("AER/CigarettesSW", formula).sections}
    assert "interactions" not in sections
    assert "for a rise of 10% in price / cpi" in " ".join(sections["effects"].details)
