"""The rows that searches run on: all of them, or a repeatable sample that keeps the unusual ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditor.arrays import Floats, Mask
from auditor.data.frame import Frame
from auditor.design.design import Block
from auditor.design.sequence import POSITION, numbers
from auditor.stats.sampling import largest, lottery
from auditor.stats.tails import normal_quantile

ALL_ROWS = 50_000
RUNS, RUN_LENGTH = 160, 128  # unbroken runs, so that serial correlation shows
CELLS = 1_000_000  # rows times columns, about
MOST_EXTREME = 1_000

_CHANCE, _IN_RUN, _SCORE = "\0chance", "\0in run", "\0score"


@dataclass(frozen=True)
class Sample:
    frame: Frame  # in the fitted order
    mass: Floats  # how many rows of the data each stands for
    typical: Mask  # an even sample of the data
    searchable: Mask  # chosen without looking at the response, so that tests on them are fair
    complete: bool

    @classmethod
    def whole(cls, frame: Frame) -> "Sample":
        everything = np.ones(len(frame), bool)
        return cls(frame, np.ones(len(frame)), everything, everything, True)

    def carried_to(self, frame: Frame) -> "Sample":
        """The same sample, for some of its rows with other columns."""
        at = np.searchsorted(numbers(self.frame, POSITION), numbers(frame, POSITION))
        return Sample(frame, self.mass[at], self.typical[at], self.searchable[at], False)


@dataclass(frozen=True)
class Draw:
    """Part of a sample. The order of merging does not change what is in the end."""

    chosen: tuple[Frame, ...]
    extreme: tuple[Frame, ...] = ()


@dataclass(frozen=True)
class Focus:
    """A fit without some stray rows. They mask one another in the user's fit, but stand out from this one."""

    shift: Floats  # from the user's effects, in RSEs
    scale: float  # its RSE over the user's
    rows: int  # how many to expect


@dataclass(frozen=True)
class Sampler:
    n: int
    rank: int
    focus: Focus | None = None
    many_levels: bool = False  # then the runs may miss even a level of ordinary size

    @property
    def takes_all(self) -> bool:
        return self.n <= min(ALL_ROWS, max(2 * CELLS // self.rank, 30 * self.rank))

    @property
    def stride(self) -> int:
        """From one run's start to the next. A wide design gets fewer runs, since its rows cost more."""
        rows = min(RUNS * RUN_LENGTH, max(CELLS // self.rank, 10 * self.rank))
        return max(self.n * RUN_LENGTH // rows, RUN_LENGTH)

    @property
    def most_extreme(self) -> int:
        return MOST_EXTREME + (2 * self.focus.rows if self.focus else 0)

    @cached_property
    def extreme_from(self) -> float:
        return float(-normal_quantile(150 / max(self.n, 1000)))

    def draw(self, block: Block, leverage: Floats, studentized: Floats) -> Draw:
        frame = block.frame[block.lead :]
        if self.takes_all:
            return Draw((frame,))
        position = np.arange(block.start, block.start + len(frame), dtype=float)
        stride = self.stride
        in_run = (position + (stride + RUN_LENGTH) // 2) % stride < RUN_LENGTH
        # Drawing in proportion to leverage keeps every rare level and the far tails of each predictor.
        chance = np.minimum(leverage * np.clip(3000 / self.rank, 8, 200), 1)
        chance *= self.many_levels or leverage > 1.5 * self.rank / self.n
        chosen = in_run | (lottery(position) < chance)
        score = np.abs(studentized) * np.sqrt(np.maximum(leverage * self.n / self.rank / 2, 1))
        frame = frame.including({
            POSITION: position,
            _CHANCE: 1 - (1 - chance) * (1 - RUN_LENGTH / stride),
            _IN_RUN: in_run.astype(float),
            _SCORE: score,
        })  # fmt: skip
        extreme = np.flatnonzero(score > self.extreme_from)
        return Draw((frame.copied(np.flatnonzero(chosen)),), (frame.copied(extreme),) if len(extreme) else ())

    def merge(self, a: Draw, b: Draw) -> Draw:
        extreme = a.extreme + b.extreme
        crowded = sum(map(len, extreme)) > 4 * self.most_extreme
        return Draw(a.chosen + b.chosen, self._worst(extreme) if crowded else extreme)

    def _worst(self, frames: tuple[Frame, ...]) -> tuple[Frame, ...]:
        if not frames:
            return ()
        frame = Frame.concat(frames)
        return (frame.copied(largest(numbers(frame, _SCORE), self.most_extreme)),)

    def finish(self, draw: Draw) -> Sample:
        if self.takes_all:
            return Sample.whole(Frame.concat(draw.chosen))
        extreme = self._worst(draw.extreme)
        both = Frame.concat(draw.chosen + extreme)
        positions, first = np.unique(numbers(both, POSITION), return_index=True)
        frame = both[first]
        certain = np.isin(positions, numbers(extreme[0], POSITION) if extreme else [])
        searchable = first < sum(map(len, draw.chosen))
        mass = np.where(certain, 1, 1 / numbers(frame, _CHANCE))
        estimated = mass > 1  # scaled, so that the sample stands for exactly the rows there are
        mass[estimated] *= (self.n - np.count_nonzero(~estimated)) / max(mass[estimated].sum(), 1)
        columns = {name: c for name, c in frame.columns.items() if name not in (_CHANCE, _IN_RUN, _SCORE)}
        return Sample(Frame(columns, frame.rows), mass, numbers(frame, _IN_RUN) > 0, searchable, False)
