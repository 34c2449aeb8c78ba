"""Rows among the spectra that are a header: of a second table, of a second detector, or in a second unit."""

from __future__ import annotations

import math
import re
import statistics
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from nutrispec.errors import InputError
from nutrispec.progress import note
from nutrispec.readers.scans import Scans
from nutrispec.readers.tables.cells import number, trimmed
from nutrispec.readers.tables.headers import LOWEST_NM, find_bands, id_columns, is_even, names_axis
from nutrispec.readers.tables.rows import without
from nutrispec.readers.tables.sheet import is_unit
from nutrispec.readers.units import plain_unit, to_nanometres

_BAND_WIDTHS = re.compile(r"fwhm|band ?width", re.IGNORECASE)
_SAME_POINT = 0.02  # of a step: what `Spectra.on_axis` takes for one grid
_SAME_IN_OTHER_UNIT = 0.25  # of a step: converted wavelengths are rounded
_FEWEST_EVEN = 9  # fewer readings can lie on a straight line by chance


def without_headers(scans: Scans, cells_of: Callable[[int], list[str]], is_first: bool) -> Scans | None:
    """A block without the rows that repeat its header. A header that changes anything is refused.

    `cells_of` gives a row's own cells, and `is_first` says that the block stands right under the header.
    """
    ordered = _are_ordered(scans.y)
    is_suspect = ordered | (scans.y[:, 0] == scans.x[0]) | np.isnan(scans.y[:, [0, -1]]).any(axis=1)
    has_widths = bool(is_first and scans.ids and _BAND_WIDTHS.match(scans.ids[0]))
    if not (is_suspect.any() or has_widths):
        return scans
    readings = _Readings(scans, ordered)
    found = [0] if has_widths else []
    for row in np.flatnonzero(is_suspect).tolist():
        is_next = is_first and row == 0
        if np.isfinite(scans.y[row]).all():
            is_header = _is_numbered(scans.y[row], readings) or _repeats(scans, row, scans.y[row], readings)
        else:
            is_header = _is_written_header(scans, row, cells_of(row), readings, is_next)
        if is_header:
            _check_other_columns(scans, row, is_next)
            found.append(row)
    if found:
        note(f"{scans.places[found[0]]} is a second header, and no sample.")
    return without(scans, found)


def _are_ordered(y: np.ndarray) -> np.ndarray:
    """Which rows only rise or only fall."""
    return np.asarray((y[:, 1:] > y[:, :-1]).all(axis=1) | (y[:, 1:] < y[:, :-1]).all(axis=1))


class _Readings:
    """What most rows of a block are like."""

    def __init__(self, scans: Scans, ordered: np.ndarray) -> None:
        levels = scans.y[:, len(scans.x) // 2]
        self.level = statistics.median_low(levels[np.isfinite(levels)].tolist() or [math.inf])
        self.are_ordered = bool(ordered.mean() > 0.5)
        self.axis_unit = plain_unit(scans.x)

    def are_unlike(self, x: np.ndarray) -> bool:
        """Whether numbers in order are an axis, and not a spectrum that only rises or falls."""
        if x.min() >= LOWEST_NM > self.level and x.min() > 3 * self.level:
            return True
        in_range = x.min() >= LOWEST_NM or plain_unit(x) == self.axis_unit == "um"
        return in_range and len(x) >= _FEWEST_EVEN and not self.are_ordered and is_even(x)


def _is_numbered(values: np.ndarray, readings: _Readings) -> bool:
    counts_up = values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    return counts_up and len(values) >= _FEWEST_EVEN and not readings.are_ordered


def _is_written_header(scans: Scans, row: int, cells: list[str], readings: _Readings, is_next: bool) -> bool:
    """For a row with gaps or words in its spectrum, or of another length."""
    words = {cell for cell in map(trimmed, cells) if cell and math.isnan(number(cell))}
    if len(words) < 3 and not any(
        number(cell) >= LOWEST_NM for cell in cells[len(cells) // 2 :][:3] + cells[:12]
    ):
        return False
    bands = None
    with suppress(InputError):
        bands = find_bands(cells, scans.source)
    if bands:
        is_named = math.isnan(number(cells[bands.positions[0]]))
        return _repeats(scans, row, bands.x, None if is_named else readings)
    return is_next and len(words) >= len(scans.x) and bool(np.isnan(scans.y[row]).all())


def _repeats(scans: Scans, row: int, x: np.ndarray, readings: _Readings | None) -> bool:
    """Whether these numbers are the table's own axis. Another axis is refused."""
    if len(x) == len(scans.x) and _is_same_axis(x, scans):
        return True
    if readings is None or readings.are_unlike(x):
        raise InputError(
            f"{scans.places[row]} is a second header: it has {len(x)} wavelengths from {x[0]:g} to {x[-1]:g}, and "
            f"the first has {len(scans.x)} from {scans.x[0]:g} to {scans.x[-1]:g}. Save each table as its own file."
        )
    return False


def _is_same_axis(x: np.ndarray, scans: Scans) -> bool:
    if _agree(x, scans.x, _SAME_POINT):
        return True
    unit = plain_unit(x)
    own_unit = scans.x_unit or plain_unit(scans.x)
    if not (unit and own_unit and unit != own_unit) or len(set(x)) < len(x):
        return False
    return _agree(
        to_nanometres(x, unit, ""), to_nanometres(scans.x, own_unit, scans.source), _SAME_IN_OTHER_UNIT
    )


def _agree(x: np.ndarray, own: np.ndarray, share: float) -> bool:
    return bool(np.abs(x - own).max() <= share * np.abs(np.diff(own)).min())


def _check_other_columns(scans: Scans, row: int, is_next: bool) -> None:
    """Under a second header with other names or units, lab values would land in the wrong column."""
    for at, (name, cells) in enumerate(scans.table.items()):
        cell = cells[row]
        names_rows = cells is scans.ids or bool(id_columns([cell])) or names_axis(cell)
        if not cell or cell.casefold() == name.casefold() or names_rows or (not at and scans.ids is None):
            continue
        if not is_next or is_unit(cell):
            raise InputError(
                f"{scans.places[row]} is a second header: it has '{cell[:40]}' where the first has '{name}'. "
                "Keep one header in a file."
            )
