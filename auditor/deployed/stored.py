"""model.json: a fitted model as plain, versioned JSON."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from auditor.arrays import Floats
from auditor.config.schema import CovarianceType, Estimator
from auditor.deployed.profile import Profile, Reference, describe_training
from auditor.diagnosis.case import Case
from auditor.errors import AuditError
from auditor.results import Check, Status

FORMAT, VERSION = "regression-auditor model", 1
FILE_NAME = "model.json"
Triangle = list[list[float]]  # the rows of a matrix, each up to the diagonal


@dataclass(frozen=True)
class Basis:
    """The centred, orthonormal form, in which a prediction's variance keeps its digits."""

    centre: list[float]  # of each design column, then of the response
    root: Triangle  # Rᵀ, of the QR of the centred and weighted design
    covariance: float | Triangle  # of R times the coefficients; a number stands for that times the identity


@dataclass(frozen=True)
class StoredModel:
    """Matrices cover the coefficients that are not aliased."""

    formula: str
    weights: str | None
    order: str | None
    group: str | None
    estimator: Estimator
    rho: float
    coefficients: dict[str, float | None]  # None: aliased
    covariance_type: CovarianceType
    covariance_name: str
    covariance: Triangle
    df: int  # of t intervals
    rse: float
    findings: dict[str, Status]  # of the audit that fitted it
    reference: Reference
    encoding: dict[str, Any]
    basis: Basis
    profile: Profile

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, "schema_version": VERSION} | {
            f.name: getattr(self, f.name) for f in fields(self)
        }


def packed(matrix: Floats) -> Triangle:
    return [row[: index + 1].tolist() for index, row in enumerate(matrix)]


def unpacked(triangle: Triangle) -> Floats:
    if [len(row) for row in triangle] != list(range(1, len(triangle) + 1)):
        raise ValueError("a matrix is not a triangle")
    matrix = np.zeros((len(triangle), len(triangle)))
    matrix[np.tril_indices(len(triangle))] = np.concatenate(triangle)
    return matrix


def store(case: Case, checks: Mapping[str, Check]) -> StoredModel:
    fit, solution, config = case.fit, case.fit.solution, case.config
    reference, profile = describe_training(case)
    spread, weights = fit.uncertainty.matrix, fit.design.spec.weights
    return StoredModel(
        formula=config.formula or fit.encoding.formula.text,
        weights=weights.text if weights else None,
        order=config.order,
        group=config.group,
        estimator=config.estimator,
        rho=solution.rho,
        coefficients={c.name: c.estimate for c in fit.coefficients},
        covariance_type=config.covariance.type,
        covariance_name=fit.uncertainty.name,
        covariance=packed(fit.covariance),
        df=fit.uncertainty.df,
        rse=0.0 if solution.perfect else math.sqrt(fit.rss / solution.df),
        findings={name: check.status for name, check in checks.items() if check.applicable},
        reference=reference,
        encoding=fit.encoding.to_dict(),
        basis=Basis(
            solution.encoder.centre.tolist(),
            packed(solution.r.T),
            float(spread[0, 0]) if fit.uncertainty.name == "classical" else packed(spread),
        ),
        profile=profile,
    )


def model_file(location: str, folder: Path) -> Path:
    """The file that `frozen` names, which may be given as the output folder that holds it."""
    path = folder / os.path.expanduser(location)  # noqa: PTH111 (Path.expanduser refuses an unknown user)
    return path / FILE_NAME if os.path.isdir(path) else path  # noqa: PTH112 (Path.is_dir raises on a long name)


def damaged(path: Path, problem: str) -> AuditError:
    return AuditError(f"The frozen model {path} is damaged ({problem}). Restore it, or fit the model again.")


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(f"it holds {text}")
    return value


def read_stored(path: Path) -> StoredModel:
    from pydantic import TypeAdapter, ValidationError

    wanted = "Name the model.json that an audit wrote."
    try:
        content = json.loads(path.read_bytes(), parse_float=_finite, parse_constant=_finite)
    except OSError as error:
        raise AuditError(f"Cannot read the frozen model {path}: {error.strerror}. {wanted}") from None
    except (ValueError, RecursionError):
        raise AuditError(f"The frozen model {path} is damaged or is not JSON. {wanted}") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise AuditError(
            f"{path} is not a model of this auditor. {wanted} For any other, use `coefficients`."
        )
    version = content.get("schema_version")
    if isinstance(version, int) and version > VERSION:
        raise AuditError(
            f"{path} has schema version {version}, and this auditor reads up to version {VERSION}. "
            "Upgrade the auditor."
        )
    if version != VERSION:
        raise damaged(path, "it has no valid schema_version")
    try:
        return TypeAdapter(StoredModel).validate_python(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise damaged(path, f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}") from None
