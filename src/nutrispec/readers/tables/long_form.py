"""Tables with a row for each sample and band. Rows that agree in every other column are one scan."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from nutrispec.errors import InputError
from nutrispec.readers.scans import Scans
from nutrispec.readers.tables import wide
from nutrispec.readers.tables.headers import Bands, axis_points, id_columns
from nutrispec.readers.tables.sheet import Row, Sheet, cell_at
from nutrispec.readers.units import signal_in, unit_in


def read(sheet: Sheet, rows: list[Row], header: list[str], column: int) -> Iterator[Scans]:
    """`column` holds the wavelengths."""
    value = _value_column(header, column, sheet.source)
    others = [at for at in range(len(header)) if at not in (column, value) and header[at]]
    unit = unit_in(header[column])
    written = list(dict.fromkeys(cell_at(row, column) for row in rows))
    points = dict(zip(written, axis_points(written, unit).tolist(), strict=True))
    scans: dict[tuple[str, ...], tuple[int, dict[float, str]]] = {}
    for row in rows:
        _, scan = scans.setdefault(tuple(cell_at(row, at) for at in others), (row[0], {}))
        if math.isnan(point := points[cell_at(row, column)]) or point in scan:
            raise InputError(
                f"{sheet.source}, row {row[0]}: '{cell_at(row, column)}' is no wavelength, or comes twice "
                "for one sample. Correct it, or tell repeated scans apart with a column 'scan'."
            )
        scan[point] = cell_at(row, value)
    x = max((list(scan) for _, scan in scans.values()), key=len, default=[])
    if len(x) < 3 or len(set(points.values())) > len(x):
        raise InputError(
            f"{sheet.source}: the samples do not share their wavelengths. Export one row a scan."
        )
    labels = [*(header[at] for at in others), *map(repr, x)]
    bands = Bands(list(range(len(others), len(labels))), np.array(x), unit, signal_in(header[value]), [], [])
    turned = [(at, [*key, *(scan.get(point, "") for point in x)]) for key, (at, scan) in scans.items()]
    return wide.read(
        Sheet(sheet.source, [(0, labels), *turned], sheet.delimiter),
        wide.Header(0, labels, bands),
        field="band",
    )


def _value_column(header: list[str], column: int, source: str) -> int:
    free = [at for at, name in enumerate(header) if at != column and not id_columns([name])]
    named = [at for at in free if signal_in(header[at]) != "unknown" or header[at].lower() in ("value", "y")]
    later = [at for at in free if at > column]
    found = [at for at in named if at in later] or named or later
    if len(found) != 1:
        raise InputError(
            f"{source} has a row for each sample and wavelength, but which column holds the spectrum "
            "is not clear. Name exactly one 'value', 'absorbance' or 'reflectance'."
        )
    return found[0]
