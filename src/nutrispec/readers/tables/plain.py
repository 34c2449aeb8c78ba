"""Any CSV, TSV or Excel table as text: lab sheets and image manifests."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from nutrispec.errors import InputError
from nutrispec.nutrition import recognise
from nutrispec.progress import note
from nutrispec.readers import unread
from nutrispec.readers.scans import check_size, empty
from nutrispec.readers.tables import delimited, doubled, workbook
from nutrispec.readers.tables.cells import number, trimmed
from nutrispec.readers.tables.headers import id_columns
from nutrispec.readers.tables.sheet import Row, Sheet, column_names, filled, used_positions, with_units

_START_BYTES = 2048  # what tells a file's format


def read_table(path: str | Path) -> pd.DataFrame:
    """Trimmed text cells under the header, indexed by the file's own row numbers.

    Empty cells are "", and numbers have a decimal point. Of several sheets, the fullest with ids is taken.
    """
    tables = {sheet.source: as_table(sheet) for sheet in file_sheets(Path(path)) if sheet.head}
    if not tables:
        raise empty(path)
    source = max(tables, key=lambda name: (bool(id_columns(tables[name].columns)), tables[name].size))
    if len(tables) > 1:
        note(f"Reading {source}, and not the workbook's other sheets.")
    return tables[source]


def file_sheets(path: Path) -> Iterator[Sheet]:
    try:
        check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            start = file.read(_START_BYTES)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if not start:
        raise empty(path)
    unread.refuse_known(path, start)
    if start.startswith(workbook.MAGIC):
        return workbook.sheets(path)
    unread.refuse_binary(path, start)
    return delimited.file_sheet(path)


def as_table(sheet: Sheet) -> pd.DataFrame:
    position = _header_position(sheet)
    header = sheet.head[position][1]
    rows = sheet.without_totals(_without_second_header(sheet, header, sheet.rows(position + 1)))
    if rows and (named := with_units(header, rows[0][1])):
        header = named
        rows = [row for row in rows if row[1] != rows[0][1]]
    for at, cells in rows:
        if filled(cells[len(header) :]):
            raise InputError(
                f"{sheet.source}, row {at} has {len(cells)} cells, but the header has {len(header)}. "
                f"Put quotes around cells that hold '{sheet.delimiter}', or remove the extra ones."
            )
    names = column_names(header, used_positions(header, rows))
    columns = doubled.checked(sheet.columns(names, rows), header, names, sheet.source)
    return pd.DataFrame(columns, index=pd.Index([at for at, _ in rows], dtype=int), dtype=object)


def _without_second_header(sheet: Sheet, header: list[str], rows: Iterator[Row]) -> list[Row]:
    """Pasted tables repeat their header. Under one with other columns, values would get the wrong name."""
    names = _folded(header)
    words = {name for name in names if name and math.isnan(number(name))}
    kept = []
    for row in rows:
        cells = _folded(row[1])
        if cells == names:
            continue
        shared = words.intersection(cells)
        if 2 * len(shared) >= min(len(words), filled(cells)) and id_columns(list(shared)):
            raise InputError(
                f"{sheet.source}, row {row[0]} is a second header, with other columns than the first. "
                "Keep one table in a sheet."
            )
        kept.append(row)
    return kept


def _folded(cells: list[str]) -> list[str]:
    folded = [trimmed(cell).casefold() for cell in cells]
    while folded and not folded[-1]:
        folded.pop()
    return folded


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
        has_id = bool(id_columns(words))
        is_full = counts[at] + (not cells[0]) >= typical
        return (
            True,
            has_id and any(map(recognise, words[:50])),
            has_id and is_full,
            is_full,
            names == len(words),
        )

    return max(range(min(len(counts), 50)), key=merit)
