"""Labels beside points and lines, placed so that none covers another."""

import math
from collections.abc import Iterable

import numpy as np

from auditor.arrays import Floats
from auditor.report.figures.drawing import Box, Drawing, Pen, segment
from auditor.report.figures.lettering import fitted, text_width

_HALF_HEIGHT = 6
_DIRECTIONS = ((1, 0), (-1, 0), (1, -1), (-1, -1), (1, 1), (-1, 1), (0, -1), (0, 1))
_DISTANCES = (6, 16, 28, 42)


class Callouts:
    def __init__(self, area: Box, x: Floats, y: Floats) -> None:
        """`x` and `y` are the points that a label should cover as few of as it can."""
        self._area, self._x, self._y = area, x, y
        self._taken: list[Box] = []
        self._placed: list[tuple[Box, str, str]] = []
        self._leaders = ""

    def keep_clear(self, x: float, y: float) -> None:
        self._taken.append(Box(x - 4, y - 4, x + 4, y + 4))

    def name_point(self, x: float, y: float, text: str, room: float) -> bool:
        """Whether it found a place. A label that has to stand apart gets a leader line."""
        text = fitted(text, room)
        half = text_width(text) / 2 + 1
        choices = []
        for distance in _DISTANCES:
            for across, down in _DIRECTIONS:
                reach = distance / math.hypot(across, down)
                box = _around(x + across * (reach + half), y + down * (reach + _HALF_HEIGHT), half)
                choices.append((box, distance / 5, (x + across * reach, y + down * reach), distance))
        choices = [choice for choice in choices if not self._crosses_a_label(x, y, *choice[2])]
        best = self._best((box, cost) for box, cost, _, _ in choices)
        if best is None:
            return False
        box, _, end, distance = choices[best]
        if distance > _DISTANCES[0]:
            self._leaders += segment(x, y, *end)
            for share in (0.35, 0.6, 0.85):
                self.keep_clear(x + share * (end[0] - x), y + share * (end[1] - y))
        self._place(box, text, "ink")
        return True

    def tag_line(self, x: Floats, y: Floats, text: str, colour: str) -> None:
        """Write `text` beside the first of the spots `x`, `y` that has room."""
        text = fitted(text, 170)
        half = text_width(text) / 2 + 1
        boxes = [
            _around(a + across * (half + 2), b + down * (_HALF_HEIGHT + 1.5), half)
            for a, b in zip(x.tolist(), y.tolist(), strict=True)
            for across, down in ((-1, -1), (1, -1), (-1, 1), (1, 1))
        ]
        best = self._best((box, rank / 8) for rank, box in enumerate(boxes))
        if best is not None:
            self._place(boxes[best], text, "muted" if colour in ("guide", "data") else colour)

    def draw(self, drawing: Drawing) -> None:
        drawing.add(self._leaders, Pen("muted", 0.6))
        drawing.add("".join(box.path for box, _, _ in self._placed), Pen("paper", opacity=0.72))
        for box, text, colour in self._placed:
            drawing.write((box.left + box.right) / 2, (box.top + box.bottom) / 2, text, "middle", colour)

    def _crosses_a_label(self, x0: float, y0: float, x1: float, y1: float) -> bool:
        span = Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
        return any(box.overlaps(span) for box, _, _ in self._placed)

    def _best(self, choices: Iterable[tuple[Box, float]]) -> int | None:
        """The free box of least cost, counting the points it hides. `choices` come cheapest first."""
        best, least = None, math.inf
        for index, (box, cost) in enumerate(choices):
            if cost >= least:
                break
            if self._area.holds(box) and not any(box.overlaps(other) for other in self._taken):
                across = (self._x > box.left - 3) & (self._x < box.right + 3)
                hidden = np.count_nonzero(across & (self._y > box.top - 3) & (self._y < box.bottom + 3))
                if (total := cost + 1.5 * math.sqrt(hidden)) < least:
                    best, least = index, total
        return best

    def _place(self, box: Box, text: str, colour: str) -> None:
        self._taken.append(box)
        self._placed.append((box, text, colour))


def _around(x: float, y: float, half_width: float) -> Box:
    return Box(x - half_width, y - _HALF_HEIGHT, x + half_width, y + _HALF_HEIGHT)
