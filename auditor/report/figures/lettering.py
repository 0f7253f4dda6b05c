"""How wide a label is, and how to shorten one that does not fit."""

import unicodedata

from auditor.report.figures.drawing import FONT_SIZE
from auditor.report.text import one_line

# In ems, a little above the widths of Arial, since the reader's system picks the font.
_EMS = {
    **dict.fromkeys("ijl.,:;'|!", 0.28),
    **dict.fromkeys(" ftrI()[]/-*", 0.35),
    **dict.fromkeys("ABCDEFGHKNOPQRSTUVXYZw&", 0.74),
    **dict.fromkeys("mMW%@…", 0.95),
}


def text_width(text: str) -> float:
    return FONT_SIZE * sum(_EMS.get(letter) or _ems(letter) for letter in text)


def _ems(letter: str) -> float:
    if letter.isascii():
        return 0.58
    if unicodedata.combining(letter):
        return 0
    return 1.05 if unicodedata.east_asian_width(letter) in "WF" else 0.68


def fitted(text: str, room: float) -> str:
    """`text` on one line, cut in the middle, because long names often differ only at the end."""
    text = one_line(text)
    if text_width(text) <= room:
        return text
    for kept in range(min(len(text) - 1, int(room / 3)), 1, -1):
        tail = kept * 2 // 5
        short = f"{text[: kept - tail].rstrip()}…{text[len(text) - tail :].lstrip()}"
        if text_width(short) <= room:
            return short
    return "…"
