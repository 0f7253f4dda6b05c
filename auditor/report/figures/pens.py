"""The pen for each kind of mark. Whatever differs in colour also differs in shape or dash."""

from auditor.plots import Band, Line, Points, Rule
from auditor.report.figures.drawing import Pen

_SERIES_DASHES = ("", "6 4", "1 4", "9 4 1 4", "3 4", "12 5")
_TONE_DASHES = {"guide": "4 4", "flag": "6 4"}

GRID = Pen("grid", 0.7)
AXIS = Pen("guide", 0.8)


def colour_of(layer: Points | Line | Band) -> str:
    return layer.tone if layer.series is None else f"series{layer.series % len(_SERIES_DASHES)}"


def line_pen(line: Line) -> Pen:
    if line.series is not None:
        return Pen(colour_of(line), 1.8, dash=_SERIES_DASHES[line.series % len(_SERIES_DASHES)])
    if line.tone in ("data", "guide") and _turns(line) > 6:
        return Pen(line.tone, 0.8)  # dashes would blur a jagged line
    width = 0.9 if line.tone in ("data", "guide") or not line.sets_limits else 1.8
    return Pen(line.tone, width, dash=_TONE_DASHES.get(line.tone, ""))


def _turns(line: Line) -> int:
    rising = line.y[1:] > line.y[:-1]
    return int((rising[1:] != rising[:-1]).sum())


def rule_pen(rule: Rule) -> Pen:
    return Pen(rule.tone, 0.9, dash="4 4" if rule.at or rule.tag else "")


def band_pen(band: Band) -> Pen:
    return Pen(colour_of(band), opacity=0.16)


def dot_pen(points: Points) -> Pen:
    count = len(points.x)
    size, opacity = (5.5, 0.85) if count <= 40 else (4.2, 0.6) if count <= 200 else (3.4, 0.5)
    return Pen(colour_of(points), size if count <= 1000 else 2.6, opacity)
