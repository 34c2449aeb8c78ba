"""How the sheets of a workbook belong together: spectra are stacked, and lab values joined."""

from __future__ import annotations

import re
from itertools import combinations
from pathlib import Path

import numpy as np

from nutrispec.errors import InputError, listing, suggestion
from nutrispec.progress import note
from nutrispec.readers.options import ReadOptions
from nutrispec.readers.scans import NotSpectra, Scans, empty, stack_columns
from nutrispec.readers.tables import lab_sheet, workbook
from nutrispec.readers.tables.calibration import calibration_rows
from nutrispec.readers.tables.headers import id_columns
from nutrispec.readers.tables.layouts import read_sheet
from nutrispec.readers.tables.plain import as_table
from nutrispec.readers.tables.sheet import Sheet, filled
from nutrispec.wording import option

_RESCAN = 0.3  # of their size: two scans of one sample differ by less
_TREATMENT = re.compile(
    r"(?<![a-z])(snv|e?msc|sg|savgol|d[12]|der)(?![a-z])|deriv|smooth|normali|detrend|corrected|processed"
    r"|pre-?treat|cent(e?red)|scaled"
)


def read_workbook(path: Path, part: str, options: ReadOptions) -> list[Scans]:
    """The spectra of every sheet, or of the sheet `part`, with the lab values of any sheet that has their ids."""
    parts, others = _sorted_sheets(path, part, options)
    if part:
        chosen = [sheet for sheet in parts if sheet.name.casefold() == part.casefold()]
        if not chosen:
            names = [sheet.name for sheet in parts]
            raise InputError(f"{path} has no sheet of spectra named '{part}'. {suggestion(part, names)}")
        parts = {chosen[0]: parts[chosen[0]]}
    elif len(parts) > 1:
        parts = _stackable(path, parts)
    found = [scans for blocks in parts.values() for scans in blocks]
    _join_sheets(path, found, others)
    return found


def _sorted_sheets(
    path: Path, part: str, options: ReadOptions
) -> tuple[dict[Sheet, list[Scans]], list[Sheet]]:
    """The sheets of spectra, and the others. A fault in a sheet that was not asked for does no harm."""
    parts: dict[Sheet, list[Scans]] = {}
    others: dict[Sheet, NotSpectra] = {}
    for sheet in (sheet for sheet in workbook.sheets(path) if sheet.head):
        try:
            parts[sheet] = list(read_sheet(sheet, options))
        except NotSpectra as refusal:
            others[sheet] = refusal
        except InputError:
            if part.casefold() in ("", sheet.name.casefold()):
                raise
    if not parts:
        fullest = max(others, key=lambda sheet: sum(filled(cells) for _, cells in sheet.head), default=None)
        raise others[fullest] if fullest else empty(path)
    return parts, list(others)


def _stackable(path: Path, parts: dict[Sheet, list[Scans]]) -> dict[Sheet, list[Scans]]:
    """The sheets of samples. A treated copy of another sheet must not be taken as more scans."""
    samples = {
        sheet: blocks
        for sheet, blocks in parts.items()
        if len(calibration_rows(blocks[0], [sheet.name] * len(blocks[0]))) < len(blocks[0])
    } or parts
    if left_out := [sheet.name for sheet in parts if sheet not in samples]:
        note(f"{path}: left out the sheets {listing(left_out)}, as white references or dark scans.")
    for one, other in combinations(samples, 2):
        if _treatments(one) != _treatments(other) or _are_other_kinds(samples[one][0], samples[other][0]):
            raise InputError(
                f"{path} has other kinds of spectra on the sheets '{one.name}' and '{other.name}', such as a "
                f"treated copy. Choose one, as in {path}:{one.name}"
            )
    names = [sheet.name for sheet in samples]
    if len(names) > 1:
        note(f"{path}: stacked the sheets {listing(names)}. For one of them, give {path}:{names[0]}")
        for sheet, (scans, *_) in samples.items():
            scans.ids = scans.ids or ([sheet.name] if len(scans) == 1 else None)
    return samples


def _treatments(sheet: Sheet) -> list[str]:
    return [match[0] for match in _TREATMENT.finditer(sheet.name.casefold())]


def _are_other_kinds(one: Scans, other: Scans) -> bool:
    if {_zero_share(one), _zero_share(other)} == {"none", "all"}:
        return True
    rows = _shared_samples(one, other)
    if not rows:
        return False
    if one.kind != other.kind:
        return True
    first = one.y[list(rows)]
    return bool(np.nansum(np.abs(first - other.y[list(rows.values())])) > _RESCAN * np.nansum(np.abs(first)))


def _zero_share(scans: Scans) -> str:
    """How many of the spectra swing about zero, as derivatives and centred spectra do and raw ones do not."""
    y = np.nan_to_num(scans.y, posinf=0, neginf=0)
    swings = (y < 0).mean(axis=1) > 0.1
    return "all" if swings.mean() > 0.9 else "some" if swings.any() else "none"


def _shared_samples(one: Scans, other: Scans) -> dict[int, int]:
    """For rows of the one, the row of the other that is the same sample."""
    if one.ids and other.ids and not (_are_counters(one.ids) and _are_counters(other.ids)):
        rows = {name: row for row, name in enumerate(other.ids) if name}
        return {row: rows[name] for row, name in enumerate(one.ids) if name in rows}
    # Sheets of different foods may each count from 1. Then their lengths, or their other columns, differ.
    names = [name for name in one.table.keys() & other.table.keys() if not id_columns([name])]
    if len(one) != len(other) or any(one.table[name] != other.table[name] for name in names):
        return {}
    if not (one.ids and other.ids) and not _go_together(one, other):
        return {}
    return {row: row for row in range(len(one))}


def _are_counters(ids: list[str]) -> bool:
    return ids == [str(row + 1) for row in range(len(ids))]


def _go_together(one: Scans, other: Scans) -> bool:
    """Whether unnamed rows are high and low in step, or against each other, as absorbance and reflectance are."""
    levels = [np.nan_to_num(scans.y, posinf=0, neginf=0).mean(axis=1) for scans in (one, other)]
    if len(one) < 6 or not all(map(np.ptp, levels)):
        return False
    return bool(abs(np.corrcoef([level.argsort().argsort() for level in levels])[0, 1]) > 0.95)


def _join_sheets(path: Path, found: list[Scans], sheets: list[Sheet]) -> None:
    ids = [name for scans in found for name in scans.ids or [""] * len(scans)]
    table = stack_columns([(scans.table, len(scans)) for scans in found])
    labs = {}
    for sheet in sheets:
        lab = as_table(sheet)
        if lab.shape[1] > 1 and lab_sheet.shares_ids(table, ids, lab):
            labs[sheet] = lab
        else:
            note(f"{sheet.source} is not used: it has no spectra, and none of their ids.")
    if not labs:
        return
    try:
        for sheet, lab in labs.items():
            table, ids = lab_sheet.join(table, ids, [], lab, sheet.source)
    except lab_sheet.Disagreement as disagreement:
        if len(labs) == 1:
            raise
        choice = option("references", f"{path}:{next(iter(labs)).name}")
        note(f"{disagreement} No sheet of lab values is joined: choose one, as in {choice}.")
        return
    note(f"Joined {listing(sheet.source for sheet in labs)} to the spectra by sample id.")
    for scans in reversed(found):
        scans.table = {name: cells[len(ids) - len(scans) : len(ids)] for name, cells in table.items()}
        scans.ids = ids[-len(scans) :]
        ids = ids[: -len(scans)]
