"""The way in for every file that holds a table of spectra: text, a workbook or Parquet."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from nutrispec.readers.options import ReadOptions
from nutrispec.readers.scans import Scans
from nutrispec.readers.tables import delimited, layouts, one_row, one_scan
from nutrispec.readers.tables.books import read_workbook
from nutrispec.readers.tables.frames import read_parquet
from nutrispec.readers.units import unit_option

__all__ = ["read_parquet", "read_text", "read_workbook"]


def read_text(path: Path, whole: bytes | None, options: ReadOptions) -> Iterable[Scans]:
    """`whole` is the content of a small file, which is then not opened again."""
    if whole is None:
        return (scans for sheet in delimited.file_sheet(path) for scans in layouts.read_sheet(sheet, options))
    text = delimited.decode(whole)
    source = str(path)
    if options.wavelengths is None:
        scan = one_row.read_quickly(text, source) or one_scan.read_quickly(
            text, source, unit_option(options.x_unit)
        )
        if scan:
            return [scan]
    return layouts.read_sheet(delimited.text_sheet(text, source), options)
