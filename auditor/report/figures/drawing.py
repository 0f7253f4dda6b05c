"""A figure as paths and labels, in pixels from its top left corner. The templates turn it into SVG."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from auditor.arrays import Floats

FONT_SIZE = 10.5
LINE_HEIGHT = 13.0

Anchor = Literal["start", "middle", "end"]


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom

    def holds(self, other: "Box") -> bool:
        across = self.left <= other.left and other.right <= self.right
        return across and self.top <= other.top and other.bottom <= self.bottom

    @property
    def path(self) -> str:
        return f"M{self.left:.1f} {self.top:.1f}H{self.right:.1f}V{self.bottom:.1f}H{self.left:.1f}z"


class Pen(NamedTuple):
    colour: str  # a key of the theme's `colours`
    width: float = 0  # 0 fills the path
    opacity: float = 1
    dash: str = ""


class Label(NamedTuple):
    x: float
    y: float  # the middle of the line
    text: str
    anchor: Anchor = "start"
    colour: str = "muted"


@dataclass
class Drawing:
    width: float
    height: float = 0
    shapes: list[tuple[str, Pen]] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    description: str = ""  # for a reader who cannot see it
    omitted: str = ""  # a sentence on what did not fit

    def add(self, path: str, pen: Pen) -> None:
        if path:
            self.shapes.append((path, pen))

    def write(self, x: float, y: float, text: str, anchor: Anchor = "start", colour: str = "muted") -> None:
        if text:
            self.labels.append(Label(round(float(x), 1), round(float(y), 1), text, anchor, colour))


def segment(x0: float, y0: float, x1: float, y1: float) -> str:
    return f"M{x0:.1f} {y0:.1f}L{x1:.1f} {y1:.1f}"


def polyline(x: Floats, y: Floats) -> str:
    corners = [f"{a:.1f} {b:.1f}" for a, b in zip(x.tolist(), y.tolist(), strict=True)]
    return "M" + "L".join(corners) if len(corners) > 1 else ""


def dots(x: Floats | float, y: Floats | float) -> str:
    """Strokes too short to see: a round pen makes each a dot, in far fewer bytes than a circle."""
    spots = zip(np.atleast_1d(x).tolist(), np.atleast_1d(y).tolist(), strict=True)
    return "".join([f"M{a:.1f} {b:.1f}h.01" for a, b in spots])


def diamonds(x: Floats | float, y: Floats | float, r: int = 4) -> str:
    spots = zip(np.atleast_1d(x).tolist(), np.atleast_1d(y).tolist(), strict=True)
    return "".join([f"M{a:.1f} {b - r:.1f}l{r} {r}l-{r} {r}l-{r} -{r}z" for a, b in spots])
