"""Captures from a manifest, from folders by class, or from plain image files."""

from __future__ import annotations

import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.progress import track
from nutrispec.readers.images.channels import Cell, capture_of, own_bands
from nutrispec.readers.images.files import SUFFIXES, FileCapture, Picture, is_image
from nutrispec.readers.images.folders import folder_table, manifest_in, visible_files
from nutrispec.readers.images.memory import MemoryImage, is_in_memory, memory_file, own_name, rereadable
from nutrispec.readers.images.paths import Finder
from nutrispec.readers.images.stacks import is_cube
from nutrispec.readers.tables import delimited, id_columns, number, read_table, workbook
from nutrispec.samples import Captures, per_row

Source: TypeAlias = "str | os.PathLike[str] | MemoryImage"
Sources: TypeAlias = "Source | Iterable[Source]"

_RGB_NAMES = (
    "rgb",
    "rgbimage",
    "rgbpath",
    "rgbfile",
    "image",
    "photo",
    "imagepath",
    "imagefile",
    "imagename",
    "photopath",
    "photofile",
    "picture",
    "img",
    "filename",
    "filepath",
    "file",
    "path",
)
_BAND_NAME = re.compile(r"(band[\s_-]*)?(\d{3,4}(?:[.,]\d+)?)[\s_]*(?:nm)?", re.IGNORECASE)
_FILE_NAME = rf"\.(?:{'|'.join(sorted(suffix[1:] for suffix in SUFFIXES))}|hdr)\b"
_PEEK_BYTES = 16 * 1024
_MOST_WORKBOOK_BYTES = 4 * 1024**2  # some 50,000 rows of a manifest


@dataclass(frozen=True)
class _Row:
    id: str
    place: str
    folder: Path
    rgb: str
    bands: dict[float, str] = field(default_factory=dict)
    finder: Finder | None = None  # for the cells of a manifest
    image: MemoryImage | None = None  # in place of a file


def holds_images(sources: Sources) -> bool:
    """Whether these are photos rather than spectra. A bare ENVI cube can be either, and counts as spectra."""
    if isinstance(sources, np.ndarray) and sources.ndim < 3 and is_in_memory(sources):  # rows of spectra
        return False
    with suppress(OSError, InputError, IndexError):
        first = _items(sources)[0]
        if isinstance(first, Path):
            return _holds_images(first)
        return not isinstance(first, np.ndarray) or first.ndim > 1
    return False


def _holds_images(path: Path) -> bool:
    if path.is_dir():
        if (manifest := manifest_in(path)) and _holds_images(manifest):
            return True
        files = [is_image(file) for file in islice(visible_files(path), 200)]
        return 2 * sum(files) > len(files)
    if is_image(path) or not path.is_file():  # a pipe can be read only once
        return is_image(path)
    lines = _first_rows(path)
    if not re.search(_FILE_NAME, " ".join(chain.from_iterable(lines)), re.IGNORECASE) or is_cube(path):
        return False
    names = {_plain(cell) for line in lines for cell in line}
    numbers = max(sum(not math.isnan(number(cell)) for cell in line) for line in lines)
    # A table of spectra may list a photo of each sample, too.
    return numbers <= 40 if "rgb" in names else numbers <= 10 and not names.isdisjoint(_RGB_NAMES)


def _first_rows(path: Path) -> list[list[str]]:
    with path.open("rb") as file:
        start = file.read(_PEEK_BYTES)
    if not start.startswith(workbook.MAGIC):
        if not re.search(_FILE_NAME.encode(), start.replace(b"\0", b""), re.IGNORECASE):
            return []  # spares the decoding of files that name no image
        sheets = [delimited.text_sheet(delimited.decode(start), str(path))]
    else:
        sheets = list(workbook.sheets(path)) if path.stat().st_size <= _MOST_WORKBOOK_BYTES else []
    return [cells for sheet in sheets for _, cells in sheet.head[:50]]


def read_captures(sources: Sources, *, bands: Sequence[float] | None = None, strict: bool = True) -> Captures:
    """Read and check every image.

    Parameters
    ----------
    sources : path, bytes, binary file, PIL image or array, or a list of them
        A path is a manifest, a folder or an image. An array is (height, width, channels), with R, G, B and
        then `bands`, as uint8, uint16 or floats from 0 to 1. An array with four dimensions is several images.
    bands : sequence of float, optional
        The wavelengths to take, in nm. By default, all that the manifest or the first file names.
    strict : bool, default True
        If false, an image that cannot be used does not stop the reading, and has the cause in `problems`.

    Returns
    -------
    Captures
        One row for each view.
    """
    rows, table = _rows(_items(sources))
    wanted = _named_bands(rows) if bands is None else tuple(map(float, bands))
    captures = []
    problems = []
    for row in track(rows, "Reading images"):
        try:
            captures.append(_capture(row, wanted))
            problems.append("")
        except InputError as error:
            captures.append(FileCapture(Picture(row.folder / row.rgb)))
            problems.append(str(error))
    failed = [
        f"{row.place}: {why}" if row.finder else why for row, why in zip(rows, problems, strict=True) if why
    ]
    if strict and failed:
        more = [f"{len(failed) - 5} more rows cannot be used."] if len(failed) > 5 else []
        raise InputError("\n".join(failed[:5] + more))
    return Captures(
        ids=per_row(row.id for row in rows),
        places=per_row(row.place for row in rows),
        problems=per_row(problems),
        table=table,
        captures=per_row(captures),
        bands=wanted,
    )


def _items(sources: Any) -> list[Any]:
    """Each source as a `Path`, or as one image in memory."""
    if isinstance(sources, str | os.PathLike):
        return [Path(sources)]
    if is_in_memory(sources):
        return list(sources) if getattr(sources, "ndim", 0) == 4 else [sources]
    items = list(sources) if isinstance(sources, Iterable) else [sources]
    for item in items:
        if not (isinstance(item, str | os.PathLike) or is_in_memory(item)):
            raise InputError(
                f"A {type(item).__name__} is no image. Give paths, bytes, binary files, PIL images or arrays."
            )
    return [single for item in items for single in _items(item)]


def _rows(items: list[Any]) -> tuple[list[_Row], pd.DataFrame]:
    if not items:
        raise InputError("No images were given. Give a manifest, a folder or image files.")
    rows: list[_Row] = []
    records: list[dict[str, str]] = []
    paths = {item for item in items if isinstance(item, Path)}
    names = Counter(map(own_name, [*paths, *(item for item in items if not isinstance(item, Path))]))
    for position, path in enumerate(items, 1):
        if not isinstance(path, Path):
            name = own_name(path) if own_name(path) and names[own_name(path)] == 1 else f"image {position}"
            rows.append(_Row(name, name, Path(), name, image=rereadable(path, name)))
            records.append({})
            continue
        if (is_image(path) and not path.is_dir()) or is_cube(path):
            rows.append(
                _Row(path.name if names[path.name] == 1 else str(path), str(path), path.parent, path.name)
            )
            records.append({})
            continue
        if path.is_dir() and not manifest_in(path):
            files, table = folder_table(path, is_class=len(items) > 1)
            for file in files:
                name = (file if len(items) > 1 else file.relative_to(path)).as_posix()
                rows.append(_Row(name, str(file), file.parent, file.name))
        else:
            listed, table = _manifest(manifest_in(path) or path)
            rows += listed
        records += table.to_dict("records") or [{}] * len(table)
    return rows, pd.DataFrame(records, index=range(len(rows)), dtype=object).fillna("")


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _manifest(path: Path) -> tuple[list[_Row], pd.DataFrame]:
    table = read_table(path)
    if table.empty:
        raise InputError(f"{path} has no rows under its header.")

    def names_files(column: str) -> bool:
        return bool(table[column].str.contains(_FILE_NAME, case=False).any())

    candidates = [column for name in _RGB_NAMES for column in table if _plain(column) == name]
    rgb = next((column for column in candidates if _plain(column) == "rgb" or names_files(column)), None)
    if rgb is None:
        raise InputError(
            f"{path} has no column 'rgb' with the paths of images. Its columns are {listing(table.columns)}."
        )
    bands: dict[float, str] = {}
    for column in table:
        if (match := _BAND_NAME.fullmatch(re.sub(r" \(\d+\)$", "", column))) and (
            match[1] or names_files(column)
        ):
            if (nm := float(match[2].replace(",", "."))) in bands:
                raise InputError(
                    f"{path} has two columns for {nm:g} nm: '{bands[nm]}' and '{column}'. Keep one."
                )
            bands[nm] = column
    if _is_row_of_units(table):
        table = table.iloc[1:]
    finder = Finder(path.parent)
    others = table.drop(columns=[rgb, *bands.values()])
    named = [name for name in id_columns(others.columns) if _plain(name) != "name" or others[name].is_unique]
    rows = [
        _Row(
            (named and cells[named[0]]) or cells[rgb] or f"row {row}",
            f"{path}, row {row}",
            path.parent,
            cells[rgb],
            {nm: cells[column] for nm, column in bands.items()},
            finder,
        )
        for row, cells in table.to_dict("index").items()
    ]
    return rows, others


def _is_row_of_units(table: pd.DataFrame) -> bool:
    """Whether the first row holds only words, and those only over columns of numbers."""
    return len(table) > 1 and all(
        math.isnan(number(cell)) and table[column].map(number).notna().any()
        for column, cell in table.iloc[0].items()
        if cell
    )


def _named_bands(rows: list[_Row]) -> tuple[float, ...]:
    """Those of the band columns or, with none, those that the first file names itself."""
    if columns := {nm for row in rows for nm in row.bands}:
        return tuple(sorted(columns))
    if rows[0].image is not None and not isinstance(rows[0].image, bytes):  # only a TIFF names bands
        return ()
    with suppress(InputError):  # reported with its row
        return own_bands(_rgb_cell(rows[0], ())[0])
    return ()


def _rgb_cell(row: _Row, bands: tuple[float, ...]) -> Cell:
    if row.image is not None:
        return memory_file(row.image, row.id, bands), ()
    return row.finder.cell(row.rgb) if row.finder else (row.folder / row.rgb, ())


def _capture(row: _Row, bands: tuple[float, ...]) -> FileCapture:
    empty = [f"band_{nm:g}" for nm in bands if row.bands.get(nm) == ""] if row.rgb else ["rgb"]
    if empty:
        raise InputError(f"There is no file under {listing(empty)}. Name one, or remove the row.")
    columns = {nm: row.finder.cell(cell) for nm, cell in row.bands.items() if cell and row.finder}
    capture = capture_of(_rgb_cell(row, bands), columns, bands)
    capture.rgb.small()
    for nm, picture in capture.bands.items():
        picture.small()
        if picture.size != capture.rgb.size:
            width, height = picture.size
            rgb_width, rgb_height = capture.rgb.size
            raise InputError(
                f"The {nm:g} nm band, {picture.path}, is {width} x {height} pixels, but the RGB image is "
                f"{rgb_width} x {rgb_height}. Register them to one size."
            )
    return capture
