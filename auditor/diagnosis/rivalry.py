"""Which predictors compete for the same effect, and what it would cost to drop one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.design.functions import columns_of, quantities_of
from auditor.diagnosis.derived import is_lagged_response, sources_of
from auditor.diagnosis.overlap import Family, Overlap, per_column
from auditor.diagnosis.predictors import Measure
from auditor.diagnosis.specimen import Specimen
from auditor.stats.tails import f_tail

_MOST_TRACED = 30  # of the most inflated predictors, each is checked for being a power or a product


@dataclass(frozen=True)
class Worth:
    """What a predictor adds to the others."""

    share: float  # of the residual sum of squares without it
    p: float


@dataclass(frozen=True, eq=False)
class Rivalry:
    specimen: Specimen
    limit: float  # the VIF from which an overlap counts

    @cached_property
    def overlap(self) -> Overlap:
        return Overlap(self.specimen.fit)

    def _measure_of(self, family: Family) -> Measure | None:
        own = (
            m for m in self.specimen.measures if m.node and frozenset(quantities_of(m.node)) == family.inputs
        )
        return next(own, None)

    def _is_control(self, family: Family) -> bool:
        config, response = self.specimen.config, self.specimen.fit.encoding.formula.response
        if set(family.variables) <= {config.group, config.order, *columns_of(response)}:
            return True
        measure = self._measure_of(family) if config.order else None
        return bool(measure and is_lagged_response(measure, self.specimen))

    @cached_property
    def controls(self) -> list[Family]:
        """Group effects, time effects and the response's own past. Overlap is judged after these."""
        return [family for family in self.overlap.families if self._is_control(family)]

    @cached_property
    def rivals(self) -> list[Family]:
        """The other predictors. A precomputed power joins its source, and a product is left out."""
        families = [family for family in self.overlap.families if family not in self.controls]
        factors = self._inflation(families)
        inflated = sorted((f for f in factors if per_column(factors[f]) >= self.limit), key=families.index)
        for family in reversed(inflated[:_MOST_TRACED]):
            measure = self._measure_of(family)
            sources = sources_of(measure, self.specimen) if measure else ()
            homes = [f for f in families + self.controls if any(f.variables == s.columns for s in sources)]
            if sources and len(homes) == len(sources):
                families.remove(family)
                if len(homes) == 1 and (home := homes[0]) in families:
                    places, terms = np.append(home.places, family.places), home.terms + family.terms
                    families[families.index(home)] = replace(home, places=places, terms=terms)
        return families

    def _inflation(self, families: Sequence[Family]) -> dict[Family, Floats]:
        if len(families) < 2:
            return {}
        given = np.concatenate([np.zeros(0, int), *(control.places for control in self.controls)])
        return dict(zip(families, self.overlap.inflation([f.places for f in families], given), strict=True))

    def vifs(self, without: Sequence[Family] = ()) -> dict[Family, float]:
        factors = self._inflation([family for family in self.rivals if family not in without])
        return {family: per_column(values) for family, values in factors.items()}

    def involved(self, without: Sequence[Family] = ()) -> dict[Family, float]:
        """Those that take part in an overlap past the limit, with their VIFs, worst first."""
        factors = self._inflation([family for family in self.rivals if family not in without])
        found = {f: per_column(values) for f, values in factors.items() if values.max() >= self.limit}
        if max(found.values(), default=0) < self.limit:
            return {}
        return dict(sorted(found.items(), key=lambda item: -item[1]))

    def _places_without(self, families: Sequence[Family]) -> Ints:
        gone = self.overlap.terms_using(families)
        places = [self.overlap.places(t) for t in self.specimen.fit.encoding.terms if t not in gone]
        return np.concatenate([np.zeros(0, int), *places])

    def explained(self, without: Sequence[Family]) -> float:
        return self.overlap.explained(self._places_without(without))

    def worth(self, families: Sequence[Family], without: Sequence[Family] = ()) -> Worth:
        """By the classical F test, in the model that has already lost the predictors `without`."""
        full, reduced = self._places_without(without), self._places_without([*without, *families])
        left, added = self.specimen.fit.solution.n - len(full) - 1, len(full) - len(reduced)
        before, after = (max(1 - self.overlap.explained(places), 1e-300) for places in (reduced, full))
        return Worth(1 - after / before, f_tail((before / after - 1) * left / added, added, max(left, 1)))
