"""The items of a meal, and reading them from a table."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.food import Amount, Food, TableSource, in_grams, naming_row, parse_amount, read_rows

_FILES = ("model", "scan", "photo")
COLUMNS = ("item", "food", "amount", "unit", "grams", *_FILES, "scan_id")
_REMARKS = ("note", "notes", "remark", "remarks", "comment", "comments")  # the user's own, and not read
_HEADINGS = {"quantity": "amount", "qty": "amount", "weight_(g)": "grams", "weight_g": "grams"}


@dataclass(frozen=True)
class Item:
    """What was eaten, and how much. Nutrients come from the first of: scan, composition, plate, food, photo."""

    food: str | None = None
    amount: str | None = None
    grams: float | str | None = None
    item: str | None = None  # the user's own label
    model: Any = None  # a Model or its file
    scan: Any = None  # whatever `Model.predict` takes
    predictions: pd.DataFrame | None = None  # in place of `scan`: what the model gave for it earlier
    scan_id: str | None = None  # which sample, where the scan's file holds several
    photo: str | os.PathLike[str] | None = None
    composition: Food | None = None  # per 100 g, as an earlier photo gave it
    plate: Sequence[tuple[str, float]] = ()  # foods, with their shares of the weight
    place: str = ""  # for messages

    @property
    def is_scanned(self) -> bool:
        return self.scan is not None or self.predictions is not None

    def checked_amount(self) -> Amount | None:
        """The amount, if one is given apart from the food's words."""
        is_named = self.food is not None or self.composition is not None or self.plate
        if not is_named and not self.is_scanned and self.photo is None:
            raise InputError("An item needs a scan, a photo or a food's name.")
        if self.is_scanned and self.model is None:
            raise InputError("A scan needs a model. Give its file after `meal`, or in a column 'model'.")
        if self.grams is not None and self.amount is not None:
            raise InputError("An item has grams or an amount, and not both.")
        if self.grams is not None:
            return in_grams(self.grams)
        return None if self.amount is None else parse_amount(str(self.amount))


def read_items(items: TableSource, model: Any) -> list[Item]:
    """One item a row. Files are found from the table's folder; `model` serves rows that name none."""
    source, headings, rows = read_rows(items, _HEADINGS)
    folder = Path() if isinstance(items, pd.DataFrame) else Path(items).parent
    if unknown := [written for plain, written in headings.items() if plain not in COLUMNS + _REMARKS]:
        # A misspelt 'scan' would otherwise turn a measurement into a table value.
        raise InputError(
            f"{source} has the unknown column {listing(unknown)}. Use only: {listing(COLUMNS, 12)}."
        )
    if not rows:
        raise InputError(f"{source} needs a row for each item.")
    found = []
    for row in rows:
        given: dict[str, Any] = {"model": model} | {
            name: row.cells[name] for name in COLUMNS if name in row.cells
        }
        given |= {name: folder / Path(row.cells[name]).expanduser() for name in _FILES if name in row.cells}
        with naming_row(row.place):
            if unit := given.pop("unit", ""):
                if "amount" not in given:
                    raise InputError(f"The unit '{unit}' needs a number in the column 'amount'.")
                given["amount"] += f" {unit}"
            found.append(Item(place=row.place, **given))
            found[-1].checked_amount()
    return found
