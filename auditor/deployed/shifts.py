"""The new rows' predictors against the training profile, from one exact pass."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.data.frame import Frame, is_missing, spell
from auditor.deployed.dependence import Arrangement, Layout, more_often
from auditor.deployed.intake import NewData
from auditor.deployed.model import FrozenModel
from auditor.deployed.profile import BINS, Profile, Variable, as_series, bins_of
from auditor.deployed.shares import TwoSamples
from auditor.deployed.timeline import timeline_of
from auditor.design.design import Block
from auditor.design.functions import columns_of
from auditor.design.rows import MISSING
from auditor.design.syntax import parse
from auditor.diagnosis.sample import Draw, Sampler
from auditor.stats.tails import t_bound

NEAR, FAR, ABSURD = 0.05, 0.25, 20.0  # beyond the training range, as a share of its width
JOINT_MARGIN = 1.5  # times the largest leverage in training
MOST_ROWS = 100
_LEAST_ASTRAY = 3
_FIGURES = 4  # sums that follow a predictor's counts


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
    astray: bool  # most rows are far outside, or some absurdly far, beyond what chance explains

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
            figures = [0.0] * _FIGURES
            if values is not None:
                near, far, absurd = (_beyond(values, variable, margin) for margin in (NEAR, FAR, ABSURD))
                figures = [near.sum(), far.sum(), absurd.sum(), np.nansum(values - variable.mean)]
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
        sums: list[Floats] = [one + other for one, other in zip(a[0], b[0], strict=True)]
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


def measure_drift(new: NewData) -> Drift:
    stored, config, design = new.model.stored, new.config, new.described
    assert stored
    profile, n, layout = stored.profile, design.n, timeline_of(design, config).layout
    # Dependence along a key that training did not have can only be measured on the new rows.
    alike = stored.is_arranged_as(config)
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
        if totals[:-_FIGURES].any()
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
    counts, (near, far, absurd, moved) = totals[:-_FIGURES], totals[-_FIGURES:].tolist()
    n, m = float(counts.sum()), profile.layout.n
    now, before, ordered = counts / n, np.array(variable.shares), variable.edges is not None
    psi = TwoSamples(now, before, n, profile.described_by, ordered).psi()
    p = TwoSamples(now, before, n / here, min(m / there, profile.described_by), ordered).p()
    outside = Share(int(near), near / n, more_often(near / here, n / here, 1, m / there))
    # However slowly a predictor wanders, a model that is used mostly far from its data is extrapolating.
    clusters = m / replace(variable.dependence, neighbours=0, between_times=0).design_effect(profile.layout)
    reach = t_bound(0.005, max(clusters - 1, 2)) * math.sqrt(1 + 1 / clusters) * variable.spread
    astray = absurd > 0 or (far >= max(n / 2, _LEAST_ASTRAY) and abs(moved / n) > reach)
    return Shift(variable, now, psi, p, variable.mean + moved / n, outside, astray)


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
