"""Plots as data. Statistics fill these in; only `report` knows how they look."""

from dataclasses import dataclass
from typing import Literal

from auditor.arrays import Floats

# What a mark means, from which the report picks its colour and line style.
Tone = Literal["data", "model", "flag", "good", "guide"]


@dataclass(frozen=True)
class Points:
    x: Floats
    y: Floats
    tone: Tone = "data"
    labels: tuple[str, ...] = ()  # name the first len(labels) points, most important first
    legend: str = ""
    series: int | None = None  # picks a categorical colour in place of the tone's


@dataclass(frozen=True)
class Density:
    """Row counts on a grid, for data too large to draw row by row."""

    x_edges: Floats
    y_edges: Floats
    counts: Floats  # [x bin, y bin]


@dataclass(frozen=True)
class Line:
    x: Floats
    y: Floats
    tone: Tone = "model"
    legend: str = ""
    series: int | None = None
    tag: str = ""  # written beside the line, as on a contour
    sets_limits: bool = True  # False: drawn only as far as the other layers reach


@dataclass(frozen=True)
class Band:
    x: Floats
    low: Floats
    high: Floats
    tone: Tone = "model"
    legend: str = ""
    series: int | None = None


@dataclass(frozen=True)
class Rule:
    """A straight reference line at `axis` = `at`."""

    axis: Literal["x", "y"]
    at: float
    tag: str = ""
    tone: Tone = "guide"


@dataclass(frozen=True)
class Stems:
    """Upright bars from zero, as in an autocorrelation plot."""

    x: Floats
    y: Floats
    tone: Tone = "data"


@dataclass(frozen=True)
class Bars:
    """One horizontal bar a name, first name on top."""

    names: tuple[str, ...]
    values: Floats
    tones: tuple[Tone, ...]


@dataclass(frozen=True)
class Intervals:
    """One estimate with its interval a name, first on top. Layers of one plot share their names."""

    names: tuple[str, ...]
    estimates: Floats
    low: Floats
    high: Floats
    tone: Tone = "model"
    legend: str = ""


@dataclass(frozen=True)
class Correlations:
    names: tuple[str, ...]
    matrix: Floats


Layer = Points | Density | Line | Band | Rule | Stems | Bars | Intervals | Correlations


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str  # what to see in it
    x_label: str
    y_label: str
    layers: tuple[Layer, ...]
    x_scale: Literal["linear", "log", "date"] = "linear"  # dates are days since 1970
    x_names: tuple[str, ...] = ()  # the categories at x = 0, 1, 2...
    sampled: bool = False  # drawn from a sample of the rows
