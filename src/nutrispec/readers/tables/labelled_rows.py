"""Tables whose first column says what each row holds, and whose title names the sample, as trinamiX saves them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from nutrispec.errors import InputError, listing
from nutrispec.readers.tables.calibration import names_calibration
from nutrispec.readers.tables.headers import id_columns, names_axis
from nutrispec.readers.tables.sheet import Row, Sheet, cell_at, filled
from nutrispec.readers.tables.wide import Header
from nutrispec.readers.units import signal_in, unit_in


def as_plain_table(sheet: Sheet, header: Header) -> tuple[Sheet, Header]:
    """With the signal kind of the labels, and the title's id as a column. Any other table is left as it is."""
    if header.bands.positions[0] != 1 or not names_axis(header.cells[0]):
        return sheet, header
    labels = [cell_at(row, 0) for row in sheet.head[header.position + 1 :] if filled(row[1][:4]) > 2]
    kinds = {signal_in(label) for label in labels if not names_axis(label) and not names_calibration(label)}
    if not kinds or "unknown" in kinds:
        return sheet, header
    if len(kinds) > 1:
        raise InputError(f"{sheet.source} mixes {listing(sorted(kinds))} in its rows. Export one kind.")
    bands = replace(header.bands, signal=kinds.pop(), x_unit=header.bands.x_unit or unit_in(header.cells[0]))
    titles = {_key(row): cell_at(row, 1) for row in sheet.head[: header.position] if filled(row[1]) <= 2}
    key = next(iter(id_columns([key for key in titles if titles[key]])), None)
    if key is None:
        return sheet, replace(header, bands=bands)
    cells = [key, *header.cells]
    rows = [(0, cells), *_with_ids(sheet.rows(header.position + 1), titles, key)]
    bands = replace(bands, positions=[at + 1 for at in bands.positions])
    return Sheet(sheet.source, rows, sheet.delimiter), Header(0, cells, bands)


def _key(row: Row) -> str:
    return cell_at(row, 0).rstrip(":")


def _with_ids(rows: Iterator[Row], titles: dict[str, str], key: str) -> Iterator[Row]:
    """A later title starts the next sample."""
    sample = titles[key]
    for row in rows:
        if _key(row) == key:
            sample = cell_at(row, 1)
        elif _key(row) not in titles:
            yield row[0], [sample, *row[1]]
