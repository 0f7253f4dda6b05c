"""A correlation matrix, as its lower triangle."""

import math

from auditor.plots import Correlations
from auditor.report.figures.drawing import LINE_HEIGHT, Box, Drawing, Pen
from auditor.report.figures.frame import Key, draw_legend, write_centred
from auditor.report.figures.lettering import fitted, text_width

_MOST_NAMES = 12
_SHADES = 5


def draw_matrix(layer: Correlations, width: float) -> Drawing:
    drawing = Drawing(width)
    names = layer.names[:_MOST_NAMES]
    count = max(len(names), 1)
    if len(names) < len(layer.names):
        drawing.omitted = f"The first {len(names)} of {len(layer.names):,} are drawn."
    top = draw_legend(drawing, (Key(_text(r, 1), "area", _pen(r)) for r in (-1, -0.6, 0, 0.6, 1))) + 2

    widest = min(max(map(text_width, names), default=0), 0.36 * width)
    numbered = min(widest + 4, 50) > (width - widest - 8) / count
    left = widest + (24 if numbered else 8)
    across, down = min((width - left) / count, 64), max(14, min(34, 165 / count))

    cells: dict[Pen, str] = {}
    pairs = []
    for row, name in enumerate(names):
        y = top + row * down
        text = fitted(name, widest)
        key = str(row + 1) if numbered else ""
        drawing.write(widest + 2, y + down / 2, text, "end", "ink")
        drawing.write(left - 4, y + down / 2, key, "end")
        foot = top + count * down + 8
        write_centred(
            drawing,
            left + (row + 0.5) * across,
            foot,
            key or fitted(name, across - 4),
            "muted" if key else "ink",
        )
        drawing.write(left + (row + 0.5) * across, y + down / 2, "" if numbered else "1", "middle")
        for column in range(row):
            if math.isnan(r := float(layer.matrix[row, column])):
                continue
            x, pen = left + column * across, _pen(r)
            cells[pen] = cells.get(pen, "") + Box(x, y, x + across - 1, y + down - 1).path
            figure = _text(r, 3 if abs(r) >= 0.995 and across >= 37 else 2)
            pairs.append((abs(r), f"{names[column]} with {name}, {figure}"))
            # Where there is no room for the figure, the sign still shows without colour.
            text = figure if across >= 31 else "" if abs(r) < 0.3 else "+" if r > 0 else "−"
            drawing.write(
                x + across / 2, y + down / 2, text, "middle", "paper" if pen.opacity > 0.8 else "ink"
            )
    for pen, path in cells.items():
        drawing.add(path, pen)
    drawing.height = round(top + count * down + LINE_HEIGHT + 4)
    drawing.description = f"The strongest correlation is {max(pairs)[1]}." if pairs else ""
    return drawing


def _pen(r: float) -> Pen:
    shade = round(min(abs(r), 1) * _SHADES) / _SHADES
    return (
        Pen("model" if r > 0 else "flag", opacity=round(shade**1.3, 2)) if shade else Pen("grid", opacity=0.6)
    )


def _text(r: float, decimals: int) -> str:
    return f"{r:z.{decimals}f}".replace("-", "−")
