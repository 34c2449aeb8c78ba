"""Tables with one spectrum a row: SCiO, MicroNIR, NeoSpectra, Felix and most compiled data sets."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter

import numpy as np

from nutrispec.errors import listing
from nutrispec.progress import note
from nutrispec.readers.cells import gap, numbers, trimmed
from nutrispec.readers.headers import Bands, find_bands, id_column, looks_like_indices, names_axis
from nutrispec.readers.scans import NotSpectra, Scans
from nutrispec.readers.sheet import Row, Sheet, column_names, filled, used_positions
from nutrispec.readers.units import signal_in, unit_in

_BLOCK_CELLS = 400_000
_BLOCK_ROWS = 4096
_STATEMENT = re.compile(
    r"(?:^|\W)(?:y[ _-]?(?:units?|axis)|ordinate|signal|data)\s*[:=]\s*([^:=]*)", re.IGNORECASE
)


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
        if bands := find_bands(cells, sheet.source, "" if tried else x_unit):
            above = sheet.head[at - 1][1] if at and sheet.head[at - 1][0] + 1 == sheet.head[at][0] else []
            if filled(above) > 1 and not filled(cells[: bands.positions[0]]):  # a header of two rows
                cells = [*(above + [""] * len(cells))[: bands.positions[0]], *cells[bands.positions[0] :]]
            return Header(at, cells, bands)
    return None


def stated(texts: Sequence[str]) -> tuple[str, str]:
    """The axis unit and signal kind in titles. `Mode: reflectance` tells how it was scanned, not saved."""
    unit = next(
        (unit_in(text) for text in texts if re.match(r"\W*(x|axis|wave)", text, re.I) and unit_in(text)), ""
    )
    kinds = [match[1] for text in texts if (match := _STATEMENT.search(text))]
    kinds += [text for text in texts if re.fullmatch(r"%? ?[^\W\d]+ ?(\(.*\)|\[.*\]|%)?", text)]
    return unit, next((kind for kind in map(signal_in, kinds) if kind != "unknown"), "unknown")


def read(sheet: Sheet, header: Header, across: bool = False) -> Iterator[Scans]:
    """Blocks of a few thousand rows. A row that cannot be read gets a problem, and the others stand."""
    bands, cells, start = header.bands, header.cells, header.position + 1
    body = sheet.head[start:]
    titles = [": ".join(filter(None, map(trimmed, row[:4]))) for _, row in sheet.head[: header.position]]
    if body and (word := _repeated_word(body[0][1], bands)):
        titles.append(word)
        body, start = body[1:], start + 1
    if not body:
        raise NotSpectra(f"{sheet.source} has a header, but no spectra under it.")
    shift = int(_lacks_id_heading(sheet, header, body))
    cells = [""] * shift + cells
    positions = [at + shift for at in bands.positions]
    spectral = {*positions, *(at + shift for at in bands.unused)}
    names = column_names(cells, (at for at in used_positions(cells, body) if at not in spectral))
    corner = trimmed(cells[0]) if 0 in names else ""
    unit, signal = stated([corner, *titles, sheet.name] if _is_corner(corner) else [*titles, sheet.name])
    if bands.strays:
        note(f"{sheet.source}: took {listing(bands.strays)} for ordinary columns, not wavelengths.")

    line, field = ("column", "row") if across else ("row", "column")
    pick = itemgetter(*positions)
    width, needed = len(cells), max(spectral) + 1
    id_name: str | None = None
    rows = (row for row in sheet.rows(start) if row[1] != header.cells)  # joined files repeat the header
    for count, block in enumerate(_blocks(sheet, rows, block_rows(width))):
        problems = [
            _ragged(row, width, needed, sheet.delimiter) if len(row) != width else "" for _, row in block
        ]
        picked = [
            ("nan",) * len(positions) if bad else pick(row)
            for (_, row), bad in zip(block, problems, strict=True)
        ]
        values = numbers(picked, sheet.mark)
        for row in np.flatnonzero(~np.isfinite(values).all(axis=1)):
            band = int(np.argmin(np.isfinite(values[row])))
            problems[row] = problems[row] or gap(
                picked[row][band], f"{field} '{trimmed(cells[positions[band]])}'"
            )
        table = sheet.columns(names, block)
        id_name = id_name if count else corner if _is_corner(corner) and corner in table else id_column(table)
        yield Scans(
            sheet.source,
            bands.x,
            values,
            x_unit=bands.x_unit or unit,
            signal=signal if bands.signal == "unknown" else bands.signal,
            ids=table[id_name] if id_name else None,
            table=table,
            places=[f"{sheet.source}, {line} {at}" for at, _ in block],
            problems=problems,
        )


def _is_corner(name: str) -> bool:
    """Whether the first heading describes the numbers beside it, and not the ids under it."""
    return names_axis(name) or signal_in(name) not in ("unknown", "counts")


def _repeated_word(cells: list[str], bands: Bands) -> str:
    """The word in a row of types or units, which some exports put under the header."""
    words = {trimmed(cells[at]) for at in bands.positions if at < len(cells)}
    word = words.pop() if len(words) == 1 else ""
    is_type = re.fullmatch(r"float\d*|double|numeric|\W*a\.?u\W*", word, re.IGNORECASE)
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
    found = listing((f"'{name[:30]}'" for name in filter(None, map(trimmed, header))), 6)
    if looks_like_indices(header):
        return NotSpectra(
            f"{source} has numbered columns ({found}), not wavelengths. Put each band's wavelength in the header."
        )
    return NotSpectra(
        f"{source} holds no spectra: no header row or first column has wavelengths (found {found}). "
        "Name each band like 850 or '850 nm', and give --x-unit for an unusual axis."
    )
