"""The marks of a sheet in an Excel workbook. Its XML is searched, since parsing it costs several readings."""

import posixpath
import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from auditor.data.sources.markup.marks import Marks

_PLACE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d+)""")
# A pattern that starts with a plain letter is found many times faster.
_HIDDEN = re.compile(rb"""h(?<=\sh)(?:idden\s*=\s*["'](?:1|true)|t\s*=\s*["']0(?:\.0*)?)["']""")
_ARRAY_END = re.compile(rb"""(?=.*\st\s*=\s*["']array).*\sref\s*=\s*["']\w+:([A-Za-z]+)(\d+)""", re.DOTALL)
_TEXT = re.compile(rb"""\st\s*=\s*["']str["']""")


def marks(archive: ZipFile, position: int) -> Marks:
    members = {name.replace("\\", "/").lower(): name for name in archive.namelist()}

    def read(part: str) -> bytes:
        return archive.read(members[part.lower().lstrip("/")])

    def links(part: str) -> list[tuple[dict[str, str], str]]:
        folder, name = posixpath.split(part)
        found = fromstring(read(posixpath.join(folder, "_rels", f"{name}.rels")))
        return [(e.attrib, posixpath.normpath(posixpath.join(folder, e.attrib["Target"]))) for e in found]

    book_part = {link["Type"].rpartition("/")[2]: part for link, part in links("")}["officeDocument"]
    if book_part.endswith(".bin"):
        return Marks()
    book = fromstring(read(book_part))
    keys = {key.rpartition("}")[2]: value for key, value in book.findall("{*}sheets/*")[position].items()}
    sheet = _Sheet(read({link["Id"]: part for link, part in links(book_part)}[keys["id"]]))
    is_stale = any(e.get("fullCalcOnLoad") in ("1", "true") for e in book.findall("{*}calcPr"))
    return Marks(sheet.hidden(), sheet.uncalculated(is_stale))


def cell_name(row: int, column: int) -> str:
    letters, left = "", column + 1
    while left:
        left, letter = divmod(left - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{row + 1}"


@cache
def _column(letters: bytes) -> int:
    return sum((code - ord("A") + 1) * 26**power for power, code in enumerate(letters.upper()[::-1])) - 1


def _numbered(tags: Iterable[re.Match[bytes]], index: Callable[[re.Match[bytes]], int]) -> Iterator[int]:
    """A row or cell that does not give its place follows the one before."""
    last = -1
    for tag in tags:
        last = index(place) if (place := _PLACE.search(tag[0])) else last + 1
        yield last


class _Sheet:
    def __init__(self, xml: bytes) -> None:
        self.xml = xml
        root = re.search(rb"<([\w.-]+:)?worksheet\b", xml)
        self.prefix = (root and root[1]) or b""

    def tags(self, pattern: bytes) -> re.Pattern[bytes]:
        """In `pattern`, a ~ stands for the sheet's namespace prefix."""
        return re.compile(pattern.replace(b"~", re.escape(self.prefix)))

    @cached_property
    def rows(self) -> list[tuple[int, int, bool]]:
        """Where each row starts in the XML, its index, and whether it is hidden."""
        tags = list(self.tags(rb"<~row\b[^>]*>").finditer(self.xml))
        indexes = _numbered(tags, lambda place: int(place[2]) - 1)
        return [(tag.start(), n, bool(_HIDDEN.search(tag[0]))) for tag, n in zip(tags, indexes, strict=True)]

    def hidden(self) -> list[range]:
        return [range(n, n + 1) for _, n, hidden in self.rows if hidden] if _HIDDEN.search(self.xml) else []

    def uncalculated(self, is_stale: bool) -> list[tuple[range, range]]:
        """XlsxWriter stores 0 for every formula, and marks the book as stale so that Excel works them out."""
        formula = rb"<~f\b([^>]*+)(?:(?<=/)>|>[^<]*+</~f>)\s*+"
        empty, zero = rb"(<~v\s*/>|<~v>\s*</~v>)?\s*</~c>", rb"<~v>0</~v>"
        found = []
        for match in self.tags(formula + empty).finditer(self.xml):
            if not (match[2] and _TEXT.search(self._cell_tag(match))):  # which stores empty text
                found.append(self._cells(match))
        if is_stale and (zeros := [self._cells(m) for m in self.tags(formula + zero).finditer(self.xml)]):
            others = self.tags(formula + rb"<~v>(?!0?<)").finditer(self.xml)
            calculated = {self._cells(match)[1].start for match in others}
            found += [cells for cells in zeros if cells[1].start not in calculated]
        return found

    def _cell_tag(self, formula: re.Match[bytes]) -> bytes:
        return self.xml[self.xml.rfind(b"<", 0, formula.start()) : formula.start()]

    def _cells(self, formula: re.Match[bytes]) -> tuple[range, range]:
        if place := _PLACE.search(self._cell_tag(formula)):
            row, column = int(place[2]) - 1, _column(place[1])
        else:
            start, row, _ = self.rows[bisect(self.rows, (formula.start(),)) - 1]
            cells = self.tags(rb"<~c\b[^>]*>").finditer(self.xml, start, formula.start())
            *_, column = _numbered(cells, lambda place: _column(place[1]))
        if end := _ARRAY_END.match(formula[1]):
            return range(row, int(end[2])), range(column, _column(end[1]) + 1)
        return range(row, row + 1), range(column, column + 1)
