"""Which way the spectra run in a sheet."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from nutrispec.errors import InputError
from nutrispec.nutrition import recognise
from nutrispec.readers.options import ReadOptions
from nutrispec.readers.scans import Scans, empty
from nutrispec.readers.tables import labelled_rows, numbered, tall, wide
from nutrispec.readers.tables.cells import numbers
from nutrispec.readers.tables.headers import id_columns, names_axis
from nutrispec.readers.tables.sheet import Sheet, cell_at, filled
from nutrispec.readers.tables.wavelengths import given_wavelengths
from nutrispec.readers.units import unit_option


def read_sheet(sheet: Sheet, options: ReadOptions) -> Iterator[Scans]:
    if not sheet.head:
        raise empty(sheet.source)
    x_unit = unit_option(options.x_unit)
    if given := given_wavelengths(options):
        if not numbered.has_own_axis(sheet):
            return numbered.read(sheet, given, x_unit)
        numbered.tell_not_applied()
    header = wide.find_header(sheet, x_unit)
    axis = tall.find_axis(sheet, "" if header else x_unit)
    if header and (not axis or _runs_across(sheet, header, axis)):
        return wide.read(*labelled_rows.as_plain_table(sheet, header))
    if axis and not _is_lab_sheet(sheet, axis):
        return tall.read(sheet, axis, x_unit)
    raise wide.no_bands(sheet.source, max((cells for _, cells in sheet.head[:30]), key=filled))


def _is_lab_sheet(sheet: Sheet, axis: tall.Axis) -> bool:
    """Ids such as 1001, 1002 can pass for an axis. Then names of nutrients stand beside their heading."""
    beside = sheet.head[axis.start - 1][1][axis.column + 1 :]
    return bool(axis.name) and not names_axis(axis.name) and any(map(recognise, beside))


def _runs_across(sheet: Sheet, header: wide.Header, axis: tall.Axis) -> bool:
    """Whether the header is the axis, where the first column could be too, as ids such as 1001, 1002 can."""
    positions = header.bands.positions[:200]
    if axis.column in positions or header.bands.x_unit:
        return header.position < axis.start or len(positions) > 8 or bool(header.bands.x_unit)
    if axis.x_unit:
        return False
    if positions[0] > axis.column + 1:
        return True
    votes = 1.5 * (bool(id_columns([axis.name])) - names_axis(axis.name))
    votes += _counts_up(axis.x) - _counts_up(header.bands.x)
    rows = [[cell_at(row, at) for at in positions] for row in sheet.head[axis.start :]]
    if len(rows) > 2 and len(positions) > 2:  # spectra are smooth along their axis
        values = np.nan_to_num(numbers(rows, sheet.mark), posinf=0, neginf=0)
        down, across = (float(np.median(np.abs(np.diff(values, 2, axis=way)))) for way in (0, 1))
        votes += 2 * ((down > 3 * across) - (across > 3 * down))
    if abs(votes) < 1:
        raise InputError(
            f"{sheet.source}: both the header and the first column could be wavelengths. "
            "Write the unit in each wavelength, as in '850 nm'."
        )
    return votes > 0


def _counts_up(x: np.ndarray) -> bool:
    return bool((np.diff(x) == 1).all())
