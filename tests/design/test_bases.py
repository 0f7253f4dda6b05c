import numpy as np
import pandas as pd
from pytest import approx
from scipy.interpolate import BSpline, CubicSpline

from auditor.design.bases import b_spline, natural_spline
from tests.tables import EXAMPLES, audit, estimates, sound

X = np.linspace(-1, 12, 53)
KNOTS, ENDS = [2.0, 3.5, 7.0], [0.0, 10.0]


def test_b_spline_agrees_with_scipy_inside_and_past_the_boundary():
    expected = BSpline.design_matrix(X, [0] * 4 + KNOTS + [10] * 4, 3, extrapolate=True).toarray()
    np.testing.assert_allclose(b_spline(X, KNOTS, ENDS).T, expected, atol=1e-12)


def test_natural_spline_spans_the_natural_interpolant_and_is_straight_outside():
    spline = CubicSpline([0, *KNOTS, 10], [1, -2, 0.5, 4, 3], bc_type="natural")
    inside = np.clip(X, 0, 10)
    target = spline(inside) + spline(inside, 1) * (X - inside)
    basis = np.vstack([np.ones(len(X)), natural_spline(X, KNOTS, ENDS)]).T
    assert basis.shape[1] == 5
    np.testing.assert_allclose(basis @ np.linalg.lstsq(basis, target)[0], target, atol=1e-10)


def test_poly_is_the_orthonormal_basis_of_the_powers():
    table = sound()
    q, r = np.linalg.qr(np.vander(table.x - table.x.mean(), 4, increasing=True))
    expected = (q * np.sign(np.diag(r)))[:, 1:].T @ table.y
    assert list(estimates(audit(table, "y ~ poly(x, 3)")).values()) == approx([table.y.mean(), *expected])


def test_poly_gives_the_textbook_coefficients_on_auto():
    found = estimates(audit(pd.read_csv(EXAMPLES / "data/Auto.csv"), "mpg ~ poly(horsepower, 2)"))
    assert list(found.values()) == approx([23.446, -120.138, 44.090], abs=1e-3)


def test_scale_learns_from_the_fitted_rows_only():
    table = sound()
    table.loc[:19, "y"] = np.nan
    table.loc[30, "x"] = np.nan
    slope = estimates(audit(table, "y ~ x"))["x"]
    assert estimates(audit(table, "y ~ scale(x)"))["scale(x)"] == approx(slope * table.dropna().x.std())
