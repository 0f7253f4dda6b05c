"""Sums within clusters that lie in unbroken runs, merged across blocks."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from auditor.arrays import Floats, Ints


@dataclass(frozen=True)
class ClusterSums:
    """The first and last cluster stay open, since a neighbouring block may continue them."""

    keys: Floats
    sums: Floats  # [variable, open cluster]
    closed: Floats  # Σ s sᵀ over the clusters between them
    closed_count: int

    @classmethod
    def of(cls, keys: Floats, values: Floats, closed: Floats | float = 0.0, count: int = 0) -> "ClusterSums":
        starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
        sums = np.add.reduceat(values, starts, axis=1)
        ends, inner = sorted({0, len(starts) - 1}), sums[:, 1:-1]
        return cls(keys[starts[ends]], sums[:, ends], closed + inner @ inner.T, count + inner.shape[1])

    @classmethod
    def merged(cls, pieces: Iterable["ClusterSums"]) -> "ClusterSums":
        return reduce(cls.merge, pieces)

    def merge(self, later: "ClusterSums") -> "ClusterSums":
        keys, sums = np.append(self.keys, later.keys), np.hstack([self.sums, later.sums])
        return self.of(keys, sums, self.closed + later.closed, self.closed_count + later.closed_count)

    @property
    def count(self) -> int:
        return self.closed_count + len(self.keys)

    def outer(self) -> Floats:
        """Σ s sᵀ over all clusters."""
        return self.closed + self.sums @ self.sums.T


def group_totals(values: Floats, groups: Ints) -> Floats:
    """For `groups` numbered 0, 1, 2... along the rows."""
    return np.add.reduceat(values, np.flatnonzero(np.diff(groups, prepend=-1)), axis=-1)
