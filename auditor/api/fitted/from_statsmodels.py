"""A statsmodels OLS or WLS result: its rows, design, weights and covariance."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from auditor.api.fitted.covariance import CarriedCovariance
from auditor.api.fitted.linear import LinearModel, quoted, unused
from auditor.api.fitted.python_formula import translated
from auditor.api.tables import as_pandas, is_file_or_query
from auditor.errors import AuditError
from auditor.wording import listed


def statsmodels_model(result: Any, keys: Mapping[str, Any]) -> LinearModel:
    model = _checked(result, keys)
    # Rows that statsmodels dropped come back as gaps, so that row numbers are the user's own.
    dropped = list(getattr(model.data, "missing_row_idx", None) or ())
    size = len(model.endog) + len(dropped)
    used = np.delete(np.arange(size), dropped)

    def column(values: Any) -> Any:
        return pd.Series(np.asarray(values), used).reindex(range(size))

    ones = next((j for j, values in enumerate(model.exog.T) if np.all(values == 1)), None)
    estimates = np.asarray(result.params, float)
    response = unused(model.endog_names, ())
    design, slopes = {response: column(model.endog)}, {}
    for j, name in enumerate(model.exog_names):
        if j != ones:
            name = unused(name, design)
            design[name], slopes[name] = column(model.exog[:, j]), float(estimates[j])

    own = getattr(model.data, "frame", None)
    frame = {} if own is None else _columns(as_pandas(own), size)
    frame = _with_extra_columns(frame, design, keys.get("data"), size)
    settings: dict[str, Any] = {}

    def attached(name: str, values: Any) -> str:
        """The name of the column that holds these values, added if there is none."""
        for known, other in frame.items():
            if np.array_equal(other.to_numpy()[used], values):
                return known
        name = unused(name, {**frame, **design})
        frame[name] = column(values)
        return name

    if np.any(model.weights != 1):
        settings["weights"] = quoted(attached("weights", np.broadcast_to(model.weights, len(used))))
    covariance = None if "covariance" in keys else CarriedCovariance.of(result)
    if covariance:
        settings["covariance"] = covariance.setting
        if covariance.groups is not None and "group" not in keys:
            settings["group"] = attached("cluster", covariance.groups)

    formula = translated(model.data) if isinstance(own, pd.DataFrame) else None
    return LinearModel(
        table=pd.DataFrame(frame | design),
        response=response,
        slopes=slopes,
        intercept=None if ones is None else float(estimates[ones]),
        least_squares=hasattr(result, "cov_type"),
        keys=settings,
        as_written={"data": pd.DataFrame(frame), "formula": formula} if formula else None,
        covariance=covariance,
    )


def _checked(result: Any, keys: Mapping[str, Any]) -> Any:
    model = getattr(result, "model", None)
    if model is None or not hasattr(result, "params"):
        raise AuditError(f"'model' is a {type(result).__name__} that is not fitted. Pass its .fit().")
    if type(model).__name__ not in ("OLS", "WLS"):
        raise AuditError(
            f"'model' is a statsmodels {type(model).__name__}, and only OLS and WLS can be audited. "
            "For a robust or AR(1) fit, pass 'data' and 'formula' with estimator='huber' or 'ar1'."
        )
    if model.exog is None or model.endog is None:
        raise AuditError("The model's data was removed (remove_data). Fit it again.")
    if model.endog.ndim != 1:
        raise AuditError("The model has several responses, or one that is text. Fit one numeric response.")
    if clashes := [f"'{key}'" for key in ("where", "exclude", "weights") if key in keys]:
        raise AuditError(
            f"A statsmodels result has its own rows and weights, so {listed(clashes)} cannot go with it. "
            "Fit it again, or pass 'data' and 'formula' in place of 'model'."
        )
    return model


def _columns(table: Any, size: int) -> dict[str, Any]:
    if len(table) != size:
        raise AuditError(
            f"The data has {len(table):,} rows, but the model was fitted to {size:,}. Here 'data' only adds "
            "columns to the model's own rows. To score new rows, save the audit and pass its model.json "
            "as 'frozen'."
        )
    # A named index often holds the time or the id.
    levels = {n: table.index.get_level_values(n).to_series() for n in table.index.names if n is not None}
    return {
        str(name): values.reset_index(drop=True) for name, values in (levels | dict(table.items())).items()
    }


def _with_extra_columns(
    frame: dict[str, Any], design: dict[str, Any], data: Any, size: int
) -> dict[str, Any]:
    if data is None:
        return frame
    if is_file_or_query(data):
        raise AuditError("With a statsmodels result, 'data' is a data frame of the rows it was fitted to.")
    extra = _columns(as_pandas(data), size)
    for name, own in (design | frame).items():
        present = own.notna()
        if name in extra and not np.array_equal(own[present].to_numpy(), extra[name][present].to_numpy()):
            raise AuditError(
                f"Column '{name}' of 'data' differs from what the model was fitted to. Pass the same rows in "
                "the same order. To score new rows, save the audit and pass its model.json as 'frozen'."
            )
    return extra | frame
