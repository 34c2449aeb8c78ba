"""Excel's binary workbook, whose cell formats are not read."""

from __future__ import annotations

import io
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path

from nutrispec.errors import InputError
from nutrispec.readers.tables.workbook.formatting import BUILT_IN_PERCENT, Formatting, shows_percent

MAIN_MEMBER = "xl/workbook.bin"

_STYLES_MEMBER = "xl/styles.bin"
_NUMBER_FORMAT = 44
_STYLE = 47
_BEGIN_CELL_STYLES = 617
_END_CELL_STYLES = 618


def survey(archive: zipfile.ZipFile, path: Path) -> dict[str, Formatting]:
    """Refuse a workbook in which any cell may be shown as percent, and so be 100 times off."""
    formats = set(BUILT_IN_PERCENT)
    of_cells = False
    for kind, data in _records(archive.read(_STYLES_MEMBER) if _STYLES_MEMBER in archive.namelist() else b""):
        if kind == _NUMBER_FORMAT and shows_percent(data[6:].decode("utf-16-le", "replace")):
            formats.add(struct.unpack_from("<H", data)[0])
        elif kind in (_BEGIN_CELL_STYLES, _END_CELL_STYLES):
            of_cells = kind == _BEGIN_CELL_STYLES
        elif kind == _STYLE and of_cells and struct.unpack_from("<H", data, 2)[0] in formats:
            raise InputError(
                f"{path} has cells formatted as percent, which are not read from .xlsb. Save it as .xlsx."
            )
    return {}


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    stream = io.BytesIO(data)
    while stream.tell() < len(data):
        kind = _number(stream)
        yield kind, stream.read(_number(stream))


def _number(stream: io.BytesIO) -> int:
    """Seven bits a byte, lowest first; the eighth says that another byte follows."""
    value = 0
    for shift in (0, 7, 14, 21):
        (byte,) = struct.unpack("B", stream.read(1))
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value
