"""Joining lab values to scans, by sample id or file name."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import PurePath, PureWindowsPath

import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.progress import note
from nutrispec.readers.cells import number
from nutrispec.readers.headers import id_column, id_columns
from nutrispec.readers.scans import Columns


def _exact(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _loose(name: str) -> str:
    """An id as a spreadsheet or a typist may have changed it: letter case, `007` to `7`, `7` to `7.0`."""
    name = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"^0*(\d+)(\.0)?$", r"\1", name)


def key_columns(lab: pd.DataFrame) -> list[str]:
    names = list(lab.columns)
    return id_columns(names) or [id_column(lab.to_dict("list")) or names[0]]


def join(table: Columns, ids: Sequence[str], files: Sequence[str], lab: pd.DataFrame, source: str) -> Columns:
    """`table` with the lab's columns. `files` holds each scan's file, or "" where it shares one."""
    if lab.empty:
        raise InputError(f"{source} has no rows of lab values under its header.")
    key, rows = best_match(table, ids, files, lab)
    if not any(row is not None for row in rows):
        raise InputError(
            f"No sample in {source} matches a scan. Its column '{key}' has {listing(lab[key], 4)}; the scans "
            f"are {listing(dict.fromkeys(ids), 4)}. Give it a column 'sample_id' of those ids or file names."
        )
    _check_repeats(lab, key, source)
    cells = lab.to_dict("list")
    matched = {cells[key][row] for row in rows if row is not None}
    if unmatched := dict.fromkeys(name for name, row in zip(ids, rows, strict=True) if row is None):
        note(f"{len(unmatched)} scanned samples have no row in {source}: {listing(unmatched, 20)}.")
    if spare := dict.fromkeys(name for name in cells[key] if name and name not in matched):
        note(f"{len(spare)} samples in {source} have no scan: {listing(spare, 20)}.")

    joined = dict(table)
    spellings = {name.casefold(): name for name in table}
    for name, column in cells.items():
        own = spellings.get(name.casefold(), name)
        before = table.get(own, [""] * len(ids))
        if own in table and name == key:
            continue
        joined[own] = [
            old if row is None else column[row] or old for old, row in zip(before, rows, strict=True)
        ]
        if changed := sum(
            bool(old) and not _same(old, new) for old, new in zip(before, joined[own], strict=True)
        ):
            note(f"'{own}' from {source} replaces another value in {changed} scans.")
    return joined


def best_match(
    table: Columns, ids: Sequence[str], files: Sequence[str], lab: pd.DataFrame
) -> tuple[str, list[int | None]]:
    """The lab's column that matches most scans, and each scan's position in it."""
    spellings = {name.casefold(): name for name in table}
    matches = []
    for key in key_columns(lab):
        keys = lab[key].tolist()
        if key.casefold() in spellings:  # a column of one name on both sides says what is meant
            matches.append((key, _positions(table[spellings[key.casefold()]], keys)))
            continue
        rows = _positions(ids, keys)
        if any(files):
            for by_file in _file_positions(files, keys):
                rows = [row if found is None else found for row, found in zip(rows, by_file, strict=True)]
        matches.append((key, rows))
    return max(matches, key=lambda match: sum(row is not None for row in match[1]))


def _file_positions(files: Sequence[str], keys: list[str]) -> list[list[int | None]]:
    """Matches by file name, then by folder and file name: the more exact come last."""
    paths = [PurePath(file).parts for file in files]
    written = [PureWindowsPath(key).parts for key in keys]
    found = []
    for depth in (1, 2):
        tails = ["/".join(parts[-depth:]) if len(parts) >= depth else "" for parts in written]
        if len(set(filter(None, tails))) == len({key for key, tail in zip(keys, tails, strict=True) if tail}):
            found.append(_positions(["/".join(parts[-depth:]) for parts in paths], tails))
    return found


def _positions(names: Sequence[str], keys: Sequence[str]) -> list[int | None]:
    """Where each name is among the keys: as written, or else loosely where that leaves no doubt."""
    exact = {_exact(key): at for at, key in reversed(list(enumerate(keys))) if key}
    loose, spellings = _unique(list(exact), _loose), _unique(list(set(names)), _loose)
    return [
        exact.get(_exact(name), exact.get(loose.get(_loose(name), "")) if _loose(name) in spellings else None)
        for name in names
    ]


def _unique(names: list[str], simplify: Callable[[str], str]) -> dict[str, str]:
    """Each name under its simpler form, unless another has that form too."""
    forms = pd.Series(names, index=list(map(simplify, names)), dtype=object)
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
