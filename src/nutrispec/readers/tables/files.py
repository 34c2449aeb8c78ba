"""The way in for every file that holds a table of spectra: text, a workbook or Parquet."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from nutrispec.readers.options import ReadOptions
from nutrispec.readers.scans import Scans
from nutrispec.readers.tables import delimited, frames, layouts, one_row, one_scan
from nutrispec.readers.units import unit_option


def read_text(path: Path, whole: bytes | None, options: ReadOptions) -> Iterable[Scans]:
    """`whole` is the content of a small file, which is then not opened again."""
    x_unit = unit_option(options.x_unit)
    if whole is None:
        return (scans for sheet in delimited.file_sheet(path) for scans in layouts.read_sheet(sheet, x_unit))
    text = delimited.decode(whole)
    source = str(path)
    if scan := one_row.read_quickly(text, source) or one_scan.read_quickly(text, source, x_unit):
        return [scan]
    return layouts.read_sheet(delimited.text_sheet(text, source), x_unit)


def read_workbook(path: Path, part: str, options: ReadOptions) -> Iterable[Scans]:
    return layouts.read_workbook(path, unit_option(options.x_unit), part)


def read_parquet(path: Path, options: ReadOptions) -> Iterable[Scans]:
    return frames.read_parquet(path, unit_option(options.x_unit))
