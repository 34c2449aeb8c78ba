"""Files that hold several pictures of one view: TIFF pages and channels, and ENVI cubes."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np

from nutrispec.readers.photo_formats import ORIENTATION, Decoded, Layer, check_pixels, over_white, upright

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


def decode_tiff(path: Path, layers: tuple[int, ...]) -> list[Decoded]:
    import tifffile

    decoded = []
    with tifffile.TiffFile(path) as tiff:
        contents = _contents(tiff)
        for _, page, channels in (contents[layer] for layer in layers):
            check_pixels(path, page.imagewidth, page.imagelength * page.imagedepth)
            check_pixels(path, page.imagewidth, page.imagelength * (page.samplesperpixel // 4))
            planes = page.asarray(squeeze=False)[:, 0]  # (separate channels, height, width, mixed channels)
            pixels = np.moveaxis(planes, 0, 2).reshape(page.imagelength, page.imagewidth, -1)[..., channels]
            white = (
                1 if pixels.dtype.kind == "f" else 2 ** (page.bitspersample - (pixels.dtype.kind == "i")) - 1
            )
            if len(channels) in (2, 4):
                pixels = over_white(pixels, white)
            pixels = upright(pixels, page.tags.valueof(ORIENTATION, 1))
            decoded.append(Decoded(pixels, white, (pixels.shape[1], pixels.shape[0])))
    return decoded
