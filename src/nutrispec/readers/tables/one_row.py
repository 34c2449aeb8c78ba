"""Files of a header and one spectrum, as SCiO saves a scan. A header that many share is worked out once."""

from __future__ import annotations

import math
from dataclasses import dataclass

from nutrispec.errors import InputError
from nutrispec.readers.memory import remembered
from nutrispec.readers.scans import Scans
from nutrispec.readers.tables.cells import numbers, text_column, trimmed
from nutrispec.readers.tables.delimited import text_sheet
from nutrispec.readers.tables.doubled import doubles
from nutrispec.readers.tables.headers import Bands, find_bands, id_column
from nutrispec.readers.tables.sheet import column_names
from nutrispec.readers.tables.wide import is_corner
from nutrispec.readers.units import plain_unit


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    width: int
    bands: Bands
    names: dict[int, str]


def read_quickly(text: str, source: str) -> Scans | None:
    """A clean file. None leaves it to the reader of wide tables, which gives the same."""
    header, _, line = text.rstrip().partition("\n")
    if not line or "\n" in line or "\r" in line or '"' in line or not (layout := _layout(header)):
        return None
    cells = line.split(layout.delimiter)
    bands = layout.bands
    if len(cells) != layout.width or (layout.delimiter != ";" and "," in "".join(cells)):
        return None
    mark = "," if layout.delimiter == ";" and "," in line else "."
    y = numbers([cells[bands.positions[0] : bands.positions[-1] + 1]], mark)
    if y.shape[1] != len(bands.x) or not math.isfinite(y.sum()):
        return None
    table = {name: text_column([cells[at]], mark, source, name) for at, name in layout.names.items()}
    ids = table[name] if (name := id_column(table)) else None
    return Scans(source, bands.x, y, bands.x_unit, bands.signal, ids, table, [f"{source}, row 2"])


@remembered
def _layout(header: str) -> _Layout | None:
    try:
        sheet = text_sheet(header, "")
        cells = sheet.head[0][1] if len(sheet.head) == 1 else []
        bands = find_bands(cells, "")
    except InputError:
        return None
    if not bands or bands.strays or (bands.positions[0] and is_corner(cells[0])):
        return None
    if not (bands.x_unit or plain_unit(bands.x) == "nm"):
        return None
    others = sorted({*range(len(cells))} - {*bands.positions, *bands.unused})
    if not all(map(trimmed, cells[1:])) or doubles(cells, others):
        return None
    return _Layout(sheet.delimiter, len(cells), bands, column_names(cells, others))
