"""Audits a model that another library fitted. The audited coefficients are always that model's own."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from auditor.api.fitted.from_sklearn import sklearn_model
from auditor.api.fitted.from_statsmodels import statsmodels_model
from auditor.api.fitted.linear import LinearModel
from auditor.api.fitted.origin import origin_of
from auditor.api.result import Result, audited
from auditor.api.tables import config_of
from auditor.config.schema import Config, RowOrigin
from auditor.errors import AuditError
from auditor.wording import listed

_SET_BY_THE_MODEL = ("formula", "frozen", "coefficients", "estimator", "holdout")


def audit_fitted(model: Any, response: Any, new_rows: bool | None, keys: Mapping[str, Any]) -> Result:
    keys = {key: value for key, value in keys.items() if value is not None}
    if clashes := [f"'{key}'" for key in _SET_BY_THE_MODEL if key in keys]:
        raise AuditError(f"'model' is fitted already, so {listed(clashes)} cannot go with it. Keep one.")
    linear = _described(model, response, new_rows, keys)
    plain = {**keys, **linear.keys, "data": linear.table, "formula": linear.formula}
    given = config_of(plain | {"coefficients": linear.coefficients})
    origin = _origin(linear, given, new_rows)

    if linear.least_squares and origin in ("training", "unknown") and (result := _refitted(linear, plain)):
        if linear.covariance:
            linear.covariance.verify(result.model, keys)
        return result
    # Penalised, fitted to other rows, or one of many equal solutions: score it as it stands.
    result = audited(given.model_copy(update={"row_origin": origin}))
    if not _reproduces(result, linear):
        raise AuditError(
            "The model's own coefficients cannot be audited on this data. Check that its columns are the "
            "numbers that the model was fitted to."
        )
    return result


def _origin(linear: LinearModel, given: Config, new_rows: bool | None) -> RowOrigin:
    if new_rows is not None and not isinstance(new_rows, bool | np.bool_):
        raise AuditError("'new_rows' must be True or False. The rows themselves go in 'data'.")
    found = origin_of(linear.traces, given) if linear.traces else "training"
    if found == "training" and new_rows:
        raise AuditError(
            "'new_rows' is True, but the model was fitted to these rows: its errors on them balance "
            "exactly. Pass rows that it has not seen, or remove 'new_rows'."
        )
    return found if new_rows is None or found == "training" else "new" if new_rows else "unknown"


def _refitted(linear: LinearModel, plain: dict[str, Any]) -> Result | None:
    """The audit of a fit that gives the model's coefficients again."""
    # The user's formula comes first: its terms tell the checks which columns belong together.
    if linear.as_written is not None:
        with suppress(AuditError):
            result = audited(config_of(plain | linear.as_written))
            if _reproduces(result, linear):
                return result
    result = audited(config_of(plain))
    return result if _reproduces(result, linear) else None


def _described(model: Any, response: Any, new_rows: bool | None, keys: Mapping[str, Any]) -> LinearModel:
    libraries = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    if "statsmodels" in libraries:
        if response is not None:
            raise AuditError("A statsmodels result holds its own response. Remove 'response'.")
        if new_rows is not None:
            raise AuditError("A statsmodels result holds its own training rows. Remove 'new_rows'.")
        return statsmodels_model(model, keys)
    if "sklearn" in libraries:
        return sklearn_model(model, response, keys)
    raise AuditError(
        f"'model' is a {type(model).__name__}. Pass a fitted statsmodels OLS or WLS result or a scikit-learn "
        "linear model. For a model.json use 'frozen'; for any other linear model, 'coefficients'."
    )


def _reproduces(result: Result, linear: LinearModel) -> bool:
    """Names and order differ between libraries, so the estimates are matched by size."""
    fitted = sorted((c.estimate, c.se or 0) for c in result.model.coefficients if c.estimate is not None)
    own = np.sort(list(linear.coefficients.values()))
    if len(fitted) != len(own):
        return False
    estimates, errors = np.transpose(fitted)
    slack = 1e-3 * errors + 1e-9 * np.abs(own) + 1e-14 * np.abs(own).max()
    return bool(np.all(np.abs(estimates - own) <= slack))
