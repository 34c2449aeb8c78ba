"""Which way the spectra run in a sheet, and how the sheets of a workbook belong together."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from nutrispec.errors import InputError, listing, suggestion
from nutrispec.nutrition.columns import recognise
from nutrispec.progress import note
from nutrispec.readers.scans import NotSpectra, Scans, empty, stack_columns
from nutrispec.readers.tables import lab_sheet, tall, wide, workbook
from nutrispec.readers.tables.cells import numbers
from nutrispec.readers.tables.headers import id_columns, names_axis
from nutrispec.readers.tables.plain import as_table
from nutrispec.readers.tables.sheet import Sheet, cell_at, filled


def read_sheet(sheet: Sheet, x_unit: str) -> Iterator[Scans]:
    if not sheet.head:
        raise empty(sheet.source)
    header = wide.find_header(sheet, x_unit)
    axis = tall.find_axis(sheet, "" if header else x_unit)
    if header and (not axis or _runs_across(sheet, header, axis)):
        return wide.read(sheet, header)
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


def read_workbook(path: Path, x_unit: str, part: str) -> list[Scans]:
    """The spectra of every sheet, or of the sheet `part`, with the lab values of any sheet that has their ids."""
    parts: dict[Sheet, list[Scans]] = {}
    others: dict[Sheet, NotSpectra] = {}
    for sheet in (sheet for sheet in workbook.sheets(path) if sheet.head):
        try:
            parts[sheet] = list(read_sheet(sheet, x_unit))
        except NotSpectra as refusal:
            others[sheet] = refusal
    if not parts:
        fullest = max(others, key=lambda sheet: sum(filled(cells) for _, cells in sheet.head), default=None)
        raise others[fullest] if fullest else empty(path)
    names = [sheet.name for sheet in parts]
    if part and part not in names:
        raise InputError(f"{path} has no sheet of spectra named '{part}'. {suggestion(part, names)}")
    if len(names) > 1 and not part:
        _check_stackable(path, parts)
        note(f"{path}: stacked the sheets {listing(names)}. For one of them, give {path}:{names[0]}")
        for sheet, (scans, *_) in parts.items():
            scans.ids = scans.ids or ([sheet.name] if len(scans) == 1 else None)
    found = [scans for sheet, blocks in parts.items() if part in ("", sheet.name) for scans in blocks]
    for sheet in others:
        _join_sheet(found, sheet)
    return found


def _check_stackable(path: Path, parts: dict[Sheet, list[Scans]]) -> None:
    """Sheets of the same samples may be raw and treated copies, which must not be taken as more scans."""
    (first, scans), *rest = ((sheet, blocks[0]) for sheet, blocks in parts.items())
    for sheet, other in rest:
        are_counters = scans.ids == [str(row + 1) for row in range(len(scans))] and scans.table != other.table
        if scans.ids and scans.ids == other.ids and not are_counters and not _similar(scans, other):
            raise InputError(
                f"{path} has the same samples on the sheets '{first.name}' and '{sheet.name}', as other kinds of "
                f"spectra. Choose one, as in {path}:{first.name}"
            )


def _similar(one: Scans, other: Scans) -> bool:
    if one.kind != other.kind:
        return False
    return bool(np.nansum(np.abs(one.y - other.y)) <= 0.3 * np.nansum(np.abs(one.y)))


def _join_sheet(found: list[Scans], sheet: Sheet) -> None:
    ids = [name for scans in found for name in scans.ids or [""] * len(scans)]
    table = stack_columns([(scans.table, len(scans)) for scans in found])
    lab = as_table(sheet)
    if lab.shape[1] < 2 or not lab_sheet.shares_ids(table, ids, lab):
        note(f"{sheet.source} is not used: it has no spectra, and none of their ids.")
        return
    note(f"Joined {sheet.source} to the spectra by sample id.")
    table, ids = lab_sheet.join(table, ids, [], lab, sheet.source)
    for scans in reversed(found):
        scans.table = {name: cells[len(ids) - len(scans) : len(ids)] for name, cells in table.items()}
        scans.ids, ids = ids[-len(scans) :], ids[: -len(scans)]
