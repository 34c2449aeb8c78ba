"""ENVI cubes: a text header beside a flat binary file."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nutrispec import limits
from nutrispec.errors import InputError
from nutrispec.numerics import row_blocks
from nutrispec.progress import note
from nutrispec.readers.conversion import Converter
from nutrispec.readers.instruments.envi_header import Header
from nutrispec.readers.scans import NotSpectra, Scans, check_points, damaged, decoding
from nutrispec.readers.units import RATIOS, signal_in

DATA_SUFFIXES = ("", ".raw", ".img", ".dat", ".bil", ".bip", ".bsq", ".sli", ".cube", ".bin", ".hyspex")

_AXES = {"bsq": "bls", "bil": "lbs", "bip": "lsb"}  # the order of bands, lines and samples in the file
_BLOCK_CELLS = 1_000_000
_MOST_PADDING = 4096  # bytes: a writer may fill up its last disk block


@dataclass(frozen=True, eq=False)
class Cube:
    """Pixels on disk, and the way from their stored numbers to the signal."""

    axis: np.ndarray  # of the good bands: ascending nm from `open_cube`
    signal: str
    data: np.ndarray  # (lines, samples, stored bands), memory-mapped and read-only
    scale: float = 1.0  # divides the values: 10,000 for scaled reflectance, 100 for percent
    ignore: float | None = None  # the stored value that stands for no data
    stored_bands: np.ndarray | None = None  # where in `data` each point of the axis is; None for in order
    gains: np.ndarray | None = None  # (2, stored bands): the gain and the offset of each

    def values(
        self, lines: slice | int, bands: slice | list[int] = slice(None), *, keep_saturated: bool = False
    ) -> np.ndarray:
        """The signal at `axis[bands]`. It is NaN where there is no data, or a value fills its integer type."""
        taken = bands if self.stored_bands is None else self.stored_bands[bands]
        stored = self.data[lines][..., taken]
        values = np.array(stored, dtype=float, order="C")
        if self.gains is not None:
            values = values * self.gains[0, taken] + self.gains[1, taken]
        values /= self.scale
        if stored.dtype.kind in "iu" and not keep_saturated:
            values[stored == np.iinfo(stored.dtype).max] = np.nan
        if self.ignore is not None:
            with np.errstate(over="ignore"):  # the comparison rounds the header's number to the stored type
                values[stored == self.ignore] = np.nan
        return values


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
        file = _File(Path(path))
        cube = file.cube
        middle = file.scans(slice(len(cube.data) // 2, len(cube.data) // 2 + 1))
        axis = converter.axis_of(middle)
        kind = converter.signal_of(middle)
    order = np.argsort(axis)
    return replace(
        cube,
        axis=axis[order],
        signal=kind.rstrip("%"),
        scale=cube.scale * (100 if kind.endswith("%") else 1),
        stored_bands=file.good[order],
    )


def read(path: Path) -> Iterator[Scans]:
    """Every pixel as a spectrum, line by line."""
    file = _File(path)
    lines, samples, bands = file.cube.data.shape
    if file.surplus:
        note(f"{file.source}: the data file has {file.surplus:,} bytes after the cube, which are not read.")
    if len(file.good) < bands:
        note(f"{file.source}: the header marks {bands - len(file.good)} band(s) as bad; they are left out.")
    return map(file.scans, row_blocks(lines, max(_BLOCK_CELLS // (samples * bands), 1)))


class _File:
    """A cube in the units and order of its header."""

    def __init__(self, path: Path) -> None:
        header_path = header_of(path)
        if header_path is None or not header_path.is_file():
            raise InputError(f"There is no ENVI header for {path}. Keep the .hdr file beside the cube.")
        header = Header(header_path)
        self.source = str(header_path)
        data, self.surplus = _mapped(header, path)
        self.names: list[str] = []
        if "library" in header.fields.get("file type", "").lower():  # one spectrum a line
            data = data.transpose(0, 2, 1)
            self.names = header.words("spectra names")
        bands = data.shape[2]
        check_points(header_path, bands)
        x, self.x_unit = header.axis(bands)
        self.good = np.flatnonzero(header.per_band("bbl", bands, 1))
        if not len(self.good):
            raise NotSpectra(f"{header_path} marks all its bands as bad. Correct its 'bbl' list.")
        scale = float(header.fields.get("reflectance scale factor", 1))
        if not 0 < scale < math.inf:
            raise damaged(header_path, f"its reflectance scale factor is {scale}")
        ignore = float(text) if (text := header.fields.get("data ignore value")) else None
        gains = _gains(header, bands)
        signal = _signal(header, data.dtype.kind == "f" or gains is not None, scale)
        self.cube = Cube(x[self.good], signal, data, scale, ignore, self.good, gains)

    def scans(self, lines: slice) -> Scans:
        cube = self.cube
        y = cube.values(lines, keep_saturated=True).reshape(-1, len(cube.axis))
        ids = self.names[lines] if len(self.names) == len(cube.data) else None
        names = ids or [
            f"line {line + 1} sample {sample + 1}"
            for line in range(len(cube.data))[lines]
            for sample in range(cube.data.shape[1])
        ]
        places = [f"{self.source}, {name}" for name in names]
        return Scans(self.source, cube.axis, y, self.x_unit, cube.signal, ids, places=places)


def _mapped(header: Header, given: Path) -> tuple[np.ndarray, int]:
    """The stored values as (lines, samples, bands), and the count of bytes that follow them."""
    sizes = {name[0]: header.count(name) for name in ("lines", "samples", "bands")}
    dtype = header.dtype()
    if sizes["l"] * sizes["s"] > limits.MAX_PIXELS:
        raise InputError(
            f"{header.path} has {sizes['l']:,} x {sizes['s']:,} pixels; the limit is {limits.MAX_PIXELS:,}."
        )
    axes = _AXES.get(header.fields.get("interleave", "").lower())
    if axes is None:
        raise damaged(header.path, "its 'interleave' is not bsq, bil or bip")
    file = data_file(header.path) if given == header.path else given
    shape = tuple(sizes[axis] for axis in axes)
    offset = int(header.fields.get("header offset", 0))
    needed = math.prod(shape) * dtype.itemsize
    size = file.stat().st_size
    surplus = size - offset - needed
    if surplus < 0 or _fits_another_header(surplus, needed, shape):
        raise damaged(file, f"it has {size:,} bytes, but {header.path.name} describes {offset + needed:,}")
    stored = np.memmap(file, dtype, "r", offset, shape)
    return stored.transpose([axes.index(axis) for axis in "lsb"]), surplus


def data_file(header: Path) -> Path:
    names = (
        header.with_name(header.stem + case(suffix)) for suffix in DATA_SUFFIXES for case in (str, str.upper)
    )
    file = next(filter(Path.is_file, names), None)
    if file is None:
        raise InputError(f"There is no data file for {header}. Keep {header.stem}.raw or .img beside it.")
    return file


def _fits_another_header(surplus: int, needed: int, shape: tuple[int, ...]) -> bool:
    """Whether a wider type, or longer rows, explain a file's length. Reading on would then scramble it."""
    if surplus in (needed, 3 * needed, 7 * needed):
        return True
    return surplus > _MOST_PADDING and any(surplus % (needed // size) == 0 for size in shape[1:])


def _gains(header: Header, bands: int) -> np.ndarray | None:
    """Those to reflectance where the header has them, and otherwise those to radiance or another unit."""
    prefix = "data reflectance" if header.words("data reflectance gain values") else "data"
    gain = header.per_band(f"{prefix} gain values", bands, 1)
    offset = header.per_band(f"{prefix} offset values", bands, 0)
    return np.stack([gain, offset]) if (gain != 1).any() or offset.any() else None


def _signal(header: Header, fractional: bool, scale: float) -> str:
    """Whole numbers with no scale are counts, whatever the plot's title says."""
    titles = header.words("z plot titles")
    named = signal_in(titles[-1]) if titles else "unknown"
    if named != "unknown" and (fractional or named not in RATIOS):
        return named
    if fractional and header.words("data reflectance gain values"):
        return "reflectance"
    if "reflectance scale factor" in header.fields and (scale != 1 or fractional):
        return "reflectance"
    return "unknown" if fractional else "counts"
