"""Ridge, lasso, PCR and PLS from scikit-learn, cross-validated along their whole paths.

All four depend on the training rows only through their inner products. So each fold is fitted to a few
stand-in rows with the same inner products, which serves weights and any number of rows alike.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from auditor.analyses.validation import Validation
from auditor.arrays import Floats
from auditor.errors import AuditError
from auditor.wording import listed

_RIDGE_PENALTIES = np.geomspace(100, 1e-6, 33)
_LASSO_PENALTIES = np.geomspace(1, 1e-4, 33)
_MOST_PLS_COMPONENTS = 30


def _ridge(x: Floats, y: Floats) -> Floats:
    from sklearn.linear_model import Ridge

    copies = np.tile(y[:, None], len(_RIDGE_PENALTIES))
    return np.asarray(
        Ridge(_RIDGE_PENALTIES * len(x), fit_intercept=False, solver="svd").fit(x, copies).coef_
    )


def _lasso(x: Floats, y: Floats) -> Floats:
    from sklearn.linear_model import lasso_path

    return np.asarray(lasso_path(x, y, alphas=_LASSO_PENALTIES, tol=1e-6, max_iter=2000)[1].T)


def _pcr(x: Floats, y: Floats) -> Floats:
    from sklearn.decomposition import PCA

    pca = PCA(svd_solver="full").fit(x)
    squares = pca.singular_values_**2
    effects = y @ x @ pca.components_.T / np.where(squares > 1e-10 * squares[0], squares, np.inf)
    return np.cumsum(pca.components_ * effects[:, None], axis=0)


def _pls(x: Floats, y: Floats) -> Floats:
    from sklearn.cross_decomposition import PLSRegression

    most = min(x.shape[1], _MOST_PLS_COMPONENTS)
    if np.abs(y @ x).max() < 1e-12 * len(x):  # as when the fold took the only rows that vary
        return np.zeros((most, x.shape[1]))
    pls = PLSRegression(max(min(most, int(np.linalg.matrix_rank(x.T @ x, rtol=1e-10))), 1), scale=False).fit(
        x, y
    )
    path = np.cumsum(pls.x_rotations_.T * pls.y_loadings_.T, axis=0)
    return np.asarray(path[np.minimum(np.arange(most), len(path) - 1)])


@dataclass(frozen=True)
class Method:
    title: str
    path: Callable[[Floats, Floats], Floats]  # coefficients, one row a setting, the simplest model first
    penalties: Floats | None = None  # else the setting is a number of components


METHODS = {
    "ridge": Method("Ridge", _ridge, _RIDGE_PENALTIES),
    "lasso": Method("Lasso", _lasso, _LASSO_PENALTIES),
    "pcr": Method("PCR", _pcr),
    "pls": Method("PLS", _pls),
}


def require_scikit_learn(challengers: Sequence[str]) -> None:
    if (wanted := [name for name in challengers if name in METHODS]) and not find_spec("sklearn"):
        raise AuditError(
            f"`challengers` asks for {listed(wanted)}, which needs scikit-learn. "
            "Install it with: pip install 'regression-auditor[challengers]'"
        )


def shrinkage_errors(validation: Validation, names: Sequence[str]) -> Iterator[tuple[Method, int, Floats]]:
    """For each method, its best setting and each row's cross-validated error under that setting."""
    specimen, folds, weights = validation.specimen, validation.folds, validation.weights
    encoding = specimen.fit.encoding
    data = np.vstack(
        [encoding.matrix(specimen.sample.frame)[int(encoding.formula.intercept) :], validation.target]
    )
    data -= data.mean(axis=1, keepdims=True)
    trainings = [(folds == fold, *_training(data, weights * (folds != fold))) for fold in np.unique(folds)]
    for method in (METHODS[name] for name in names):
        paths, losses = [], []
        for out, means, scales, rows in trainings:
            with (
                warnings.catch_warnings()
            ):  # a path's far end need not converge, nor have anything left to fit
                warnings.simplefilter("ignore")
                path = method.path(rows[:, :-1], rows[:, -1]) * scales[-1] / scales[:-1]
            paths.append(np.column_stack([-path, np.ones(len(path))]))
            losses.append(
                (paths[-1] @ (data[:, out] - means[:, None])) ** 2 @ (weights * validation.scored)[out]
            )
        best, errors = int(np.nanargmin(np.sum(losses, axis=0))), np.empty(len(folds))
        for (out, means, _, _), path in zip(trainings, paths, strict=True):
            errors[out] = path[best] @ (data[:, out] - means[:, None])
        yield method, best, errors


def _training(data: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Means, standard deviations, and stand-in rows of mean 0 that have the training rows' correlations."""
    shares = weights / weights.sum()
    means = data @ shares
    scaled = (data - means[:, None]) * np.sqrt(shares)
    gram = scaled @ scaled.T
    scales = np.sqrt(gram.diagonal())
    varies = scales > 1e-12 * np.abs(means)
    scales = np.where(varies, scales, 1)
    values, vectors = np.linalg.eigh(gram / np.outer(scales, scales) * np.outer(varies, varies))
    root = (vectors * np.sqrt(np.maximum(values, 0) * len(values))).T
    return means, scales, np.vstack([root, -root])
