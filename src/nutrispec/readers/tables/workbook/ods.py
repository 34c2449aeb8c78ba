"""The formatting of an OpenDocument spreadsheet."""

from __future__ import annotations

import zipfile
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

from nutrispec.readers.tables.workbook.formatting import Formatting, Merge, Position, check_span

MAIN_MEMBER = "content.xml"

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def survey(archive: zipfile.ZipFile, path: Path) -> dict[str, Formatting]:
    found = {}
    sheet = _Sheet(str(path))
    with archive.open(MAIN_MEMBER) as member:
        for _, element in ElementTree.iterparse(member):
            if element.tag == f"{_TABLE}table-row":
                sheet.add(element)
                element.clear()
            elif element.tag == f"{_TABLE}table":
                found[element.get(f"{_TABLE}name", "")] = Formatting(sheet.percentages, sheet.merges)
                sheet = _Sheet(str(path))
    return found


class _Sheet:
    """Follows the rows of a sheet. Equal neighbours, rows or cells, are stored once with their count."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.percentages: list[Position] = []
        self.merges: list[Merge] = []
        self.top = 0
        self.width = 0

    def add(self, row: ElementTree.Element) -> None:
        rows = range(self.top, self.top + _count(row, "rows-repeated"))
        left = 0
        for cell in row:
            columns = range(left, left + _count(cell, "columns-repeated"))
            if cell.get(_VALUE_TYPE) or len(cell):
                self.width = max(self.width, columns.stop)
                check_span(self.source, rows.stop, self.width)
            if cell.get(_VALUE_TYPE) == "percentage":
                self.percentages += product(rows, columns)
            last = self.top + _count(cell, "rows-spanned") - 1, left + _count(cell, "columns-spanned") - 1
            if last != (self.top, left):
                self.merges.append(((self.top, left), last))
            left = columns.stop
        self.top = rows.stop


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
