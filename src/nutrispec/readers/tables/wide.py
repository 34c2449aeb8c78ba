"""Tables with one spectrum a row: SCiO, MicroNIR, NeoSpectra, Felix and most compiled data sets."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from operator import itemgetter

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.progress import note
from nutrispec.readers.scans import NotSpectra, Scans
from nutrispec.readers.tables.cells import gap, numbers, trimmed
from nutrispec.readers.tables.doubled import without_doubles
from nutrispec.readers.tables.headers import Bands, find_bands, id_column, names_axis, numbered_columns
from nutrispec.readers.tables.second_header import without_headers
from nutrispec.readers.tables.sheet import (
    HEAD_ROWS,
    Cutter,
    Row,
    Sheet,
    cell_at,
    column_names,
    filled,
    lines_of,
    used_positions,
    with_units,
)
from nutrispec.readers.units import plain_unit, signal_in, stated, unit_in
from nutrispec.wording import option

# A length of the sample, such as `Particle size (µm)` or `Sieve 500 µm`, tells nothing about the axis.
_LENGTH = re.compile(r"size|sieve|mesh|thick|path|particle|diameter|\d\s*[uµμ]m", re.IGNORECASE)
_BLOCK_CELLS = 400_000
_BLOCK_ROWS = 4096
_MOST_REPEATED = 12  # rows over the spectra that each later row is compared with; a SCiO export has 12


@dataclass(frozen=True)
class Header:
    position: int  # in the sheet's head
    cells: list[str]
    bands: Bands


def block_rows(width: int) -> int:
    """How many rows are read at a time."""
    return min(max(_BLOCK_CELLS // width, 64), _BLOCK_ROWS)


def find_header(sheet: Sheet, x_unit: str) -> Header | None:
    """The row that names the bands, under any title rows."""
    widest = max((filled(cells) for _, cells in sheet.head[-3:]), default=0)
    wide = (at for at, (_, cells) in enumerate(sheet.head) if 2 * len(cells) > widest < 2 * filled(cells))
    for tried, at in enumerate(islice(wide, 4)):
        cells = sheet.head[at][1]
        bands = find_bands(cells, sheet.source, "" if tried else x_unit)
        if bands and not _are_readings(sheet, at, bands, under_header=tried > 0):
            above = sheet.head[at - 1][1] if at and sheet.head[at - 1][0] + 1 == sheet.head[at][0] else []
            if filled(above) > 1 and not filled(cells[: bands.positions[0]]):  # a header of two rows
                cells = [*(above + [""] * len(cells))[: bands.positions[0]], *cells[bands.positions[0] :]]
            return Header(at, cells, bands)
    return None


def _are_readings(sheet: Sheet, at: int, bands: Bands, under_header: bool) -> bool:
    """A spectrum that only rises can pass for an axis, but the rows below it are like it."""
    if bands.x_unit:
        return False
    if under_header and plain_unit(bands.x) == "um":
        return True
    below = [[cell_at(row, column) for column in bands.positions] for row in sheet.head[at + 1 : at + 4]]
    return bool(below) and bool((np.abs(numbers(below, sheet.mark) / bands.x - 1) < 0.3).all())


def read(sheet: Sheet, header: Header, line: str = "row", field: str = "column") -> Iterator[Scans]:
    """Blocks of a few thousand rows. A row that cannot be read gets a problem, and the others stand.

    `line` and `field` are what the file's rows and columns are called in messages.
    """
    cells, bands, start = _headings(sheet, header)
    spectral = {*bands.positions, *bands.unused}
    names = column_names(
        cells, (at for at in used_positions(cells, sheet.head[start:]) if at not in spectral)
    )
    headings = [f"{field} '{trimmed(cells[at])}'" for at in bands.positions]
    first = bands.positions[0]
    bands_end_lines = bands.positions == list(range(first, first + filled(cells[first:])))
    cutter = sheet.cutter if bands_end_lines and len(sheet.head) >= HEAD_ROWS else None  # worth it if long
    above = [row for _, row in sheet.head[max(start - _MOST_REPEATED, 0) : start]]
    repeats = [header.cells, *above]  # joined files repeat the header, and the rows around it
    if cutter:
        cutter.most = first
        repeats += [[*row[:first], cutter.delimiter.join(row[first:])] for row in repeats]
    rows = (row for row in sheet.rows(start) if row[1] not in repeats)
    for count, block in enumerate(_blocks(sheet, rows, block_rows(len(cells)))):
        cells_of = partial(_all_cells, block, cutter)
        values = _clean_values(block, bands, sheet.delimiter, sheet.mark) if cutter else None
        problems = [""] * len(block)
        if values is None:
            values, problems = _values(
                sheet, list(map(cells_of, range(len(block)))), bands, len(cells), headings
            )
        table, notes = without_doubles(sheet.columns(names, block), cells, names, sheet.source, field)
        if not count:
            id_name = id_column(table) or (names[0] if is_corner(names.get(0, "")) else None)
            for message in notes:
                note(message)
        ids = table[id_name] if id_name else None
        places = [f"{sheet.source}, {line} {at}" for at, _ in block]
        scans = Scans(sheet.source, bands.x, values, bands.x_unit, bands.signal, ids, table, places, problems)
        if samples := without_headers(scans, cells_of, is_first=not count):
            yield samples
        elif not count:
            raise _no_spectra(sheet)


def _all_cells(block: list[Row], cutter: Cutter | None, row: int) -> list[str]:
    """A row's cells, also where the cutter has left its bands in one piece."""
    cells = block[row][1]
    return cells[:-1] + cutter.cut(cells[-1]) if cutter and len(cells) == cutter.most + 1 else cells


def _no_spectra(sheet: Sheet) -> InputError:
    return InputError(f"{sheet.source} has a header, but no spectra under it.")


def _headings(sheet: Sheet, header: Header) -> tuple[list[str], Bands, int]:
    """The header and its bands with all that the rows around them add, and where the spectra start."""
    cells = header.cells
    bands = header.bands
    start = header.position + 1
    titles = [*lines_of(sheet.head[: header.position]), sheet.name]
    if start < len(sheet.head):
        below = sheet.head[start][1]
        word = _repeated_word(below, bands)
        named = with_units(
            cells, ["" if word and at in bands.positions else cell for at, cell in enumerate(below)]
        )
        if word or named:
            cells = named or cells
            start += 1
            titles += [f"axis: {word}", word]
    if start == len(sheet.head):
        raise _no_spectra(sheet)
    if _lacks_id_heading(sheet, header, sheet.head[start:]):
        cells = ["", *cells]
        bands = replace(
            bands, positions=[at + 1 for at in bands.positions], unused=[at + 1 for at in bands.unused]
        )
    _check_ends(sheet, cells, bands, sheet.head[start : start + 20])
    if bands.strays:
        note(f"{sheet.source}: took {listing(bands.strays)} for ordinary columns, not wavelengths.")
    unit, signal = stated("\n".join(titles), cells[0] if bands.positions[0] and is_corner(cells[0]) else "")
    return (
        cells,
        replace(
            bands, x_unit=bands.x_unit or unit, signal=signal if bands.signal == "unknown" else bands.signal
        ),
        start,
    )


def _clean_values(rows: list[Row], bands: Bands, delimiter: str, mark: str) -> np.ndarray | None:
    """The bands that end each line, by pandas' fast parser. None if any row has a fault."""
    first = bands.positions[0]
    ends = delimiter + " "
    text = "\n".join([delimiter.join(cells[first:]).rstrip(ends) for _, cells in rows])
    if mark == "," != delimiter:
        text = text.replace(",", ".")
    options = {
        "header": None,
        "dtype": float,
        "na_filter": False,
        "quoting": csv.QUOTE_NONE,
        "low_memory": False,
    }
    try:
        table = pd.read_csv(io.BytesIO(text.encode()), sep=delimiter.strip(" ") or r"\s+", **options)
    except ValueError:
        return None
    values = np.array(table.to_numpy(), order="C")
    return values if values.shape == (len(rows), len(bands.x)) and np.isfinite(values).all() else None


def _values(
    sheet: Sheet, rows: list[list[str]], bands: Bands, width: int, headings: list[str]
) -> tuple[np.ndarray, list[str]]:
    needed = max(bands.positions + bands.unused) + 1
    problems = ["" if len(row) == width else _ragged(row, width, needed, sheet.delimiter) for row in rows]

    pick = itemgetter(*bands.positions)
    picked = [
        ["nan"] * len(bands.x) if problem else pick(row) for row, problem in zip(rows, problems, strict=True)
    ]
    values = numbers(picked, sheet.mark)
    for row in np.flatnonzero(~np.isfinite(values).all(axis=1)):
        band = int(np.argmin(np.isfinite(values[row])))
        problems[row] = problems[row] or gap(picked[row][band], headings[band])
    return values, problems


def _check_ends(sheet: Sheet, header: list[str], bands: Bands, rows: list[Row]) -> None:
    """A column that carries the spectra on, under a heading that is no wavelength, is a band with a typo."""
    for end, inner, way in ((*bands.positions[:2], -1), (*bands.positions[:-3:-1], 1)):
        if len(rows) > 2 and 0 <= end + way < len(header) and end + way not in bands.unused:
            values = numbers(
                [[cell_at(row, at) for at in (end + way, end, inner)] for row in rows], sheet.mark
            )
            with np.errstate(all="ignore"):
                outside, inside = np.abs(np.diff(values)).max(axis=0)
                is_band = outside <= 3 * inside and 4 * outside < np.ptp(values[:, 1])
            if is_band:
                raise InputError(
                    f"{sheet.source}: the values beside '{trimmed(header[end])}' continue the spectra, but "
                    f"their heading is '{trimmed(header[end + way])[:40]}'. Give it its wavelength, or remove it."
                )


def is_corner(name: str) -> bool:
    """Whether the first heading describes the numbers beside it, and not the ids under it."""
    return not _LENGTH.search(name) and (names_axis(name) or signal_in(name) not in ("unknown", "counts"))


def _repeated_word(cells: list[str], bands: Bands) -> str:
    """The word in a row of types or units, which some exports put under the header."""
    words = {trimmed(cells[at]) for at in bands.positions if at < len(cells)}
    word = words.pop() if len(words) == 1 else ""
    is_type = re.fullmatch(r"float\d*|double|numeric|\W*a\.?u\W*|[\[(]-[\])]", word, re.IGNORECASE)
    return word if is_type or unit_in(word) or signal_in(word) != "unknown" else ""


def _lacks_id_heading(sheet: Sheet, header: Header, body: list[Row]) -> bool:
    """R writes no heading over its row names, so each row is one cell longer than the header."""
    longer = all(len(cells) == len(header.cells) + 1 and trimmed(cells[-1]) for _, cells in body)
    return longer and (sheet.delimiter != "," or header.bands.positions[0] == 0)


def _blocks(sheet: Sheet, rows: Iterator[Row], size: int) -> Iterator[list[Row]]:
    block = list(islice(rows, size + 16))
    while len(block) == size + 16:
        yield block[:size]
        block = [*block[size:], *islice(rows, size)]
    if block:
        yield sheet.without_totals(block)


def _ragged(cells: list[str], width: int, needed: int, delimiter: str) -> str:
    """Why a row with another number of cells than the header cannot be used. Empty ends do no harm."""
    if len(cells) >= needed and not filled(cells[width:]):
        return ""
    if len(cells) == 1:
        return f"the row holds only '{trimmed(cells[0])[:40]}', and no spectrum"
    hint = (
        "; a decimal comma needs semicolons between cells" if len(cells) > width and delimiter == "," else ""
    )
    return f"the row has {len(cells)} cells, but the header has {width}{hint}"


def no_bands(source: str, header: Sequence[str]) -> NotSpectra:
    if any("\0" in name for name in header):
        return NotSpectra(
            f"{source} is neither text nor a format that nutrispec reads. Export it as CSV in UTF-8, or as JCAMP-DX."
        )
    names = ["".join(filter(str.isprintable, name[:30])) for name in filter(None, map(trimmed, header))]
    found = listing((f"'{name}'" for name in names), 6)
    if len(numbered_columns(header)[1]) > 8:
        return NotSpectra(
            f"{source} has numbered columns ({found}), not wavelengths. Give them with "
            f"{option('wavelengths', 'FIRST:LAST')} or as a list, or put each band's wavelength in the header."
        )
    return NotSpectra(
        f"{source} holds no spectra: no header row or first column has wavelengths (found {found}). "
        f"Name each band like 850 or '850 nm', or give {option('wavelengths')}. "
        f"An unusual axis needs {option('x_unit')}."
    )
