"""Excel and OpenDocument workbooks."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator
from pathlib import Path

from nutrispec import limits
from nutrispec.errors import InputError
from nutrispec.readers.cells import as_text
from nutrispec.readers.scans import decoding
from nutrispec.readers.sheet import Sheet

MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def sheets(path: Path) -> Iterator[Sheet]:
    """The visible sheets that hold anything."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with decoding(path, "a workbook"), path.open("rb") as file:
        _check_unpacked_size(path)
        book = CalamineWorkbook.from_filelike(file)
        grids = {
            sheet.name: book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    grids = {name: grid for name, grid in grids.items() if grid}
    for name, grid in grids.items():
        source = f"{path}, sheet '{name}'" if len(grids) > 1 else str(path)
        rows = ((at, list(map(as_text, cells))) for at, cells in enumerate(grid, 1))
        yield Sheet(source, rows, name=name)


def _check_unpacked_size(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > limits.MAX_WORKBOOK_BYTES:
            raise InputError(
                f"{path} unpacks to {size / 1024**3:.1f} GB; the limit for a workbook is "
                f"{limits.MAX_WORKBOOK_BYTES / 1024**3:g} GB. Save it as CSV."
            )
