"""Joining lab values to scans, by sample id or file name."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from pathlib import PurePath, PureWindowsPath

import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.progress import note
from nutrispec.readers.scans import Columns
from nutrispec.readers.tables.cells import number
from nutrispec.readers.tables.headers import id_column, id_columns

Rows = list[int | None]  # each scan's position in the lab sheet


def _exact(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _loose(name: str) -> str:
    """An id as a spreadsheet or a typist may have changed it: letter case, `007` to `7`, `7` to `7.0`."""
    name = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"^0*(\d+)(\.0)?$", r"\1", name)


def shares_ids(table: Columns, ids: Sequence[str], lab: pd.DataFrame) -> bool:
    return _count(_best_match(table, ids, [], lab)[1]) > 0


def join(
    table: Columns, ids: Sequence[str], files: Sequence[str], lab: pd.DataFrame, source: str
) -> tuple[Columns, list[str]]:
    """`table` with the lab's columns, and the ids, which are the lab's where it knows the sample better.

    `files` holds each scan's file, or "" where it shares one with other scans.
    """
    if lab.empty:
        raise InputError(f"{source} has no rows of lab values under its header.")
    cells: Columns = lab.to_dict("list")
    key, rows = _best_match(table, ids, files, lab)
    naming = next(iter(id_columns([*table, *cells])), key)
    renames = naming in cells and naming != key and naming not in table
    if not _count(rows) and _count(by_start := _by_beginning(ids, cells[key])) > len(ids) / 2:
        note(f"No scan is named as in {source}, so each is matched by the id that its name starts with.")
        rows, naming, renames = by_start, key, True
    if not _count(rows):
        raise InputError(
            f"No sample in {source} matches a scan. Its column '{key}' has {listing(lab[key], 4)}; the scans "
            f"are {listing(dict.fromkeys(ids), 4)}. Give it a column 'sample_id' of those ids or file names."
        )
    _check_repeats(lab, key, source)
    matched = {cells[key][row] for row in rows if row is not None}
    if unmatched := dict.fromkeys(name for name, row in zip(ids, rows, strict=True) if row is None):
        note(f"Scanned, but not in {source} ({len(unmatched)}): {listing(unmatched, 20)}.")
    if spare := dict.fromkeys(name for name in cells[key] if name and name not in matched):
        note(f"In {source}, but not scanned ({len(spare)}): {listing(spare, 20)}.")

    joined = dict(table)
    spellings = {name.casefold(): name for name in table}
    for name, column in cells.items():
        own = spellings.get(name.casefold(), name)
        if own not in table or name != key:
            before = table.get(own, [""] * len(ids))
            joined[own] = _filled_in(before, column, rows)
            if changed := sum(
                bool(old) and not _same(old, new) for old, new in zip(before, joined[own], strict=True)
            ):
                note(f"'{own}' from {source} replaces another value in {changed} scans.")
    return joined, _filled_in(ids, cells[naming], rows) if renames else list(ids)


def _filled_in(own: Sequence[str], column: list[str], rows: Rows) -> list[str]:
    return [old if row is None else column[row] or old for old, row in zip(own, rows, strict=True)]


def _count(rows: Rows) -> int:
    return len(rows) - rows.count(None)


def _best_match(
    table: Columns, ids: Sequence[str], files: Sequence[str], lab: pd.DataFrame
) -> tuple[str, Rows]:
    """The lab's column of ids or file names that matches most scans, and each scan's position in it."""
    spellings = {name.casefold(): name for name in table}
    matches = []
    for key in id_columns(lab.columns) or [id_column(lab.to_dict("list")) or lab.columns[0]]:
        keys = lab[key].tolist()
        shared = spellings.get(key.casefold())  # a column of one name on both sides says what is meant
        rows = _positions(table[shared] if shared else ids, keys)
        if shared and not _count(rows):
            rows = _positions(ids, keys)
        for by_file in _file_positions(files, keys) if any(files) else ():
            rows = [row if found is None else found for row, found in zip(rows, by_file, strict=True)]
        is_counter = not shared and keys == [str(row + 1) for row in range(len(keys))]
        matches.append(((_count(rows) > 0 and not is_counter, _count(rows), len(set(keys))), key, rows))
    return max(matches, key=lambda match: match[0])[1:]


def _by_beginning(ids: Sequence[str], keys: list[str]) -> Rows:
    """`S12_rep1` belongs to `S12`: the longest key that stands before a separator."""
    positions = {key.casefold(): at for at, key in enumerate(keys) if key}
    rows: Rows = []
    for name in map(str.casefold, ids):
        starts = (name[: cut.start()] for cut in reversed(list(re.finditer(r"[-_.: ]", name))))
        rows.append(next((positions[start] for start in starts if start in positions), None))
    return rows


def _file_positions(files: Sequence[str], keys: list[str]) -> list[Rows]:
    """Matches by file name, then by folder and file name: the more exact come last."""
    paths = [PurePath(file).parts for file in files]
    written = [PureWindowsPath(key).parts for key in keys]
    found = []
    for depth in (1, 2):
        tails = ["/".join(parts[-depth:]) if len(parts) >= depth else "" for parts in written]
        if len(set(filter(None, tails))) == len({key for key, tail in zip(keys, tails, strict=True) if tail}):
            found.append(_positions(["/".join(parts[-depth:]) for parts in paths], tails))
    return found


def _positions(names: Sequence[str], keys: Sequence[str]) -> Rows:
    """Where each name is among the keys: as written, or else loosely where that leaves no doubt."""
    exact = {_exact(key): at for at, key in reversed(list(enumerate(keys))) if key}
    loose, spellings = _unique(list(exact)), _unique(list(set(names)))
    return [
        exact.get(_exact(name), exact.get(loose.get(_loose(name), "")) if _loose(name) in spellings else None)
        for name in names
    ]


def _unique(names: list[str]) -> dict[str, str]:
    """Each name under its loose form, unless another has that form too."""
    forms = pd.Series(names, index=list(map(_loose, names)), dtype=object)
    return dict(forms[~forms.index.duplicated(keep=False)].items())


def _same(one: str, other: str) -> bool:
    return one == other or number(one) == number(other)


def _check_repeats(lab: pd.DataFrame, key: str, source: str) -> None:
    repeated = lab[lab[key].duplicated(keep=False) & (lab[key] != "")]
    for name, rows in repeated.groupby(key, sort=False):
        for column, cells in rows.items():
            for at, cell in cells.items():
                if not _same(cell, cells.iloc[0]):
                    raise InputError(
                        f"{source}: '{name}' is in rows {rows.index[0]} and {at}, with {column} "
                        f"'{cells.iloc[0]}' and '{cell}'. Keep one row a sample, with the mean of any repeats."
                    )
