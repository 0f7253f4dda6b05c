"""The working model: one model that can absorb every fault at once.

Each check owns one part of it. A part that is still needed with all the others in place is a cause.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditor.arrays import Floats, Mask
from auditor.diagnosis.breaks import LEAST_ROWS, Breaks
from auditor.diagnosis.budget import SMALL_SAMPLE, Part, levels_for
from auditor.diagnosis.candidates import Candidates
from auditor.diagnosis.correlation import find_correlation
from auditor.diagnosis.held_rows import outlier_bound, rows_to_hold, starting_rows, surprises
from auditor.diagnosis.mean import add_terms, prune_terms, rescue
from auditor.diagnosis.regression import Regression
from auditor.diagnosis.scale import WRONG_SCALE, box_cox
from auditor.diagnosis.specimen import Specimen
from auditor.diagnosis.variance import Driver, find_drivers, supported_spread
from auditor.diagnosis.whitening import Correlation, Errors, Extra, TermKind
from auditor.stats.tails import chi2_bound

ROUNDS = 7
_MANY_DF = 1_000  # the bound is then that of a normal likelihood
# In a small sample Box and Cox's test is the more powerful. If it rejects, these only say where that shows.
_ON_A_WRONG_SCALE: dict[Part, float] = {"mean": 0.05, "variance": 0.1}


@dataclass(frozen=True)
class WorkingModel:
    regression: Regression
    gains: Mapping[Extra, float]  # the deviance that each term removes, with all else in place
    drivers: tuple[Driver, ...]
    held: Mask
    searched_mean: bool  # whether there was any curve or product to look for

    def terms(self, *kinds: TermKind) -> list[Extra]:
        """Strongest first."""
        found = [term for term in self.regression.terms if term.kind in kinds]
        return sorted(found, key=lambda term: -self.gains.get(term, 0))

    @property
    def correlation(self) -> Correlation:
        return self.regression.errors.correlation

    @cached_property
    def uncorrelated(self) -> Regression:
        """The same terms without whitening for correlation, as the user's own fit would see them."""
        if not self.correlation:
            return self.regression
        return Regression(replace(self.regression.errors, correlation=Correlation()), self.regression.terms)

    @cached_property
    def strays(self) -> Mask:
        """The held rows, bar those that are odd only for a quiet part of the data and so harm nothing."""
        residuals = self.regression.residuals
        usual = np.sqrt(np.mean(residuals[self.regression.errors.used] ** 2))
        return np.asarray(
            self.held & ((np.abs(residuals) > 2 * usual) | self.regression.errors.specimen.apart)
        )

    @cached_property
    def kept(self) -> Mask:
        """The rows that the model describes."""
        return ~self.held & ~self.regression.errors.specimen.outside

    @cached_property
    def kept_root(self) -> Floats:
        """Orthonormalises the user's design on those rows."""
        return self.regression.errors.specimen.root_on(self.kept)

    @cached_property
    def surprises(self) -> Floats:
        return surprises(self.regression)


def row_deviances(regression: Regression) -> Floats:
    """Each row's part of minus twice the log likelihood, in the response's units.

    A row that the regression does not use costs no more than one at the outlier bound.
    """
    errors = regression.errors
    bound = outlier_bound(levels_for(errors.specimen)["rows"], errors.specimen.n, _MANY_DF)
    variance = regression.rss / errors.count
    squares = np.where(
        errors.used, regression.white**2 / variance, np.minimum(surprises(regression) ** 2, bound**2)
    )
    logs = np.log(variance * (errors.specimen.unit * errors.spread) ** 2)
    return np.asarray(squares + logs + errors.log_determinant / errors.count)


def grow(specimen: Specimen, usable: Mask) -> WorkingModel:
    """`usable` leaves out rows that are no evidence, such as copies of other rows."""
    judged = usable & specimen.sample.searchable
    # A few rows that lie apart are judged by the rest, and never shape the model that judges them.
    usable = judged & ~specimen.outside
    if specimen.fit.solution.perfect:
        return WorkingModel(Regression(Errors(specimen, usable)), {}, (), np.zeros(len(usable), bool), False)
    levels = levels_for(specimen)
    held = starting_rows(specimen, usable, levels["rows"])
    power = box_cox(specimen, usable & ~held) if specimen.n < SMALL_SAMPLE else None
    if power and power.ratio > WRONG_SCALE:
        levels |= {part: max(levels[part], level) for part, level in _ON_A_WRONG_SCALE.items()}
    timed = specimen.time and len(specimen) >= LEAST_ROWS and not specimen.sorted_by_response
    breaks = Breaks(specimen, specimen.time, levels["breaks"]) if timed and specimen.time else None
    found = _grown(specimen, usable, held, levels, breaks)
    if not found.terms("break"):
        return found
    # A break and correlated errors mimic each other, so each gets a finished model of its own.
    steady = _grown(specimen, usable, held, levels, None)
    return min(steady, found, key=lambda model: _priced(model, judged, levels))


def _priced(model: WorkingModel, rows: Mask, levels: Mapping[Part, float]) -> float:
    """The deviance, plus for each part the gain that chance alone could have brought it."""
    regression, correlation = model.regression, model.correlation
    prices = [chi2_bound(term.level, len(term.columns)) for term in regression.terms]
    prices += [chi2_bound(levels["variance"], driver.columns) for driver in model.drivers]
    prices += [chi2_bound(levels["correlation"], 1)] * (
        len(correlation.lags) + bool(correlation.within_group)
    )
    return float(row_deviances(regression) @ rows) + sum(prices)


def _grown(
    specimen: Specimen, usable: Mask, held: Mask, levels: Mapping[Part, float], breaks: Breaks | None
) -> WorkingModel:
    candidates = Candidates(specimen, levels["mean"])

    def search(regression: Regression) -> Iterator[Extra]:
        yield from candidates.promising(regression)
        yield from breaks.promising(regression) if breaks else ()

    def changed(regression: Regression, **errors: object) -> Regression:
        return Regression(replace(regression.errors, **errors), regression.terms)  # type: ignore[arg-type]

    regression = Regression(Errors(specimen, usable & ~held))
    drivers: list[Driver] = []
    gains: dict[Extra, float] = {}
    seen: list[tuple[object, ...]] = [((), (), Correlation().shape, held.tobytes())]
    for _ in range(ROUNDS):
        regression = add_terms(regression, search)
        correlation = find_correlation(regression, levels["correlation"])
        if correlation != regression.errors.correlation:
            regression = changed(regression, correlation=correlation)
        drivers = find_drivers(regression, held, levels["variance"])
        spread = supported_spread(drivers, regression.errors.used, specimen.outside)
        if np.std(np.log(spread / regression.errors.spread)) > 0.04:  # less is not worth a refit
            regression = changed(regression, spread=spread)
        if drivers and correlation.lags:
            other = changed(regression, of_shocks=not regression.errors.of_shocks)
            regression = min(regression, other, key=lambda fit: fit.deviance)
        regression, gains = prune_terms(regression, levels["correlation"])

        before, held = held, rows_to_hold(regression, held, levels["rows"], drivers)
        settled = np.count_nonzero(held != before) <= np.count_nonzero(held) // 20
        if not np.array_equal(held, before):
            regression = changed(regression, used=usable & ~held)
        parts = (
            regression.terms,
            tuple(d.predictor.name for d in drivers),
            regression.errors.correlation.shape,
        )
        if (*parts, held.tobytes()) in seen or (settled and parts == seen[-1][:3]):
            bound = outlier_bound(levels["rows"], specimen.n, regression.df)
            if not (rescued := rescue(regression, held & usable, search, bound)):
                break
            regression, held = rescued, held & ~rescued.errors.used
        seen.append((*parts, held.tobytes()))
    return WorkingModel(regression, gains, tuple(drivers), held, candidates.exist)
