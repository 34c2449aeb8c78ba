"""Which files of a folder are read."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from nutrispec.errors import InputError, listing
from nutrispec.outputs import is_result
from nutrispec.progress import note
from nutrispec.readers.instruments import envi

_SUFFIXES = re.compile(
    r"\.(csv|tsv|tab|txt|dat|dpt|prn|asc|sed|sig|xls[xmb]?|ods|parquet|pq|j?dx|jcm|jcamp|sp[acg]?|asd|nir|cal"
    r"|mat|hdr|\d+|absorbance|transmission|reflection|spectrum|scope|jaz|t[art]t)",
    re.IGNORECASE,
)
_DOCUMENTS = re.compile(r"readme|licen[cs]e", re.IGNORECASE)
_RESULT_SUFFIXES = (".csv", ".tsv", ".txt", ".hdr")
_HEAD_BYTES = 16 * 1024


def natural_order(path: Path) -> list[object]:
    """scan2 before scan10."""
    parts = re.split(r"(\d+)", str(path).casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]


def folder_files(folder: Path, also: Iterable[str] = ()) -> list[Path]:
    """The files of spectra in a folder and those under it, and any with a suffix in `also`."""
    found: list[Path] = []
    others: list[str] = []
    results: list[str] = []
    recognises = cache(is_result)  # the scans of a folder share their first line
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        siblings = {name.lower() for name in names}
        base = Path(parent)
        for name in names:
            suffix = os.path.splitext(name)[1].lower()  # noqa: PTH122 (a Path for each of 10,000 is slow)
            if (
                name.startswith((".", "~$"))
                or _DOCUMENTS.match(name)
                or _is_companion(name.lower(), suffix, siblings)
            ):
                continue
            if not (_SUFFIXES.fullmatch(suffix) or suffix in also):
                others.append(name)
            elif suffix in _RESULT_SUFFIXES and _is_result_or_empty(f"{parent}{os.sep}{name}", recognises):
                results.append(name)
            else:
                found.append(base / name)
    if not found:
        only = f", only {listing(sorted(others + results), 4)}" if others or results else ""
        raise InputError(
            f"{folder} holds no files of spectra in a format that is read{only}. "
            "Name the files, if they are spectra."
        )
    if others:
        note(f"{folder}: skipped {len(others)} files of other kinds ({listing(sorted(others), 4)}).")
    if results:
        note(f"{folder}: skipped earlier results and empty files ({listing(sorted(results), 4)}).")
    return sorted(found, key=natural_order)


def _is_companion(name: str, suffix: str, siblings: set[str]) -> bool:
    """The data file of an ENVI header, or the raw copy that NIRscan saves beside its CSV."""
    stem = name.removesuffix(suffix)
    if suffix == ".dat" and f"{stem}.csv" in siblings:
        return True
    return suffix in envi.DATA_SUFFIXES and not siblings.isdisjoint((f"{stem}.hdr", f"{name}.hdr"))


def _is_result_or_empty(path: str, recognises: Callable[[bytes], bool]) -> bool:
    """A shell makes the file of `> results.csv` before the command starts."""
    # A file that cannot be opened is reported when it is read.
    with suppress(OSError), open(path, "rb", buffering=0) as file:  # noqa: PTH123 (Path.open is slower)
        head = file.read(_HEAD_BYTES)
        is_table = not head.startswith((b"ENVI", b"[", b"{"))
        return not head or recognises(head.partition(b"\n")[0] if is_table else head)
    return False
