"""What a sheet's formatting says about its values, in any kind of workbook."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from nutrispec.errors import InputError

Position = tuple[int, int]  # row and column, from 0
Merge = tuple[Position, Position]  # the first cell and the last

BUILT_IN_PERCENT = (9, 10)  # Excel's number formats `0%` and `0.00%`, which a file need not spell out
_MOST_CELLS = 20_000_000  # from A1 to the last filled row and column: calamine holds them all


@dataclass
class Formatting:
    percentages: list[Position] = field(default_factory=list)
    merges: list[Merge] | None = None  # None where calamine reads them


def shows_percent(code: str) -> bool:
    """Whether an Excel number format multiplies by 100. A quoted or escaped `%` is only a sign."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[.*?\]', "", code)


def check_span(source: str, rows: int, columns: int) -> None:
    if rows * columns > _MOST_CELLS:
        raise InputError(
            f"{source} spans {rows:,} rows and {columns:,} columns; the limit is {_MOST_CELLS:,} cells. "
            "Delete any stray cell far from the table, or save it as CSV."
        )
