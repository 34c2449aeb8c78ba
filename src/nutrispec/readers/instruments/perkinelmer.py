"""PerkinElmer .sp files. The block ids are those of PerkinElmer's own MATLAB reader, spload (2007)."""

from __future__ import annotations

import math
import struct
from pathlib import Path

import numpy as np

from nutrispec.readers.scans import NotSpectra, Scans, check_points, damaged, take
from nutrispec.readers.tables import decode
from nutrispec.readers.units import ordinate_signal, unit_in
from nutrispec.readers.unread import unread

_FIRST_BLOCK_AT = 44  # after "PEPE" and a description
_BLOCK = struct.Struct("<hi")  # its id, and the length of what follows
_TYPE_BYTES = 2  # each member starts with the code of its type
_DATA_SET = 120  # a block that holds the members below
_RANGE = -29838
_INTERVAL = -29836
_POINTS = -29835
_X_LABEL = -29833
_Y_LABEL = -29832
_VALUES = -29828


def read(path: Path) -> list[Scans]:
    """The file's one spectrum."""
    data = path.read_bytes()
    if data[4:6] in (b"3D", b"4D"):
        raise unread(path, "a PerkinElmer image or series", "Save its spectra as .sp files.")
    members = _members(data, path)
    if not {_RANGE, _POINTS, _VALUES} <= members.keys():
        raise damaged(path, "its axis or its values are missing")
    first, last = struct.unpack_from("<2d", members[_RANGE])
    (points,) = struct.unpack_from("<i", members[_POINTS])
    (size,) = struct.unpack_from("<i", members[_VALUES])
    if points < 2 or size not in (4 * points, 8 * points):
        raise damaged(path, f"it states {points:,} points, but has {size:,} bytes of values")
    check_points(path, points)
    if _INTERVAL in members:
        (step,) = struct.unpack_from("<d", members[_INTERVAL])
        if not math.isclose(abs(last - first), abs(step) * (points - 1), rel_tol=0.01):
            raise damaged(path, f"{points:,} steps of {step:g} do not lead from {first:g} to {last:g}")
    x_label = _text(members.get(_X_LABEL))
    y_label = _text(members.get(_Y_LABEL))
    if (x_label and not unit_in(x_label)) or "raman" in f"{x_label} {y_label}".casefold():
        raise NotSpectra(f"{path} is not a spectrum along wavelengths or wavenumbers.")
    y = take(members[_VALUES], 4, f"<f{size // points}", points, path).astype(float)
    x = np.linspace(first, last, points)
    return [Scans(str(path), x, y[None], unit_in(x_label), ordinate_signal(y_label))]


def _members(data: bytes, path: Path) -> dict[int, bytes]:
    """The content of each member of the data set, by id."""
    members: dict[int, bytes] = {}
    at = _FIRST_BLOCK_AT
    while data[at : at + _BLOCK.size].strip(b"\0"):
        block, size = _BLOCK.unpack_from(data, at)
        at += _BLOCK.size
        content = take(data, at, "u1", size, path)
        if block != _DATA_SET:
            members.setdefault(block, content[_TYPE_BYTES:].tobytes())
            at += size
    return members


def _text(member: bytes | None) -> str:
    if member is None:
        return ""
    (length,) = struct.unpack_from("<H", member)
    return decode(member[2 : 2 + length]).strip("\0 ")
