"""The new rows' predictors against the training profile, from one exact pass."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.data.frame import Frame, is_missing, spell
from auditor.deployed.dependence import Arrangement, Layout, more_often
from auditor.deployed.intake import NewData
from auditor.deployed.model import FrozenModel
from auditor.deployed.profile import BINS, Profile, Variable, as_series, bins_of
from auditor.deployed.timeline import timeline_of
from auditor.design.design import Block
from auditor.design.functions import columns_of
from auditor.design.rows import MISSING
from auditor.design.syntax import parse
from auditor.diagnosis.sample import Draw, Sampler
from auditor.stats.tails import chi2_tail, normal_two_sided

NEAR, FAR = 0.05, 0.25  # beyond the training range, as a share of its width
JOINT_MARGIN = 1.5  # times the largest leverage in training
MOST_ROWS = 100
_LEAST_EXPECTED = 5


class Share(NamedTuple):
    """Rows of some kind."""

    rows: int
    share: float
    p: float  # of so many by chance


@dataclass(frozen=True)
class Shift:
    variable: Variable
    shares: Floats
    psi: float
    p: float
    mean: float
    outside: Share
    far_outside: float

    @property
    def columns(self) -> tuple[str, ...]:
        return columns_of(parse(self.variable.expression))


@dataclass(frozen=True)
class Drift:
    n: int
    shifts: tuple[Shift, ...]
    extrapolated: int  # rows outside the range of any predictor but a clock
    combinations: Share  # rows within each range, at values that training never had together
    unseen: Share
    unseen_levels: tuple[tuple[str, tuple[str, ...], str, int], ...]  # factor, its columns, level, rows
    missing: Share  # its share is the rise since training
    missing_in: tuple[str, ...]
    unseen_rows: Ints
    outside_rows: Ints


_Sums = tuple[list[Floats], Ints, Ints, Draw]


@dataclass(frozen=True)
class _Pass:
    model: FrozenModel
    profile: Profile
    sampler: Sampler | None

    def coded(self, frame: Frame) -> Iterator[tuple[Variable, Floats | None, Ints]]:
        """Each predictor's values, and its bins or levels: -1 where it is unknown or unseen."""
        encoding = self.model.encoding
        for variable in self.profile.variables:
            node = parse(variable.expression)
            if variable.edges is None:
                yield variable, None, encoding.codes(node, frame)
            else:
                values = encoding.scope.numbers(node, frame)
                yield variable, values, np.where(np.isnan(values), -1, bins_of(values, variable.edges))

    def partial(self, block: Block) -> _Sums:
        frame, encoding = block.frame, self.model.encoding
        if not np.isfinite(block.data[:-1]).all():
            encoding.require_finite(frame)
        outside, unseen = np.zeros(len(frame), bool), np.zeros(len(frame), bool)
        sums: list[Floats] = []
        for variable, values, codes in self.coded(frame):
            figures = [0.0, 0.0, 0.0]
            if values is not None:
                near, far = (_beyond(values, variable, margin) for margin in (NEAR, FAR))
                figures = [near.sum(), far.sum(), np.nansum(values - variable.mean)]
                outside |= near & (not variable.clock)
            sums.append(np.append(np.bincount(codes + 1, minlength=len(variable.shares) + 1)[1:], figures))
        for part in encoding.factors:
            unseen |= (encoding.codes(part, frame) < 0) & ~is_missing(encoding.scope.column(part, frame))
        joint = np.zeros(len(frame), bool)
        if self.profile.reach and not any(variable.clock for variable in self.profile.variables):
            q = self.model.solution.projection[:-1, :-1] @ block.data[:-1]
            joint = (np.einsum("ij,ij->j", q, q) > JOINT_MARGIN * self.profile.reach) & ~outside
        sums.append(np.array([outside.sum(), joint.sum(), unseen.sum()], float))
        nothing = np.zeros(len(frame))
        draw = self.sampler.draw(block, nothing, nothing) if self.sampler else Draw(())
        return sums, _first(frame.rows[unseen]), _first(frame.rows[outside | joint]), draw

    @staticmethod
    def merge(a: _Sums, b: _Sums) -> _Sums:
        sums = [one + other for one, other in zip(a[0], b[0], strict=True)]
        return (
            sums,
            _first(np.append(a[1], b[1])),
            _first(np.append(a[2], b[2])),
            Draw(a[3].chosen + b[3].chosen),
        )


def _first(rows: Ints) -> Ints:
    return np.sort(rows)[:MOST_ROWS]


def _beyond(values: Floats, variable: Variable, margin: float) -> Mask:
    slack = margin * (variable.high - variable.low) + 1e-12 * abs(variable.high)
    return (values < variable.low - slack) | (values > variable.high + slack)


@dataclass(frozen=True)
class _Samples:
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


def measure_drift(new: NewData) -> Drift:
    stored, config, design = new.model.stored, new.config, new.described
    assert stored
    profile, n, layout = stored.profile, design.n, timeline_of(design, config).layout
    # Dependence along a key that training did not have can only be measured on the new rows.
    alike = config.order in (None, stored.order) and config.group in (None, stored.group)
    work = _Pass(new.model, profile, None if alike else Sampler(n, BINS))
    sums, unseen_rows, outside_rows, draw = design.scan(work.partial, work.merge)
    effects = [
        (v.dependence.design_effect(layout), v.dependence.design_effect(profile.layout))
        for v in profile.variables
    ]
    if work.sampler:
        effects = list(
            _with_own_effects(work, work.sampler.finish(draw).frame, config.order, layout, effects)
        )
    shifts = [
        _shift(variable, totals, profile, *effect)
        for variable, totals, effect in zip(profile.variables, sums, effects, strict=False)
        if totals[:-3].any()
    ]
    here, there = (max((effect[side] for effect in effects), default=1) for side in (0, 1))
    outside, joint, unseen = map(int, sums[-1])
    m = profile.layout.n
    return Drift(
        n, tuple(shifts), outside,
        Share(joint, joint / n, more_often(joint / here, n / here, 0, m / there)),
        Share(unseen, unseen / n, more_often(unseen, n, profile.lone_rows, m)),
        tuple(sorted(_unseen_levels(new), key=lambda level: -level[-1])),
        *_missing(new, profile), unseen_rows, outside_rows,
    )  # fmt: skip


def _with_own_effects(
    work: _Pass, frame: Frame, order: str | None, layout: Layout, effects: list[tuple[float, float]]
) -> Iterator[tuple[float, float]]:
    arrangement = Arrangement(frame, order)
    for (_, values, codes), (here, there) in zip(work.coded(frame), effects, strict=True):
        own = arrangement.measure(as_series(codes, values is None), bool(order)).design_effect(layout)
        yield max(here, own), max(there, own)


def _shift(variable: Variable, totals: Floats, profile: Profile, here: float, there: float) -> Shift:
    counts, (near, far, moved) = totals[:-3], totals[-3:].tolist()
    n, m = float(counts.sum()), profile.layout.n
    now, before, ordered = counts / n, np.array(variable.shares), variable.edges is not None
    psi = _Samples(now, before, n, profile.described_by, ordered).psi()
    p = _Samples(now, before, n / here, min(m / there, profile.described_by), ordered).p()
    outside = Share(int(near), near / n, more_often(near / here, n / here, 1, m / there))
    return Shift(variable, now, psi, p, variable.mean + moved / n, outside, far / n)


def _unseen_levels(new: NewData) -> Iterator[tuple[str, tuple[str, ...], str, int]]:
    encoding = new.model.encoding
    for part, counts in new.described.rows.levels.items():
        for level in sorted(counts.keys() - set(encoding.factors[part].levels)):
            name = level if isinstance(level, str) else spell(level, encoding.scope.kind(part))
            yield encoding.label(part), columns_of(part), name, counts[level]


def _missing(new: NewData, profile: Profile) -> tuple[Share, tuple[str, ...]]:
    formula = new.model.encoding.formula
    now = {str(i.column): i.count for i in new.described.rows.left_out if i.reason == MISSING}
    before = sum(count for name, count in profile.missing.items() if name not in columns_of(formula.response))
    count = sum(now.values())
    n, m = new.described.n + count, profile.layout.n + before
    rises = {name: rows / n - profile.missing.get(name, 0) / m for name, rows in now.items()}
    names = tuple(name for name, rise in rises.items() if rise >= 0.25 * max(rises.values()))
    return Share(count, count / n - before / m, more_often(count, n, before, m)), names
