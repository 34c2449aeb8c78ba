"""Any CSV, TSV or Excel table as text: lab sheets and image manifests."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from nutrispec.errors import InputError
from nutrispec.progress import note
from nutrispec.readers import delimited, workbook
from nutrispec.readers.cells import number, trimmed
from nutrispec.readers.headers import id_columns
from nutrispec.readers.scans import check_size
from nutrispec.readers.sheet import Sheet, column_names, filled, used_positions


def read_table(path: str | Path) -> pd.DataFrame:
    """Trimmed text cells under the header, indexed by the file's own row numbers.

    Empty cells are "", and numbers have a decimal point. Of several sheets, the fullest is taken.
    """
    tables = read_tables(path)
    source = max(tables, key=lambda name: (bool(id_columns(tables[name].columns)), tables[name].size))
    if len(tables) > 1:
        note(f"Reading {source}, and not the workbook's other sheets.")
    return tables[source]


def read_tables(path: str | Path) -> dict[str, pd.DataFrame]:
    """Every sheet as `read_table` gives it, under its name for messages."""
    tables = {sheet.source: as_table(sheet) for sheet in _sheets(Path(path)) if sheet.head}
    if not tables:
        raise InputError(f"{path} is empty. Save or export it again.")
    return tables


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
    for at, cells in rows:
        if filled(cells[len(header) :]):
            raise InputError(
                f"{sheet.source}, row {at} has {len(cells)} cells, but the header has {len(header)}. "
                f"Put quotes around cells that hold '{sheet.delimiter}', or remove the extra ones."
            )
    columns = sheet.columns(column_names(header, used_positions(header, rows)), rows)
    return pd.DataFrame(columns, index=pd.Index([at for at, _ in rows], dtype=int), dtype=object)


def _header_position(sheet: Sheet) -> int:
    """The first row that is about as full as the table and holds names, not `Exported: 2024` details."""
    counts = [filled(cells) for _, cells in sheet.head]
    typical = sorted(counts[len(counts) // 2 :])[(len(counts) - len(counts) // 2) // 2]
    named = []
    for at, (_, cells) in enumerate(sheet.head[:50]):
        words = list(filter(None, map(trimmed, cells)))
        numeric = sum(not math.isnan(number(word)) for word in words)
        if counts[at] >= min(typical, max(2, 0.6 * typical)) and not words[0].endswith(":"):
            if id_columns(words) and counts[at] >= typical:
                return (
                    at if not named or counts[named[0]] < typical or _apart(sheet, named[0], at) else named[0]
                )
            if 2 * numeric < len(words):
                named.append(at)
    blocks = [at for at in named if _apart(sheet, at - 1, at) and at < len(counts) / 2]
    full = [at for at in named if counts[at] >= typical]
    first = (full or named or [0])[0]
    return next((at for at in blocks if first < at and counts[at] > counts[first]), first)


def _apart(sheet: Sheet, upper: int, lower: int) -> bool:
    """Whether an empty row lies between two rows of the head."""
    return upper >= 0 and sheet.head[lower][0] - sheet.head[upper][0] > lower - upper
