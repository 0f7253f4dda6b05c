"""A fitted model laid out on the sample: the arrays that searches, verdicts and plots share."""

from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.config import Config
from auditor.data.frame import spelled
from auditor.design.sequence import GROUP, clock_of, numbers
from auditor.design.syntax import column
from auditor.diagnosis.predictors import Grouping, Measure, Predictor, predictors_of
from auditor.diagnosis.sample import Sample
from auditor.diagnosis.sums import deletion_statistics
from auditor.fit.model import Fit
from auditor.stats import qr
from auditor.stats.clock import Clock
from auditor.stats.clusters import group_totals

_ROWS_FOR_ROUNDING = 1_000
_FEW_APART, _FEW_AT_ENDS = 0.06, 0.01  # shares of the rows


@dataclass(frozen=True)
class Refit:
    """The user's model by least squares on some of the rows."""

    estimates: Floats
    errors: Floats
    residuals: Floats  # of all rows, weighted, in the specimen's unit
    rse: float  # in that unit too
    rows: Mask


@dataclass(frozen=True, eq=False)
class Specimen:
    """Rows are weighted by the model's weights, and residuals are in units of its RSE."""

    fit: Fit
    config: Config
    sample: Sample
    q: Floats  # the design, orthonormal over the whole data
    to_coefficients: Floats
    estimates: Floats  # by least squares
    residuals: Floats
    unit: float
    root_weights: Floats
    response: Floats  # unweighted, as are the fitted values
    fitted: Floats
    predictors: tuple[Predictor, ...]
    orthonormal: bool  # on the sample itself, as opposed to on the data that it stands for
    _shared: dict[int, Floats] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.residuals)

    @cached_property
    def n(self) -> int:
        return round(float(self.sample.mass.sum()))

    @cached_property
    def measures(self) -> list[Measure]:
        return [p for p in self.predictors if isinstance(p, Measure)]

    @cached_property
    def factors(self) -> list[Grouping]:
        return [p for p in self.predictors if isinstance(p, Grouping)]

    @cached_property
    def leverage(self) -> Floats:
        return np.asarray(np.minimum(np.einsum("ij,ij->j", self.q, self.q), 1))

    @cached_property
    def deletion(self) -> tuple[Floats, Floats]:
        """Studentized residuals and Cook's distances."""
        return deletion_statistics(self.residuals, self.leverage, len(self.q), max(self.n - len(self.q), 1))

    @cached_property
    def clock(self) -> Clock:
        return clock_of(self.sample.frame)

    @cached_property
    def groups(self) -> Ints | None:
        if not self.config.group:
            return None
        keys = numbers(self.sample.frame, GROUP)
        return np.cumsum(np.append(False, keys[1:] != keys[:-1]))

    @cached_property
    def time(self) -> Measure | None:
        order = self.config.order
        return (
            Measure.of(order, column(order), numbers(self.sample.frame, order), self.sample.typical)
            if order
            else None
        )

    @cached_property
    def clusterings(self) -> list[Ints]:
        """Ways in which rows may share a shock: their group, and their time where many rows have it."""
        found = [] if self.groups is None else [self.groups]
        if self.time:
            times, codes = np.unique(self.time.values, return_inverse=True)
            found += [codes] if len(codes) >= 3 * len(times) else []
        return found

    @cached_property
    def sorted_by_response(self) -> bool:
        """Then neighbours' residuals are alike by construction, and the order says nothing."""
        steps = np.diff(self.response)[self.clock.has_earlier(1)[1:]]
        if self.config.order not in (None, self.fit.encoding.formula.response.name) or len(steps) < 6:
            return False
        rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
        if min(rises, falls) <= 0.12 * max(rises, falls):
            return True
        # Sorted by a near twin of the response: it follows the file's order better than the predictors do.
        rows = self.sample.typical
        with np.errstate(all="ignore"):
            alike = (
                np.corrcoef([self.sample.frame.rows[rows], self.response[rows], self.fitted[rows]])[0] ** 2
            )
        return bool(len(steps) >= 30 and alike[1] > 0.8 and alike[1] > alike[2] + 0.1)

    @cached_property
    def pile(self) -> tuple[float, float]:
        """The value at whichever end of the response holds more rows, and their share."""
        values = self.response[self.sample.typical]
        shares = {float(end): float(np.mean(values == end)) for end in (values.min(), values.max())}
        return max(shares.items(), key=lambda item: item[1])

    @cached_property
    def rounding(self) -> float:
        """Half the last decimal place that the response is written to, in the unit of the residuals."""
        values = self.response[:: max(len(self) // _ROWS_FOR_ROUNDING, 1)]
        places = (d for d in range(6) if np.allclose(values, values.round(d), rtol=1e-12, atol=0))
        return 0.5 * 10.0 ** -next(places, np.inf) / self.unit

    @cached_property
    def binary_response(self) -> bool:
        return bool(np.isin(self.response, [self.response.min(), self.response.max()]).all())

    @cached_property
    def isolated(self) -> Mask:
        return reduce(
            np.logical_or, (measure.isolated for measure in self.measures), np.zeros(len(self), bool)
        )

    @cached_property
    def apart(self) -> Mask:
        return reduce(np.logical_or, (measure.apart for measure in self.measures), np.zeros(len(self), bool))

    @cached_property
    def outside(self) -> Mask:
        """Rows apart or at the end of a far tail, where they are too few to be a part of the data."""
        tails = (measure.unsupported & ~measure.apart for measure in self.measures)
        ends, mass = reduce(np.logical_or, tails, np.zeros(len(self), bool)), self.sample.mass
        few_apart, few_ends = mass @ self.apart < _FEW_APART * self.n, mass @ ends < _FEW_AT_ENDS * self.n
        return np.asarray((self.apart & few_apart) | (ends & few_ends))

    @cached_property
    def remoteness(self) -> Floats:
        """How far out a row is in its most extreme predictor, in robust standard deviations."""
        scores = (np.abs(measure.standard) for measure in self.measures if measure.distinct > 2)
        return np.asarray(reduce(np.maximum, scores, np.zeros(len(self))))

    @cached_property
    def rebasing(self) -> Floats | None:
        """A value like 999999 squeezes the other rows of `q` together; this pulls them apart again."""
        if self.remoteness.max() < 100:
            return None
        return np.asarray(np.linalg.inv(qr.triangle(self.q / np.maximum(self.remoteness / 5, 1)).T))

    @cached_property
    def basis(self) -> Floats:
        """Spans the design, and stays well conditioned when far rows are left out."""
        return self.q if self.rebasing is None else self.rebasing @ self.q

    @cached_property
    def basis_to_coefficients(self) -> Floats:
        """Takes a fit of the residuals on `basis` to changes in the coefficients."""
        bread = self.to_coefficients if self.rebasing is None else self.to_coefficients @ self.rebasing.T
        return self.unit * bread

    @cached_property
    def _within_groups(self) -> Floats:
        """The design, orthonormal on the sample's own rows and less each group's mean."""
        rows = self.sample.searchable
        q = self.q
        if not self.sample.complete:
            q = q * rows
            q = qr.scaled_inverse_root(q @ q.T) @ q
        if self.groups is None:
            return q
        means = group_totals(q, self.groups) / np.maximum(group_totals(rows * 1.0, self.groups), 1)
        return (q - means[:, self.groups]) * rows

    def shared_leverage(self, lag: int) -> Floats:
        """The hat matrix's entry for each row and the one `lag` steps before it, within groups."""
        if lag not in self._shared:
            q = self._within_groups
            self._shared[lag] = np.einsum("ij,ij->j", q, self.clock.earlier(q, lag) if lag else q)
        return self._shared[lag]

    def influence(self, places: Ints) -> Floats:
        """How each row's residual enters these coefficients: rows of (XᵀX)⁻¹Xᵀ."""
        return self.to_coefficients[places] @ self.q

    @cached_property
    def gram(self) -> Floats:
        """Of `q`, as the sample estimates it."""
        if self.orthonormal:
            return np.eye(len(self.q))
        scaled = self.q * np.sqrt(self.sample.mass)
        return scaled @ scaled.T

    def root_on(self, rows: Mask) -> Floats:
        """Orthonormalises the basis on these rows."""
        if self.rebasing is not None:
            scaled = self.basis * np.sqrt(self.sample.mass * rows)
            return qr.scaled_inverse_root(scaled @ scaled.T)
        if self.orthonormal and rows.all():
            return self.gram
        left_out = self.q[:, ~rows] * np.sqrt(self.sample.mass[~rows])
        return qr.scaled_inverse_root(self.gram - left_out @ left_out.T, np.ones(len(self.q)))

    @cached_property
    def _sampling_error(self) -> Floats:
        """How far a fit to the sample is from the fit to all rows. Refits are rid of it."""
        root = self.root_on(np.ones(len(self), bool))
        return root.T @ (root @ (self.basis @ (self.sample.mass * self.residuals)))

    def refit(self, rows: Mask) -> Refit:
        mass, root = self.sample.mass * rows, self.root_on(rows)
        shift = root.T @ (root @ (self.basis @ (mass * self.residuals)))
        residuals = self.residuals - shift @ self.basis
        rse = float(np.sqrt(mass @ residuals**2 / max(mass.sum() - len(root), 1)))
        bread = self.basis_to_coefficients
        errors = rse * np.linalg.norm(bread @ root.T, axis=1)
        return Refit(self.estimates + bread @ (shift - self._sampling_error), errors, residuals, rse, rows)

    def labels(self, at: Ints) -> tuple[str, ...]:
        """Rows as a reader knows them: by `id`, or else by number."""
        frame, name = self.sample.frame, self.config.id
        ids = (
            spelled(frame.columns[name][at], self.fit.encoding.scope.kinds[name]) if name else [""] * len(at)
        )
        return tuple(label or str(row) for label, row in zip(ids, frame.rows[at].tolist(), strict=True))


def lay_out(fit: Fit, config: Config, sample: Sample, trial_of: Specimen | None = None) -> Specimen:
    """With `trial_of`, the fit is to the sample alone, and that specimen's predictors are used again."""
    solution = fit.solution
    block = solution.encoder.block(sample.frame)
    response = block.data[-1] + solution.encoder.centre[-1] + block.offset
    projection, to_coefficients = solution.projection, solution.to_coefficients
    estimates, unit = solution.coefficients(solution.effects), solution.rse or 1.0
    weighted = block.weighted(projection @ block.data)
    q, residuals = weighted[:-1], weighted[-1]
    resolved = bool(solution.rho or trial_of)
    if resolved:
        scaled = q * np.sqrt(sample.mass)
        root = qr.scaled_inverse_root(scaled @ scaled.T)
        q, to_coefficients = root @ q, to_coefficients @ root.T
        shift = q @ (sample.mass * residuals)
        residuals, estimates = residuals - shift @ q, estimates + to_coefficients @ shift
        unit = float(np.sqrt(sample.mass @ residuals**2 / max(sample.mass.sum() - len(q), 1))) or 1.0
    root_weights = np.ones(len(response)) if block.root_weights is None else block.root_weights
    known = trial_of.measures if trial_of and len(trial_of) == len(response) else []
    return Specimen(
        fit=fit,
        config=config,
        sample=sample,
        q=q,
        to_coefficients=to_coefficients,
        estimates=estimates,
        residuals=residuals / unit,
        unit=unit,
        root_weights=root_weights,
        response=response,
        fitted=response - residuals / root_weights,
        predictors=predictors_of(fit.encoding, sample.frame, sample.typical, known),
        orthonormal=resolved or sample.complete,
    )
