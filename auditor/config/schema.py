"""The keys of a config and the values they take."""

from datetime import date
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

Format = Literal["html", "pdf", "json", "junit", "markdown"]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class DataSpec(Strict):
    """Where a table is, and whatever the file itself cannot settle."""

    path: str | None = None
    sheet: str | int | None = None
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header_row: int | None = Field(None, ge=1)
    missing: tuple[str, ...] = ()
    date_format: str | None = None
    url: str | None = None
    query: str | None = None
    frame: Any = Field(None, exclude=True, repr=False)

    @model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, str | Path):
            return {"path": str(value)}
        return value if isinstance(value, dict | DataSpec) else {"frame": value}


class Covariance(Strict):
    type: Literal["classical", "HC0", "HC1", "HC2", "HC3", "cluster", "HAC"] = "classical"
    lags: int | None = Field(None, ge=0, le=2000)

    @model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, value: Any) -> Any:
        return {"type": value} if isinstance(value, str) else value


class Exclusion(Strict):
    rows: tuple[int, ...] = ()
    ids: tuple[str | int | float, ...] = ()
    reason: str
    data_sha256: str | None = None


class Holdout(Strict):
    last: float | None = Field(None, gt=0, lt=1)
    fraction: float | None = Field(None, gt=0, lt=1)
    data: DataSpec | None = None


class Waiver(Strict):
    check: str
    reason: str
    until: date | None = None
    variables: tuple[str, ...] = ()


class DaskEngine(Strict):
    dask: str


class ReportOptions(Strict):
    dir: str | None = None
    formats: tuple[Format, ...] = ("html", "pdf", "json")
    template: str | None = None
    paper: Literal["A4", "Letter"] = "A4"


class Config(Strict):
    title: str | None = None
    purpose: str | None = None
    owner: str | None = None
    data: DataSpec
    formula: str | None = None
    where: str | None = None
    weights: str | None = None
    order: str | None = None
    group: str | None = None
    id: str | None = None
    covariance: Covariance = Field(default_factory=Covariance)
    estimator: Literal["ols", "huber", "ar1"] = "ols"
    exclude: tuple[Exclusion, ...] = ()
    predict: DataSpec | None = None
    holdout: Holdout | None = None
    frozen: str | None = None
    coefficients: dict[str, float] | None = None
    expect: dict[str, Literal["positive", "negative"]] = {}
    baseline: str | None = None
    checks: dict[str, Literal["off"] | dict[str, float]] = {}
    false_alarm_rate: float = Field(0.025, gt=0, lt=0.5)
    waive: tuple[Waiver, ...] = ()
    require: tuple[str, ...] = ()
    challengers: tuple[Literal["knn", "ridge", "lasso", "pcr", "pls"], ...] = ("knn",)
    fail_on: Literal["fail", "warn", "never"] = "fail"
    engine: Literal["local"] | DaskEngine = "local"
    report: ReportOptions = Field(default_factory=ReportOptions)
    # Where relative paths start. Set by the reader, never by the user.
    folder: Path = Field(Path(), exclude=True)
