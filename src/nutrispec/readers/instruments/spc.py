"""Galactic (GRAMS) SPC, in its old and new layouts, after Galactic's SPC.H."""

from __future__ import annotations

import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nutrispec.readers.scans import NotSpectra, Scans, check_points, damaged, take
from nutrispec.readers.tables import is_axis
from nutrispec.readers.units import signal_in, unit_in
from nutrispec.readers.unread import unread

_SHORT_Y, _MANY, _LABELS, _OWN_X, _STORED_X = 0x01, 0x04, 0x20, 0x40, 0x80
_LITTLE, _BIG, _OLD = 0x4B, 0x4C, 0x4D
_FLOATS = -128  # in place of an exponent
_SUBHEADER = 32
_X_UNITS = {0: "", 1: "cm-1", 2: "um", 3: "nm", 15: ""}
_OTHER_AXES = {
    4: "seconds",
    5: "minutes",
    9: "mass",
    10: "ppm",
    13: "Raman shift",
    16: "diodes",
    22: "points",
}
_SIGNALS = {
    2: "absorbance",
    3: "kubelka-munk",
    4: "counts",
    10: "absorbance",
    128: "transmittance",
    129: "reflectance",
}


@dataclass(frozen=True)
class _Header:
    order: str
    is_old: bool
    flags: int
    exponent: int
    points: int  # or, where each spectrum has its own axis, the place of their directory
    first: float
    last: float
    count: int
    x_type: int
    y_type: int
    labels: bytes
    start: int
    end: int  # of the spectra: the log, if any, follows


def read(path: Path) -> list[Scans]:
    data = path.read_bytes()
    header = _header(data, path)
    unit, signal = _kinds(header, path)
    if header.count * _SUBHEADER > len(data) or not header.count or header.end > len(data):
        raise damaged(
            path, f"its {len(data):,} bytes cannot hold the {header.count:,} spectra and log it states"
        )
    if header.flags & _OWN_X:
        spectra = _with_own_axes(data, header, path)
        names = [f"{path}, spectrum {n + 1}" if len(spectra) > 1 else str(path) for n in range(len(spectra))]
        found = [Scans(name, x, y[None], unit, signal) for name, (x, y) in zip(names, spectra, strict=True)]
    else:
        found = [Scans(str(path), *_on_one_axis(data, header, path), unit, signal)]
    if not unit and not is_axis(found[0].x):
        raise NotSpectra(f"{path} is not a spectrum: its axis has no unit, and runs from {found[0].x[0]:g}.")
    return found


def _header(data: bytes, path: Path) -> _Header:
    version = data[1] if len(data) > 1 else 0
    if version == _OLD:
        flags, _, exponent, points, first, last, x_type, y_type = struct.unpack_from("<BBhfffBB", data)
        size = _SUBHEADER + int(points) * (2 if flags & _SHORT_Y else 4)
        count = (len(data) - 224) // size if flags & _MANY else 1
        return _Header(
            "<",
            True,
            flags,
            exponent,
            int(points),
            first,
            last,
            count,
            x_type,
            y_type,
            data[194:224],
            224,
            len(data),
        )
    if version not in (_LITTLE, _BIG):
        raise unread(path, "another maker's .spc file, not a Galactic SPC file")
    order = "<" if version == _LITTLE else ">"
    flags, _, _, exponent, points, first, last, count, x_type, y_type = struct.unpack_from(
        f"{order}BBBbIddIBB", data
    )
    labels, log = struct.unpack_from(f"{order}30sI", data, 218)
    count = count if flags & _MANY else 1
    return _Header(
        order,
        False,
        flags,
        exponent,
        points,
        first,
        last,
        count,
        x_type,
        y_type,
        labels,
        512,
        log or len(data),
    )


def _kinds(header: _Header, path: Path) -> tuple[str, str]:
    """The axis unit and the signal kind. Labels, where there are any, stand in for the codes."""
    has_labels = header.flags & _LABELS or header.x_type == 15
    x_label, y_label, *_ = (header.labels.decode("latin-1") if has_labels else "").split("\0") + [""]  # noqa: RUF005
    if "raman" in x_label.lower() or not (header.x_type in _X_UNITS or unit_in(x_label)):
        along = x_label or _OTHER_AXES.get(header.x_type, f"axis type {header.x_type}")
        raise NotSpectra(f"{path} is not a spectrum of wavelengths or wavenumbers: it runs along {along}.")
    signal = signal_in(y_label)
    return unit_in(x_label) or _X_UNITS[header.x_type], _SIGNALS.get(
        header.y_type, signal
    ) if signal == "unknown" else signal


def _on_one_axis(data: bytes, header: _Header, path: Path) -> tuple[np.ndarray, np.ndarray]:
    check_points(path, header.points)
    at, rows, indices = header.start, [], []
    x = np.linspace(header.first, header.last, header.points)
    if header.flags & _STORED_X:
        x = take(data, at, f"{header.order}f4", header.points, path).astype(float)
        at += 4 * header.points
    for _ in range(header.count):
        indices.append(int(take(data, at + 2, f"{header.order}u2", 1, path)[0]))
        y, at = _values(data, at, at + _SUBHEADER, header.points, header, path)
        rows.append(y)
    if at > header.end or data[at : header.end].strip(b"\0\x1a"):
        raise damaged(path, f"by its header the spectra end at byte {at:,}, not {header.end:,}")
    if max(indices) > header.count and indices != sorted(indices):
        raise damaged(path, "its spectra do not lie where its header puts them")
    return x, np.array(rows)


def _with_own_axes(data: bytes, header: _Header, path: Path) -> list[tuple[np.ndarray, np.ndarray]]:
    directory = (
        take(data, header.points, f"{header.order}u4", 3 * header.count, path)[::3] if header.points else None
    )
    if directory is not None and len(set(directory)) < header.count:
        raise damaged(path, "its directory lists one spectrum twice")
    at, spectra = header.start, []
    for number in range(header.count):
        at = at if directory is None else int(directory[number])
        points = int(take(data, at + 16, f"{header.order}u4", 1, path)[0])
        check_points(path, points)
        x = take(data, at + _SUBHEADER, f"{header.order}f4", points, path).astype(float)
        y, at = _values(data, at, at + _SUBHEADER + 4 * points, points, header, path)
        spectra.append((x, y))
    return spectra


def _values(
    data: bytes, subheader: int, at: int, points: int, header: _Header, path: Path
) -> tuple[np.ndarray, int]:
    """One spectrum, and where it ends. Integers are fractions of 2 to the power of an exponent."""
    exponent = header.exponent
    if header.flags & _MANY and exponent != _FLOATS:
        exponent = int(take(data, subheader + 1, "i1", 1, path)[0])
    kind = "f4" if exponent == _FLOATS else "i2" if header.flags & _SHORT_Y else "i4"
    stored = take(data, at, header.order + kind, points, path)
    if header.is_old and kind == "i4":  # the high word comes first
        stored = stored.view("<u2").reshape(-1, 2)[:, ::-1].copy().view("<i4").ravel()
    scale = 1 if kind == "f4" else 2.0 ** (exponent - 8 * stored.itemsize)
    return stored.astype(float) * scale, at + stored.nbytes
