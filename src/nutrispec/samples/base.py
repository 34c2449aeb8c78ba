"""What spectra and captures have in common."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, suggestion


def per_row(items: Any) -> np.ndarray:
    """A one-dimensional object array, as the per-row fields hold."""
    return np.fromiter(items, dtype=object)


@dataclass(frozen=True, eq=False, kw_only=True)
class Samples:
    """Rows of measurements. Indexing by a mask, a slice or positions takes those rows."""

    ids: np.ndarray  # text; rows with one id are scans or views of one sample
    places: np.ndarray  # where each row came from, for messages: "scans.csv, row 12"
    problems: np.ndarray  # why a row cannot be used, or ""; `predict` rejects it and `train` stops
    table: pd.DataFrame  # all other columns, the id column too, as trimmed text with decimal points

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Any) -> Self:
        taken = {
            field.name: getattr(self, field.name)[rows]
            for field in fields(self)
            if field.name in ("ids", "places", "problems", "values", "captures")
        }
        return replace(self, table=self.table.iloc[rows].reset_index(drop=True), **taken)

    def column_name(self, name: str) -> str:
        """The table's own spelling of a column, whatever the letter case or padding asked for."""
        if name in self.table.columns:
            return name
        for column in self.table.columns:
            if column.casefold() == name.strip().casefold():
                return str(column)
        raise InputError(f"{self.source} has no column '{name}'. {suggestion(name, self.table.columns)}")

    def column(self, name: str) -> np.ndarray:
        return self.table[self.column_name(name)].fillna("").to_numpy(dtype=object)

    @property
    def source(self) -> str:
        """The first file, for messages about the whole set."""
        return str(self.places[0]).rsplit(", ", 1)[0] if len(self) else "The data"

    def fingerprints(self) -> list[Any]:
        """One hashable value a row, equal for identical measurements."""
        raise NotImplementedError


def row_fields(count: int, source: str, ids: Any = None, table: Any = None) -> dict[str, Any]:
    """The common fields for measurements made in memory."""
    numbers = range(1, count + 1)
    cells = pd.DataFrame(table if table is not None else {}).reset_index(drop=True).reindex(range(count))
    return {
        "ids": per_row(map(str, numbers if ids is None else ids)),
        "places": per_row(f"{source}, row {number}" for number in numbers),
        "problems": np.full(count, "", dtype=object),
        "table": cells.astype(object).where(cells.notna(), "").astype(str).rename(columns=str),
    }
