"""What surrounds the marks: the legend above them and the axis below."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from auditor.report.figures.drawing import LINE_HEIGHT, Box, Drawing, Pen, diamonds, dots, segment
from auditor.report.figures.lettering import fitted, text_width
from auditor.report.figures.pens import AXIS
from auditor.report.figures.scales import Scale, Ticks

AXIS_HEIGHT = 36
_SWATCHES = {"dot": 13, "diamond": 13, "area": 13, "line": 22}


class Key(NamedTuple):
    text: str
    mark: Literal["dot", "diamond", "line", "area"]
    pen: Pen


def draw_legend(drawing: Drawing, keys: Iterable[Key], title: str = "") -> float:
    """Flow the keys across the top, with `title` at the left of the last line. Returns the height."""
    x, y = 0.0, LINE_HEIGHT / 2
    named = [key for key in dict.fromkeys(keys) if key.text]
    title = fitted(title, drawing.width)
    span = sum(_SWATCHES[key.mark] + text_width(key.text) + 10 for key in named) - 10
    beside = bool(title) and text_width(title) + 16 + span <= drawing.width
    if beside:
        x = drawing.width - span - 1
    for key in named:
        text, swatch = fitted(key.text, drawing.width - 24), _SWATCHES[key.mark]
        if x and x + swatch + text_width(text) > drawing.width:
            x, y = 0, y + LINE_HEIGHT + 1
        paths = {
            "dot": dots(x + 5, y),
            "diamond": diamonds(x + 5, y),
            "line": segment(x + 1, y, x + 18, y),
            "area": Box(x, y - 4.5, x + 9, y + 4.5).path,
        }
        drawing.add(paths[key.mark], key.pen)
        drawing.write(x + swatch, y, text)
        x += swatch + text_width(text) + 10
    if title and named and not beside:
        y += LINE_HEIGHT + 3
    drawing.write(0, y, title, colour="ink")
    return y + LINE_HEIGHT - 2 if named or title else 0


def draw_x_axis(drawing: Drawing, area: Box, scale: Scale, ticks: Ticks, title: str) -> None:
    path = segment(area.left, area.bottom, area.right, area.bottom)
    for value, text in ticks:
        x = scale.at(value)
        path += segment(x, area.bottom, x, area.bottom + 3.5)
        write_centred(drawing, x, area.bottom + 11.5, text)
    drawing.add(path, AXIS)
    write_centred(
        drawing, (area.left + area.right) / 2, area.bottom + 27, fitted(title, drawing.width), "ink"
    )
    drawing.height = round(area.bottom + AXIS_HEIGHT)


def write_centred(drawing: Drawing, x: float, y: float, text: str, colour: str = "muted") -> None:
    """Centre `text` on `x`, or as near as the edges allow."""
    half = text_width(text) / 2
    drawing.write(min(max(x, half), drawing.width - half), y, text, "middle", colour)
