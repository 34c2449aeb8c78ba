"""ENVI cubes: a text header beside a flat binary file."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nutrispec import limits
from nutrispec.errors import InputError
from nutrispec.readers.conversion import Converter
from nutrispec.readers.scans import NotSpectra, Scans, check_points, damaged, decoding
from nutrispec.readers.units import RATIOS, signal_in, unit_in

DATA_SUFFIXES = ("", ".raw", ".img", ".dat", ".bil", ".bip", ".bsq", ".sli", ".cube", ".bin", ".hyspex")

_AXES = {"bsq": "bls", "bil": "lbs", "bip": "lsb"}  # the order of bands, lines and samples in the file
_BLOCK_CELLS = 1_000_000
_MOST_HEADER_BYTES = 8 * 1024**2


@dataclass(frozen=True, eq=False)
class Cube:
    axis: np.ndarray  # nm, ascending
    signal: str
    data: np.ndarray  # (lines, samples, bands) as stored, memory-mapped and read-only
    scale: float = 1.0  # `data / scale` is the signal: 10,000 for scaled reflectance, 100 for percent
    ignore: float | None = None  # the stored value of pixels that hold no data


def header_of(path: Path) -> Path | None:
    """The ENVI header that this file is, or belongs to."""
    names = [path.with_suffix(suffix) for suffix in (".hdr", ".HDR")] + [path.with_name(f"{path.name}.hdr")]
    if path.suffix.lower() == ".hdr":
        return path
    return next(filter(Path.is_file, names), None) if path.suffix.lower() in DATA_SUFFIXES else None


def open_cube(path: str | Path, *, signal: str | None = None, x_unit: str | None = None) -> Cube:
    """A cube, named by its header or its data file. No pixel is read until it is used."""
    converter = Converter.from_options(signal, x_unit)
    with decoding(path, "an ENVI cube"):
        stored = _Stored(Path(path))
        middle = stored.scans(len(stored.data) // 2, len(stored.data) // 2 + 1)
        axis, kind = converter.axis_of(middle), converter.signal_of(middle)
    steps = np.sign(np.diff(axis))
    if abs(steps.sum()) != len(steps):
        raise InputError(f"{path} has its bands out of order. Save the cube sorted by wavelength.")
    order = slice(None, None, -1 if axis[0] > axis[-1] else 1)
    scale = stored.scale * (100 if kind.endswith("%") else 1)
    return Cube(axis[order], kind.rstrip("%"), stored.data[..., order], scale, stored.ignore)


def read(path: Path) -> Iterator[Scans]:
    """Every pixel as a spectrum, line by line."""
    stored = _Stored(path)
    lines, samples, bands = stored.data.shape
    step = max(_BLOCK_CELLS // (samples * bands), 1)
    return (stored.scans(start, start + step) for start in range(0, lines, step))


class _Stored:
    def __init__(self, path: Path) -> None:
        from spectral.io import envi

        header = header_of(path)
        if header is None or not header.is_file():
            raise InputError(f"There is no ENVI header for {path}. Keep the .hdr file beside the cube.")
        if header.stat().st_size > _MOST_HEADER_BYTES:
            raise damaged(header, "it is far too long for a header")
        with warnings.catch_warnings(action="ignore"):  # of capitals in keys
            fields = envi.read_envi_header(str(header))
        self.source = str(header)
        for key in ("samples", "lines", "bands", "data type"):
            if not str(fields.get(key)).isdigit() or not int(fields[key]):
                raise damaged(header, f"'{key}' is {fields.get(key, 'missing')}")
        dtype = np.dtype(envi.envi_to_dtype[fields["data type"]])
        dtype = dtype.newbyteorder({"0": "<", "1": ">"}[fields.get("byte order", "0")])
        if dtype.kind == "c":
            raise NotSpectra(f"{header} holds complex numbers, not spectra.")
        self.data = _mapped(header, path, fields, dtype)
        self.names: list[str] | None = None
        if "library" in str(fields.get("file type")).lower():  # one spectrum a line
            self.data, self.names = self.data.transpose(0, 2, 1), fields.get("spectra names")
        check_points(header, self.data.shape[2])
        if "wavelength" not in fields:
            raise NotSpectra(f"{header} has no 'wavelength' list. Add the centre of each band to it.")
        self.x = np.array([float(point) for point in fields["wavelength"] if point])
        if len(self.x) != self.data.shape[2]:
            raise damaged(header, f"it lists {len(self.x)} wavelengths for {self.data.shape[2]} bands")
        self.x_unit = unit_in(fields.get("wavelength units", ""))
        self.scale = float(fields.get("reflectance scale factor", 1))
        if not 0 < self.scale < math.inf:
            raise damaged(header, f"its reflectance scale factor is {self.scale}")
        self.ignore = float(fields["data ignore value"]) if "data ignore value" in fields else None
        self.signal = _signal(fields, dtype, self.scale)

    def scans(self, start: int, stop: int) -> Scans:
        lines = self.data[start:stop]
        y = np.array(lines, dtype=float, order="C").reshape(-1, len(self.x))
        if self.ignore is not None:
            y[(y == np.float64(self.ignore)).all(axis=1) | (y == np.float32(self.ignore)).all(axis=1)] = (
                np.nan
            )
        if self.names and len(self.names) == len(self.data):
            ids, places = (
                self.names[start:stop],
                [f"{self.source}, {name}" for name in self.names[start:stop]],
            )
        else:
            ids = None
            places = [
                f"{self.source}, line {line} sample {sample}"
                for line in range(start + 1, start + 1 + len(lines))
                for sample in range(1, lines.shape[1] + 1)
            ]
        return Scans(self.source, self.x, y / self.scale, self.x_unit, self.signal, ids, places=places)


def _mapped(header: Path, given: Path, fields: dict[str, Any], dtype: np.dtype) -> np.ndarray:
    sizes = {"l": int(fields["lines"]), "s": int(fields["samples"]), "b": int(fields["bands"])}
    if sizes["l"] * sizes["s"] > limits.MAX_PIXELS:
        raise InputError(
            f"{header} has {sizes['l']:,} x {sizes['s']:,} pixels; the limit is {limits.MAX_PIXELS:,}."
        )
    names = [
        header.with_name(header.stem + case(suffix)) for suffix in DATA_SUFFIXES for case in (str, str.upper)
    ]
    file = next(filter(Path.is_file, names if given == header else [given]), None)
    if file is None:
        raise InputError(f"There is no data file for {header}. Keep {header.stem}.raw or .img beside it.")
    offset, axes = int(fields.get("header offset", 0)), _AXES[fields["interleave"].lower()]
    needed, size = offset + math.prod(sizes.values()) * dtype.itemsize, file.stat().st_size
    if size != needed:
        raise damaged(file, f"it has {size:,} bytes, but {header.name} describes {needed:,}")
    stored = np.memmap(file, dtype, "r", offset, tuple(sizes[axis] for axis in axes))
    return stored.transpose([axes.index(axis) for axis in "lsb"])


def _signal(fields: dict[str, Any], dtype: np.dtype, scale: float) -> str:
    titles = fields.get("z plot titles", [])
    named = signal_in(titles[-1]) if isinstance(titles, list) and titles else "unknown"
    if named != "unknown" and (dtype.kind == "f" or named not in RATIOS):
        return named
    if "reflectance scale factor" in fields and (scale != 1 or dtype.kind == "f"):
        return "reflectance"
    return "unknown" if dtype.kind == "f" else "counts"
