"""Files in formats that nutrispec does not read, called by their names."""

from __future__ import annotations

import codecs
import mmap
import re
import zipfile
from pathlib import Path

from nutrispec.readers.scans import NotSpectra

_EXPORT = "Export the spectra as CSV, JCAMP-DX or SPC."
_UNPACK = "Unpack it, and give the files or the folder in it."
# The start of a file, what it is, and what to do with it.
_SIGNATURES = (
    (rb"%PDF-", "a PDF document", _EXPORT),
    (rb"\x89HDF\r\n", "an HDF5 file", _EXPORT),
    (rb"\x0e\x03\x13\x01", "an HDF4 file", _EXPORT),
    (rb"CDF[\x01\x02\x05]", "a netCDF file", _EXPORT),
    (rb"\x93NUMPY", "a NumPy array", "Save it as CSV, with the wavelengths as the header."),
    (rb"SQLite format 3\0", "an SQLite database", _EXPORT),
    (rb"ARROW1\0", "an Arrow file", "Save it as Parquet or CSV."),
    (rb"RD[XA][23]\n", "an R data file", _EXPORT),
    (rb"\x80[\x02-\x05]", "a Python pickle", _EXPORT),
    (rb"\x1f\x8b\x08|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd", "a compressed file", _UNPACK),
    (rb"7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar(?:  )?\0", "an archive", _UNPACK),
    (
        rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II\*\0|MM\0\*|#\?RADIANCE",
        "a picture",
        "Give the spectra themselves.",
    ),
    (rb"Spectral Exte File", "a Thermo OMNIC series", "Split it into .spa files in OMNIC."),
    (rb"NIRCAL Project", "a Buchi NIRCal project", _EXPORT),
    (rb"AVS\d\d[^\n]{0,40}\0", "an Avantes AvaSoft file", _EXPORT),
    (rb"L~S[ _]", "a JASCO file", _EXPORT),
    (rb"WDF1\0", "a Renishaw WiRE file", _EXPORT),
    (rb"\x11Varian UV", "an Agilent Cary file", _EXPORT),
    (rb"///GER", "a GER signature file", _EXPORT),
    (rb"\{\\rtf", "a rich-text document", _EXPORT),
)
_SIGNATURE = re.compile(b"|".join(b"(%b)" % start for start, _, _ in _SIGNATURES))
_ZIP = b"PK\x03\x04"
_COMPOUND = b"\xd0\xcf\x11\xe0"  # Microsoft's container, for .xls and for several makers' own files
_ZIP_KINDS = {
    ".procspec": ("an Ocean Optics ProcSpec file", _EXPORT),
    ".nsm": ("a model", "Give the spectra here, and the model before them."),
    ".npz": ("a NumPy archive", _EXPORT),
    ".docx": ("a Word document", _EXPORT),
    ".odt": ("a text document", _EXPORT),
    ".numbers": ("a Numbers document", "Export it as Excel or CSV."),
}
_WORKBOOK_SUFFIX = re.compile(r"\.(xls[xmb]?|ods)", re.IGNORECASE)
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin"}
_WORKBOOK_STREAMS = [name.encode("utf-16-le") for name in ("Workbook\0", "Book\0")]
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_CONTROLS = bytes([*range(1, 8), *range(14, 26), *range(28, 32)])
_MOST_CONTROLS = 0.03  # text has next to none, and random bytes have 9%


def unread(path: Path, kind: str, advice: str = _EXPORT) -> NotSpectra:
    """The refusal of a sound file in another format."""
    return NotSpectra(f"{path} is {kind}: this format is not read. {advice}")


def refuse_known(path: Path, start: bytes) -> None:
    """Stop at a file whose first bytes show a format that has no reader."""
    if match := _SIGNATURE.match(start):
        raise unread(path, *_SIGNATURES[(match.lastindex or 1) - 1][1:])
    if start.startswith(_ZIP) and not _is_zipped_workbook(path):
        raise unread(path, *_ZIP_KINDS.get(path.suffix.lower(), ("a zip archive", _UNPACK)))
    if start.startswith(_COMPOUND) and not _is_compound_workbook(path):
        raise unread(path, "another program's own file (Shimadzu, JASCO and Word write this kind)")


def refuse_binary(path: Path, start: bytes) -> None:
    """Stop at a file that would be taken for text, and is none."""
    head = start[:2048].rstrip(b"\0") or start[:2048]  # some programs pad their text
    if head.startswith(_MARKS):
        return
    controls = len(head) - len(head.translate(None, _CONTROLS))
    if controls > _MOST_CONTROLS * len(head) or b"\0" * 4 in head[:512]:
        raise unread(path, "a binary file of an unknown kind")


def _is_zipped_workbook(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            names = set(archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        names = set()
    if "content.xml" in names:
        return path.suffix.lower() not in _ZIP_KINDS
    return bool(names & _WORKBOOK_MEMBERS or _WORKBOOK_SUFFIX.fullmatch(path.suffix))


def _is_compound_workbook(path: Path) -> bool:
    if _WORKBOOK_SUFFIX.fullmatch(path.suffix):
        return True
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return any(data.find(name) >= 0 for name in _WORKBOOK_STREAMS)
