"""The text header of an ENVI cube or library."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from nutrispec.errors import InputError
from nutrispec.readers.scans import NotSpectra, damaged
from nutrispec.readers.tables import decode
from nutrispec.readers.units import unit_in
from nutrispec.readers.unread import unread

_MOST_BYTES = 8 * 1024**2
_FIELD = re.compile(r"^([^=;{}\r\n]+)=[ \t]*(?:\s*+\{([^}]*)(\}?)|([^\r\n]*))", re.MULTILINE)
_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_COMPLEX_TYPES = (6, 9)
_BAND_NAME = re.compile(r"(\d+(?:\.\d+)?)\s*(n[a-z]+|micro[a-z]+|[uµ]m)\)?$", re.IGNORECASE)


class Header:
    """The fields by lower-case name. A list is the text between its braces."""

    def __init__(self, path: Path) -> None:
        if path.stat().st_size > _MOST_BYTES:
            raise damaged(path, "it is far too long for a header")
        text = decode(path.read_bytes())
        if not text.lstrip().startswith("ENVI"):
            raise unread(path, "another kind of header than ENVI's", "Save the cube in ENVI format.")
        self.path = path
        self.fields: dict[str, str] = {}
        for match in _FIELD.finditer("\n".join(text.splitlines())):
            name, listed, brace, single = match.groups()
            if listed is not None and not brace:
                raise damaged(path, "a list in it is never closed")
            self.fields[" ".join(name.lower().split())] = (single if listed is None else listed).strip()

    def count(self, name: str) -> int:
        """A field that must be there, and be a positive whole number."""
        text = self.fields.get(name, "missing")
        if not text.isdecimal() or not int(text):
            raise damaged(self.path, f"'{name}' is {text[:20]}")
        return int(text)

    def words(self, name: str) -> list[str]:
        """The items of a list; none if the field is absent."""
        text = re.sub(r"(?m)^\s*;.*", "", self.fields.get(name, "")).strip().rstrip(",")
        return [word.strip() for word in text.split(",")] if text else []

    def per_band(self, name: str, bands: int, default: float) -> np.ndarray:
        """A number for each band. One number stands for all."""
        values = np.array([float(word) for word in self.words(name)] or [default])
        if len(values) not in (1, bands) or not np.isfinite(values).all():
            raise damaged(self.path, f"'{name}' does not give a number for each of its {bands} bands")
        return np.broadcast_to(values, bands)

    def dtype(self) -> np.dtype:
        """The type of the stored values."""
        code = self.count("data type")
        order = self.fields.get("byte order", "0")
        if code in _COMPLEX_TYPES:
            raise NotSpectra(f"{self.path} holds complex numbers, not spectra.")
        if code not in _TYPES or order not in ("0", "1"):
            raise damaged(self.path, f"it states data type {code} and byte order {order[:20]}")
        if self.fields.get("file compression", "0") != "0":
            raise InputError(f"{self.path} is a compressed cube, which is not read. Save it uncompressed.")
        return np.dtype("<>"[int(order)] + _TYPES[code])

    def axis(self, bands: int) -> tuple[np.ndarray, str]:
        """The band centres and their unit. GDAL gives them as band names, such as `900 Nanometers`."""
        points = self.words("wavelength")
        unit = self.fields.get("wavelength units", "")
        if not points:
            named = [match for name in self.words("band names") if (match := _BAND_NAME.search(name))]
            if len(named) != bands:
                raise NotSpectra(f"{self.path} has no 'wavelength' list. Add the centre of each band to it.")
            points = [match[1] for match in named]
            unit = named[0][2]
        if len(points) != bands:
            raise damaged(self.path, f"it lists {len(points)} wavelengths for {bands} bands")
        return np.array([float(point) for point in points]), unit_in(unit)
