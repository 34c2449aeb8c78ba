"""Files that hold several pictures of one view: TIFF pages and channels, and ENVI cubes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np

from nutrispec.errors import InputError
from nutrispec.limits import MAX_PIXELS
from nutrispec.readers.images.decoding import (
    ORIENTATION,
    Decoded,
    ImageFile,
    Layer,
    check_pixels,
    check_same_size,
    over_white,
    upright,
)
from nutrispec.readers.images.tiff_codecs import page_values
from nutrispec.readers.instruments import header_of, open_cube

_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_WAVELENGTH = re.compile(r"(?:band[ _-]?)?(\d{3,4}(?:\.\d+)?)\s*(?:nm)?", re.IGNORECASE)
# Photometric interpretations. Pillow converts the others.
_WHITE_IS_ZERO = 0
_GREY = 1
_RGB = 2
# Kinds of extra channel.
_UNSPECIFIED = 0
_PREMULTIPLIED = 1
_LEAST_CLEAR_OR_SOLID = 0.5  # of a cut-out's opacity; a measured band has hardly any pixel at either end


@contextmanager
def _opened(path: ImageFile) -> Iterator[list[tuple[Layer, Any, list[int]]]]:
    """The contents of a TIFF, and none of any other file."""
    with path.open("rb") as file:
        if file.read(4) not in _TIFF_STARTS:
            yield []
            return
        import tifffile

        with tifffile.TiffFile(file, offset=0) as tiff:
            yield _contents(path, tiff)


def tiff_layers(path: ImageFile) -> tuple[Layer, ...]:
    """The layers of a grey or RGB TIFF, and none for any other file."""
    with _opened(path) as contents:
        return tuple(layer for layer, _, _ in contents)


def _contents(path: ImageFile, tiff: Any) -> list[tuple[Layer, Any, list[int]]]:
    """Each layer with its page and its channels there, opacity last. Thumbnails and masks are left out."""
    labels = np.atleast_1d((tiff.imagej_metadata or {}).get("Labels", []))
    contents = []
    for number, page in enumerate(tiff.pages):
        if page.is_reduced or page.is_mask or page.photometric not in (_WHITE_IS_ZERO, _GREY, _RGB):
            continue
        names = [*labels[number : number + 1], page.tags.valueof("PageName", ""), page.description]
        named = next(filter(None, (_WAVELENGTH.fullmatch(str(name).strip()) for name in names)), None)
        main = 3 if page.photometric == _RGB else 1
        extras = range(main, page.samplesperpixel)
        marked = [at for at, kind in zip(extras, page.extrasamples, strict=False) if kind != _UNSPECIFIED]
        opacity = [channel for channel in marked[:1] if _is_opacity(path, page, channel, main)]
        first = Layer(main == 3, float(named[1]) if named and main == 1 else None)
        contents.append((first, page, [*range(main), *opacity]))
        contents += [(Layer(), page, [channel]) for channel in extras if channel not in opacity]
    return contents


def _is_opacity(path: ImageFile, page: Any, channel: int, main: int) -> bool:
    """Whether a channel that is marked as opacity is that. Many writers mark any fourth one so, even NIR."""
    pixels = _pixels(path, page)
    plane = pixels[..., channel]
    if page.extrasamples[channel - main] == _PREMULTIPLIED and (pixels[..., :main] <= plane[..., None]).all():
        return True
    at_ends = (plane == 0) | (plane == _white(plane.dtype, page.bitspersample))
    return bool(at_ends.mean() >= _LEAST_CLEAR_OR_SOLID or plane.min() == plane.max())


def decode_tiff(path: ImageFile, layers: tuple[int, ...]) -> Decoded | None:
    """One layer, or the mean of several. None for a file that has no layers in `tiff_layers`."""
    with _opened(path) as contents:
        if not contents:
            return None
        first = _decode_page(path, *contents[layers[0]][1:])
        if len(layers) == 1:
            return first
        total = first.pixels.astype(np.float32)
        for layer in layers[1:]:
            other = _decode_page(path, *contents[layer][1:])
            check_same_size(path, first.size, other.size)
            total += other.pixels * np.float32(first.white / other.white)
    return Decoded(total, first.white * len(layers), first.size)


def _pixels(path: ImageFile, page: Any) -> np.ndarray:
    """(height, width, channels), as stored."""
    check_pixels(path, page.imagewidth, page.imagelength)
    if page.size > 4 * MAX_PIXELS:
        raise InputError(f"{path} has {page.size:,} values on one page. Save each band as a page of its own.")
    planes = page_values(path, page)
    pixels = np.moveaxis(planes, 0, 2).reshape(page.imagelength, page.imagewidth, -1)
    return pixels.astype(np.uint8) if pixels.dtype == bool else pixels


def _decode_page(path: ImageFile, page: Any, channels: list[int]) -> Decoded:
    pixels = _pixels(path, page)
    if len(channels) < pixels.shape[2]:
        pixels = pixels[..., channels]
    white = _white(pixels.dtype, page.bitspersample)
    if page.photometric == _WHITE_IS_ZERO:
        pixels[..., 0] = white - pixels[..., 0]
    if len(channels) in (2, 4):  # the last is opacity
        kind = page.extrasamples[channels[-1] - len(channels) + 1]
        pixels = over_white(pixels, white, premultiplied=kind == _PREMULTIPLIED)
    pixels = upright(pixels, page.tags.valueof(ORIENTATION, 1))
    return Decoded(pixels, white, (pixels.shape[1], pixels.shape[0]))


def _white(dtype: np.dtype, bits: int) -> float:
    return 1 if dtype.kind == "f" else 2 ** (bits - (dtype.kind == "i")) - 1


def is_cube(path: ImageFile) -> TypeGuard[Path]:
    return isinstance(path, Path) and not path.is_dir() and header_of(path) is not None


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
