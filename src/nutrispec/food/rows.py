"""The rows of a table that a user keeps by hand: a meal's items, or their own foods."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from nutrispec.errors import InputError
from nutrispec.readers.tables import as_text, read_table, trimmed

TableSource: TypeAlias = pd.DataFrame | str | os.PathLike[str]
MAX_ROWS = 10_000  # a year's log; a larger table is some other file


@dataclass(frozen=True)
class Row:
    place: str  # for messages
    cells: dict[str, str]  # the filled ones, by plain heading


def read_rows(table: TableSource, other_headings: Mapping[str, str]) -> tuple[str, dict[str, str], list[Row]]:
    """The table's name, its headings as written under their plain forms, and its filled rows."""
    if isinstance(table, pd.DataFrame):
        source = "The table"
        frame = table.set_axis(range(1, len(table) + 1))
    else:
        source = str(table)
        frame = read_table(Path(table))
    if len(frame) > MAX_ROWS:
        raise InputError(f"{source} has {len(frame):,} rows. The most is {MAX_ROWS:,}.")
    headings: dict[str, str] = {}
    for written in map(str, frame.columns):
        plain = "_".join(written.casefold().split())
        plain = other_headings.get(plain, plain)
        if plain in headings:
            raise InputError(f"{source} has the column '{headings[plain]}' twice.")
        headings[plain] = written
    rows = []
    for number, cells in zip(frame.index, frame.to_numpy(object).tolist(), strict=True):
        texts = ("" if pd.isna(cell) else trimmed(as_text(cell)) for cell in cells)
        if filled := {heading: text for heading, text in zip(headings, texts, strict=True) if text}:
            rows.append(Row(f"{source}, row {number}", filled))
    return source, headings, rows


@contextmanager
def naming_row(place: str) -> Iterator[None]:
    """Put the place in front of any message from this block."""
    try:
        yield
    except InputError as error:
        if not place:
            raise
        raise InputError(f"{place}: {error}") from error
