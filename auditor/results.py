"""The record of an audit. Every output format renders this and nothing else."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal

from auditor.plots import Plot

SCHEMA_VERSION = 1

Status = Literal["pass", "note", "warn", "fail", "skipped"]
SEVERITY: dict[Status, int] = {"skipped": 0, "pass": 1, "note": 2, "warn": 3, "fail": 4}

# What a model is used for: reading coefficients; intervals and p-values; prediction.
Use = Literal["coefficients", "inference", "prediction"]
ALL_USES: tuple[Use, ...] = ("coefficients", "inference", "prediction")

Cell = str | int | float | None
CellKind = Literal["text", "code", "number", "count", "row", "percent", "p"]

# Marks a field that stays out of audit.json.
UNSTORED = {"stored": False}


@dataclass(frozen=True)
class Table:
    """Rows are ranked, most important first, so that a report may cut the table short."""

    title: str
    columns: tuple[tuple[str, CellKind], ...]
    rows: tuple[tuple[Cell, ...], ...]
    note: str = ""


@dataclass(frozen=True)
class Coefficient:
    """An aliased coefficient has a name and nothing else."""

    name: str
    estimate: float | None = None
    se: float | None = None
    t: float | None = None
    p: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None


@dataclass(frozen=True)
class TermTest:
    name: str
    df: int
    f: float | None
    p: float | None


@dataclass(frozen=True)
class ModelSummary:
    formula: str
    response: str
    estimator: str
    covariance: str
    n: int
    df_resid: int
    rse: float | None
    rse_share: float | None  # of the mean response; None where that mean is no yardstick
    r2: float | None
    adj_r2: float | None
    f: float | None
    f_p: float | None
    aic: float | None
    bic: float | None
    aliased: tuple[str, ...]
    coefficients: tuple[Coefficient, ...]
    terms: tuple[TermTest, ...]
    weights: str | None = None
    rho: float | None = None  # of the AR(1) estimator
    frozen: bool = False  # scored as it was given, not refitted


@dataclass(frozen=True)
class RowsLeftOut:
    reason: str
    count: int
    column: str | None = None


@dataclass(frozen=True)
class Assumption:
    """Something that reading took for granted, as a sentence."""

    text: str
    changes_rows: bool = False  # which rows are fitted, or their order: a reader must not miss it

    def within(self, place: str) -> "Assumption":
        return Assumption(f"In {place}: {self.text[:1].lower()}{self.text[1:]}", self.changes_rows)


@dataclass(frozen=True)
class DataSummary:
    source: str  # never holds a password
    sha256: str
    rows_read: int
    rows_used: int
    left_out: tuple[RowsLeftOut, ...]  # each row counts once, under the first reason that applies
    assumptions: tuple[str, ...]  # what was assumed while reading
    sample_rows: int | None = None  # the rows that searches ran on, where that is not all of them
    notices: tuple[str, ...] = field(default=(), metadata=UNSTORED)  # the assumptions that change rows


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    summary: str  # one plain sentence: what we saw
    title: str = ""
    explained_by: str | None = None
    waived: bool = False
    waiver: str | None = None  # the waiver that applies, or why one no longer does
    variables: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()
    statistics: Mapping[str, Any] = field(default_factory=dict)
    consequences: tuple[str, ...] = ()  # why it matters for this model
    advice: tuple[str, ...] = ()  # what to do that is not a config change
    harms: tuple[Use, ...] = ()
    # Those of `harms` for which even a failing model still serves, with care.
    tolerable: tuple[Use, ...] = field(default=(), metadata=UNSTORED)
    size: float = 0.0  # the harm as a multiple of the `warn` threshold; ranks findings of one status
    sampled: bool = False  # the verdict rests on the sample
    weak: bool = False  # a pass on so few rows that it shows little
    applicable: bool = True  # False: skipped because this model cannot have the fault, so nothing is unknown
    tables: tuple[Table, ...] = ()
    plots: tuple[Plot, ...] = field(default=(), metadata=UNSTORED)  # most telling first
    method: str = field(default="", metadata=UNSTORED)  # the check's page: paragraphs and thresholds

    @property
    def flagged(self) -> bool:
        return self.status in ("warn", "fail")

    @property
    def ruled_out(self) -> set[Use]:
        """The uses that the model cannot be trusted for."""
        return set(self.harms or ALL_USES) - set(self.tolerable) if self.status == "fail" else set()


@dataclass(frozen=True)
class Remedy:
    """A config change that was refitted and audited again."""

    title: str
    changes: Mapping[str, Any]  # replace the config's keys of the same names
    clears: tuple[str, ...]
    recommended: bool
    targets: tuple[str, ...]  # the checks it was tried for
    remains: tuple[str, ...]  # flagged before and after
    new_problems: tuple[str, ...]
    worked: bool
    outcome: str  # one sentence: what happened
    caveat: str = ""
    cv_error_before: float | None = None  # cross-validated RMSE, both on the audited response's scale
    cv_error_after: float | None = None
    coefficients: Table | None = None  # before and after
    sampled: bool = False  # tried on the sample
    plots: tuple[Plot, ...] = field(default=(), metadata=UNSTORED)


@dataclass(frozen=True)
class Section:
    """One question about what the model says, and its answer."""

    key: str
    question: str
    answer: str
    details: tuple[str, ...] = ()
    statistics: Mapping[str, Any] = field(default_factory=dict)
    tables: tuple[Table, ...] = ()
    sampled: bool = False
    plots: tuple[Plot, ...] = field(default=(), metadata=UNSTORED)
    appendix_plots: tuple[Plot, ...] = field(default=(), metadata=UNSTORED)


@dataclass(frozen=True)
class Prediction:
    row: int
    fit: float | None
    ci_low: float | None
    ci_high: float | None
    pi_low: float | None
    pi_high: float | None
    id: str | None = None
    inputs: Mapping[str, Cell] = field(default_factory=dict)
    back_transformed: Mapping[str, float | None] | None = None  # the five figures, with a log or root undone
    extrapolation: bool = False
    note: str = ""  # why it is an extrapolation, or why there is no prediction


@dataclass(frozen=True)
class Trust:
    """Whether the model can be relied on for one use."""

    use: Use
    answer: Literal["yes", "with care", "no", "unknown"]
    reason: str
    checks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Gate:
    passed: bool
    fail_on: str
    reasons: tuple[str, ...] = ()
    failing: tuple[str, ...] = ()  # the checks that fail the gate
    unmet: tuple[str, ...] = field(default=(), metadata=UNSTORED)  # required, where nothing may fail it


@dataclass(frozen=True)
class Provenance:
    title: str
    purpose: str | None
    owner: str | None
    config: Mapping[str, Any]  # resolved, without passwords
    versions: Mapping[str, str]


@dataclass(frozen=True)
class Audit:
    status: Status  # the worst unwaived status
    headline: str
    trust: tuple[Trust, ...]
    gate: Gate
    provenance: Provenance
    data: DataSummary
    model: ModelSummary
    checks: Mapping[str, Check]
    remedies: tuple[Remedy, ...]
    sections: tuple[Section, ...]
    predictions: tuple[Prediction, ...]
    flagged_rows: Table = field(metadata=UNSTORED)
    stored_model: Mapping[str, Any] = field(metadata=UNSTORED)  # the content of model.json
    changes: Section | None = field(default=None, metadata=UNSTORED)  # since the baseline or previous run

    def to_dict(self) -> dict[str, Any]:
        """The content of audit.json."""
        return {"schema_version": SCHEMA_VERSION, **plain(self)}


def plain(value: Any) -> Any:
    """`value` in the types of strict JSON."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if is_dataclass(value):
        return {
            f.name: plain(getattr(value, f.name)) for f in fields(value) if f.metadata.get("stored", True)
        }
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return plain(value.tolist())
