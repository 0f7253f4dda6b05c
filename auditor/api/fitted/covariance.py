"""A statsmodels result's covariance as config keys, and the proof that they give its standard errors."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from auditor.errors import AuditError
from auditor.fit.covariance import FULL_LEVERAGE
from auditor.results import ModelSummary
from auditor.wording import counted, percent

_PLAIN = {"nonrobust": "classical", **{f"hc{power}": f"HC{power}" for power in range(4)}}
# Relative. statsmodels loses digits with the square of the condition number, so the slack grows with it.
_LEAST_SLACK, _MOST_SLACK = 1e-6, 1e-3


@dataclass(frozen=True)
class CarriedCovariance:
    result: Any
    setting: Any  # of `covariance`
    groups: Any = None  # each row's cluster or series, if it has them

    @classmethod
    def of(cls, result: Any) -> "CarriedCovariance":
        kind, options = _kind(result), getattr(result, "cov_kwds", {})
        if kind in _PLAIN:
            return cls(result, _PLAIN[kind])
        if kind == "cluster":
            if (groups := np.squeeze(np.asarray(options["groups"]))).ndim > 1:
                raise _no_equal("clustering by two sets of groups")
            return cls(result, "cluster", groups)
        if kind not in ("hac", "hac-panel"):
            raise _no_equal(f"cov_type='{result.cov_type}'")
        if (lags := options["maxlags"]) is None:
            lags = 4 * (result.nobs / 100) ** (2 / 9)  # statsmodels' own rule
        kernel = options["weights_func"]
        if not np.allclose(kernel(lags := int(lags)), 1 - np.arange(lags + 1) / (lags + 1)):
            raise _no_equal(f"kernel, {getattr(kernel, '__name__', kernel)},")
        return cls(result, {"type": "HAC", "lags": lags}, _series(options) if kind == "hac-panel" else None)

    def verify(self, audited: ModelSummary, keys: Mapping[str, Any]) -> None:
        """`keys` are the user's own. An exact fit has no standard errors to compare."""
        found = [c.se or 0.0 for c in audited.coefficients if c.estimate is not None]
        if not any(found):
            return
        with np.errstate(all="ignore"):
            # Names and order differ between libraries, so the errors are matched by size.
            gap = float(np.max(np.abs(np.sort(found) / np.sort(np.asarray(self.result.bse)) - 1)))
        rounding = np.finfo(float).eps * self.result.condition_number**2
        if gap <= min(_LEAST_SLACK + rounding, _MOST_SLACK):
            return
        causes = " ".join(self._causes(keys)) or (
            "No option explains it: the result was changed after the fit, or statsmodels lost digits to "
            "columns that are nearly collinear."
        )
        size = f" by up to {percent(gap)}" if np.isfinite(gap) else ""
        raise AuditError(
            f"The standard errors here ({audited.covariance}) differ from the model's own{size}. {causes} "
            f"To audit it with the errors computed here, pass {self._as_keys(keys)}."
        )

    def _as_keys(self, keys: Mapping[str, Any]) -> str:
        needs_group = self.groups is not None and "group" not in keys
        return f"covariance={self.setting!r}" + " and name the column of groups as 'group'" * needs_group

    def _causes(self, keys: Mapping[str, Any]) -> Iterator[str]:
        kind, options, model = _kind(self.result), self.result.cov_kwds, self.result.model
        serial, corrected = kind in ("hac", "hac-panel"), options.get("use_correction")
        if serial and corrected:
            yield f"HAC has no use_correction={corrected!r} here: fit the model with use_correction=False."
        if kind == "cluster" and not corrected:
            yield "Cluster errors have no use_correction=False here: fit the model with use_correction=True."
        if idle := int(np.sum(np.asarray(model.weights) == 0)):
            yield f"statsmodels counts {counted(idle, 'row')} of zero weight: leave those out of the fit."
        if serial and "order" in keys:
            yield (
                "With 'order', lags are steps in time, where statsmodels counts rows as they stand: fit the "
                "model to rows in time order without gaps, or remove 'order'."
            )
        if "group" in keys and (serial or kind == "cluster"):
            yield "Unless 'group' divides the rows just as the model's covariance does, remove it."
        if kind.startswith("hc") and _leverages(model).max() > FULL_LEVERAGE:
            yield (
                "A row of leverage 1, such as the only one of its level, has no residual, and statsmodels "
                "takes it to be free of error: leave it out of the fit."
            )


def _kind(result: Any) -> str:
    return str(getattr(result, "cov_type", "nonrobust")).lower()


def _no_equal(what: str) -> AuditError:
    return AuditError(
        f"The model's {what} has no equal here. Set 'covariance' to classical, HC0 to HC3, cluster (one-way) "
        "or HAC (Bartlett), to audit it with those standard errors instead."
    )


def _series(options: Mapping[str, Any]) -> Any:
    """statsmodels starts a new one wherever the group changes, or else wherever time steps back."""
    labels = np.asarray(options["time"] if options["groups"] is None else options["groups"])
    starts = labels[1:] < labels[:-1] if options["groups"] is None else labels[1:] != labels[:-1]
    return np.cumsum([True, *starts])


def _leverages(model: Any) -> Any:
    return np.sum(np.linalg.qr(model.wexog).Q ** 2, axis=1)
