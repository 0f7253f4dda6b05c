"""Lays plots out as paths and labels. A plotting library would take much of a small audit's time."""

from dataclasses import dataclass

from auditor.plots import Bars, Correlations, Intervals, Plot
from auditor.report.figures.drawing import Drawing
from auditor.report.figures.matrix import draw_matrix
from auditor.report.figures.named import draw_named
from auditor.report.figures.xy import draw_xy

# Both fit a phone with their labels still legible. Two narrow figures fill the width of a page.
NARROW, WIDE = 320, 420


@dataclass(frozen=True)
class Figure:
    number: int
    plot: Plot
    drawing: Drawing

    @property
    def alt(self) -> str:
        return f"{self.plot.title}. {self.drawing.description}".strip()


def draw(plot: Plot, width: float) -> Drawing:
    for layer in plot.layers:
        if isinstance(layer, Correlations):
            return draw_matrix(layer, width)
        if isinstance(layer, Bars | Intervals):
            return draw_named(plot, width)
    return draw_xy(plot, width)
