"""Joining lab values to scans, by sample id or file name."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path, PurePath, PureWindowsPath

import pandas as pd

from nutrispec.errors import InputError, listing, suggestion
from nutrispec.nutrition import recognise
from nutrispec.progress import note
from nutrispec.readers.scans import Columns, empty
from nutrispec.readers.tables import frames
from nutrispec.readers.tables.cells import number, same
from nutrispec.readers.tables.doubled import is_remark
from nutrispec.readers.tables.headers import id_column, id_columns
from nutrispec.readers.tables.plain import as_table, file_sheets
from nutrispec.samples import JoinedCell
from nutrispec.wording import option

Rows = list[int | None]  # each scan's position in the lab sheet


class Disagreement(InputError):
    """The lab sheet has other values than the scans' table, under the same heading."""


def read_given(references: object) -> tuple[pd.DataFrame, str]:
    """`read`, for what a user gives: a data frame, a file, or `book.xlsx:Sheet`."""
    from nutrispec.readers.formats import with_part  # which imports this module

    if not isinstance(references, pd.DataFrame):
        return read(*with_part(Path(str(references))))
    source = "the table of references"
    lab = pd.DataFrame(frames.text_columns(frames.with_index(references), source), dtype=object)
    lab.index += 1
    return lab, source


def read(path: Path, name: str = "") -> tuple[pd.DataFrame, str]:
    """A file of lab values, or its sheet of this name, and what messages call it."""
    if not name:
        return _likeliest_sheet(path)
    sheets = {sheet.name: sheet for sheet in file_sheets(path) if sheet.head}
    for sheet in sheets.values():
        if sheet.name.casefold() == name.casefold():
            return as_table(sheet), sheet.source
    raise InputError(f"{path} has no sheet named '{name}'. {suggestion(name, sheets)}")


def _likeliest_sheet(path: Path) -> tuple[pd.DataFrame, str]:
    """The one with ids and nutrients. Two such may be two years, or two bases, so neither is taken."""
    tables = {sheet: as_table(sheet) for sheet in file_sheets(path) if sheet.head}
    if not tables:
        raise empty(path)
    with_ids = [sheet for sheet, table in tables.items() if id_columns(table.columns)] or list(tables)
    of_nutrients = [sheet for sheet in with_ids if any(map(recognise, tables[sheet].columns))]
    if len(of_nutrients) > 1:
        choice = option("references", f"{path}:{of_nutrients[0].name}")
        raise InputError(
            f"{path} has lab values on the sheets {listing(sheet.name for sheet in of_nutrients)}. "
            f"Choose one, as in {choice}"
        )
    sheet = max(of_nutrients or with_ids, key=lambda sheet: tables[sheet].size)
    if len(tables) > 1:
        note(f"Reading {sheet.source}, and not the workbook's other sheets.")
    return tables[sheet], sheet.source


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
        rows = by_start
        naming = key
        renames = True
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
    places = [f"{source}, row {row}" for row in lab.index]
    for name, texts in cells.items():
        column: list[str] = list(map(JoinedCell, texts, places))
        own = spellings.get(name.casefold())
        if own is None:
            joined[name] = _filled_in([""] * len(ids), column, rows)
        elif name != key:
            joined |= _with_double(own, table[own], column, rows, ids, source)
    return joined, list(map(str, _filled_in(ids, cells[naming], rows) if renames else ids))


def _with_double(
    name: str, own: list[str], column: list[str], rows: Rows, ids: Sequence[str], source: str
) -> Columns:
    """A column that the scans' table has too. The lab sheet fills its gaps, and may not contradict it."""
    differing = [
        (scan, column[row])
        for scan, row in enumerate(rows)
        if row is not None
        and column[row]
        and not _is_gap(own[scan], column[row])
        and not same(own[scan], column[row])
    ]
    if not differing:
        note(f"'{name}' is in {source} and beside the scans. They agree where both have a value.")
        return {name: _filled_in(own, column, rows)}
    if is_remark(name) or id_columns([name]):
        note(f"'{name}' is in {source} and beside the scans. The former is called '{name} (2)'.")
        return {f"{name} (2)": _filled_in([""] * len(own), column, rows)}
    scan, cell = differing[0]
    raise Disagreement(
        f"'{name}' is both in {source} and beside the scans, and differs in {len(differing)} of them: "
        f"for {ids[scan]}, '{cell[:40]}' and '{own[scan][:40]}'. Remove or rename one of the two columns."
    )


def _is_gap(own: str, lab: str) -> bool:
    """Such as `NA` or `pending`, where the lab has a number."""
    return not own or (math.isnan(number(own)) and not math.isnan(number(lab)))


def _filled_in(own: Sequence[str], column: list[str], rows: Rows) -> list[str]:
    return [
        old if row is None or (old and not column[row]) else column[row]
        for old, row in zip(own, rows, strict=True)
    ]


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
    loose = _unique(list(exact))
    spellings = _unique(list(set(names)))
    return [
        exact.get(_exact(name), exact.get(loose.get(_loose(name), "")) if _loose(name) in spellings else None)
        for name in names
    ]


def _unique(names: list[str]) -> dict[str, str]:
    """Each name under its loose form, unless another has that form too."""
    forms = pd.Series(names, index=list(map(_loose, names)), dtype=object)
    return dict(forms[~forms.index.duplicated(keep=False)].items())


def _check_repeats(lab: pd.DataFrame, key: str, source: str) -> None:
    repeated = lab[lab[key].duplicated(keep=False) & (lab[key] != "")]
    for name, rows in repeated.groupby(key, sort=False):
        for column, cells in rows.items():
            for at, cell in cells.items():
                if not same(cell, cells.iloc[0]):
                    raise InputError(
                        f"{source}: '{name}' is in rows {rows.index[0]} and {at}, with {column} "
                        f"'{cells.iloc[0]}' and '{cell}'. Keep one row a sample, with the mean of any repeats."
                    )
