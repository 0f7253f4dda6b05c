"""Figures from chapter 3 of An Introduction to Statistical Learning."""

from pytest import approx

from tests.tables import EXAMPLES, audit, column

AUTO, CREDIT = EXAMPLES / "data/Auto.csv", EXAMPLES / "data/Credit.csv"


def test_auto_r2_with_and_without_the_square():
    assert audit(AUTO, "mpg ~ horsepower").model.r2 == approx(0.606, abs=5e-4)
    assert audit(AUTO, "mpg ~ horsepower + I(horsepower^2)").model.r2 == approx(0.688, abs=5e-4)


def test_credit_vifs():
    vif = audit(CREDIT, "Balance ~ Age + Rating + Limit").checks["collinearity"].statistics["vif"]
    assert vif == approx({"Age": 1.01, "Rating": 160.67, "Limit": 160.59}, abs=5e-3)


def test_credit_coefficients():
    assert column(audit(CREDIT, "Balance ~ Age + Limit"), "estimate") == approx(
        [-173.411, -2.292, 0.173], abs=1e-3
    )
