"""What spectra and captures have in common."""

from __future__ import annotations

import html
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing, suggestion

_SHOWN_ROWS = 10
_SHOWN_COLUMNS = 12


def per_row(items: Any) -> np.ndarray:
    """A one-dimensional object array, as the per-row fields hold."""
    return np.fromiter(items, dtype=object)


class JoinedCell(str):
    """A cell that came from a lab sheet, and knows its place there."""

    place: str

    def __new__(cls, text: str, place: str = "") -> Self:
        cell = super().__new__(cls, text)
        cell.place = place
        return cell


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Samples:
    """Rows of measurements. Indexing by a position, a mask, a slice or positions takes those rows."""

    ids: np.ndarray  # text; rows with one id are scans or views of one sample
    places: np.ndarray  # where each row came from, for messages: "scans.csv, row 12"
    problems: np.ndarray  # why a row cannot be used, or ""; `predict` rejects it and `train` stops
    table: pd.DataFrame  # all other columns, the id column too, as trimmed text with decimal points

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Any) -> Self:
        if not isinstance(rows, slice):
            rows = _row_index(rows)
        taken = {
            field.name: getattr(self, field.name)[rows]
            for field in fields(self)
            if field.name in ("ids", "places", "problems", "values", "captures", "known")
            and getattr(self, field.name) is not None
        }
        return replace(self, table=self.table.iloc[rows].reset_index(drop=True), **taken)

    def __repr__(self) -> str:
        parts = [f"{len(self)} row{'s' * (len(self) != 1)}", self._measurement()]
        if unusable := int((self.problems != "").sum()):
            parts.append(f"{unusable} unusable")
        if len(self.table.columns):
            parts.append(f"columns {listing((name[:30] for name in self.table.columns), 6)}")
        return f"<{type(self).__name__}: {'; '.join(parts)}>"

    def _repr_html_(self) -> str:
        """The first rows as a table, for notebooks."""
        head = self[:_SHOWN_ROWS]
        table = head.table.set_axis(pd.Index(head.ids, name="id"))
        if (head.problems != "").any():
            table = table.assign(problem=head.problems)
        return f"<p>{html.escape(repr(self)[1:-1])}</p>{table.to_html(max_cols=_SHOWN_COLUMNS)}"

    def _measurement(self) -> str:
        """A few words on what each row holds."""
        raise NotImplementedError

    def find_column(self, name: str) -> str | None:
        """The table's own spelling of a column, whatever the letter case or padding asked for, or None."""
        if name in self.table.columns:
            return name
        return next((c for c in self.table.columns if c.casefold() == name.strip().casefold()), None)

    def column_name(self, name: str) -> str:
        """As `find_column`, but an unknown name is an `InputError`."""
        if (column := self.find_column(name)) is None:
            raise InputError(f"{self.source} has no column '{name}'. {suggestion(name, self.table.columns)}")
        return column

    def place_of(self, row: int | np.integer, column: str) -> str:
        """Where one cell came from, which for a joined lab value is the lab sheet."""
        cell = self.table[self.column_name(column)].iloc[int(row)]
        return cell.place if isinstance(cell, JoinedCell) else str(self.places[row])

    def column(self, name: str) -> np.ndarray:
        """The cells of one column as text, with "" for an empty one."""
        return self.table[self.column_name(name)].fillna("").to_numpy(dtype=object)

    @property
    def source(self) -> str:
        """The first file, for messages about the whole set."""
        return str(self.places[0]).rsplit(", ", 1)[0] if len(self) else "The data"

    def fingerprints(self) -> list[Any]:
        """One hashable value a row, equal for identical measurements."""
        raise NotImplementedError


def _row_index(rows: Any) -> np.ndarray:
    """A mask or positions in one dimension, so that a single position gives one row."""
    index = np.atleast_1d(rows)
    if isinstance(rows, tuple) or index.ndim > 1 or (index.size and index.dtype.kind not in "biu"):
        raise TypeError(
            "Index rows by a position, a slice, a mask or a list of positions. "
            "For a column, use .column(name) or .table."
        )
    return index if index.size else index.astype(int)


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
