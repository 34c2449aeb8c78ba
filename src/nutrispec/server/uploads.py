"""Uploaded files, in a private folder that lasts for one request.

A client chooses only the last part of a name. No upload is read as a manifest, and an ENVI header finds its
data only among its neighbours, so nothing that a request holds can lead to another file of the server.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fastapi import UploadFile

from nutrispec.errors import InputError, listing
from nutrispec.readers.images import is_image, read_captures
from nutrispec.readers.instruments import envi
from nutrispec.samples import Captures, per_row
from nutrispec.server.lanes import Answer

_LONGEST_NAME = 200  # bytes; file systems take 255
_BAND_FILE = re.compile(r"(?:.*[ _-])?band[ _-]?(\d{3,4}(?:\.\d+)?)(?:nm)?", re.IGNORECASE | re.ASCII)


def with_uploads(files: Sequence[UploadFile], work: Callable[[list[Path]], Answer]) -> Answer:
    """What `work` makes of the files. Its answer, or its error, gives their names without the folder."""
    with TemporaryDirectory(prefix="nutrispec-upload-") as folder:
        try:
            return _without(folder + os.sep, work(_saved(files, Path(folder))))
        except InputError as error:
            error.args = (_without(folder + os.sep, str(error)),)
            raise


def spectra_files(paths: list[Path]) -> list[Path]:
    if photos := [path.name for path in paths if is_image(path)]:
        raise InputError(f"{listing(photos)}: this model takes spectra, not images.")
    return _without_envi_data(paths)


def captures_in(paths: list[Path], bands: tuple[float, ...]) -> Captures:
    """One capture for each file or, if some are named like `band_850.png`, one capture from all of them."""
    paths = [_as_image(path) for path in _without_envi_data(paths)]
    named = {
        path: f"band_{match[1]}" for path in paths if bands and (match := _BAND_FILE.fullmatch(path.stem))
    }
    captures = _one_capture(paths, named, bands) if named else read_captures(paths, bands=bands, strict=False)
    if (captures.problems != "").all():
        raise InputError(captures.problems[0])
    return captures


def _without_envi_data(paths: list[Path]) -> list[Path]:
    """A cube's data file is read with its header."""
    return [path for path in paths if envi.header_of(path) in (None, path)]


def _as_image(path: Path) -> Path:
    """Under a photo's suffix a file is decoded by its content, and is never taken for a manifest."""
    if is_image(path) or envi.header_of(path):
        return path
    return path.rename(_free(path.parent, f"{path.name}.jpg"))


def _one_capture(paths: list[Path], named: dict[Path, str], bands: tuple[float, ...]) -> Captures:
    """Through a manifest of the server's own, in which no cell is the client's text."""
    columns = [named.get(path, "rgb") for path in paths]
    if "rgb" not in columns or len(set(columns)) < len(columns) or not all(map(is_image, paths)):
        raise InputError("Send one RGB photo and one image for each of its bands, such as band_850.png.")
    names = [
        path.rename(_free(path.parent, column + path.suffix)).name if path.stem != column else path.name
        for path, column in zip(paths, columns, strict=True)
    ]
    manifest = _free(paths[0].parent, "upload.csv")
    manifest.write_text(f"{','.join(columns)}\n{','.join(names)}\n", encoding="utf-8")
    captures = read_captures(manifest, bands=bands, strict=False)
    return replace(captures, ids=per_row([paths[columns.index("rgb")].name]))


def _saved(files: Sequence[UploadFile], folder: Path) -> list[Path]:
    paths = []
    for file in files:
        paths.append(_free(folder, _plain_name(file.filename or "")))
        with paths[-1].open("xb") as copy:
            shutil.copyfileobj(file.file, copy)
    return paths


def _plain_name(name: str) -> str:
    last = re.split(r"[/\\]", name)[-1]
    barred = ':<>"|?*' if os.name == "nt" else ""
    plain = "".join(sign if sign.isprintable() and sign not in barred else "_" for sign in last)
    return plain.encode()[-_LONGEST_NAME:].decode(errors="ignore").strip(" .") or "upload"


def _free(folder: Path, name: str) -> Path:
    """Phones call every photo image.jpg."""
    stem, suffix = Path(name).stem, Path(name).suffix
    paths = (folder / (name if number == 1 else f"{stem} ({number}){suffix}") for number in count(1))
    return next(path for path in paths if not path.exists())


def _without(prefix: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without(prefix, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without(prefix, item) for item in value]
    return value.replace(prefix, "") if isinstance(value, str) else value
