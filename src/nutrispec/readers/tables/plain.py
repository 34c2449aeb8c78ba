"""Any CSV, TSV or Excel table as text: lab sheets and image manifests."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from nutrispec.errors import InputError
from nutrispec.nutrition.columns import recognise
from nutrispec.progress import note
from nutrispec.readers.scans import check_size, empty
from nutrispec.readers.tables import delimited, workbook
from nutrispec.readers.tables.cells import number, trimmed
from nutrispec.readers.tables.headers import id_columns
from nutrispec.readers.tables.sheet import Sheet, column_names, filled, used_positions, with_units


def read_table(path: str | Path) -> pd.DataFrame:
    """Trimmed text cells under the header, indexed by the file's own row numbers.

    Empty cells are "", and numbers have a decimal point. Of several sheets, the fullest is taken.
    """
    tables = {sheet.source: as_table(sheet) for sheet in _sheets(Path(path)) if sheet.head}
    if not tables:
        raise empty(path)
    source = max(tables, key=lambda name: (bool(id_columns(tables[name].columns)), tables[name].size))
    if len(tables) > 1:
        note(f"Reading {source}, and not the workbook's other sheets.")
    return tables[source]


def _sheets(path: Path) -> Iterator[Sheet]:
    try:
        check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            is_workbook = file.read(4) in workbook.MAGIC
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    return workbook.sheets(path) if is_workbook else delimited.file_sheet(path)


def as_table(sheet: Sheet) -> pd.DataFrame:
    position = _header_position(sheet)
    header = sheet.head[position][1]
    rows = sheet.without_totals([row for row in sheet.rows(position + 1) if row[1] != header])
    if rows and (named := with_units(header, rows[0][1])):
        header, rows = named, rows[1:]
    for at, cells in rows:
        if filled(cells[len(header) :]):
            raise InputError(
                f"{sheet.source}, row {at} has {len(cells)} cells, but the header has {len(header)}. "
                f"Put quotes around cells that hold '{sheet.delimiter}', or remove the extra ones."
            )
    columns = sheet.columns(column_names(header, used_positions(header, rows)), rows)
    return pd.DataFrame(columns, index=pd.Index([at for at, _ in rows], dtype=int), dtype=object)


def _header_position(sheet: Sheet) -> int:
    """The first row of names that is about as full as the table, and so no title or `Exported: today`."""
    counts = [filled(cells) for _, cells in sheet.head]
    typical = statistics.median_high(counts[len(counts) // 2 :])

    def merit(at: int) -> tuple[bool, ...]:
        cells = list(map(trimmed, sheet.head[at][1]))
        words = list(filter(None, cells))
        names = sum(math.isnan(number(word)) for word in words)
        if (
            counts[at] < min(typical, max(2, typical / 2))
            or words[0].endswith(":")
            or 2 * names <= len(words)
        ):
            return (False,)
        has_id, is_full = bool(id_columns(words)), counts[at] + (not cells[0]) >= typical
        return (
            True,
            has_id and any(map(recognise, words[:50])),
            has_id and is_full,
            is_full,
            names == len(words),
        )

    return max(range(min(len(counts), 50)), key=merit)
