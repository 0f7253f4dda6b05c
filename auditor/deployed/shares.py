"""Two samples' shares over the same bins or levels: how far they differ, and whether chance explains it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditor.arrays import Floats
from auditor.stats.tails import chi2_tail, normal_two_sided

_LEAST_EXPECTED = 5


@dataclass(frozen=True)
class TwoSamples:
    """One predictor's shares now and in training, and the independent rows that each set is worth."""

    now: Floats
    before: Floats
    n: float
    m: float
    ordered: bool

    @cached_property
    def pooled(self) -> Floats:
        return (self.now * self.n + self.before * self.m) / (self.n + self.m)

    def merged(self) -> tuple[Floats, Floats, Floats]:
        """Neighbouring bins, or the rarest levels, are joined until each expects enough rows."""
        order = np.arange(len(self.now)) if self.ordered else np.argsort(self.pooled, kind="stable")
        least, starts, held = _LEAST_EXPECTED / min(self.n, self.m), [0], 0.0
        for at, share in enumerate(self.pooled[order].tolist()):
            held += share
            if held >= least * (1 - 1e-9):
                starts, held = [*starts, at + 1], 0.0
        now, before, pooled = (
            np.add.reduceat(s[order], starts[:-1] or [0]) for s in (self.now, self.before, self.pooled)
        )
        return now, before, pooled

    def p(self) -> float:
        """Pearson's test, and for a number also a test of the mean rank, which finds a plain shift sooner."""
        now, before, pooled = self.merged()
        scale = 1 / self.n + 1 / self.m
        p = (
            float(chi2_tail(((now - before) ** 2 / pooled).sum() / scale, len(now) - 1))
            if len(now) > 1
            else 1.0
        )
        ranks = np.cumsum(self.pooled) - self.pooled / 2 - 0.5
        if not self.ordered or self.pooled.max() > 0.5:
            return p
        z = (self.now - self.before) @ ranks / math.sqrt(self.pooled @ ranks**2 * scale)
        return min(2 * min(p, float(normal_two_sided(z))), 1)

    def psi(self) -> float:
        now, before, _ = self.merged()
        now, before = (
            (now * self.n + 0.5) / (self.n + len(now) / 2),
            (before * self.m + 0.5) / (self.m + len(now) / 2),
        )
        return max(
            float((now - before) @ np.log(now / before)) - (len(now) - 1) * (1 / self.n + 1 / self.m), 0
        )
