"""Plots with two numeric axes."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from auditor.arrays import Floats
from auditor.plots import Band, Density, Line, Plot, Points, Rule, Stems
from auditor.report.figures import paths, pens
from auditor.report.figures.callouts import Callouts
from auditor.report.figures.drawing import Box, Drawing, Pen, diamonds, dots, polyline, segment
from auditor.report.figures.frame import AXIS_HEIGHT, Key, draw_legend, draw_x_axis
from auditor.report.figures.lettering import fitted, text_width
from auditor.report.figures.scales import Scale, Ticks
from auditor.wording import listed

_HEIGHT = 218
_MOST_CALLOUTS = 8
# Dots of one path do not darken where they overlap, so a cloud is dealt into several.
_COATS = 3
_BACK_TO_FRONT = (Density, Band, Rule, Stems, Points, Line)


def draw_xy(plot: Plot, width: float) -> Drawing:
    drawing = Drawing(width)
    top = draw_legend(drawing, _keys(plot), plot.y_label)
    x, y = _scales(plot)
    y_ticks = y.ticks(7)
    left = 6 + max((text_width(text) for _, text in y_ticks), default=0)
    area = Box(left, top + 4, width - 4, max(_HEIGHT - AXIS_HEIGHT, top + 145))
    x, y = x.between(area.left, area.right), y.between(area.bottom, area.top)

    grid = ""
    for value, text in y_ticks:
        grid += segment(area.left, y.at(value), area.right, y.at(value))
        drawing.write(area.left - 5, y.at(value), text, "end")
    drawing.add(grid, pens.GRID)
    draw_x_axis(drawing, area, x, _name_ticks(plot, x) if plot.x_names else x.ticks_across(), plot.x_label)
    named = _Marks(plot, drawing, area, x, y).draw()

    drawing.description = f"{plot.y_label} against {plot.x_label}."
    if named:
        drawing.description += f" Labelled: {listed(named, _MOST_CALLOUTS)}."
    return drawing


def _is_flag(points: Points) -> bool:
    return points.tone == "flag" and points.series is None


def _keys(plot: Plot) -> Iterator[Key]:
    for layer in plot.layers:
        if isinstance(layer, Points) and len(layer.x):
            if _is_flag(layer):
                yield Key(layer.legend or "Flagged row" * bool(layer.labels), "diamond", Pen("flag"))
            else:
                yield Key(layer.legend, "dot", Pen(pens.colour_of(layer), 5.5, 0.85))
        elif isinstance(layer, Line):
            yield Key(layer.legend, "line", pens.line_pen(layer))
        elif isinstance(layer, Band):
            yield Key(layer.legend, "area", pens.band_pen(layer))
        elif isinstance(layer, Density):
            yield Key("Darker: more rows", "area", Pen("data", opacity=0.7))


def _scales(plot: Plot) -> tuple[Scale, Scale]:
    xs: list[Floats] = []
    ys: list[Floats] = []
    bands: list[Floats] = []
    for layer in plot.layers:
        if isinstance(layer, Density):
            xs.append(layer.x_edges)
            ys.append(layer.y_edges)
        elif isinstance(layer, Band):
            xs.append(layer.x)
            bands += [layer.low, layer.high]
        elif isinstance(layer, Rule):
            (xs if layer.axis == "x" else ys).append(np.array([layer.at]))
        elif isinstance(layer, Points | Stems) or (isinstance(layer, Line) and layer.sets_limits):
            xs.append(layer.x)
            ys += [layer.y, np.zeros(int(isinstance(layer, Stems)))]
    if bands and any(isinstance(layer, Points | Density) and _rows(layer) > 8 for layer in plot.layers):
        # A band that flares where rows are few must not flatten the rest of the plot.
        reach = Scale.covering(ys, margin=0.3)
        bands = [np.clip(edge, reach.low, reach.high) for edge in bands]
    x = Scale(-0.5, len(plot.x_names) - 0.5) if plot.x_names else Scale.covering(xs, plot.x_scale, 0.03)
    return x, replace(Scale.covering(ys + bands, margin=0.05), whole=False)


def _rows(layer: Points | Density) -> float:
    return len(layer.x) if isinstance(layer, Points) else float(np.nansum(layer.counts))


def _name_ticks(plot: Plot, x: Scale) -> Ticks:
    """Every name if there is room, else every second, third..."""
    slot = x.at(1) - x.at(0)
    needed = min(max(text_width(name) for name in plot.x_names) + 5, 44)
    stride = math.ceil(needed / slot)
    return [(i, fitted(plot.x_names[i], slot * stride - 4)) for i in range(0, len(plot.x_names), stride)]


class _Marks:
    def __init__(self, plot: Plot, drawing: Drawing, area: Box, x: Scale, y: Scale) -> None:
        self.plot, self.drawing, self.area, self.x, self.y = plot, drawing, area, x, y
        self.points = [layer for layer in plot.layers if isinstance(layer, Points)]
        self.tags: list[tuple[Floats, Floats, str, str]] = []
        self.traces: list[Floats] = []  # spots along the lines, for labels to avoid

    def draw(self) -> list[str]:
        """Draw every layer, and return the labels of points that found room."""
        for kind in _BACK_TO_FRONT:
            for layer in self.plot.layers:
                if isinstance(layer, kind):
                    self._draw_layer(layer)
        for points in filter(_is_flag, self.points):
            # The rows that matter most come first, and the rest must not drown them.
            (across, down), first = self._spots(points), len(points.labels) or len(points.x)
            lesser = paths.thinned(across[first:], down[first:], 600)
            self.drawing.add(diamonds(*lesser, 3), Pen("flag", opacity=0.45))
            self.drawing.add(diamonds(*paths.thinned(across[:first], down[:first], 600), 5), Pen("flag"))
        return self._call_out()

    def _draw_layer(self, layer: object) -> None:
        add, x, y = self.drawing.add, self.x, self.y
        match layer:
            case Density():
                for path, opacity in paths.shaded_cells(x(layer.x_edges), y(layer.y_edges), layer.counts):
                    add(path, Pen("data", opacity=opacity))
            case Band():
                add(
                    paths.ribbon(x(layer.x), y.clamped(layer.low), y.clamped(layer.high)),
                    pens.band_pen(layer),
                )
            case Rule():
                self._rule(layer)
            case Stems():
                self._stems(layer)
            case Points() if not _is_flag(layer):
                across, down = self._spots(layer)
                most = max(40, 1800 // _COATS // len(self.points))
                for coat in range(_COATS):
                    spots = paths.thinned(across[coat::_COATS], down[coat::_COATS], most)
                    add(dots(*spots), pens.dot_pen(layer))
            case Line():
                self._line(layer)

    def _spots(self, layer: Points | Stems) -> tuple[Floats, Floats]:
        across, down = paths.finite(self.x(layer.x), self.y(layer.y))
        return across, down

    def _rule(self, rule: Rule) -> None:
        along = np.array([1, 0.75, 0.5, 0.25, 0])
        if rule.axis == "x":
            x, y = (
                np.full(5, self.x.at(rule.at)),
                self.area.bottom + along * (self.area.top - self.area.bottom),
            )
        else:
            x, y = self.area.left + along * (self.area.right - self.area.left), np.full(5, self.y.at(rule.at))
        if np.isfinite(x + y).all():
            self.drawing.add(segment(x[0], y[0], x[-1], y[-1]), pens.rule_pen(rule))
            self.tags.append((x, y, rule.tag, rule.tone))

    def _stems(self, stems: Stems) -> None:
        x, y = self._spots(stems)
        if len(x) > 300:
            kept = paths.extremes(x, y)
            x, y = x[kept], y[kept]
        zero = self.y.at(0)
        path = "".join(segment(a, zero, a, b) for a, b in zip(x.tolist(), y.tolist(), strict=True))
        self.drawing.add(path, Pen(stems.tone, 2.6 if len(x) <= 60 else 1))

    def _line(self, line: Line) -> None:
        runs = paths.visible_runs(self.x(line.x), self.y(line.y), self.area)
        path, pen = "".join(polyline(x, y) for x, y in runs), pens.line_pen(line)
        if pen.width > 1 and any(isinstance(layer, Density) for layer in self.plot.layers):
            self.drawing.add(path, Pen("paper", pen.width + 2, 0.8))
        self.drawing.add(path, pen)
        if pen.width > 1:
            self.traces += [paths.trace(x, y) for x, y in runs]
        if runs:
            x, y = max(runs, key=lambda run: len(run[0]))
            spots = np.linspace(len(x) - 1, 0, 7).astype(int)
            self.tags.append((x[spots], y[spots], line.tag, pens.colour_of(line)))

    def _call_out(self) -> list[str]:
        # Hiding a flagged row counts as hiding many others.
        spots = [np.repeat(self._spots(points), 25 if _is_flag(points) else 1, 1) for points in self.points]
        cloud = np.hstack([np.empty((2, 0)), *spots, *self.traces])
        callouts = Callouts(self.area._replace(top=self.area.top - 5, right=self.drawing.width), *cloud)
        wanted = [
            (x, y, text)
            for points in sorted(self.points, key=_is_flag, reverse=True)
            for text, x, y in zip(points.labels, self.x(points.x), self.y(points.y), strict=False)
            if text and math.isfinite(x) and math.isfinite(y)
        ][:_MOST_CALLOUTS]
        for x, y, _ in wanted:
            callouts.keep_clear(x, y)
        room = 170 if len(wanted) <= 2 else 110
        named = [text for x, y, text in wanted if callouts.name_point(x, y, text, room)]
        for across, down, text, colour in self.tags:
            if text:
                callouts.tag_line(across, down, text, colour)
        callouts.draw(self.drawing)
        return named
