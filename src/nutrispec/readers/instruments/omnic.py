"""Thermo OMNIC files: one spectrum (.spa) or a group (.spg).

There is no public specification. The offsets and codes are those that SpectroChemPy's reader documents.
"""

from __future__ import annotations

import struct
from pathlib import Path

import numpy as np

from nutrispec.readers.scans import NotSpectra, Scans, check_points, damaged, take
from nutrispec.readers.tables import decode

_COUNT_AT = 294
_DIRECTORY_AT = 304
_TITLE_AT = 30
_TITLE_BYTES = 256
_ENTRY = np.dtype([("key", "u1"), ("", "V1"), ("at", "<u4"), ("size", "<u4"), ("", "V6")])
_HEADER_KEY = 2
_VALUES_KEY = 3
_TITLE_KEY = 107
_X_UNITS = {1: "cm-1", 3: "nm", 4: "um"}
_OTHER_AXES = {2: "an interferogram", 32: "a Raman spectrum"}
_SIGNALS = {
    11: "reflectance%",
    12: "absorbance",  # log(1/R)
    15: "counts",  # a single beam
    16: "transmittance%",
    17: "absorbance",
    20: "kubelka-munk",
    21: "reflectance",
}


def read(path: Path) -> list[Scans]:
    """Every spectrum but a background. Those of a group are named by their titles."""
    data = path.read_bytes()
    (count,) = struct.unpack_from("<H", data, _COUNT_AT)
    blocks: dict[int, list[memoryview]] = {_HEADER_KEY: [], _VALUES_KEY: [], _TITLE_KEY: []}
    for key, at, size in take(data, _DIRECTORY_AT, _ENTRY, count, path)[["key", "at", "size"]].tolist():
        if key in blocks:
            blocks[key].append(take(data, at, "u1", size, path).data)
    headers, values = blocks[_HEADER_KEY], blocks[_VALUES_KEY]
    if not headers or len(headers) != len(values) or sum(map(len, values)) > len(data):
        raise damaged(path, f"it lists {len(headers)} headers and {len(values)} spectra")
    titles = [_title(block) for block in blocks[_TITLE_KEY]]
    if len(titles) != len(headers):
        titles = [_title(memoryview(data)[_TITLE_AT:])] * len(headers)
    found = []
    for number, (header, stored, title) in enumerate(zip(headers, values, titles, strict=True), 1):
        scans = _scan(header, stored, f"{path}, spectrum {number}" if len(headers) > 1 else str(path))
        scans.ids = [title] if len(set(titles)) > 1 else None
        if not (scans.signal == "counts" and title.casefold().startswith("background")):
            found.append(scans)
    if not found:
        raise NotSpectra(f"{path} is a background scan, not the spectrum of a sample.")
    return found


def _title(block: memoryview) -> str:
    return decode(bytes(block[:_TITLE_BYTES]).partition(b"\0")[0]).strip()


def _scan(header: memoryview, stored: memoryview, source: str) -> Scans:
    points, x_code, y_code, first, last = struct.unpack_from("<4xIB3xB3xff", header)
    if x_code not in _X_UNITS:
        kind = _OTHER_AXES.get(x_code, f"data on an axis of type {x_code}")
        raise NotSpectra(f"{source} holds {kind}. Save it as absorbance against wavenumbers.")
    if len(stored) != 4 * points or not points:
        raise damaged(source, f"it states {points:,} points, but has {len(stored) // 4:,}")
    check_points(source, points)
    y = np.frombuffer(stored, "<f4").astype(float)
    x = np.linspace(first, last, points)
    return Scans(source, x, y[None], _X_UNITS[x_code], _SIGNALS.get(y_code, "unknown"))
