"""Tables whose bands are numbered or have no header, read with the wavelengths that the user gives."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from nutrispec import limits
from nutrispec.errors import InputError
from nutrispec.nutrition import recognise
from nutrispec.progress import note
from nutrispec.readers.memory import remembered
from nutrispec.readers.scans import NotSpectra, Scans, check_points
from nutrispec.readers.tables import tall, wide
from nutrispec.readers.tables.cells import number, numbers, trimmed
from nutrispec.readers.tables.headers import Bands, id_columns, is_even, names_axis, numbered_columns
from nutrispec.readers.tables.sheet import Sheet, cell_at, filled
from nutrispec.readers.tables.wavelengths import Given
from nutrispec.readers.units import signal_in
from nutrispec.wording import option

SAMPLE_ROWS = 40  # enough to tell bands from other columns
_JUMP = 8  # times a large step of the spectra: there, another kind of column starts
_MOST_BESIDE = 12  # ids and lab values on either side of the bands; a jump further in is a change of detector
_SMOOTHER = 3  # times: as in `layouts`, spectra are this much smoother along their axis than across it

_ANY_COLUMN = re.compile(r"|v|x|var|col|column|unnamed:")  # how programs number columns, bands or not
_BAND_NUMBER = re.compile(r"(pixel|band|channel)s?[ _]?(no\.?|number|index|#)?", re.IGNORECASE)


def has_own_axis(sheet: Sheet) -> bool:
    """Whether the sheet plainly states wavelengths. Readings or ids that happen to rise do not count."""
    header = wide.find_header(sheet, "")
    if header and header.position + 1 < len(sheet.head):
        return True
    axis = tall.find_axis(sheet, "")
    if not axis or names_axis(axis.name):
        return bool(axis)
    width = filled(sheet.head[axis.start][1])
    are_ids = bool(id_columns([axis.name])) or (width > 2 and bool((np.diff(axis.x) == 1).all()))
    return width > 1 and is_even(axis.x) and not are_ids


@remembered
def tell_once(message: str) -> None:
    """The files of a folder would each say the same."""
    note(message)


def tell_not_applied() -> None:
    tell_once(f"{option('wavelengths')} is not applied to tables that state their own.")


def read(sheet: Sheet, given: Given, x_unit: str) -> Iterator[Scans]:
    start = _first_readings(sheet)
    body = sheet.head[start : start + SAMPLE_ROWS]
    width = int(np.median([len(cells) for _, cells in body]))
    above = _header_position(sheet, start, width)
    header = [] if above is None else list(sheet.head[above][1])
    if len(header) == width - 1 and all(cell_at(row, width - 1) for row in body):  # R's row names
        header.insert(0, "")
    header += [""] * (width - len(header))
    values = numbers([[cell_at(row, at) for at in range(len(header))] for row in body], sheet.mark)
    if _runs_down(header, values, given, len(sheet.head) - start):
        return _read_down(sheet, start, header, values, given, x_unit)
    bands = bands_of(header, values, given, sheet.source)
    if above is not None:
        return wide.read(sheet, wide.Header(above, header, bands))
    for at, point in zip(bands.positions, bands.x, strict=True):
        header[at] = f"{point:g}"
    if not header[0] and (np.nan_to_num(values[:, 0]) % 1).any():
        header[0] = "value 1"  # under no heading, it would be taken for the ids
    sheet.head.insert(start, (0, header))
    return wide.read(sheet, wide.Header(start, header, bands))


def _first_readings(sheet: Sheet) -> int:
    """The position of the first row of readings, under any titles and header."""
    counts = [
        sum(not math.isnan(number(cell)) for cell in cells) for _, cells in sheet.head[: 2 * SAMPLE_ROWS]
    ]
    typical = np.median(counts[len(counts) // 2 :])
    for at, count in enumerate(counts):
        cells = sheet.head[at][1]
        if count > typical / 2 and not (typical > 2 and len(numbered_columns(cells)[1]) > count / 2):
            return at
    raise NotSpectra(f"{sheet.source} holds no spectra: it has no rows of numbers.")


def _header_position(sheet: Sheet, start: int, width: int) -> int | None:
    """The row over the readings if it is as wide as they are, or the one before if that numbers the bands."""
    if start > 1 and len(numbered_columns(sheet.head[start - 2][1])[1]) > width / 2:
        return start - 2
    return start - 1 if start and len(sheet.head[start - 1][1]) >= width - 1 + (width == 2) else None


def bands_of(header: Sequence[str], values: np.ndarray, given: Given, source: str) -> Bands:
    """Which columns the given wavelengths belong to. `values` holds the first rows, with NaN for text."""
    label, positions = _candidates(header, values)
    if len(positions) < 2:
        raise NotSpectra(f"{source} holds no spectra: it has no run of columns with numbers.")
    check_points(source, len(positions))
    smooth = _between_jumps(values, positions) if _ANY_COLUMN.fullmatch(label) else positions
    if given.is_range:
        _check_range(source, values, positions, smooth)
    elif not given.fits(len(positions)):
        positions = smooth if given.fits(len(smooth)) else positions
    if not given.fits(len(positions)):
        raise InputError(
            f"{source} has {len(positions)} columns of readings ({_span(positions)}), but "
            f"{option('wavelengths')} has {len(given.points)}. Give one for each, or FIRST:LAST."
        )
    x = given.over(len(positions))
    tell_once(f"Took {_span(positions)} as {len(x)} bands from {x[0]:g} to {x[-1]:g}.")
    return Bands(positions, x, "", signal_in(label or header[positions[0]]), [], [])


def _span(positions: list[int]) -> str:
    return f"columns {positions[0] + 1} to {positions[-1] + 1}"


def _candidates(header: Sequence[str], values: np.ndarray) -> tuple[str, list[int]]:
    """The numbered columns, or else the longest run that holds numbers. Leading ids are left out."""
    label, numbered = numbered_columns(header)
    is_numeric = np.isfinite(values).mean(axis=0) >= 0.5
    if numbered and not _ANY_COLUMN.fullmatch(label):
        return label, numbered
    usable = [
        at
        for at in numbered or range(len(header))
        if is_numeric[at] and (numbered or not header[at] or not _is_named_column(header[at]))
    ]
    run = max(np.split(usable, np.flatnonzero(np.diff(usable) > 1) + 1), key=len).astype(int).tolist()
    is_whole = (np.nan_to_num(values, posinf=0, neginf=0) % 1 == 0).all(axis=0) & values.any(axis=0)
    if len(values) > 2 and is_whole[run].sum() < len(run) / 2:
        while is_whole[run[0]]:
            run.pop(0)
    if len(values) > 1 and len(run) > 2 and (np.diff(values[:, run[0]]) == 1).all():  # the rows' numbers
        run.pop(0)
    return "", run


def _is_named_column(name: str) -> bool:
    return bool(id_columns([name]) or recognise(trimmed(name)))


def _between_jumps(values: np.ndarray, positions: list[int]) -> list[int]:
    """Without the columns at either end that do not continue the spectra."""
    if len(positions) < _MOST_BESIDE:
        return positions
    steps = np.median(np.abs(np.diff(np.nan_to_num(values[:, positions], posinf=0, neginf=0))), axis=0)
    jumps = np.flatnonzero(steps > _JUMP * np.quantile(steps, 0.75))
    reach = min(_MOST_BESIDE, len(positions) // 4)
    first = max(jumps[jumps < reach], default=-1) + 1
    last = min(jumps[jumps >= len(steps) - reach], default=len(steps))
    return positions[first : last + 1]


def _check_range(source: str, values: np.ndarray, positions: list[int], smooth: list[int]) -> None:
    """A range fits any number of columns, so each must plainly be a band."""
    if smooth != positions:
        raise InputError(
            f"{source}: the spectra seem to be {_span(smooth)}, but {_span(positions)} hold numbers. Give the "
            f"other columns a name in the header, or give {option('wavelengths')} as a list."
        )
    has_ids = np.isnan(values[:, : positions[0]]).any()
    if not has_ids and _is_smooth_down(values[:, positions]):
        raise InputError(
            f"{source}: the spectra may run down the columns. Give {option('wavelengths')} as a list, whose "
            "length tells, or save one spectrum a row."
        )


def _is_smooth_down(values: np.ndarray) -> bool:
    """Spectra bend less than they rise along their axis, and less than from one sample to the next."""
    if len(values) < 6 or values.shape[1] < 3:
        return False
    readings = np.nan_to_num(values, posinf=0, neginf=0)
    down, across = (np.median(np.abs(np.diff(readings, 2, axis=way))) for way in (0, 1))
    return bool(across > _SMOOTHER * down and down < np.median(np.abs(np.diff(readings, axis=0))))


def _runs_down(header: list[str], values: np.ndarray, given: Given, rows: int) -> bool:
    """Whether each row is a band. `rows` counts those at hand, which are all unless the sheet is long."""
    positions = _candidates(header, values)[1]
    if rows < 3 or not positions:
        return False
    if _BAND_NUMBER.fullmatch(trimmed(header[0])) and _counts(values[:, 0]):
        return True
    if given.is_range:
        return len(header) < 3
    if given.fits(len(positions)) and given.fits(rows):
        return _is_smooth_down(values[:, positions])
    fits_across = given.fits(len(positions)) or given.fits(len(_between_jumps(values, positions)))
    return not fits_across and (
        given.fits(rows) or len(positions) < 3 or SAMPLE_ROWS < rows < len(given.points)
    )


def _counts(column: np.ndarray) -> bool:
    return column[0] in (0, 1) and bool((np.diff(column) == 1).all())


def _read_down(
    sheet: Sheet, start: int, header: list[str], values: np.ndarray, given: Given, x_unit: str
) -> Iterator[Scans]:
    """With a column of the wavelengths in place of any band numbers, it is a table like any other."""
    rows = list(islice(sheet.rows(start), limits.MAX_BANDS + 1))
    check_points(sheet.source, len(rows))
    first = int(len(header) > 1 and _counts(values[:, 0]))
    if not given.fits(len(rows)):
        raise InputError(
            f"{sheet.source} has {len(rows)} rows and {len(header)} columns of readings, but "
            f"{option('wavelengths')} has {len(given.points)}. Give one for each band."
        )
    if (
        not first
        and sheet.delimiter == ","
        and len(header) == 2
        and not header[1]
        and "." not in "".join(rows[0][1])
    ):
        raise InputError(
            f"{sheet.source}, row {rows[0][0]} is '{','.join(rows[0][1])}', which may hold a decimal comma. "
            "Save it with decimal points, or name each column."
        )
    x = given.over(len(rows))
    tell_once(f"Took the {len(x)} rows as bands from {x[0]:g} to {x[-1]:g}.")
    body = [(at, [repr(point), *cells[first:]]) for point, (at, cells) in zip(x.tolist(), rows, strict=True)]
    labelled = Sheet(sheet.source, [(0, ["wavelength", *header[first:]]), *body], sheet.delimiter)
    return tall.read(labelled, tall.Axis(0, 1, "wavelength", x), x_unit)
