"""Rows of text cells, from any kind of table, and what all tables share: a header, columns, a footer."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from nutrispec.progress import note
from nutrispec.readers.scans import Columns
from nutrispec.readers.tables.cells import decimal_mark, text_column, trimmed

Row = tuple[int, list[str]]  # the file's own row number, from 1, and the cells

HEAD_ROWS = 200
_HEAD_CELLS = 100_000
_TOTALS = re.compile(r"(grand )?totals?|sum|summe|mean|average|avg|mittelwert|moyenne|gesamt", re.IGNORECASE)
_STATISTICS = re.compile(r"min(imum)?|max(imum)?|median|count|n|sd|std|std?\.? ?dev|cv|range", re.IGNORECASE)

_UNIT = re.compile(
    r"(%|[mµμuk]?g|kcal|[km]j|pp[mb])(\s*(/|per).*|\s+\D*)?|°\s?(brix|bx)|brix|(wt|vol)\.?\s?%", re.IGNORECASE
)


@dataclass
class Cutter:
    """Cuts the lines of a text file into cells."""

    delimiter: str
    most: int = -1  # cuts a line; a reader sets it to get the rest of each later line whole, which is faster

    def cut(self, line: str, most: int = -1) -> list[str]:
        return line.split(None if self.delimiter == " " else self.delimiter, most)


class Sheet:
    """The rows that are not empty. The first are at hand in `head`; the others are read once, on demand."""

    def __init__(
        self,
        source: str,
        rows: Iterable[Row],
        delimiter: str = "",
        name: str = "",
        cutter: Cutter | None = None,
    ) -> None:
        self.source = source
        self.delimiter = delimiter
        self.name = name
        self.cutter = cutter
        self._rest = (
            row for row in rows if (row[1] and row[1][0][:1].isalnum()) or any(map(self._has_text, row[1]))
        )
        self.head: list[Row] = []
        cells = 0
        for row in islice(self._rest, HEAD_ROWS):
            self.head.append(row)
            cells += len(row[1])
            if cells > _HEAD_CELLS and len(self.head) > 40:
                break
        self.mark = decimal_mark((cell for _, row in self.head[-20:] for cell in row[:300]), delimiter)

    def _has_text(self, cell: str) -> bool:
        return bool(trimmed(cell.strip(self.delimiter + " ")))

    def rows(self, start: int = 0) -> Iterator[Row]:
        """Every row from position `start` of the head on."""
        return chain(self.head[start:], self._rest)

    def columns(self, names: dict[int, str], rows: Sequence[Row]) -> Columns:
        """The named positions as columns of text."""
        return {
            name: text_column(
                (cells[at] if at < len(cells) else "" for _, cells in rows), self.mark, self.source, name
            )
            for at, name in names.items()
        }

    def without_totals(self, rows: list[Row]) -> list[Row]:
        """Drop the totals and statistics that spreadsheets keep under the last row."""
        labels: list[str] = []
        for _, cells in reversed(rows[1:]):
            label = trimmed(next(filter(self._has_text, cells))).rstrip(":")
            if not (_TOTALS.fullmatch(label) or _STATISTICS.fullmatch(label)):
                break
            labels.insert(0, label)
        if len(labels) > 8 or not any(map(_TOTALS.fullmatch, labels)):
            return rows
        note(f"{self.source}: left out the summary under the table ({', '.join(labels)}).")
        return rows[: -len(labels)]


def filled(cells: Iterable[str]) -> int:
    return sum(map(bool, map(trimmed, cells)))


def cell_at(row: Row, column: int) -> str:
    return trimmed(row[1][column]) if column < len(row[1]) else ""


def lines_of(rows: Iterable[Row]) -> list[str]:
    """Rows around a table, as `key: value` lines."""
    return [": ".join(filter(None, (trimmed(cell).rstrip(":") for cell in cells[:8]))) for _, cells in rows]


def is_unit(cell: str) -> bool:
    """Whether a cell holds only the unit of a lab value."""
    return bool(_UNIT.fullmatch(cell.strip("()[]")))


def with_units(header: Sequence[str], below: Sequence[str]) -> list[str] | None:
    """The header as `Fat (%)`, if the row below it holds only units of lab values."""
    units = [trimmed(cell).strip("()[]-") for cell in below]
    if (
        not any(units[1:])
        or not all(map(is_unit, filter(None, units[1:])))
        or units[0].lower() not in ("", "unit", "units")
    ):
        return None
    pairs = zip_longest(header, ["", *units[1 : len(header)]], fillvalue="")
    return [f"{trimmed(name)} ({unit})" if unit else name for name, unit in pairs]


def column_names(header: Sequence[str], positions: Iterable[int]) -> dict[int, str]:
    """A distinct name for each position: a blank one is `column 3`, and a repeated one `fat (2)`."""
    names: dict[int, str] = {}
    seen: dict[str, int] = {}
    for at in positions:
        name = " ".join(trimmed(header[at]).split()) or f"column {at + 1}"
        count = seen[name.casefold()] = seen.get(name.casefold(), 0) + 1
        names[at] = name if count == 1 else f"{name} ({count})"
    return names


def used_positions(header: Sequence[str], rows: Sequence[Row]) -> list[int]:
    """The columns that have a name or a value."""
    return [
        at
        for at, name in enumerate(header)
        if trimmed(name) or any(trimmed(cells[at]) for _, cells in rows if at < len(cells))
    ]
