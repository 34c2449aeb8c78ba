"""Files that hold several pictures of one view: TIFF pages and channels, and ENVI cubes."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np

from nutrispec.errors import InputError
from nutrispec.limits import MAX_PIXELS
from nutrispec.readers.images.decoding import (
    ORIENTATION,
    Decoded,
    Layer,
    check_pixels,
    check_same_size,
    over_white,
    upright,
)
from nutrispec.readers.instruments.envi import header_of, open_cube

_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_WAVELENGTH = re.compile(r"(?:band[ _-]?)?(\d{3,4}(?:\.\d+)?)\s*(?:nm)?", re.IGNORECASE)
_GREY, _RGB = 1, 2  # photometric interpretations; Pillow converts the others


def tiff_layers(path: Path) -> tuple[Layer, ...]:
    """The layers of a grey or RGB TIFF, and none for any other file."""
    with path.open("rb") as file:
        if file.read(4) not in _TIFF_STARTS:
            return ()
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        return tuple(layer for layer, _, _ in _contents(tiff))


def _contents(tiff: Any) -> list[tuple[Layer, Any, list[int]]]:
    """Each layer with its page and its channels there, opacity last. Thumbnails and masks are left out."""
    labels = np.atleast_1d((tiff.imagej_metadata or {}).get("Labels", []))
    contents = []
    for number, page in enumerate(tiff.pages):
        if page.is_reduced or page.is_mask or page.photometric not in (_GREY, _RGB):
            continue
        names = [*labels[number : number + 1], page.tags.valueof("PageName", ""), page.description]
        named = next(filter(None, (_WAVELENGTH.fullmatch(str(name).strip()) for name in names)), None)
        main = 3 if page.photometric == _RGB else 1
        extras = range(main, page.samplesperpixel)
        opacity = [channel for channel, kind in zip(extras, page.extrasamples, strict=False) if kind][:1]
        first = Layer(main == 3, float(named[1]) if named and main == 1 else None)
        contents.append((first, page, [*range(main), *opacity]))
        contents += [(Layer(), page, [channel]) for channel in extras if channel not in opacity]
    return contents


def decode_tiff(path: Path, layers: tuple[int, ...]) -> Decoded:
    """One layer, or the mean of several."""
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        contents = _contents(tiff)
        first = _decode_page(path, *contents[layers[0]][1:])
        if len(layers) == 1:
            return first
        total = first.pixels.astype(np.float32)
        for layer in layers[1:]:
            other = _decode_page(path, *contents[layer][1:])
            check_same_size(path, first.size, other.size)
            total += other.pixels * np.float32(first.white / other.white)
    return Decoded(total, first.white * len(layers), first.size)


def _decode_page(path: Path, page: Any, channels: list[int]) -> Decoded:
    check_pixels(path, page.imagewidth, page.imagelength)
    if page.size > 4 * MAX_PIXELS:
        raise InputError(f"{path} has {page.size:,} values on one page. Save each band as a page of its own.")
    planes = page.asarray(squeeze=False)[:, 0]  # (separate channels, height, width, mixed channels)
    pixels = np.moveaxis(planes, 0, 2).reshape(page.imagelength, page.imagewidth, -1)
    if len(channels) < pixels.shape[2]:
        pixels = pixels[..., channels]
    white = _white(pixels.dtype, page.bitspersample)
    if len(channels) in (2, 4):
        pixels = over_white(pixels, white)
    pixels = upright(pixels, page.tags.valueof(ORIENTATION, 1))
    return Decoded(pixels, white, (pixels.shape[1], pixels.shape[0]))


def _white(dtype: np.dtype, bits: int) -> float:
    return 1 if dtype.kind == "f" else 2 ** (bits - (dtype.kind == "i")) - 1


def is_cube(path: Path) -> bool:
    return not path.is_dir() and header_of(path) is not None


def cube_layers(path: Path) -> tuple[Layer, ...]:
    return tuple(Layer(nm=nm) for nm in open_cube(path).axis.tolist())


def decode_cube(path: Path, layers: tuple[int, ...]) -> Decoded:
    """The mean of some bands, read line by line."""
    cube = open_cube(path)
    height, width, _ = cube.data.shape
    mean = np.empty((height, width, 1), np.float32)
    for line in range(height):
        values = cube.values(line, list(layers), keep_saturated=True)
        values = 10**-values if cube.signal == "absorbance" else values
        mean[line, :, 0] = np.nan_to_num(values).mean(axis=1)
    is_scaled = cube.scale != 1 or cube.gains is not None
    return Decoded(mean, 1 if is_scaled else _white(cube.data.dtype, 8 * cube.data.itemsize), (width, height))
