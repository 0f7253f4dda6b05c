"""The auditor from Python."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from auditor.api.job import Job, Overrides
from auditor.api.result import Result, audited, warn_of_missing_pdf
from auditor.api.tables import config_of
from auditor.errors import AuditError

__all__ = ["Result", "audit", "run"]


def audit(*, model: Any = None, response: Any = None, new_rows: bool | None = None, **config: Any) -> Result:
    """Audit a model and write nothing.

    Takes any config key. `data`, `predict` and a holdout's `data` may be tables in memory, and paths start
    at the working directory. `model` is a statsmodels OLS or WLS result, or a scikit-learn linear model
    with `data` and `response`. `new_rows` says whether those rows were all kept out of its training.
    """
    if model is not None:
        from auditor.api.fitted import audit_fitted

        return audit_fitted(model, response, new_rows, config)
    if response is not None:
        raise AuditError("'response' goes with a scikit-learn 'model'. Otherwise name it in the formula.")
    if new_rows is not None:
        raise AuditError("'new_rows' goes with a scikit-learn 'model'. Otherwise use 'holdout' or 'frozen'.")
    return audited(config_of(config))


def run(
    config: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    data: str | os.PathLike[str] | None = None,
    formats: str | Sequence[str] | None = None,
    fail_on: str | None = None,
) -> Result:
    """Audit a config file and write its outputs, as `audit run` does. See `result.gate` for the verdict."""
    if not isinstance(config, str | os.PathLike):
        raise AuditError("auditor.run takes the path of a config. Pass config keys to auditor.audit.")
    job = Job.prepared(Path(config), Overrides(data, formats, fail_on))
    result, saved = job.run(Path(out) if out is not None else job.folder)
    warn_of_missing_pdf(saved)
    return result
