"""Excel and OpenDocument workbooks, with cells as the spreadsheet shows them."""

from __future__ import annotations

import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nutrispec import limits
from nutrispec.errors import InputError
from nutrispec.readers.scans import decoding
from nutrispec.readers.tables.cells import as_text
from nutrispec.readers.tables.sheet import Sheet
from nutrispec.readers.tables.workbook import ods, xls, xlsb, xlsx
from nutrispec.readers.tables.workbook.formatting import Formatting, Merge

MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def sheets(path: Path) -> Iterator[Sheet]:
    """The visible sheets that hold anything."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with decoding(path, "a workbook"), path.open("rb") as file:
        formatting = defaultdict(Formatting, _survey(path, is_zip=file.read(4) == MAGIC[0]))
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        grids = {
            sheet.name: _grid(book, sheet.name, formatting[sheet.name])
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    grids = {name: grid for name, grid in grids.items() if grid}
    for name, grid in grids.items():
        source = f"{path}, sheet '{name}'" if len(grids) > 1 else str(path)
        yield Sheet(source, ((at, list(map(as_text, cells))) for at, cells in enumerate(grid, 1)), name=name)


def _survey(path: Path, is_zip: bool) -> dict[str, Formatting]:
    """Each sheet's formatting, which calamine does not give. Refuses what would not fit in memory."""
    if not is_zip:
        return xls.survey(path)
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > limits.MAX_WORKBOOK_BYTES:
            raise InputError(
                f"{path} unpacks to {size / 1024**3:.1f} GB; the limit for a workbook is "
                f"{limits.MAX_WORKBOOK_BYTES / 1024**3:g} GB. Save it as CSV."
            )
        for form in (xlsx, xlsb, ods):
            if form.MAIN_MEMBER in archive.namelist():
                return dict(form.survey(archive, path))
    return {}


def _grid(book: Any, name: str, formatting: Formatting) -> list[list[Any]]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=formatting.merges is None)
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for row, column in formatting.percentages:  # 22.5% is stored as 0.225
        if row < len(grid) and column < len(grid[row]) and type(grid[row][column]) in (float, int):
            grid[row][column] = f"{grid[row][column] * 100:.12g}%"
    _fill_merged(grid, sheet.merged_cell_ranges if formatting.merges is None else formatting.merges)
    return grid


def _fill_merged(grid: list[list[Any]], merges: list[Merge]) -> None:
    """Repeat an id or a lab value that stands beside or over its replicates. A title is left as it is."""
    across = Counter(top for (top, left), (_, right) in merges if left < right)
    for (top, left), (bottom, right) in merges:
        if top >= len(grid) or left >= len(grid[top]):
            continue
        if left == right:
            for cells in grid[top + 1 : bottom + 1]:
                cells[left] = grid[top][left]
        elif across[top] > 1 and left:  # the first column names the row
            for column in range(left + 1, min(right + 1, len(grid[top]))):
                grid[top][column] = grid[top][left]
