"""Searches among subsets of blocks of columns, given only their inner products and a target's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from auditor.arrays import Floats, Ints, Mask

_MOST_CELLS = 3_200_000  # worked on in an exhaustive search: 18 single columns

Criterion = Callable[[Floats, Ints], Floats]  # of RSS and number of columns; lower is better


@dataclass(frozen=True)
class Problem:
    gram: Floats  # the blocks in order, then the target
    widths: Ints
    needs: Mask  # [i, j]: block i may be in only if block j is

    def columns(self, blocks: Sequence[int] | Ints) -> Ints:
        ends = np.cumsum(self.widths)
        return np.concatenate(
            [np.empty(0, int), *(np.arange(ends[b] - self.widths[b], ends[b]) for b in blocks)]
        )


@dataclass
class Front:
    """For each number of columns, the best subset met. No criterion can prefer any other."""

    best: dict[int, tuple[float, Mask]] = field(default_factory=dict)

    def offer(self, size: int, rss: float, chosen: Mask) -> None:
        if size not in self.best or rss < self.best[size][0]:
            self.best[size] = rss, chosen.copy()

    def arrays(self) -> tuple[Floats, Ints]:
        sizes = sorted(self.best)
        return np.array([self.best[size][0] for size in sizes]), np.array(sizes)

    def choice(self, criterion: Criterion) -> int:
        rss, sizes = self.arrays()
        return int(sizes[np.argmin(criterion(rss, sizes))])


def can_try_all(widths: Ints) -> bool:
    if len(widths) > 24:
        return False
    left = widths.sum() + 1 - np.cumsum(np.sort(widths)[::-1])
    return bool(2.0 ** np.arange(1, len(widths) + 1) @ left**2 <= _MOST_CELLS)


def best_subsets(problem: Problem) -> Front:
    """Every subset at once: each block in turn doubles a stack of Gram matrices, and shrinks each."""
    order = np.argsort(-problem.widths, kind="stable")
    columns = [*problem.columns(order), -1]
    stack, sizes = problem.gram[np.ix_(columns, columns)][None], np.zeros(1, int)
    for width in problem.widths[order].tolist():
        own, shared, rest = stack[:, :width, :width], stack[:, :width, width:], stack[:, width:, width:]
        taken = shared.mT * (shared / own) if width == 1 else shared.mT @ np.linalg.solve(own, shared)
        stack, sizes = np.concatenate([rest, rest - taken]), np.append(sizes, sizes + width)
    rss, codes, bits = stack[:, 0, 0], np.arange(len(stack)), 1 << np.argsort(order)
    for block in np.flatnonzero(problem.needs.any(axis=1)):
        needed = bits[problem.needs[block]].sum()
        rss[(codes & bits[block] > 0) & (codes & needed != needed)] = np.inf
    least = np.full(sizes[-1] + 1, np.inf)
    np.minimum.at(least, sizes, rss)
    front = Front()
    for code in np.flatnonzero((rss == least[sizes]) & np.isfinite(rss)):
        front.offer(int(sizes[code]), float(rss[code]), code & bits > 0)
    return front


class _Sweep:
    """Goodnight's sweep operator in its symmetric form: a block goes in or out at the cost of one update."""

    def __init__(self, problem: Problem, chosen: Mask) -> None:
        self.problem, self.chosen = problem, chosen.copy()
        self.matrix, self._update = problem.gram.copy(), np.empty_like(problem.gram)
        self._starts = np.cumsum(problem.widths) - problem.widths
        self._needer, self._needed = np.nonzero(problem.needs)
        self._alike = [
            (blocks := np.flatnonzero(problem.widths == width), self._starts[blocks, None] + np.arange(width))
            for width in np.unique(problem.widths)
        ]
        if chosen.any():
            self._sweep(problem.columns(np.flatnonzero(chosen)), 1.0)

    @property
    def rss(self) -> float:
        return float(self.matrix[-1, -1])

    @property
    def size(self) -> int:
        return int(self.problem.widths @ self.chosen)

    def _sweep(self, columns: Ints, sign: float) -> None:
        matrix = self.matrix
        rows = matrix[columns]
        inverse = 1 / rows[:, columns] if len(columns) == 1 else np.linalg.inv(rows[:, columns])
        scaled = inverse @ rows
        matrix -= np.dot(rows.T, scaled, out=self._update)
        scaled[:, columns] = -sign * inverse
        matrix[columns], matrix[:, columns] = sign * scaled, sign * scaled.T

    def toggle(self, block: int) -> None:
        columns = self._starts[block] + np.arange(self.problem.widths[block])
        self._sweep(columns, -1.0 if self.chosen[block] else 1.0)
        self.chosen[block] = not self.chosen[block]

    def changes(self) -> Floats:
        """What toggling each block would add to the RSS; infinite where the hierarchy forbids it."""
        found = np.empty(len(self.chosen))
        for blocks, columns in self._alike:
            own, shared = (
                self.matrix[columns[:, :, None], columns[:, None, :]],
                self.matrix[-1][columns][..., None],
            )
            solved = shared / own if columns.shape[1] == 1 else np.linalg.solve(own, shared)
            found[blocks] = -(shared * solved).sum(axis=(1, 2))
        found[self._needer[~self.chosen[self._needed]]] = np.inf
        found[self._needed[self.chosen[self._needer]]] = np.inf
        return found


def stepwise(problem: Problem, criteria: Sequence[Criterion]) -> Front:
    """Forward and backward to the end, then mixed steps from the best of those under each criterion."""
    front, widths = Front(), problem.widths
    sweep = _Sweep(problem, np.zeros(len(widths), bool))
    front.offer(0, sweep.rss, sweep.chosen)
    for removing in (False, True):
        for _ in widths:
            costs = np.where(sweep.chosen == removing, sweep.changes() / widths, np.inf)
            if np.isinf(costs.min()):
                break
            sweep.toggle(int(np.argmin(costs)))
            front.offer(sweep.size, sweep.rss, sweep.chosen)
    for criterion in criteria:
        sweep = _Sweep(problem, front.best[front.choice(criterion)][1])
        for _ in range(2 * len(widths)):
            sizes = sweep.size + np.append(np.where(sweep.chosen, -widths, widths), 0)
            scores = criterion(sweep.rss + np.append(sweep.changes(), 0), sizes)
            if scores.min() >= scores[-1]:
                break
            sweep.toggle(int(np.argmin(scores)))
            front.offer(sweep.size, sweep.rss, sweep.chosen)
    return front
