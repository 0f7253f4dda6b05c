"""Plots with one row for each name: bars and intervals."""

import math
from collections.abc import Sequence

import numpy as np

from auditor.arrays import Floats
from auditor.plots import Bars, Intervals, Plot, Rule
from auditor.report.figures import pens
from auditor.report.figures.drawing import LINE_HEIGHT, Box, Drawing, Pen, diamonds, dots, segment
from auditor.report.figures.frame import Key, draw_legend, draw_x_axis, write_centred
from auditor.report.figures.lettering import fitted, text_width
from auditor.report.figures.scales import Scale
from auditor.wording import listed, number

_MOST_ROWS = 20
_MOST_LONG_ROWS = 10


def draw_named(plot: Plot, width: float) -> Drawing:
    drawing = Drawing(width)
    bars = [layer for layer in plot.layers if isinstance(layer, Bars)]
    intervals = [layer for layer in plot.layers if isinstance(layer, Intervals)]
    rules = [layer for layer in plot.layers if isinstance(layer, Rule) and layer.axis == "x"]
    every_name = (bars or intervals)[0].names

    # A long name goes on a line above its mark, where it has the whole width.
    widest = max((text_width(name) for name in every_name[:_MOST_ROWS]), default=0)
    stacked = widest > 0.45 * width
    names = every_name[: _MOST_LONG_ROWS if stacked else _MOST_ROWS]
    shown = len(names)
    if shown < len(every_name):
        drawing.omitted = f"The first {shown} of {len(every_name):,} are drawn."

    top = draw_legend(drawing, (_key(layer, rank) for rank, layer in enumerate(intervals)))
    top += LINE_HEIGHT + 2 if any(rule.tag for rule in rules) else 2
    pitch = max(16, 7 * len(intervals) + 7, min(28, 130 / max(shown, 1))) + (14 if stacked else 0)
    area = Box(4 if stacked else widest + 9, top, width - 4, top + pitch * shown + 2)
    middles = top + pitch * (np.arange(shown) + 0.5) + (6 if stacked else 0)

    room = max((text_width(number(value)) + 5 for layer in bars for value in layer.values[:shown]), default=0)
    x = _scale(plot, bars, intervals, rules, shown).between(area.left, area.right - room)
    ticks = x.ticks_across()
    if not stacked:
        stripes = [Box(0, y - pitch / 2, area.right, y + pitch / 2) for y in middles[1::2] if intervals]
        drawing.add("".join(box.path for box in stripes), Pen("wash"))
        drawing.add("".join(segment(x.at(at), top, x.at(at), area.bottom) for at, _ in ticks), pens.GRID)
    _draw_rules(drawing, rules, x, area, middles if stacked else None)
    for name, y in zip(names, middles, strict=True):
        if stacked:
            drawing.write(area.left, y - 13, fitted(name, width - 8), colour="ink")
        else:
            drawing.write(area.left - 7, y, fitted(name, widest), "end", "ink")
    for bar_layer in bars:
        _draw_bars(drawing, bar_layer, x, middles)
    for rank, layer in enumerate(intervals):
        _draw_intervals(drawing, layer, rank, x, middles + 7 * (rank - (len(intervals) - 1) / 2))
    draw_x_axis(drawing, area, x, ticks, plot.x_label)

    values = bars[0].values if bars else intervals[0].estimates
    readings = [f"{name} {number(value)}" for name, value in zip(names, values, strict=False)]
    drawing.description = f"{plot.x_label}: {listed(readings, 8)}."
    return drawing


def _scale(
    plot: Plot, bars: Sequence[Bars], intervals: Sequence[Intervals], rules: Sequence[Rule], shown: int
) -> Scale:
    values = [layer.values[:shown] for layer in bars]
    values += [part[:shown] for layer in intervals for part in (layer.estimates, layer.low, layer.high)]
    values.append(np.array([rule.at for rule in rules]))
    if not bars:
        return Scale.covering(values, plot.x_scale)
    base = 1.0 if plot.x_scale == "log" else 0.0
    loose = Scale.covering([*values, np.array([base])], plot.x_scale)
    below = any((part < base).any() for part in values)
    return Scale(loose.low if below else base, loose.high, plot.x_scale)


def _draw_rules(drawing: Drawing, rules: Sequence[Rule], x: Scale, area: Box, rows: Floats | None) -> None:
    """Given `rows`, a rule is drawn beside the marks only, so that it strikes through no name."""
    spans = [(area.top, area.bottom)] if rows is None else [(y - 6, y + 7) for y in rows]
    written_to = -math.inf
    for rule in sorted(rules, key=lambda rule: rule.at):
        if not math.isfinite(at := x.at(rule.at)):
            continue
        drawing.add("".join(segment(at, top, at, bottom) for top, bottom in spans), pens.rule_pen(rule))
        tag = fitted(rule.tag, 120)
        half = text_width(tag) / 2
        middle = max(at, half, written_to + half + 4)
        if tag and min(middle, drawing.width - half) - half > written_to:
            write_centred(drawing, middle, area.top - 8, tag)
            written_to = middle + half


def _draw_bars(drawing: Drawing, bars: Bars, x: Scale, middles: Floats) -> None:
    base = x.start if x.kind == "log" else x.at(0)
    by_tone: dict[str, str] = {}
    backing = ""
    for value, end, tone, y in zip(bars.values, x.clamped(bars.values), bars.tones, middles, strict=False):
        end = base if math.isnan(end) else end
        left, right = min(base, end), max(base + 0.8, end)
        by_tone[tone] = by_tone.get(tone, "") + Box(left, y - 5, right, y + 5).path
        backing += Box(right + 2, y - 6, right + 5 + text_width(number(value)), y + 6).path
        drawing.write(right + 4, y, number(value))
    drawing.add(backing, Pen("paper"))
    for colour, path in by_tone.items():
        drawing.add(path, Pen(colour, opacity=0.9))


def _key(layer: Intervals, rank: int) -> Key:
    if rank % 2:
        return Key(layer.legend, "diamond", Pen(layer.tone))
    return Key(layer.legend, "dot", Pen(layer.tone, 6.5))


def _draw_intervals(drawing: Drawing, layer: Intervals, rank: int, x: Scale, middles: Floats) -> None:
    spans = zip(x.clamped(layer.low), x.clamped(layer.high), middles, strict=False)
    whiskers = "".join(segment(low, y, high, y) for low, high, y in spans if math.isfinite(low + high))
    drawing.add(whiskers, Pen(layer.tone, 1.6))
    estimates = x(layer.estimates[: len(middles)])
    known = np.isfinite(estimates)
    key = _key(layer, rank)
    drawing.add((dots if key.mark == "dot" else diamonds)(estimates[known], middles[known]), key.pen)
