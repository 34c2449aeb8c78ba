"""From paths to scans: which files a folder holds, and which format each file has."""

from __future__ import annotations

import importlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from nutrispec.errors import InputError, listing
from nutrispec.progress import note
from nutrispec.readers.instruments import envi
from nutrispec.readers.options import NO_OPTIONS, ReadOptions
from nutrispec.readers.scans import Scans, check_size, decoding, empty
from nutrispec.readers.tables import files as tables
from nutrispec.readers.tables import workbook

_SMALL_BYTES = 256 * 1024
_SUFFIXES = re.compile(
    r"\.(csv|tsv|tab|txt|dat|dpt|prn|asc|sed|xls[xmb]?|ods|parquet|pq|j?dx|jcm|jcamp|spc|asd|nir|cal|mat|hdr|\d+"
    r"|absorbance|transmission|reflection|spectrum|scope|jaz|t[art]t)",
    re.IGNORECASE,
)
_DOCUMENTS = re.compile(r"readme|licen[cs]e", re.IGNORECASE)
_HAS_PARTS = re.compile(r"\.(mat|xls[xmb]?|ods)$", re.IGNORECASE)
# Each of these modules has `read(path) -> Iterable[Scans]`, and is imported when its format is met.
_NAMES = {
    "asd": "an ASD file",
    "envi": "an ENVI cube",
    "foss": "a FOSS file",
    "jcamp": "JCAMP-DX",
    "matlab": "a MATLAB file",
    "opus": "an OPUS file",
    "spc": "an SPC file",
}
_CONTENT = re.compile(
    rb"(?P<opus>\x0a\x0a\xfe\xfe)|(?P<matlab>MATLAB \d)|(?P<parquet>PAR1[^,;\t])|(?P<envi>ENVI\s)"
    rb"|(?P<asd>(?:ASD|as[d2-8])[^\n]{0,200}\x00)"
    rb"|(?P<jcamp>(?:\xef\xbb\xbf)?\s*(?:\$\$[^\n]*\n\s*)*##\s*(?i:TITLE|JCAMP[ -]?DX)\s*=)"
)
_BY_SUFFIX = {
    ".asd": "asd",
    ".cal": "foss",
    ".nir": "foss",
    ".mat": "matlab",
    ".spc": "spc",
    ".jdx": "jcamp",
    ".dx": "jcamp",
    ".jcm": "jcamp",
    ".parquet": "parquet",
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
            suffix = os.path.splitext(name)[1].lower()  # noqa: PTH122 (a Path for each of 10,000 is slow)
            if (
                name.startswith((".", "~$"))
                or _DOCUMENTS.match(name)
                or _is_companion(name.lower(), suffix, siblings)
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


def _is_companion(name: str, suffix: str, siblings: set[str]) -> bool:
    """The data file of an ENVI header, or the raw copy that NIRscan saves beside its CSV."""
    stem = name.removesuffix(suffix)
    if suffix == ".dat" and f"{stem}.csv" in siblings:
        return True
    return suffix in envi.DATA_SUFFIXES and not siblings.isdisjoint((f"{stem}.hdr", f"{name}.hdr"))


def with_part(path: Path) -> tuple[Path, str]:
    """`corn.mat:mp5spec` names a variable, and `book.xlsx:Raw` a sheet."""
    name, _, part = path.name.rpartition(":")
    return (path.with_name(name), part) if _HAS_PARTS.search(name) and not path.exists() else (path, "")


def read_file(path: Path, options: ReadOptions = NO_OPTIONS, streaming: bool = False) -> Iterator[Scans]:
    """A file's spectra, in blocks. `options` help to find a table's axis."""
    path, part = with_part(path)
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (Path.open is slower)
            size = os.fstat(file.fileno()).st_size
            start = file.read(min(size, _SMALL_BYTES)) if size else file.readall()  # a pipe has no size
        if not start:
            raise empty(path)
        form = _format(path, start)
        if not (streaming and form in ("text", "parquet", "envi")):
            check_size(path, size)
        if form == "text":
            yield from tables.read_text(path, start if size <= _SMALL_BYTES else None, options)
        elif form == "workbook":
            yield from tables.read_workbook(path, part, options)
        elif form == "parquet":
            yield from tables.read_parquet(path, options)
        else:
            yield from _decoded(form, path, *([part] if part else []))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


def _format(path: Path, start: bytes) -> str:
    if match := _CONTENT.match(start, 0, 2048):
        return str(match.lastgroup)
    suffix = path.suffix.lower()
    if suffix in envi.DATA_SUFFIXES and envi.header_of(path):
        return "envi"
    return _BY_SUFFIX.get(suffix) or ("workbook" if start.startswith(workbook.MAGIC) else "text")


def _decoded(form: str, path: Path, *part: str) -> Iterator[Scans]:
    reader = importlib.import_module(f"nutrispec.readers.instruments.{form}")
    with decoding(path, _NAMES[form]):
        blocks = iter(reader.read(path, *part))
    while True:
        with decoding(path, _NAMES[form]):  # not around the yield: the caller's errors are its own
            scans = next(blocks, None)
        if scans is None:
            return
        yield scans
