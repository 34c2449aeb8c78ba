"""The wavelengths that a user gives for a table that has none: a range, a list, or a file."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from nutrispec import limits
from nutrispec.errors import InputError
from nutrispec.readers.memory import remembered
from nutrispec.readers.options import ReadOptions
from nutrispec.readers.tables.cells import number
from nutrispec.readers.tables.plain import file_sheets
from nutrispec.readers.tables.sheet import Row, cell_at
from nutrispec.wording import option

_NUMBER = r"\d+(?:\.\d*)?(?:[eE][-+]?\d+)?"
_RANGE = re.compile(rf"\s*({_NUMBER})\s*:\s*({_NUMBER})\s*")
_LIST = re.compile(rf"[\s\[(]*{_NUMBER}(?:[\s,;]+{_NUMBER})+[\s,;\])]*")


@dataclass(frozen=True, eq=False)
class Given:
    points: np.ndarray  # of a range, its two ends
    is_range: bool = False

    def fits(self, count: int) -> bool:
        return count > 2 if self.is_range else count == len(self.points)

    def over(self, count: int) -> np.ndarray:
        """One wavelength for each of this many bands."""
        return np.linspace(self.points[0], self.points[1], count).round(9) if self.is_range else self.points


def is_typed(text: str) -> bool:
    """Whether this is a range or a list. Any other text is taken for the name of a file."""
    return bool(_RANGE.fullmatch(text) or _LIST.fullmatch(text))


@remembered
def given_wavelengths(options: ReadOptions) -> Given | None:
    value = options.wavelengths
    if value is None:
        return None
    if isinstance(value, str) and is_typed(value):
        given = Given(np.array(re.findall(_NUMBER, value), dtype=float), is_range=":" in value)
    elif isinstance(value, str | os.PathLike):
        given = Given(_in_file(Path(value)))
    else:
        given = Given(_in_sequence(value))
    points = given.points
    if len(points) < 2 or not (np.isfinite(points) & (points > 0)).all() or len(set(points)) < len(points):
        raise InputError(f"{option('wavelengths')} needs two or more numbers over 0, each given once.")
    return given


def _in_sequence(value: object) -> np.ndarray:
    try:
        return np.array(value, dtype=float).ravel()
    except (TypeError, ValueError) as error:
        raise InputError(f"{option('wavelengths')} must hold numbers only: {error}.") from error


def _in_file(path: Path) -> np.ndarray:
    """One row or one column, with or without a heading, and with or without the bands' numbers beside it."""
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a long name)
        raise InputError(
            f"{option('wavelengths')} is '{str(path)[:60]}', which is no file. Give FIRST:LAST, as in 850:1048, "
            "a list with commas, or a file of wavelengths."
        )
    found = []
    for sheet in file_sheets(path):
        rows = list(islice(sheet.rows(), limits.MAX_BANDS + 2))
        if sheet.delimiter == "," and _has_decimal_commas(rows):
            rows = [(at, [",".join(cells)]) for at, cells in rows]
        width = max((len(cells) for _, cells in rows), default=0)
        grid = np.array(
            [[number(cell_at(row, at), sheet.mark or ",") for at in range(width)] for row in rows]
        )
        lines = grid if width > len(rows) else grid.T
        found += [x for x in map(_axis_in, lines) if x is not None]
    if len(found) != 1:
        raise InputError(f"{path} must hold one row or one column of wavelengths, but has {len(found)}.")
    return found[0]


def _has_decimal_commas(rows: list[Row]) -> bool:
    """`850,5` on each line is one number with a decimal comma: no band is numbered 850."""
    pairs = [cells for _, cells in rows if len(cells) == 2 and all(cell.strip().isdigit() for cell in cells)]
    return len(rows) > 2 and len(pairs) >= len(rows) / 3 and int(pairs[0][0]) > 1


def _axis_in(line: np.ndarray) -> np.ndarray | None:
    """The numbers between any heading and the end, if they are in order and do not merely count."""
    present = np.flatnonzero(~np.isnan(line))
    x = line[present[0] : present[-1] + 1] if len(present) > 1 else np.empty(0)
    if not (len(x) and np.isfinite(x).all()):
        return None
    steps = np.diff(x)
    if x[0] in (0, 1) and (steps == 1).all():
        return None
    return x if max((steps > 0).mean(), (steps < 0).mean()) >= 0.8 else None
