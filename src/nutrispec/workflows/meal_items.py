"""The items of a meal, from a table."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.readers.tables.plain import read_table
from nutrispec.workflows.photo import check_grams

_FILES = ("model", "scan", "photo")
COLUMNS = ("item", "grams", *_FILES, "scan_id", "food")


@dataclass(frozen=True)
class Item:
    grams: float
    item: str | None = None  # the user's own label
    model: Any = None  # a Model or its file
    scan: Any = None  # whatever `Model.predict` takes
    scan_id: str | None = None  # which sample, where the scan's file holds several
    photo: str | os.PathLike[str] | None = None
    food: str | None = None
    place: str = ""  # for messages

    def __post_init__(self) -> None:
        check_grams(self.grams)
        if self.scan is None and self.photo is None and self.food is None:
            raise InputError("An item needs a scan, a photo or a food's name.")
        if self.scan is not None and self.model is None:
            raise InputError("A scan needs a model. Give its file after `meal`, or in a column 'model'.")


def read_items(items: pd.DataFrame | str | os.PathLike[str], model: Any) -> list[Item]:
    """One item a row. Files are found from the table's folder; `model` serves rows that name none."""
    if isinstance(items, str | os.PathLike):
        table, source, folder = read_table(Path(items)), str(items), Path(items).parent
    else:
        table, source, folder = items.set_axis(range(1, len(items) + 1)), "The table", Path()
    names = [str(name).strip().casefold().replace(" ", "_") for name in table.columns]
    if unknown := [
        str(name) for name, plain in zip(table.columns, names, strict=True) if plain not in COLUMNS
    ]:
        # A misspelt 'scan' would otherwise turn a measurement into a table value.
        raise InputError(f"{source} has the unknown column {listing(unknown)}. Use only: {listing(COLUMNS)}.")
    if "grams" not in names or len(set(names)) < len(names) or table.empty:
        raise InputError(f"{source} needs a row for each item, a column 'grams', and no column twice.")
    found = []
    for row, cells in table.set_axis(names, axis=1).to_dict("index").items():
        given: dict[str, Any] = {
            name: str(cell).strip() for name, cell in cells.items() if pd.notna(cell) and str(cell).strip()
        }
        place = f"{source}, row {row}"
        text = given.pop("grams", "")
        if math.isnan(grams := float(pd.to_numeric(text, errors="coerce"))):
            raise InputError(f"{place}: grams must be a number, such as 150; found '{text}'.")
        files: dict[str, Any] = {
            name: folder / Path(given[name]).expanduser() for name in _FILES if name in given
        }
        try:
            found.append(Item(grams, place=place, **{"model": model} | given | files))
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
    return found
