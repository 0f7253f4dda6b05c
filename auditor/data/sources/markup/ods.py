"""The marks of a sheet in an OpenDocument workbook."""

import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from auditor.data.sources.markup.marks import Marks

CONTENT = "content.xml"

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_VALUES = [f"{_OFFICE}{kind}value" for kind in ("", "string-", "date-", "time-", "boolean-")]


def marks(archive: ZipFile, position: int) -> Marks:
    xml = archive.read(CONTENT)
    if not re.search(rb":(?:visibility|formula)\s*=", xml):
        return Marks()
    hidden, uncalculated = [], []
    for rows, row in _placed(_rows(xml, position), "rows"):
        if row.get(f"{_TABLE}visibility", "visible") != "visible":
            hidden.append(rows)
        uncalculated += [(rows, columns) for columns, cell in _placed(row, "columns") if _lacks_value(cell)]
    return Marks(hidden, uncalculated)


def _rows(xml: bytes, position: int) -> Iterator[Element]:
    """One at a time, since the tree of a whole workbook takes many times its size."""
    passed = 0
    for _, element in iterparse(BytesIO(xml)):
        if element.tag == f"{_TABLE}table-row":
            if passed == position:
                yield element
            element.clear()
        elif element.tag == f"{_TABLE}table" and (passed := passed + 1) > position:
            return


def _placed(elements: Iterable[Element], axis: str) -> Iterator[tuple[range, Element]]:
    """One element stands for a run of equal rows or cells."""
    run = range(0)
    for element in elements:
        run = range(run.stop, run.stop + int(element.get(f"{_TABLE}number-{axis}-repeated", 1)))
        yield run, element


def _lacks_value(cell: Element) -> bool:
    if f"{_TABLE}formula" not in cell.attrib or any(name in cell.attrib for name in _VALUES):
        return False
    # Text, even empty text, may be stored as a paragraph alone.
    return cell.get(f"{_OFFICE}value-type", "string") != "string" or cell.find("{*}p") is None
