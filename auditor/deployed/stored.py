"""model.json: a fitted model as plain, versioned JSON."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from auditor.arrays import Floats
from auditor.config.schema import Config, CovarianceType, Estimator
from auditor.deployed.profile import Profile, Reference, describe_training
from auditor.deployed.upgrades import upgraded
from auditor.design.calendar import Calendar
from auditor.design.design import Design
from auditor.design.functions import columns_of
from auditor.diagnosis.case import Case
from auditor.errors import AuditError
from auditor.results import Check, Status

FORMAT, VERSION = "regression-auditor model", 2
FILE_NAME = "model.json"
Triangle = list[list[float]]  # the rows of a matrix, each up to the diagonal


@dataclass(frozen=True)
class Basis:
    """The centred, orthonormal form, in which a prediction's variance keeps its digits."""

    centre: list[float]  # of each design column, then of the response
    root: Triangle  # Rᵀ, of the QR of the centred and weighted design
    aliased: list[list[float]]  # Qᵀ times each aliased column
    covariance: float | Triangle  # of R times the coefficients; a number stands for that times the identity


@dataclass(frozen=True)
class GivenModel:
    """All that it takes to predict, and all that typed coefficients give."""

    formula: str
    weights: str | None
    order: str | None
    group: str | None
    calendar: Calendar | None  # of `order`; None leaves it to the new rows
    coefficients: dict[str, float | None]  # None: aliased
    encoding: dict[str, Any]

    @classmethod
    def of(cls, design: Design, config: Config, estimates: Iterable[float | None]) -> "GivenModel":
        encoding, weights = design.encoding, design.spec.weights
        kinds = {name: encoding.scope.kinds[name] for name in columns_of(*design.spec.expressions)}
        return cls(
            config.formula or encoding.formula.text,
            weights.text if weights else None,
            config.order,
            config.group,
            design.rows.calendar,
            dict(zip(encoding.names, estimates, strict=True)),
            encoding.to_dict(config.order) | {"kinds": kinds},
        )

    def is_arranged_as(self, config: Config) -> bool:
        """Whether training had each of the config's `order` and `group`."""
        return config.order in (None, self.order) and config.group in (None, self.group)

    def to_dict(self) -> dict[str, Any]:
        origin = "fitted" if isinstance(self, StoredModel) else "typed"
        return {"format": FORMAT, "schema_version": VERSION, "origin": origin, **vars(self)}


@dataclass(frozen=True)
class StoredModel(GivenModel):
    """A model that was fitted here. Matrices cover the coefficients that are not aliased."""

    estimator: Estimator
    rho: float  # of the AR(1) estimator
    covariance_type: CovarianceType
    covariance_name: str
    covariance: Triangle
    df: int  # of t intervals
    rse: float
    findings: dict[str, Status | None]  # of the audit that fitted it; None where a check did not apply
    reference: Reference
    basis: Basis
    profile: Profile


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
    spread, moments = fit.uncertainty.matrix, solution.moments
    lost = np.delete(np.arange(len(fit.encoding.names)), solution.kept)
    return StoredModel(
        **vars(GivenModel.of(fit.design, config, (c.estimate for c in fit.coefficients))),
        estimator=config.estimator,
        rho=solution.rho,
        covariance_type=config.covariance.type,
        covariance_name=fit.uncertainty.name,
        covariance=packed(fit.covariance),
        df=fit.uncertainty.df,
        rse=0.0 if solution.perfect else math.sqrt(fit.rss / solution.df),
        findings={name: check.status if check.applicable else None for name, check in checks.items()},
        reference=reference,
        basis=Basis(
            solution.encoder.centre.tolist(),
            packed(solution.r.T),
            (moments[:, lost].T @ moments[:, solution.kept] @ solution.r_inverse).tolist(),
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


def read_stored(path: Path) -> GivenModel:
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
    if not isinstance(version, int) or version < 1:
        raise damaged(path, "it has no valid schema_version")
    try:
        content = upgraded(content, VERSION)
    except (AuditError, LookupError, TypeError) as error:
        raise damaged(path, f"its parts do not fit together: {error}") from None
    try:
        return TypeAdapter(GivenModel if content.get("origin") == "typed" else StoredModel).validate_python(
            content
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise damaged(path, f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}") from None
