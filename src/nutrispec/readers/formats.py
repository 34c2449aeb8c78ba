"""From paths to scans: which files a folder holds, and which format each file has."""

from __future__ import annotations

import importlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from nutrispec.errors import InputError, listing
from nutrispec.progress import note
from nutrispec.readers import delimited, envi, frames, layouts, tall, workbook
from nutrispec.readers.scans import Scans, check_size, decoding

_SMALL_BYTES = 256 * 1024
_SUFFIXES = re.compile(
    r"\.(csv|tsv|tab|txt|dat|dpt|prn|asc|sed|xls[xmb]?|ods|parquet|pq|j?dx|jcm|jcamp|spc|asd|nir|cal|mat|hdr|\d+"
    r"|absorbance|transmission|reflection|scope|jaz|t[art]t)",
    re.IGNORECASE,
)
_DOCUMENTS = re.compile(r"readme|licen[cs]e", re.IGNORECASE)
# Each module has `read(path) -> Iterable[Scans]`, and is imported when its format is first met.
_BY_CONTENT = {
    "opus": ("an OPUS file", rb"\x0a\x0a\xfe\xfe"),
    "matlab": ("a MATLAB file", rb"MATLAB \d"),
    "envi": ("an ENVI header", rb"(?:\xef\xbb\xbf)?ENVI\s"),
    "jcamp": ("JCAMP-DX", rb"(?is:(?:\xef\xbb\xbf)?\s*(?:\$\$[^\n]*\s*)*##\s*(?:TITLE|JCAMP[ -]?DX)\s*=)"),
    "asd": ("an ASD file", rb"(?s:(?:ASD|as[d2-8]).{0,200}\x00)"),
}
_CONTENT = re.compile(
    b"|".join(b"(?P<%b>%b)" % (name.encode(), magic) for name, (_, magic) in _BY_CONTENT.items())
)
_BY_SUFFIX = {
    ".spc": ("spc", "an SPC file"),
    ".nir": ("foss", "a FOSS file"),
    ".cal": ("foss", "a FOSS file"),
    ".mat": ("matlab", "a MATLAB file"),
}


def natural_order(path: Path) -> list[object]:
    """scan2 before scan10."""
    parts = re.split(r"(\d+)", str(path).casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]


def folder_files(folder: Path, also: Iterable[str] = ()) -> list[Path]:
    """The files of spectra in a folder and those under it, and any with a suffix in `also`."""
    found: list[Path] = []
    skipped: list[str] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        siblings, base = {name.lower() for name in names}, Path(parent)
        for name in names:
            stem, suffix = os.path.splitext(name.lower())  # noqa: PTH122
            is_twin = {f"{stem}.hdr", f"{name.lower()}.hdr"} & siblings or (
                suffix == ".dat" and f"{stem}.csv" in siblings
            )
            if (
                name.startswith((".", "~$"))
                or _DOCUMENTS.match(name)
                or (is_twin and suffix != ".hdr" and suffix not in (".csv", ".txt", *also))
            ):
                continue
            if _SUFFIXES.fullmatch(suffix) or suffix in also:
                found.append(base / name)
            else:
                skipped.append(name)
    if not found:
        others = f", only {listing(sorted(skipped), 4)}" if skipped else ""
        raise InputError(f"{folder} holds no files of spectra{others}. Name the files, if they are spectra.")
    if skipped:
        note(f"{folder}: skipped {len(skipped)} files of other kinds ({listing(sorted(skipped), 4)}).")
    return sorted(found, key=natural_order)


def read_file(path: Path, x_unit: str = "", streaming: bool = False) -> Iterator[Scans]:
    """A file's spectra, in blocks. `x_unit` helps to find an axis that would not pass for one."""
    try:
        with path.open("rb", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            start = file.read(min(size, _SMALL_BYTES)) if size else file.readall()  # a pipe has no size
        yield from _by_format(path, start, size, x_unit, streaming)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


def _by_format(path: Path, start: bytes, size: int, x_unit: str, streaming: bool) -> Iterable[Scans]:
    if not start:
        raise InputError(f"{path} is empty. Save or export it again.")
    if match := _CONTENT.match(start, 0, 2048):
        binary: tuple[str, str] | None = str(match.lastgroup), _BY_CONTENT[str(match.lastgroup)][0]
    else:
        binary = _BY_SUFFIX.get(path.suffix.lower())
    if not binary and path.suffix.lower() in envi.DATA_SUFFIXES and envi.header_of(path):
        binary = "envi", "an ENVI cube"
    is_workbook = start.startswith(workbook.MAGIC)
    if not streaming or is_workbook or (binary and binary[0] != "envi"):
        check_size(path, size)
    if binary:
        return _decoded(path, *binary)
    if is_workbook:
        return layouts.read_workbook(path, x_unit)
    if start.startswith(frames.PARQUET_MAGIC):
        return frames.read_parquet(path, x_unit)
    if size > _SMALL_BYTES:
        return (scans for sheet in delimited.file_sheet(path) for scans in layouts.read_sheet(sheet, x_unit))
    text, source = delimited.decode(start, path), str(path)
    if scan := tall.quick_scan(text, source, x_unit):
        return [scan]
    return layouts.read_sheet(delimited.text_sheet(text, source), x_unit)


def _decoded(path: Path, module: str, form: str) -> Iterator[Scans]:
    reader = importlib.import_module(f"nutrispec.readers.{module}")
    with decoding(path, form):
        blocks = iter(reader.read(path))
    while True:
        with decoding(path, form):
            scans = next(blocks, None)
        if scans is None:
            return
        yield scans
