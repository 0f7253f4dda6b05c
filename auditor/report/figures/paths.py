"""Paths for many values, kept to the detail that the eye can see."""

from collections.abc import Iterator

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.report.figures.drawing import Box, polyline

_MOST_CORNERS = 900
_SHADES = 7


def finite(*arrays: Floats) -> tuple[Floats, ...]:
    keep = np.logical_and.reduce([np.isfinite(values) for values in arrays])
    return tuple(values[keep] for values in arrays)


def thinned(x: Floats, y: Floats, most: int) -> tuple[Floats, Floats]:
    """One point for each cell of the finest grid that leaves at most `most`. A lone point always stays."""
    cell = 0.5
    while True:
        _, kept = np.unique(np.round(x / cell) * 4096 + np.round(y / cell), return_index=True)
        if len(kept) <= most:
            return x[kept], y[kept]
        cell *= 1.4


def extremes(x: Floats, y: Floats) -> Ints:
    """The lowest and highest point in each column of pixels, in their first order."""
    column = np.round(x)
    order = np.lexsort((y, column))
    changes = np.flatnonzero(np.diff(column[order]))
    return np.unique(order[np.concatenate([[0], changes, changes + 1, [-1]])])


def visible_runs(x: Floats, y: Floats, area: Box) -> list[tuple[Floats, Floats]]:
    """The stretches of a line that lie inside `area`. A missing value breaks the line."""
    if len(x) > _MOST_CORNERS:
        x, y = finite(x, y)
        if len(x) and (np.diff(x) >= 0).all():
            kept = extremes(x, y)
        else:
            kept = np.arange(0, len(x), max(1, len(x) // _MOST_CORNERS))
        x, y = x[kept], y[kept]
    with np.errstate(all="ignore"):
        dx, dy = np.diff(x), np.diff(y)
        # Liang-Barsky: the shares of each segment at which it enters and leaves the area.
        across = np.sort([(area.left - 0.01 - x[:-1]) / dx, (area.right + 0.01 - x[:-1]) / dx], axis=0)
        down = np.sort([(area.top - 0.01 - y[:-1]) / dy, (area.bottom + 0.01 - y[:-1]) / dy], axis=0)
        enter = np.maximum(np.maximum(across[0], down[0]), 0)
        leave = np.minimum(np.minimum(across[1], down[1]), 1)
    shown = np.flatnonzero((enter < leave) & np.isfinite(dx) & np.isfinite(dy))
    breaks = np.flatnonzero((np.diff(shown) > 1) | (leave[shown[:-1]] < 1)) + 1
    runs = []
    for run in np.split(shown, breaks) if len(shown) else []:
        starts, shares = np.r_[run[0], run], np.r_[enter[run[0]], leave[run]]
        runs.append((x[starts] + shares * dx[starts], y[starts] + shares * dy[starts]))
    return runs


def trace(x: Floats, y: Floats) -> Floats:
    """Evenly spaced spots along a line, as a row of x and a row of y."""
    travelled = np.r_[0, np.hypot(np.diff(x), np.diff(y)).cumsum()]
    stops = np.linspace(0, travelled[-1], 120)
    return np.array([np.interp(stops, travelled, x), np.interp(stops, travelled, y)])


def ribbon(x: Floats, low: Floats, high: Floats) -> str:
    x, low, high = finite(x, low, high)
    if len(x) < 2:
        return ""
    kept = np.unique(np.linspace(0, len(x) - 1, 120).round().astype(int))
    return polyline(np.r_[x[kept], x[kept][::-1]], np.r_[low[kept], high[kept][::-1]]) + "z"


def shaded_cells(x_edges: Floats, y_edges: Floats, counts: Floats) -> Iterator[tuple[str, float]]:
    """A path and an opacity for each shade. Shades follow the log of the count, so one row still shows."""
    counts = np.nan_to_num(counts)
    depth = np.log(np.maximum(counts, 1)) / np.log(max(float(counts.max(initial=0)), 2))
    shades = np.where(counts > 0, 1 + np.round(depth * (_SHADES - 1)), 0).astype(int)
    xs, ys = x_edges.tolist(), y_edges.tolist()
    paths: list[list[str]] = [[] for _ in range(_SHADES + 1)]
    for row, line in enumerate(shades.T):
        starts = np.flatnonzero(np.diff(line, prepend=-1)).tolist()
        for start, end in zip(starts, [*starts[1:], len(line)], strict=True):
            if line[start]:
                paths[line[start]].append(Box(xs[start], ys[row + 1], xs[end], ys[row]).path)
    for shade in range(1, _SHADES + 1):
        yield "".join(paths[shade]), round(0.11 + 0.75 * (shade / _SHADES) ** 1.4, 2)
