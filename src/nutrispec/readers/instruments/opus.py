"""Bruker OPUS files.

brukeropus parses the blocks. Only those in use are given to it, with their sizes checked, because on a
damaged file it can loop for ever or allocate whatever a header asks for.
"""

from __future__ import annotations

import struct
from pathlib import Path
from typing import Any

import numpy as np
from brukeropus.file import parse
from brukeropus.file.block import FileBlock, is_data_status_type_match

from nutrispec.readers.scans import NotSpectra, Scans, check_points, damaged, quoted, take

# Kinds of block, best first. 15 is log reflectance, 16 is ATR, and 1 is a single channel.
_SIGNALS = {
    4: "absorbance",
    15: "absorbance",
    12: "reflectance",
    5: "transmittance",
    6: "kubelka-munk",
    16: "absorbance",
    19: "unknown",
    18: "unknown",
    1: "counts",
}
_X_UNITS = {"WN": "cm-1", "MI": "um", "NM": "nm"}
_REFERENCE = 2


def read(path: Path) -> list[Scans]:
    """The result spectrum. Of several of one kind, the last is the one that OPUS shows."""
    data = path.read_bytes()
    blocks = _blocks(data, path)
    spectra = [
        block
        for block in blocks
        if (block.is_data() or block.is_data_series())
        and block.type[5] in (0, 2, 4)
        and block.type[3] % 32 in _SIGNALS
        and block.type[1] != _REFERENCE
    ]
    if not spectra:
        raise NotSpectra(f"{path} has no spectrum of a sample, only interferograms, references or reports.")
    kind = min(map(_rank, spectra))
    candidates = [block for block in spectra if _rank(block) == kind]
    for block in sorted(candidates, key=lambda block: -block.start):
        if scans := _scans(block, blocks, path):
            return [scans]
        if not block.is_compact_data():  # a quality test files its report as a compact spectrum
            break
    raise damaged(path, "its spectrum does not have the length and range that its header states")


def _rank(block: FileBlock) -> tuple[int, int]:
    return list(_SIGNALS).index(block.type[3] % 32), block.type[3]


def _scans(block: FileBlock, blocks: list[FileBlock], path: Path) -> Scans | None:
    """None if no block of parameters describes these values."""
    statuses = [
        other for other in blocks if other.is_data_status() and is_data_status_type_match(block, other)
    ]
    for status in sorted(statuses, key=lambda other: -other.start):
        fields = _parameters(status.bytes, path)
        check_points(path, fields["npt"])
        y = _values(block, fields, path)
        if y is not None and (block.is_data_series() or _has_stated_range(y, fields)):
            unit = fields.get("dxu", "WN")
            if unit not in _X_UNITS:
                raise NotSpectra(f"{path} has an axis of type {quoted(unit)}. Export it with wavenumbers.")
            x = np.linspace(fields["fxv"], fields["lxv"], fields["npt"])
            return Scans(str(path), x, y, _X_UNITS[unit], _SIGNALS[block.type[3] % 32])
    return None


def _blocks(data: bytes, path: Path) -> list[FileBlock]:
    _, start, room, count = parse.parse_header(data)
    entries = parse.parse_directory(take(data, start, "V12", room, path).tobytes())
    if len(entries) < count:
        raise damaged(path, f"it states {count} blocks, but lists {len(entries)}")
    for _, size, at in entries:
        take(data, at, "u1", size, path)
    return [FileBlock(memoryview(data), *entry) for entry in entries]


def _parameters(block: memoryview, path: Path) -> dict[str, Any]:
    at = 0
    while at < len(block) and block[at : at + 3] != b"END":
        (words,) = struct.unpack_from("<h", block, at + 6)
        if words < 0:
            raise damaged(path, "a parameter has a negative length")
        at += 8 + 2 * words
    return dict(parse.parse_params(bytes(block)))


def _values(block: FileBlock, fields: dict[str, Any], path: Path) -> np.ndarray | None:
    """None where the block is too short for these parameters."""
    points = fields["npt"]
    form = fields.get("dpf", 1)
    if form not in (1, 2):
        raise damaged(path, f"its data point format is {form}")
    if block.is_data_series():
        _, count, _, size, _, _ = struct.unpack_from("<6i", block.bytes)
        if min(count, size) <= 0 or count * size > 4 * block.size:  # not every stated spectrum is stored
            raise damaged(path, f"its series of {count} spectra does not fit its block")
        y = parse.parse_data_series(bytes(block.bytes), form)["y"]
    else:
        y = parse.parse_data(block.bytes, form)[None]
    if not 0 < points <= y.shape[1]:
        return None
    return (y[:, -points:] if block.is_compact_data() else y[:, :points]).astype(float) * fields.get("csf", 1)


def _has_stated_range(y: np.ndarray, fields: dict[str, Any]) -> bool:
    low, high = fields.get("mny", 0), fields.get("mxy", 0)
    return low == high or bool(np.allclose([y.min(), y.max()], [low, high], rtol=0, atol=1e-3 * (high - low)))
