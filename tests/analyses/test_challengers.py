import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from auditor import AuditError, audit
from auditor.analyses import shrinkage
from auditor.analyses.neighbours import rows_for_neighbours
from auditor.diagnosis.folds import folds_of

KNN = "K-nearest-neighbours"


def cv_error(model, x, y, folds):
    predicted = cross_val_predict(model, x, y, cv=PredefinedSplit(folds))
    return np.sqrt(np.mean((y - predicted.ravel()) ** 2))


@pytest.mark.parametrize("keys", [{}, {"order": "t"}, {"group": "store"}])
def test_neighbours_match_scikit_learn_on_the_same_folds(says, table, keys):
    said = says(table, "y ~ x + z + g", **keys)
    folds, curve = folds_of(said.case.specimen)[0], said["challengers"].plots[0].layers[0]
    x = np.hstack([StandardScaler().fit_transform(table[["x", "z"]]), pd.get_dummies(table.g)])
    for k in (1, 7, 60):
        assert curve.y[k - 1] == approx(cv_error(KNeighborsRegressor(k), x, table.y, folds))
    found = said["challengers"].statistics[KNN]
    assert found["cv_rmse"] == approx(curve.y.min())
    assert found["linear_cv_rmse"] == approx(cv_error(LinearRegression(), x, table.y, folds))


def test_neighbours_win_on_a_curve_and_lose_on_a_line(says, table, example):
    assert says(example("Auto"), "mpg ~ horsepower")["challengers"].answer.startswith("Yes")
    assert says(table, "y ~ x + z + g")["challengers"].answer.startswith("No.")
    assert "few close neighbours" in says(table, "y ~ x + z + g + w + noise").text("challengers")


def test_neighbours_seldom_win_by_chance(says):
    wins = 0
    for seed in range(40):
        x, noise = np.random.default_rng(seed).normal(size=(2, 60))
        said = says(pd.DataFrame({"x": x, "y": 0.3 * x + noise}), "y ~ x")
        wins += said["challengers"].answer.startswith("Yes")
    assert wins <= 2


def test_large_data_gives_both_models_the_same_capped_rows(says):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(5000, 3)), columns=["x", "z", "y"])
    said = says(table, "y ~ x + z")
    rows = rows_for_neighbours(said.case.specimen)
    some, folds = table.iloc[rows], folds_of(said.case.specimen)[0][rows]
    wanted = cv_error(LinearRegression(), some[["x", "z"]], some.y, folds)
    assert said["challengers"].statistics[KNN]["linear_cv_rmse"] == approx(wanted)
    assert "2,000 of the 5,000 rows" in said.text("challengers")


def test_shrinkage_matches_scikit_learn_fitted_to_the_rows_themselves(says):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(50, 25)) + 2 * rng.normal(size=(50, 1))
    y = x.mean(axis=1) + rng.normal(size=50)
    table = pd.DataFrame(x).add_prefix("x").assign(y=y)
    said = says(table, "y ~ .", challengers=["ridge", "lasso", "pcr", "pls"])
    found, folds = said["challengers"].statistics, folds_of(said.case.specimen)[0]

    def best(models):
        return min(cv_error(make_pipeline(StandardScaler(), *steps), x, y, folds) for steps in models)

    assert found["Ridge"]["cv_rmse"] == approx(
        best([Ridge(45 * a)] for a in np.geomspace(100, 1e-6, 33)[:16])
    )
    assert found["PCR"]["cv_rmse"] == approx(best([PCA(k), LinearRegression()] for k in range(1, 8)))
    assert found["PLS"]["cv_rmse"] == approx(best([PLSRegression(k)] for k in range(1, 5)))
    # The lasso's penalty is scaled by each fold's own spread of the response.
    lassos = ([Lasso(y.std() * a, max_iter=10_000)] for a in np.geomspace(1, 1e-4, 33)[:14])
    assert found["Lasso"]["cv_rmse"] == approx(best(lassos), rel=0.01)
    assert said["challengers"].answer.startswith("Yes")


def test_a_missing_extra_names_the_install_line(says, table, monkeypatch):
    monkeypatch.setattr(shrinkage, "find_spec", lambda name: None)
    with pytest.raises(AuditError, match=r"pip install 'regression-auditor\[challengers\]'"):
        audit(data=table, formula="y ~ x", challengers=["ridge"])
    assert "challengers" in says(table, "y ~ x") and "challengers" not in says(table, "y ~ x", challengers=[])


def test_a_true_weighted_line_is_not_beaten_by_its_neighbours():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=400), "w": rng.lognormal(0, 1.5, 400)})
    result = audit(
        data=table.assign(y=table.x + rng.normal(size=400) / table.w**0.5), formula="y ~ x", weights="w"
    )
    (section,) = (section for section in result.sections if section.key == "challengers")
    assert section.answer.startswith("No")
