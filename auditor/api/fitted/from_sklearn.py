"""A scikit-learn linear model, alone or after a StandardScaler, with the data to audit it on."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from auditor.api.fitted.linear import LinearModel, quoted, unused
from auditor.api.fitted.origin import EXACT, Traces
from auditor.api.tables import as_pandas, is_file_or_query
from auditor.arrays import Floats
from auditor.errors import AuditError, suggestion

# Every other subclass of scikit-learn's LinearModel minimises squared errors, with or without a penalty.
_ROBUST_LOSS = {"HuberRegressor", "LinearSVR", "QuantileRegressor", "TheilSenRegressor"}
# A column may hold weights, variances or standard deviations.
_WEIGHT_FORMS = {"{}": 1, "1 / {}": -1, "1 / {}^2": -2}


def sklearn_model(model: Any, response: Any, keys: Mapping[str, Any]) -> LinearModel:
    *scalers, last = [step for _, step in getattr(model, "steps", [("", model)])]
    slopes, intercept = _coefficients(model, scalers, last)
    if "data" not in keys or response is None:
        raise AuditError("A scikit-learn model holds no data. Pass 'data', and its 'response' column's name.")
    names = [str(name) for name in getattr(model, "feature_names_in_", ())]
    if names and isinstance(response, str) and is_file_or_query(keys["data"]):
        table = keys["data"]
    else:
        table, response = _table(keys["data"], response)
        roles = {response, *(keys.get(key) for key in ("id", "order", "group", "weights"))}
        names = names or _unnamed_features(table, roles, response, len(slopes))
        # scikit-learn reads every feature as a number, a flag or a numbered category too.
        table = table.astype({name: float for name in names if _is_coded(table.dtypes.get(name))})
    traces = _traces(scalers, last)
    linear = LinearModel(
        table=table,
        response=response,
        slopes=dict(zip(names, slopes.tolist(), strict=True)),
        intercept=intercept if intercept or getattr(last, "fit_intercept", True) else None,
        least_squares=type(last).__name__ == "LinearRegression",
        keys={"estimator": "huber"} if _is_a(last, _ROBUST_LOSS) else {},
        traces=traces,
    )
    weights = None if "weights" in keys or is_file_or_query(table) else _sample_weights(linear, traces)
    return replace(linear, keys={**linear.keys, "weights": weights}) if weights else linear


def _is_a(model: Any, names: set[str]) -> bool:
    return any(kind.__name__ in names for kind in type(model).__mro__)


def _traces(scalers: list[Any], last: Any) -> Traces:
    squared = _is_a(last, {"LinearModel"}) and not _is_a(last, _ROBUST_LOSS)
    traces = Traces(
        centred=squared and getattr(last, "fit_intercept", True),
        orthogonal=type(last).__name__ == "LinearRegression" and not last.positive,
    )
    if not scalers:
        return replace(traces, singular_values=getattr(last, "singular_", None))
    return replace(traces, means=scalers[0].mean_, count=float(np.max(scalers[0].n_samples_seen_)))


def _sample_weights(linear: LinearModel, traces: Traces) -> str | None:
    """The model does not keep them, but they are the weights under which its residuals balance."""
    numbers = linear.table.select_dtypes(["number", "bool"])
    if not numbers.columns.is_unique or not {linear.response, *linear.slopes} <= set(numbers.columns):
        return None
    numbers = numbers.dropna(subset=[linear.response, *linear.slopes])
    columns = {name: values.to_numpy(float, na_value=np.nan) for name, values in numbers.items()}
    ones, features = np.ones(len(numbers)), [columns[name] for name in linear.slopes]
    if not (against := [ones] * traces.centred + features * traces.orthogonal):
        return None
    with np.errstate(all="ignore"):
        fitted = np.dot(list(linear.slopes.values()), features) + (linear.intercept or 0)
        residuals = columns[linear.response] - fitted

        def balance(weights: Floats) -> bool:
            products = (weights * residuals * values for values in against)
            return bool(np.all(weights >= 0) and np.any(weights * residuals)) and all(
                terms.sum() ** 2 <= EXACT * (terms @ terms) < np.inf for terms in products
            )

        if balance(ones):
            return None
        for form, power in _WEIGHT_FORMS.items():
            for name, values in columns.items():
                if balance(values**power):
                    return form.format(quoted(name))
    return None


def _coefficients(model: Any, scalers: list[Any], last: Any) -> tuple[Floats, float]:
    """On the scale of the model's inputs, and checked against its own predictions."""
    name = type(last).__name__
    refusal = AuditError(
        f"'model' ({name}) is not a fitted linear regression of one response. Pass one such as "
        "LinearRegression, Ridge or Lasso after .fit(), alone or in a pipeline after a StandardScaler."
    )
    coef = getattr(last, "coef_", None)
    if others := [type(step).__name__ for step in scalers if type(step).__name__ != "StandardScaler"]:
        raise AuditError(
            f"The pipeline's {others[0]} step cannot be undone; only StandardScaler can. "
            "Pass the last step as 'model', with the transformed columns as 'data'."
        )
    if coef is None or hasattr(last, "classes_"):
        raise refusal
    if np.size(coef) != last.n_features_in_:
        raise refusal
    slopes, intercept = np.ravel(coef).astype(float), float(np.ravel(getattr(last, "intercept_", 0))[0])
    for scaler in reversed(scalers):
        slopes = slopes / scaler.scale_ if scaler.with_std else slopes
        intercept -= float(slopes @ scaler.mean_) if scaler.with_mean else 0
    probe = np.random.default_rng(0).normal(size=(8, len(slopes)))
    with warnings.catch_warnings(action="ignore"):
        predicted = np.ravel(model.predict(probe))
    size = abs(intercept) + np.abs(slopes).sum()
    if not np.allclose(predicted, probe @ slopes + intercept, rtol=0, atol=1e-5 * size):
        raise refusal
    return slopes, intercept


def _table(data: Any, response: Any) -> tuple[Any, str]:
    if is_file_or_query(data):
        raise AuditError("Pass 'data' as a data frame: the model or the response has no column names.")
    table = as_pandas(data).rename(columns=lambda name: f"x{name}" if isinstance(name, int) else str(name))
    if isinstance(response, str):
        if response not in table.columns:
            raise AuditError(f"'data' has no column '{response}'. {suggestion(response, table.columns)}")
        return table, response
    values = np.squeeze(np.asarray(response))
    if values.shape != (len(table),):
        raise AuditError("'response' must be a column's name, or one value for each row of 'data'.")
    name = str(getattr(response, "name", None) or "y")
    if name in table.columns and np.array_equal(table[name], values):
        return table, name
    name = unused(name, table.columns)
    return pd.concat([table, pd.Series(values, table.index, name=name)], axis=1), name


def _unnamed_features(table: Any, roles: set[Any], response: str, count: int) -> list[str]:
    for left_out in (roles, {response}):
        if len(names := [name for name in table.columns if name not in left_out]) == count:
            return names
    raise AuditError(
        f"The model was fitted to {count} unnamed columns. Pass 'data' with just those, in the same order, "
        "and the response; or fit it to a data frame."
    )


def _is_coded(dtype: Any) -> bool:
    levels = getattr(dtype, "categories", None)
    return bool(pd.api.types.is_bool_dtype(dtype) or (levels is not None and levels.dtype.kind in "biuf"))
