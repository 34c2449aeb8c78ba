"""Excel and OpenDocument workbooks, with cells as the spreadsheet shows them."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree import ElementTree

from nutrispec import limits
from nutrispec.errors import InputError
from nutrispec.readers.scans import decoding
from nutrispec.readers.tables.cells import as_text
from nutrispec.readers.tables.sheet import Sheet

MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_MOST_CELLS = 20_000_000  # from A1 to the last filled row and column: calamine holds them all
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"(?:[^>]*? s="(\d+)")?[^>]*(?<!/)>')
_BUILT_IN_PERCENT = {"9", "10"}

Position = tuple[int, int]


def sheets(path: Path) -> Iterator[Sheet]:
    """The visible sheets that hold anything."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with decoding(path, "a workbook"), path.open("rb") as file:
        percentages = _survey(path) if zipfile.is_zipfile(path) else {}
        book = CalamineWorkbook.from_filelike(file)
        grids = {
            sheet.name: _grid(book, sheet.name, percentages.get(sheet.name))
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    grids = {name: grid for name, grid in grids.items() if grid}
    for name, grid in grids.items():
        source = f"{path}, sheet '{name}'" if len(grids) > 1 else str(path)
        yield Sheet(source, ((at, list(map(as_text, cells))) for at, cells in enumerate(grid, 1)), name=name)


def _grid(book: Any, name: str, percentages: list[Position] | None) -> list[list[Any]]:
    """`percentages` is None for other formats than xlsx, whose cell formats are not read."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=percentages is not None)
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    if percentages is None:
        return grid
    for row, column in percentages:  # 22.5% is stored as 0.225
        if row < len(grid) and column < len(grid[row]) and type(grid[row][column]) in (float, int):
            grid[row][column] = f"{grid[row][column] * 100:.12g}%"
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:  # an id beside its replicates
        if left == right:
            for cells in grid[top + 1 : bottom + 1]:
                cells[left : left + 1] = grid[top][left : left + 1]
    return grid


def _survey(path: Path) -> dict[str, list[Position]]:
    """Refuse a workbook that would not fit in memory, and find the cells of each sheet shown as percent."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > limits.MAX_WORKBOOK_BYTES:
            raise InputError(
                f"{path} unpacks to {size / 1024**3:.1f} GB; the limit for a workbook is "
                f"{limits.MAX_WORKBOOK_BYTES / 1024**3:g} GB. Save it as CSV."
            )
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        styles = _percent_styles(archive)
        links = {
            link.get("Id"): link.get("Target", "") for link in _xml(archive, "xl/_rels/workbook.xml.rels")
        }
        found = {}
        for sheet in _xml(archive, "xl/workbook.xml").iterfind(".//{*}sheet"):
            link = next(value for key, value in sheet.items() if key.endswith("}id"))
            with archive.open(str(PurePosixPath("xl", links[link])).lstrip("/")) as member:
                name = sheet.get("name", "")
                found[name] = _percentages(member, styles, f"{path}, sheet '{name}'")
        return found


def _xml(archive: zipfile.ZipFile, member: str) -> ElementTree.Element:
    return ElementTree.fromstring(archive.read(member))


def _percent_styles(archive: zipfile.ZipFile) -> set[bytes]:
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = _xml(archive, "xl/styles.xml")
    formats = _BUILT_IN_PERCENT | {
        form.get("numFmtId", "")
        for form in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in re.sub(r'"[^"]*"|[\\_*].|\[.*?\]', "", form.get("formatCode", ""))  # not a literal one
    }
    return {
        b"%d" % at
        for at, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if style.get("numFmtId") in formats
    }


def _percentages(member: Any, styles: set[bytes], source: str) -> list[Position]:
    found: list[Position] = []
    rows, columns, rest = 0, 0, b""
    while chunk := member.read(1024**2):
        text, end, rest = (rest + chunk).rpartition(b">")
        if cells := _FILLED_CELL.findall(text + end):
            letters, numbers, _ = map(set, zip(*cells, strict=True))
            rows, columns = max(rows, *map(int, numbers)), max(columns, *map(_column, letters))
            found += [(int(row) - 1, _column(name) - 1) for name, row, style in cells if style in styles]
        if rows * columns > _MOST_CELLS:
            raise InputError(
                f"{source} spans {rows:,} rows and {columns:,} columns; the limit is {_MOST_CELLS:,} cells. "
                "Delete any stray cell far from the table, or save it as CSV."
            )
    return found


def _column(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
