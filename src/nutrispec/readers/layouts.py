"""Which way the spectra run in a sheet, and how the sheets of a workbook belong together."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from nutrispec.errors import InputError
from nutrispec.progress import note
from nutrispec.readers import lab_sheet, tall, wide, workbook
from nutrispec.readers.cells import numbers
from nutrispec.readers.headers import id_columns, names_axis
from nutrispec.readers.scans import NotSpectra, Scans, stack_columns
from nutrispec.readers.sheet import Sheet, filled
from nutrispec.readers.tables import as_table


def read_sheet(sheet: Sheet, x_unit: str) -> Iterator[Scans]:
    if not sheet.head:
        raise InputError(f"{sheet.source} is empty. Save or export it again.")
    header = wide.find_header(sheet, x_unit)
    axis = tall.find_axis(sheet, "" if header else x_unit)
    if header and (not axis or _runs_across(sheet, header, axis)):
        return wide.read(sheet, header)
    if axis and (names_axis(axis.name) or not id_columns([axis.name]) or _has_ids_across(sheet, axis)):
        return tall.read(sheet, axis, x_unit)
    raise wide.no_bands(sheet.source, max((cells for _, cells in sheet.head[:30]), key=filled))


def _has_ids_across(sheet: Sheet, axis: tall.Axis) -> bool:
    """Under `sample`, ids such as 1001, 1002 can pass for an axis. Then names of nutrients stand beside it."""
    from nutrispec.nutrition.columns import recognise

    return not any(map(recognise, sheet.head[axis.start - 1][1][axis.column + 1 :]))


def _runs_across(sheet: Sheet, header: wide.Header, axis: tall.Axis) -> bool:
    """Where the header and the first column could both be the axis, spectra are smooth along the true one."""
    positions = header.bands.positions[:200]
    if axis.column in positions or header.bands.x_unit:
        return header.position < axis.start or bool(header.bands.x_unit)
    if positions[0] > axis.column + 1:
        return True
    rows = [
        [cells[at] for at in positions] for _, cells in sheet.head[axis.start :] if len(cells) > positions[-1]
    ]
    if len(rows) > 2 and len(positions) > 2:
        values = np.nan_to_num(numbers(rows, sheet.mark), posinf=0, neginf=0)
        down, across = (np.median(np.abs(np.diff(values, 2, axis=way))) for way in (0, 1))
        if max(down, across) > 3 * min(down, across):
            return bool(across < down)
    if id_columns([axis.name]) or names_axis(axis.name):
        return not names_axis(axis.name)
    raise InputError(
        f"{sheet.source}: both the header and the first column could be wavelengths. "
        "Name the first column 'sample_id' or 'wavelength'."
    )


def read_workbook(path: Path, x_unit: str) -> Iterator[Scans]:
    """The spectra of every sheet, with the lab values from any other sheet whose ids match."""
    parts: list[Scans] = []
    others: dict[Sheet, NotSpectra] = {}
    for sheet in (sheet for sheet in workbook.sheets(path) if sheet.head):
        try:
            parts += read_sheet(sheet, x_unit)
        except NotSpectra as refusal:
            others[sheet] = refusal
    if not parts:
        fullest = max(others, key=lambda sheet: sum(filled(cells) for _, cells in sheet.head), default=None)
        raise others[fullest] if fullest else InputError(f"{path} is empty. Save or export it again.")
    ids = [name for part in parts for name in part.ids or [""] * len(part)]
    for sheet in others:
        lab = as_table(sheet)
        table = stack_columns([(part.table, len(part)) for part in parts])
        if (
            lab.shape[1] < 2
            or lab.empty
            or not any(row is not None for row in lab_sheet.best_match(table, ids, [], lab)[1])
        ):
            note(f"{sheet.source} is not used: it has no spectra, and none of their ids.")
            continue
        note(f"Joined {sheet.source} to the spectra by sample id.")
        table, start = lab_sheet.join(table, ids, [], lab, sheet.source), 0
        for part in parts:
            part.table = {name: cells[start : start + len(part)] for name, cells in table.items()}
            start += len(part)
    yield from parts
