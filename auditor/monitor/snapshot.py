"""The part of a run that later runs are compared with: one line of history.jsonl."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from auditor.errors import AuditError
from auditor.results import SCHEMA_VERSION, Status


class _Stored(BaseModel):
    """Reads audit.json as well, which has the same shape and more keys."""

    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)


class Finding(_Stored):
    status: Status
    summary: str
    waived: bool
    variables: tuple[str, ...]
    size: float | None

    @property
    def flagged(self) -> bool:
        return self.status in ("warn", "fail")


class Estimate(_Stored):
    name: str
    estimate: float | None
    se: float | None


class Fit(_Stored):
    formula: str
    response: str
    n: int
    rse: float | None
    r2: float | None
    coefficients: tuple[Estimate, ...]


class Source(_Stored):
    sha256: str


class Snapshot(_Stored):
    schema_version: int
    time: str | None = None  # UTC; audit.json holds no clock
    status: Status
    data: Source
    model: Fit
    checks: Mapping[str, Finding]


def parse_snapshot(raw: bytes, source: Path) -> Snapshot | None:
    """None if `raw` is not a stored run."""
    try:
        stored: Any = json.loads(raw)
    except (ValueError, RecursionError):
        return None
    version = stored.get("schema_version") if isinstance(stored, dict) else None
    if isinstance(version, int) and version > SCHEMA_VERSION:
        raise AuditError(
            f"{source} has schema version {version}, and this auditor reads up to version {SCHEMA_VERSION}. "
            "Upgrade the auditor."
        )
    try:
        return Snapshot.model_validate(stored)
    except ValidationError:
        return None


def read_snapshot(path: Path) -> Snapshot:
    """The run in an audit.json, or in the output folder that holds one."""
    path = result_file(path)
    try:
        snapshot = parse_snapshot(path.read_bytes(), path)
    except OSError as error:
        raise AuditError(f"Cannot read {path}: {error.strerror}. Name the audit.json of a run.") from None
    if snapshot is None:
        raise AuditError(f"{path} is not the result of an audit. Name the audit.json of a run.")
    return snapshot


def result_file(path: Path) -> Path:
    return path / "audit.json" if path.is_dir() else path
