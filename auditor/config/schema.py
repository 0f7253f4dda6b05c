"""The keys of a config and the values they take. Error messages here follow the name of the key."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from auditor.config.values import (
    ONE_OR_MORE,
    SCALAR,
    SWITCH,
    WORDS,
    CheckName,
    Day,
    Location,
    MissingCells,
    Number,
    Share,
    Text,
    any_case,
)

Format = Literal["html", "pdf", "json", "junit", "markdown"]
FailOn = Literal["fail", "warn", "never"]
CovarianceType = Literal["classical", "HC0", "HC1", "HC2", "HC3", "cluster", "HAC"]
Estimator = Literal["ols", "huber", "ar1"]
Challenger = Literal["knn", "ridge", "lasso", "pcr", "pls"]
Sign = Literal["positive", "negative"]
# What the rows are to a given model. "mixed" rows are not just its training rows, but may include them.
RowOrigin = Literal["training", "unknown", "mixed", "likely new", "new"]

Formats = Annotated[tuple[Annotated[Format, any_case(*get_args(Format), md="markdown")], ...], WORDS]


ALL_COLUMNS = "*"  # under `missing`


def missing_by_column(*settings: MissingCells) -> dict[str, tuple[str, ...]]:
    """Several settings of `missing` as one."""
    merged: dict[str, tuple[str, ...]] = {}
    for setting in filter(None, settings):
        for name, cells in (setting if isinstance(setting, dict) else {ALL_COLUMNS: setting}).items():
            merged[name] = tuple(dict.fromkeys([*merged.get(name, ()), *map(str.strip, cells)]))
    return merged


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, coerce_numbers_to_str=True, hide_input_in_errors=True
    )


class DataSpec(Strict):
    """Where a table is, and whatever the file itself cannot settle."""

    path: Location | None = Field(default=None, description="A file, folder or glob.")
    sheet: str | int | None = Field(default=None, description="The sheet of a workbook.")
    delimiter: Annotated[str, any_case(tab="\t", space=" ", **{"\\t": "\t"})] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: Text | None = None
    header_row: int | None = Field(default=None, ge=1, description="The row that holds the column names.")
    missing: MissingCells = Field(
        default=(), description="Cells that mean missing: a list, or lists by column."
    )
    date_format: Text | None = Field(default=None, description="As for strptime, such as %d/%m/%Y.")
    url: Text | None = Field(default=None, description="A SQLAlchemy URL. ${VAR} comes from the environment.")
    query: Text | None = None
    frame: SkipJsonSchema[Any] = Field(default=None, exclude=True, repr=False)

    @model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, str | os.PathLike | int | float):
            return {"path": value}
        if isinstance(value, list | tuple):
            raise ValueError("takes one source, not a list. For several files, name their folder or a glob.")
        return value if isinstance(value, Mapping | DataSpec) else {"frame": value}

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(source is not None for source in (self.path, self.url, self.frame)) != 1:
            raise ValueError("needs either 'path', or 'url' with 'query'.")
        if (self.url is None) != (self.query is None):
            raise ValueError("needs 'url' and 'query' together.")
        return self


class Covariance(Strict):
    """How standard errors are estimated."""

    type: Annotated[
        CovarianceType, any_case(*get_args(CovarianceType), nonrobust="classical", clustered="cluster")
    ] = "classical"
    lags: int | None = Field(default=None, ge=0, le=2000, description="For HAC.")

    @model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, value: Any) -> Any:
        return {"type": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _lags_need_hac(self) -> Self:
        if self.lags is not None and self.type != "HAC":
            raise ValueError("has 'lags', which only HAC uses. Add 'type: HAC' or remove 'lags'.")
        return self


class Exclusion(Strict):
    """Rows to leave out, by number or by `id`."""

    rows: Annotated[tuple[Annotated[int, Field(ge=1, lt=2**63), SCALAR], ...], WORDS] = ()
    ids: Annotated[tuple[Annotated[str | int | float, SCALAR], ...], ONE_OR_MORE] = ()
    reason: Text
    data_sha256: Text | None = Field(default=None, description="Refuse data with any other hash.")

    @model_validator(mode="after")
    def _names_rows(self) -> Self:
        if not self.rows and not self.ids:
            raise ValueError("needs 'rows' or 'ids'.")
        return self


class Holdout(Strict):
    """Rows kept out of the fit, to test it on."""

    last: Share | None = Field(default=None, description="The latest share of the rows.")
    fraction: Share | None = Field(default=None, description="A random share of the rows, or of the groups.")
    data: DataSpec | None = None

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if sum(kind is not None for kind in (self.last, self.fraction, self.data)) != 1:
            raise ValueError("needs exactly one of 'last', 'fraction' and 'data'.")
        return self


class Waiver(Strict):
    """Accepts a finding, so that it does not fail the gate."""

    check: CheckName
    reason: Text
    until: Day | None = Field(default=None, description="The last day on which it holds.")
    variables: Annotated[tuple[Text, ...], ONE_OR_MORE] = Field(
        default=(), description="Waive only for these."
    )


class DaskEngine(Strict):
    dask: Text = Field(description="The scheduler's address.")


class ReportOptions(Strict):
    dir: Location | None = Field(default=None, description="The output folder.")
    formats: Formats = ("html", "pdf", "json")
    template: Location | None = Field(
        default=None, description="A folder of templates that replace those built in."
    )
    paper: Annotated[Literal["A4", "Letter"], any_case("A4", "Letter")] = "A4"


class Config(Strict):
    """What to audit, and how. Paths are relative to the config file."""

    title: str | None = None
    purpose: str | None = None
    owner: str | None = None
    data: DataSpec
    missing: MissingCells = Field(default=(), description="As under `data`, for every table of the audit.")
    formula: Text | None = Field(default=None, description="As in R, such as log(y) ~ a * b + poly(c, 2).")
    where: Text | None = Field(default=None, description="The rows to keep.")
    weights: Text | None = Field(default=None, description="A column or expression: inverse variances.")
    order: Text | None = Field(default=None, description="The column that gives time order.")
    group: Text | None = Field(default=None, description="The column that gives clusters.")
    id: Text | None = Field(default=None, description="The column that labels rows.")
    covariance: Covariance = Field(default_factory=Covariance)
    estimator: Annotated[Estimator, any_case(*get_args(Estimator))] = "ols"
    exclude: Annotated[tuple[Exclusion, ...], ONE_OR_MORE] = ()
    predict: DataSpec | None = None
    holdout: Holdout | None = None
    frozen: Location | None = Field(default=None, description="A model.json to audit without refitting.")
    coefficients: dict[str, Number] | None = Field(default=None, description="Audit these without refitting.")
    expect: dict[str, Annotated[Sign, any_case(*get_args(Sign), **{"+": "positive", "-": "negative"})]] = {}
    baseline: Location | None = Field(default=None, description="An audit.json to compare with.")
    checks: dict[CheckName, Annotated[Literal["off"] | dict[str, Number], SWITCH]] = {}
    false_alarm_rate: Number = Field(default=0.02, gt=0, lt=0.5, description="For the audit as a whole.")
    waive: Annotated[tuple[Waiver, ...], ONE_OR_MORE] = ()
    require: Annotated[tuple[CheckName, ...], WORDS] = Field(
        default=(), description="These may not be skipped."
    )
    challengers: Annotated[tuple[Annotated[Challenger, any_case(*get_args(Challenger))], ...], WORDS] = (
        "knn",
    )
    fail_on: Annotated[FailOn, any_case(*get_args(FailOn), warning="warn")] = "fail"
    engine: Annotated[Literal["local"] | DaskEngine, any_case("local")] = "local"
    report: ReportOptions = Field(default_factory=ReportOptions)
    # Where relative paths start. Set by the reader, never by the user.
    folder: SkipJsonSchema[Path] = Field(default=Path(), exclude=True)
    # Set for a model that another library fitted, never by the user.
    row_origin: SkipJsonSchema[RowOrigin] = Field(default="new", exclude=True)

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        given = self.frozen is not None or self.coefficients is not None
        off = [name for name in self.require if self.checks.get(name) == "off"]
        conflicts = {
            "has no 'formula'. Add one, such as 'formula: y ~ x + z', or name a 'frozen' model.": (
                self.formula is None and self.frozen is None
            ),
            "has both 'frozen' and 'coefficients'. Keep one.": (
                self.frozen is not None and self.coefficients is not None
            ),
            "has no values under 'coefficients'. List them or remove the key.": self.coefficients == {},
            "has 'holdout', but a frozen model is not fitted, so all rows already test it. Remove it.": (
                given and self.holdout is not None
            ),
            "has 'covariance: cluster' but no 'group'. Name the column of clusters as 'group'.": (
                self.covariance.type == "cluster" and self.group is None and self.frozen is None
            ),
            "excludes rows by 'ids' but has no 'id'. Name the column that holds them as 'id'.": (
                self.id is None and any(exclusion.ids for exclusion in self.exclude)
            ),
            "names one column as both 'order' and 'group'. Keep one.": (
                self.order is not None and self.order == self.group
            ),
            f"turns off {', '.join(off)} under 'checks' but lists it under 'require'. Keep one.": bool(off),
        }
        for message, found in conflicts.items():
            if found:
                raise ValueError(message)
        return self

    def changed(self, changes: Mapping[str, Any]) -> "Config":
        """A validated copy with these keys replaced. It keeps the folder and any data frames."""
        return Config.model_validate({key: getattr(self, key) for key in self.model_fields_set} | {**changes})

    @property
    def holds_out_groups(self) -> bool:
        return bool(self.group and self.holdout and self.holdout.fraction)

    def to_read(self, source: DataSpec) -> DataSpec:
        """What means missing in the data means so in every table."""
        missing = missing_by_column(self.missing, self.data.missing, source.missing)
        return source.model_copy(update={"missing": missing})

    def sources(self) -> list[DataSpec]:
        """Every table that the audit reads."""
        specs = (self.data, self.predict, self.holdout.data if self.holdout else None)
        return [spec for spec in specs if spec is not None]
