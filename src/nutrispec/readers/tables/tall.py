"""Tables whose wavelengths run down a column: one scan, samples in columns, or a row a sample and band."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest

import numpy as np

from nutrispec import limits
from nutrispec.errors import InputError, listing
from nutrispec.readers.scans import NotSpectra, Scans, check_points
from nutrispec.readers.tables import long_form, one_scan, wide
from nutrispec.readers.tables.calibration import names_calibration
from nutrispec.readers.tables.cells import number, trimmed
from nutrispec.readers.tables.headers import (
    LOWEST_NM,
    find_bands,
    id_columns,
    is_axis,
    names_axis,
    names_other_axis,
)
from nutrispec.readers.tables.sheet import Row, Sheet, cell_at, filled, lines_of
from nutrispec.readers.units import signal_in, stated, unit_in

_BAND = re.compile(r"\d{3}")
_REMARKS = re.compile(r"|remarks?|notes?|comments?", re.IGNORECASE)


@dataclass(frozen=True)
class Axis:
    """Where the wavelengths run down a sheet."""

    column: int
    start: int  # position in the sheet's head
    name: str
    x: np.ndarray  # the first few
    x_unit: str = ""  # where each label has it


def find_axis(sheet: Sheet, x_unit: str) -> Axis | None:
    """A later column that is named as the axis, or else the first column."""
    first = min(next(at for at, cell in enumerate(cells) if trimmed(cell)) for _, cells in sheet.head)
    for start, row in enumerate(sheet.head[:-3], 1):
        if sheet.delimiter == " " and len(row[1]) > len(sheet.head[start][1]):  # words, not names
            continue
        for column, name in enumerate(map(str.strip, row[1])):
            if (
                name[:1].isalpha()
                and (name != cell_at(row, first) or _has_ids_beside(sheet, row[1], start, column))
                and not _BAND.search(name)
                and names_axis(name)
                and not (column > first + 1 and _starts_with_axis(sheet, start, first))
            ):
                x = np.unique([number(cell_at(below, column)) for below in sheet.head[start : start + 50]])
                x = x[np.isfinite(x)] if _is_mostly_numbers(sheet, start, column) else x
                if is_axis(x, unit_in(name) or x_unit or "nm"):
                    return Axis(column, start + _is_units(sheet.head[start], column), name, x)
    labels = [cell_at(row, first) for row in sheet.head]
    heading = next((label for label in labels if names_axis(label) and len(label) < 40), "")
    if not (bands := find_bands(labels, sheet.source, x_unit or unit_in(heading))):
        return None
    start = bands.positions[0]
    name = next(filter(names_axis, reversed(labels[:start])), "")
    if not name and len(bands.x) < 5:
        return None
    return Axis(first, start, name or (labels[start - 1] if start else ""), bands.x, bands.x_unit)


def _starts_with_axis(sheet: Sheet, start: int, first: int) -> bool:
    """Then a later column of wavelengths is that of another table, which stands beside the first."""
    return (
        names_axis(cell_at(sheet.head[start - 1], first))
        and number(cell_at(sheet.head[start], first)) >= LOWEST_NM
    )


def _is_mostly_numbers(sheet: Sheet, start: int, column: int) -> bool:
    """Whether a column holds numbers from its start on, but for a row of units and totals."""
    is_text = [np.isnan(number(cell_at(row, column))) for row in sheet.head[start : start + 50]]
    return not any(is_text[_is_units(sheet.head[start], column) : -1])


def _has_ids_beside(sheet: Sheet, header: list[str], start: int, column: int) -> bool:
    """Whether a column such as `sample` holds names. Beside a first column of wavelengths, it may hold readings."""
    header = list(map(trimmed, header))
    rows = sheet.head[start : start + 50]
    named = [header.index(name) for name in id_columns(header) if header.index(name) != column]
    return len(header) > 2 and any(
        all(np.isnan(number(cell_at(row, at))) for row in rows)
        or len({cell_at(row, column) for row in rows}) < 0.6 * len(rows)
        for at in named
    )


def read(sheet: Sheet, axis: Axis, x_unit: str) -> Iterator[Scans]:
    above = sheet.head[: axis.start]
    header = _header(above, sheet.head[axis.start : axis.start + 2], axis.column)
    if names_other_axis(header[axis.column]):
        raise NotSpectra(f"{sheet.source} runs along '{header[axis.column]}', so it is not a spectrum.")
    if id_columns(header) and (axis.column or _has_ids_beside(sheet, header, axis.start, axis.column)):
        repeats = [cells for _, cells in above]  # joined files repeat the header
        rows = sheet.without_totals([row for row in sheet.rows(axis.start) if row[1] not in repeats])
        return long_form.read(sheet, rows, header, axis.column)
    rows = list(islice(sheet.rows(axis.start), 2 * limits.MAX_BANDS))
    rows = _without_second_header(sheet, rows, above, axis.column)
    _check_shape(sheet, rows, header)
    if (order := _column_order(rows, header, axis.column)) != list(range(axis.column, len(header))):
        above, rows = (
            [(row[0], [cell_at(row, at) for at in order]) for row in part] for part in (above, rows)
        )
        header = [header[at] for at in order]
        axis = replace(axis, column=0)
    if roles := one_scan.roles_of(tuple(header), axis.column):
        return iter([one_scan.read(sheet, above, rows, roles)])
    return _samples_in_columns(sheet, above, rows, axis, header, x_unit)


def _without_second_header(sheet: Sheet, rows: list[Row], above: Sequence[Row], column: int) -> list[Row]:
    """A header may come again on each page. One with other names starts another table."""
    repeats = [cells for _, cells in above]
    rows = [row for row in rows if row[1] not in repeats]
    last = max((at for at, row in enumerate(rows) if cell_at(row, column)[:1].isdigit()), default=0)
    for row in rows[:last]:
        label = cell_at(row, column)
        if names_axis(label) and not re.search(r"^\d|\d{3}", label) and filled(row[1]) > 1:
            raise InputError(
                f"{sheet.source}, row {row[0]} is a second header. Save each table as its own file."
            )
    return rows


def _check_shape(sheet: Sheet, rows: list[Row], header: list[str]) -> None:
    if len(rows) == 2 * limits.MAX_BANDS:  # cut off there; shorter ones are checked without their footer
        check_points(sheet.source, len(rows))
    for at, cells in rows:
        if filled(cells[len(header) :]):
            raise InputError(
                f"{sheet.source}, row {at} has {len(cells)} cells, but the first has {len(header)}."
            )
    at, cells = rows[0]
    if sheet.delimiter == "," and not header[-1] and len(header) in (3, 4) and "." not in "".join(cells):
        raise InputError(
            f"{sheet.source}, row {at} is '{','.join(cells)}', which may hold a decimal comma. "
            "Save it with semicolons between cells, or name each column."
        )


def _header(above: Sequence[Row], below: Sequence[Row], column: int) -> list[str]:
    """The names over the columns, with any row of units; blank where the numbers have no heading."""
    first = max((cells for _, cells in below), key=filled)
    width = max(at for at, cell in enumerate(first) if trimmed(cell)) + 1
    if not above or not (
        filled(above[-1][1]) >= max(filled(first) - 1, 2) or names_axis(cell_at(above[-1], column))
    ):
        return [""] * width
    rows = [cells for _, cells in above[-2 if _is_units(above[-1], column) else -1 :]]
    names = [" ".join(filter(None, map(trimmed, parts))) for parts in zip_longest(*rows, fillvalue="")]
    while len(names) > width and not names[-1]:
        names.pop()
    if len(names) > width == 2 and (words := re.fullmatch(r"(\S+(?: [\[(]\S+)?) (.*)", " ".join(names))):
        is_split = any(name.startswith(("(", "[")) for name in names) or not names_axis(names[0])
        if is_split:  # by the spaces within the names, or no heading at all
            return list(words.groups()) if names_axis(words[1]) else ["", ""]
    return names + [""] * (width - len(names))


def _column_order(rows: list[Row], header: list[str], column: int) -> list[int]:
    """The axis and then the values, which may also stand before it, without any column of remarks."""
    beside = list(range(column + 1, len(header)) or range(column))
    remarks = [
        at
        for at in beside
        if _REMARKS.fullmatch(header[at]) and all(np.isnan(number(cell_at(row, at))) for row in rows)
    ]
    return [column, *(at for at in beside if at not in remarks)]


def _is_units(row: Row, column: int) -> bool:
    """Such as `[nm]; [counts]` or `nm; -`. A row such as `nm; S1; S2` names samples."""
    units = [cell for cell in map(trimmed, row[1][column:]) if cell]
    return all(
        re.fullmatch(r"[\[(].*[\])]|nm|cm-1|[uµ]m|-|%|a\.?u\.?", unit, re.IGNORECASE) for unit in units
    )


def _samples_in_columns(
    sheet: Sheet, above: Sequence[Row], rows: list[Row], axis: Axis, header: list[str], x_unit: str
) -> Iterator[Scans]:
    """Rows above or below the wavelengths, such as ids and lab values, become columns."""
    rows = [row for row in rows if filled(row[1]) > 1 or not np.isnan(number(cell_at(row, axis.column)))]
    samples, is_paired = _sample_columns(sheet, rows, axis.column, header)
    details = [
        row
        for row in above
        if any(cell_at(row, at) for at in samples[len(samples) // 2 :]) and not _is_units(row, axis.column)
    ]
    if len(samples) < 3:  # as narrow as `Exported, today`, so only the rows from the ids on are the table's
        named = (at for at, row in enumerate(details) if id_columns([cell_at(row, axis.column)]))
        details = details[next(named, -1) :]
    titles = [row for row in above if row not in details]
    unit, signal = stated("\n".join([*lines_of(titles), sheet.name]), axis.name)
    kinds = {signal_in(header[at]) for at in samples if not names_calibration(header[at])}
    if len(kinds - {"unknown"}) > 1:
        raise InputError(f"{sheet.source} mixes {listing(sorted(kinds))} in its columns. Export one kind.")
    if kinds != {"unknown"} and len(kinds) == 1:
        signal = kinds.pop()
        if (
            details and len({cell_at(details[-1], at) for at in samples}) == 1
        ):  # `Abs` over every column names no sample
            details.pop()
    names = [cell_at(row, axis.column) for row in details]
    unnamed = [at for at, name in enumerate(names) if not name or names_axis(name)]
    for count, at in enumerate(unnamed):
        names[at] = "" if count else "id"
    if is_paired and len(above) > 1 and all(cell_at(above[-2], at - 1) for at in samples):
        details = [(0, ["", *above[-2][1]])]  # a name over each pair of columns
        names = ["id"]

    labels = names + [cell_at(row, axis.column) for row in rows]
    if not (bands := find_bands(labels, sheet.source, unit_in(axis.name) or x_unit)):
        raise wide.no_bands(sheet.source, labels)
    bands = replace(
        bands, x_unit=bands.x_unit or unit, signal=signal if bands.signal == "unknown" else bands.signal
    )
    turned = [(at + 1, [cell_at(row, at) for row in (*details, *rows)]) for at in samples]
    flipped = Sheet(sheet.source, [(0, labels), *turned], sheet.delimiter)
    return wide.read(flipped, wide.Header(0, labels, bands), line="column", field="row")


def _sample_columns(sheet: Sheet, rows: list[Row], column: int, header: list[str]) -> tuple[list[int], bool]:
    """The columns of values, and whether each has its own copy of the axis before it."""
    used = list(range(column + 1, len(header)))
    copies = [at for at in used if all(cell_at(row, at) == cell_at(row, column) for row in rows)]
    if any(header[at] == header[column] != "" and at not in copies for at in used):
        raise InputError(f"{sheet.source} has columns of wavelengths that differ. Export one file a scan.")
    if used == copies:
        raise NotSpectra(f"{sheet.source} has wavelengths, but no values beside them.")
    return [at for at in used if at not in copies], bool(copies)
