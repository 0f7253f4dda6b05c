"""A model whose coefficients are given, ready to score rows."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import get_args

import numpy as np

from auditor.arrays import Floats
from auditor.config import Config
from auditor.data.frame import Kind
from auditor.deployed.profile import RUNGS
from auditor.deployed.stored import GivenModel, StoredModel, damaged, model_file, read_stored, unpacked
from auditor.design.design import Design, Encoder
from auditor.design.encoding import Encoding
from auditor.design.formula import read_formula
from auditor.design.functions import LEARNED, columns_of, walk
from auditor.design.syntax import Node, column, parse
from auditor.errors import AuditError
from auditor.fit.covariance import Uncertainty
from auditor.fit.model import Fit
from auditor.fit.solution import Solution


@dataclass(frozen=True, eq=False)
class FrozenModel:
    encoding: Encoding
    weights: Node | None
    estimates: Floats  # 0 for an aliased column
    given: GivenModel | None = None  # its file, if it has one

    @classmethod
    def of(cls, stored: GivenModel) -> "FrozenModel":
        encoding = Encoding.from_dict(stored.encoding)
        weights = parse(stored.weights, "`weights`") if stored.weights else None
        return cls(
            encoding, weights, np.array([stored.coefficients[n] or 0.0 for n in encoding.names]), stored
        )

    @property
    def stored(self) -> StoredModel | None:
        """None for typed coefficients, whose training is not known."""
        return self.given if isinstance(self.given, StoredModel) else None

    def centred_estimates(self, centre: Floats) -> Floats:
        """The coefficients of the design and the response once `centre` is taken off them."""
        values = self.estimates.copy()
        values[0] = math.fsum([values[0], *(centre[:-1] * values), -centre[-1]])
        return values

    @cached_property
    def solution(self) -> Solution:
        """That of the training rows."""
        assert self.stored
        stored, centre = self.stored, np.array(self.stored.basis.centre)
        known = np.array([stored.coefficients[name] is not None for name in self.encoding.names])
        kept, r, n = np.flatnonzero(known), unpacked(stored.basis.root).T, stored.profile.layout.n
        effects = r @ self.centred_estimates(centre)[kept]
        moments = np.zeros((len(kept), len(centre) + 1))
        moments[:, kept], moments[:, -2], moments[0, -1] = r, effects, math.sqrt(n)
        moments[:, np.flatnonzero(~known)] = np.reshape(stored.basis.aliased, (-1, len(kept))).T
        encoder, rss = Encoder(self.encoding, self.weights, centre), stored.rse**2 * (n - len(kept))
        return Solution(encoder, n, moments, kept, r, effects, rss, not stored.rse, stored.rho)

    @cached_property
    def uncertainty(self) -> Uncertainty:
        assert self.stored
        spread = self.stored.basis.covariance
        if isinstance(spread, list):
            lower = unpacked(spread)
            return Uncertainty(lower + np.tril(lower, -1).T, self.stored.df, self.stored.covariance_name)
        return Uncertainty(spread * np.eye(self.solution.rank), self.stored.df, self.stored.covariance_name)

    def as_fit(self, design: Design) -> Fit:
        """The training fit. Only the formula and weights of `design` are of use to it."""
        assert self.stored
        return Fit(design, self.solution, self.solution.effects, self.uncertainty, self.stored.estimator)

    @cached_property
    def doubt(self) -> Floats:
        """Takes a row of the centred design to a vector as long as its fitted value's standard error."""
        if not self.stored:
            return np.zeros((0, len(self.estimates)))
        coordinates, spread = self.solution.projection[:-1, :-1], self.stored.basis.covariance
        if not isinstance(spread, list):
            return math.sqrt(spread) * coordinates
        values, vectors = np.linalg.eigh(self.uncertainty.matrix)
        return np.asarray((vectors * np.sqrt(np.maximum(values, 0))).T @ coordinates)

    @cached_property
    def understatement(self) -> float:
        """How many times too small the covariance may be, for the correlated errors that it overlooks."""
        if not self.stored or not self.stored.rse or self.stored.rho:
            return 1.0
        needed = self.stored.reference.of_errors.design_effect(self.stored.profile.layout)
        return max(needed / max(float(self.uncertainty.matrix[0, 0]) / self.stored.rse**2, 1), 1)


def read_frozen(config: Config) -> FrozenModel:
    assert config.frozen
    path = model_file(config.frozen, config.folder)
    stored = read_stored(path)
    try:
        model = FrozenModel.of(stored)
        _check_whole(model, stored)
    except (AuditError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise damaged(path, f"its parts do not fit together: {error}") from None
    _check_agrees(model, stored, config, path)
    return model


def _check_whole(model: FrozenModel, given: GivenModel) -> None:
    encoding = model.encoding
    formula, scope = encoding.formula, encoding.scope
    nodes = [formula.response, *formula.parts, *formula.offsets, *filter(None, [model.weights])]
    learned = [node for outer in nodes for node in walk(outer) if node.calls(*LEARNED)]
    sound = {
        "coefficients": set(given.coefficients) == set(encoding.names),
        "kinds": all(scope.kinds[name] in get_args(Kind) for name in columns_of(*nodes)),
        "levels": all(scope.is_factor(part) == (part in encoding.factors) for part in formula.parts),
        "learned": all(len(scope.learned[node.text]) for node in learned),
    }
    if stored := model.stored:
        reference, profile = stored.reference, stored.profile
        levels = {part.text: len(factor.levels) for part, factor in encoding.factors.items()}
        linked = [reference.of_errors, reference.of_sizes, *(v.dependence for v in profile.variables)]
        sizes = (reference.error, reference.typical_size, stored.df, profile.layout.n, profile.described_by)
        sound |= {
            "basis": len(stored.basis.centre) == len(encoding.names) + 1
            and bool(np.isfinite(model.doubt).all()),
            "reference": min(sizes) > 0 and abs(stored.rho) < 1 and len(reference.beyond) == len(RUNGS),
            "dependence": all(0 <= rho < 1 for c in linked for rho in (c.neighbours, c.between_times)),
            "profile": all(
                len(v.shares) == (levels[v.expression] if v.edges is None else len(v.edges) + 1)
                and set(columns_of(parse(v.expression))) <= set(scope.kinds)
                for v in profile.variables
            ),
        }
    if broken := [name for name, holds in sound.items() if not holds]:
        raise ValueError(broken[0])


def _check_agrees(model: FrozenModel, stored: GivenModel, config: Config, path: Path) -> None:
    """A config may repeat what the model carries, but not contradict it."""
    if config.formula and config.formula != stored.formula:
        given, own = read_formula(config.formula, list(model.encoding.scope.kinds)), model.encoding.formula
        shapes = [
            (f.response, f.intercept, set(map(frozenset, f.terms)), set(f.offsets)) for f in (given, own)
        ]
        if shapes[0] != shapes[1]:
            raise AuditError(
                f"`formula` differs from that of the frozen model {path}, which is {stored.formula}. "
                "Remove it."
            )
    if (
        config.weights
        and model.weights != column(config.weights)
        and model.weights != parse(config.weights, "`weights`")
    ):
        own_weights = f"is weighted by {stored.weights}" if stored.weights else "has none"
        raise AuditError(f"`weights` differs from the frozen model {path}, which {own_weights}. Remove it.")
