import numpy as np
import pandas as pd
import pytest
from pytest import approx

from tests.tables import EXAMPLES, FORMULA, audit, estimates, flagged, recommended, sound

TABLE = sound(500)
NOISE = np.random.default_rng(4).normal(size=500)


def test_a_sound_model_gets_no_remedy():
    assert audit(TABLE).remedies == ()


@pytest.mark.parametrize(
    ("missing", "term"),
    [
        (20 * np.log(TABLE.z) + TABLE.z, "log(z)"),
        (0.4 * (TABLE.x - 10) ** 2, "I(x^2)"),
        (6 * np.maximum(TABLE.z - 6, 0), "pmax(z - "),
        (9 * (TABLE.z > 4), "I(z > "),
        (4 * np.sin(1.5 * TABLE.z), "ns(z, "),
        (TABLE.x * (TABLE.g == "c"), "x:g"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_simplest_shape_that_works_is_recommended(missing, term):
    remedy = recommended(audit(TABLE.assign(y=TABLE.y + missing)))
    assert term in remedy.changes["formula"]
    assert (remedy.clears, remedy.remains) == (("nonlinearity",), ())
    assert remedy.cv_error_after == approx(1, abs=0.15) and remedy.cv_error_before > 1.2


def test_a_log_response_is_compared_on_the_original_scale():
    table = TABLE.assign(y=np.exp(TABLE.y / 5))
    result = audit(table)
    remedy = recommended(result)
    assert "one cause" in result.checks["heteroscedasticity"].consequences[-1]
    assert remedy.changes == {"formula": "log(y) ~ x + z + g"}
    assert 0.1 * table.y.mean() < remedy.cv_error_after < remedy.cv_error_before


def test_every_remedy_does_what_its_record_says():
    table = TABLE.assign(
        y=TABLE.y + 0.5 * (TABLE.x - 10) ** 2 + NOISE * TABLE.z / 2, near=TABLE.z + NOISE[::-1] / 5
    )
    config = {"formula": FORMULA + " + near"}
    result = audit(table, **config)
    assert flagged(result) == {"nonlinearity", "heteroscedasticity", "collinearity"}
    assert set(recommended(result).clears) == flagged(result)
    assert {key for remedy in result.remedies for key in remedy.changes} == {
        "formula",
        "covariance",
        "weights",
    }
    assert any("scale(" in remedy.changes.get("formula", "") for remedy in result.remedies)
    for remedy in result.remedies:
        assert flagged(audit(table, **config | dict(remedy.changes))) == {
            *remedy.remains,
            *remedy.new_problems,
        }


def test_estimated_weights_recover_the_variance_and_keep_the_dot():
    table = TABLE[["y", "x", "z", "g"]].assign(y=TABLE.y + NOISE * np.sqrt(15) * (TABLE.g == "c"))
    (changes,) = (remedy.changes for remedy in audit(table, "y ~ .").remedies if "weights" in remedy.changes)
    assert float(changes["weights"].split("'c', ")[1].split(",")[0]) == approx(1 / 16, rel=0.3)
    assert "g[c]" in estimates(audit(table, **changes))


MISKEYED = TABLE.assign(x=TABLE.x.where(~TABLE.t.isin([10, 200]), 100))


def test_rows_are_excluded_by_id_or_else_pinned_to_the_data():
    (by_id,) = recommended(audit(MISKEYED, id="who")).changes["exclude"]
    assert by_id["ids"] == ["r10", "r200"] and "rows" not in by_id
    for config in ({}, {"id": "site"}):  # a site names other rows too
        result = audit(MISKEYED, **config)
        (pinned,) = recommended(result).changes["exclude"]
        assert (pinned["rows"], pinned["data_sha256"], result.model.n) == ([11, 201], result.data.sha256, 500)


def test_the_users_own_exclusions_are_kept():
    own = {"rows": [3], "reason": "known"}
    assert recommended(audit(MISKEYED, exclude=[own])).changes["exclude"][0] == own


def test_a_curve_is_not_used_to_absorb_miskeyed_rows():
    result = audit(MISKEYED.assign(y=TABLE.y + 0.4 * (TABLE.x - 10) ** 2))
    assert flagged(result) == {"nonlinearity", "leverage"}
    assert recommended(result).changes.keys() == {"exclude", "formula"}


def test_a_remedy_that_fails_is_said_to():
    errors = pd.Series(NOISE).rolling(3, min_periods=1).sum() * 4
    result = audit(TABLE.assign(y=TABLE.y + errors), order="t")
    (ar1,) = (remedy for remedy in result.remedies if remedy.changes == {"estimator": "ar1"})
    assert (ar1.worked, ar1.recommended, ar1.remains) == (False, False, ("autocorrelation",))
    assert ",0,2) errors" in " ".join(result.checks["autocorrelation"].advice)


def test_centring_is_offered_for_overlap_by_construction():
    result = audit(TABLE.assign(y=TABLE.y + 0.3 * TABLE.x * TABLE.z), "y ~ x * z + g")
    (remedy,) = result.remedies
    assert (result.checks["collinearity"].status, remedy.recommended) == ("note", False)
    after = audit(TABLE.assign(y=TABLE.y + 0.3 * TABLE.x * TABLE.z), **remedy.changes)
    assert after.model.r2 == approx(result.model.r2) and not flagged(after)
    assert max(after.checks["collinearity"].statistics["vif"].values()) < 1.1


def test_textbook_remedies():
    auto = recommended(audit(EXAMPLES / "data/Auto.csv", "mpg ~ horsepower"))
    credit = recommended(audit(EXAMPLES / "data/Credit.csv", "Balance ~ Age + Rating + Limit"))
    assert "nonlinearity" in auto.clears and "collinearity" in credit.clears
    assert ("Rating" in credit.changes["formula"]) != ("Limit" in credit.changes["formula"])


def test_a_needed_predictor_is_not_dropped_to_quiet_the_vif():
    table = TABLE.assign(near=TABLE.x + 0.7 * NOISE)
    result = audit(table.assign(y=table.y - table.near), FORMULA + " + near")
    assert flagged(result) == {"collinearity"} and result.remedies
    assert not any(remedy.recommended for remedy in result.remedies)


def test_a_missing_intercept_is_added_rather_than_bent_around():
    result = audit(TABLE, "y ~ 0 + x + z")
    assert result.checks["specification"].flagged and not result.checks["nonlinearity"].flagged
    assert recommended(result).changes == {"formula": "y ~ x + z"}
