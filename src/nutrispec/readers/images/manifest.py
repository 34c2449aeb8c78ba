"""Captures from a manifest, from folders by class, or from plain image files."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.progress import track
from nutrispec.readers.images.channels import capture_of, cell_path, own_bands
from nutrispec.readers.images.files import SUFFIXES, FileCapture, Picture, is_image
from nutrispec.readers.images.folders import folder_table, manifest_in, visible_files
from nutrispec.readers.images.stacks import is_cube
from nutrispec.readers.tables.headers import id_columns
from nutrispec.readers.tables.plain import read_table
from nutrispec.samples.base import per_row
from nutrispec.samples.captures import Captures

Sources = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_RGB_NAMES = (
    "rgb",
    "rgbimage",
    "rgbpath",
    "rgbfile",
    "image",
    "photo",
    "imagepath",
    "filename",
    "file",
    "path",
)
_BAND_NAME = re.compile(r"(band[\s_-]*)?(\d{3,4}(?:[.,]\d+)?)[\s_]*(?:nm)?", re.IGNORECASE)
_FILE_NAME = rf"\.(?:{'|'.join(sorted(suffix[1:] for suffix in SUFFIXES))}|hdr)\b"
_NUMBER = re.compile(r'[\s"]*[-+\d.eE]+[\s"]*')
_PEEK_BYTES = 16 * 1024
_MOST_WORKBOOK_BYTES = 4 * 1024**2  # some 50,000 rows of a manifest


@dataclass(frozen=True)
class _Row:
    id: str
    place: str
    folder: Path
    rgb: str
    bands: dict[float, str] = field(default_factory=dict)
    listed: bool = False  # in a manifest


def holds_images(sources: Sources) -> bool:
    """Whether these are photos rather than spectra. A bare ENVI cube can be either, and counts as spectra."""
    paths = _paths(sources)
    with suppress(OSError, InputError):
        return bool(paths) and _holds_images(paths[0])
    return False


def _holds_images(path: Path) -> bool:
    if path.is_dir():
        if (manifest := manifest_in(path)) and _holds_images(manifest):
            return True
        files = [is_image(file) for file in islice(visible_files(path), 200)]
        return 2 * sum(files) > len(files)
    if is_image(path) or not path.is_file():  # a pipe can be read only once
        return is_image(path)
    with path.open("rb") as file:
        start = file.read(_PEEK_BYTES)
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        if path.stat().st_size > _MOST_WORKBOOK_BYTES:
            return False
        from nutrispec.readers.tables.workbook import sheets

        text = "\n".join(",".join(cells) for sheet in sheets(path) for _, cells in sheet.head[:20])
    else:
        text = start.replace(b"\0", b"").decode("latin-1")  # enough for ASCII names in any encoding
    if not re.search(_FILE_NAME, text, re.IGNORECASE) or is_cube(path):
        return False
    lines = [re.split(r"[,;\t|]", line) for line in text.splitlines()[:50]]
    names = {_plain(cell) for line in lines for cell in line}
    numbers = max(sum(bool(_NUMBER.fullmatch(cell)) for cell in line) for line in lines)
    # A table of spectra may list a photo of each sample, too.
    return numbers <= 40 if "rgb" in names else numbers <= 10 and not names.isdisjoint(_RGB_NAMES)


def read_captures(sources: Sources, *, bands: Sequence[float] | None = None, strict: bool = True) -> Captures:
    """Read and check every image. `bands` are the wavelengths to take; by default, all that are named.

    A row that cannot be used stops the reading or, if not `strict`, has the cause in `problems`.
    """
    rows, table = _rows(_paths(sources))
    wanted = _named_bands(rows) if bands is None else tuple(map(float, bands))
    captures, problems = [], []
    for row in track(rows, "Reading images"):
        try:
            capture, problem = _capture(row, wanted), ""
        except InputError as error:
            capture, problem = FileCapture(Picture(row.folder / row.rgb)), str(error)
        captures.append(capture)
        problems.append(problem)
    failed = [
        f"{row.place}: {why}" if row.listed else why for row, why in zip(rows, problems, strict=True) if why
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


def _paths(sources: Sources) -> list[Path]:
    return [Path(sources)] if isinstance(sources, str | os.PathLike) else [Path(source) for source in sources]


def _rows(paths: list[Path]) -> tuple[list[_Row], pd.DataFrame]:
    if not paths:
        raise InputError("No images were given. Give a manifest, a folder or image files.")
    rows: list[_Row] = []
    records: list[dict[str, str]] = []
    names = Counter(path.name for path in set(paths))
    for path in paths:
        if (is_image(path) and not path.is_dir()) or is_cube(path):
            rows.append(
                _Row(path.name if names[path.name] == 1 else str(path), str(path), path.parent, path.name)
            )
            records.append({})
            continue
        if path.is_dir() and not manifest_in(path):
            files, table = folder_table(path, is_class=len(paths) > 1)
            for file in files:
                name = (file if len(paths) > 1 else file.relative_to(path)).as_posix()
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
    others = table.drop(columns=[rgb, *bands.values()])
    named = [name for name in id_columns(others.columns) if _plain(name) != "name" or others[name].is_unique]
    rows = [
        _Row(
            (named and cells[named[0]]) or cells[rgb] or f"row {number}",
            f"{path}, row {number}",
            path.parent,
            cells[rgb],
            {nm: cells[column] for nm, column in bands.items()},
            listed=True,
        )
        for number, cells in table.to_dict("index").items()
    ]
    return rows, others


def _named_bands(rows: list[_Row]) -> tuple[float, ...]:
    """Those of the band columns or, with none, those that the first file names itself."""
    if columns := {nm for row in rows for nm in row.bands}:
        return tuple(sorted(columns))
    with suppress(InputError):  # reported with its row
        return own_bands(cell_path(rows[0].rgb, rows[0].folder)[0])
    return ()


def _capture(row: _Row, bands: tuple[float, ...]) -> FileCapture:
    empty = [f"band_{nm:g}" for nm in bands if row.bands.get(nm) == ""] if row.rgb else ["rgb"]
    if empty:
        raise InputError(f"There is no file under {listing(empty)}. Name one, or remove the row.")
    rgb = cell_path(row.rgb, row.folder) if row.listed else (row.folder / row.rgb, ())
    capture = capture_of(
        rgb, {nm: cell_path(cell, row.folder) for nm, cell in row.bands.items() if cell}, bands
    )
    capture.rgb.small()
    for nm, picture in capture.bands.items():
        picture.small()
        if picture.size != capture.rgb.size:
            (width, height), (rgb_width, rgb_height) = picture.size, capture.rgb.size
            raise InputError(
                f"The {nm:g} nm band, {picture.path}, is {width} x {height} pixels, but the RGB image is "
                f"{rgb_width} x {rgb_height}. Register them to one size."
            )
    return capture
