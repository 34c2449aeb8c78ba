"""From a path to scans: which format a file has, and its reader."""

from __future__ import annotations

import importlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from nutrispec.errors import InputError
from nutrispec.outputs import printable
from nutrispec.readers import unread
from nutrispec.readers.instruments import envi
from nutrispec.readers.options import NO_OPTIONS, ReadOptions
from nutrispec.readers.scans import Scans, check_size, decoding, empty
from nutrispec.readers.tables import files as tables
from nutrispec.readers.tables import workbook

_SMALL_BYTES = 256 * 1024
_HAS_PARTS = re.compile(r"\.(mat|xls[xmb]?|ods)$", re.IGNORECASE)
# Each of these modules has `read(path) -> Iterable[Scans]`, and is imported when its format is met.
_NAMES = {
    "asd": "an ASD file",
    "envi": "an ENVI cube",
    "foss": "a FOSS file",
    "jcamp": "JCAMP-DX",
    "matlab": "a MATLAB file",
    "omnic": "an OMNIC file",
    "opus": "an OPUS file",
    "perkinelmer": "a PerkinElmer file",
    "sed": "a Spectral Evolution file",
    "sig": "a Spectra Vista file",
    "spc": "an SPC file",
}
_BINARY_CONTENT = re.compile(
    rb"(?P<opus>\x0a\x0a\xfe\xfe)|(?P<matlab>MATLAB \d)|(?P<parquet>PAR1[^,;\t])"
    rb"|(?P<asd>(?:ASD|as[d2-8])[^\n]{0,200}\x00)|(?P<omnic>Spectral Data File\r?\n\0)|(?P<perkinelmer>PEPE\dD)"
)
# Matched without zero bytes and a byte order mark, which leaves ASCII as it is in every encoding.
_TEXT_CONTENT = re.compile(
    rb"(?P<envi>ENVI\s)|(?P<sig>\s*/\*+ Spectra Vista)"
    rb"|(?P<jcamp>\s*(?:\$\$[^\n]*\n\s*)*##\s*(?i:TITLE|JCAMP[ -]?DX)\s*=)"
)
_SED_HEADINGS = re.compile(rb"Data:[\s,;]+(?:Chan\.#\W)?Wvl")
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
    ".hdr": "envi",
}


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
    except InputError as error:  # its message may quote a cell or label with stray bytes in it
        error.args = (printable(str(error)),)
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


def _format(path: Path, start: bytes) -> str:
    """The content tells first, and then the suffix."""
    text = start[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    if match := _BINARY_CONTENT.match(start) or _TEXT_CONTENT.match(text):
        return str(match.lastgroup)
    suffix = path.suffix.lower()
    if suffix in envi.DATA_SUFFIXES and envi.header_of(path):
        return "envi"
    unread.refuse_known(path, start)
    if start.startswith(workbook.MAGIC):
        return "workbook"
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    unread.refuse_binary(path, start)
    if _SED_HEADINGS.search(text) or (suffix == ".sed" and text.startswith(b"Comment:")):
        return "sed"
    return "sig" if suffix == ".sig" and b"data=" in text else "text"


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
