"""Decoding JPEG, PNG, WebP, HEIC, BMP and GIF, told apart by content, and what all decoders share."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, Any, Literal, Protocol

import numpy as np

from nutrispec.errors import InputError, require
from nutrispec.limits import MAX_PIXELS

_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF")
# Pillow's names for the layouts of 16-bit colour, and for each the one that yields the low bytes.
_LOW_BYTES = {"RGB;16B": "RGB;16L", "RGBA;16B": "RGBA;16L"}
ORIENTATION = 274  # the EXIF and TIFF tag
BRIGHTEST = 2.0  # highlights may pass a white reference, but not by this much


class ImageFile(Protocol):
    """A `Path`, or a file in memory. As text it is its place, for messages."""

    @property
    def name(self) -> str: ...

    def open(self, mode: Literal["rb"], /) -> IO[Any]: ...


@dataclass(frozen=True)
class Decoded:
    pixels: np.ndarray  # (height, width, 1 or 3), upright, in the file's own numbers
    white: float  # the number that stands for full brightness
    size: tuple[int, int]  # upright width and height in the file; `pixels` may be a smaller draft


@dataclass(frozen=True)
class Layer:
    """One picture of a file: a page or extra channel of a TIFF, a band of a cube, or a whole photo."""

    colour: bool = False
    nm: float | None = None


def check_pixels(path: object, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise _too_large(path, f"{width} x {height} pixels")


def check_same_size(path: ImageFile, one: tuple[int, int], other: tuple[int, int]) -> None:
    if one != other:
        raise InputError(f"The pages of {path} differ in size: {one} and {other}. Register them to one size.")


def _too_large(path: object, found: str) -> InputError:
    return InputError(f"{path} has {found}; the limit is {MAX_PIXELS // 10**6} megapixels. Scale it down.")


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Apply an EXIF orientation to (height, width, channels)."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return pixels[:, ::-1] if orientation in (2, 3, 6, 7) else pixels


def over_white(pixels: np.ndarray, white: float, premultiplied: bool = False) -> np.ndarray:
    """Lay a picture whose last channel is opacity on a white ground."""
    opacity = pixels[..., -1].astype(np.float32) / white
    flat = np.empty_like(pixels[..., :-1])
    for channel in range(flat.shape[-1]):
        blend = pixels[..., channel] * (1 if premultiplied else opacity) + white * (1 - opacity)
        flat[..., channel] = blend if flat.dtype.kind == "f" else blend.round().clip(0, white)
    return flat


def opened(file: IO[bytes], formats: Sequence[str]) -> Any:
    """A PIL image of one of these formats, not yet decoded."""
    from PIL import Image

    Image.init()
    if Image.MAX_IMAGE_PIXELS:  # Pillow's own limit is below a 200 MP phone photo
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
    return Image.open(file, formats=[name for name in formats if name in Image.OPEN])


def deep_png(file: IO[bytes]) -> np.ndarray:
    """A 16-bit PNG as (height, width, channels), opacity last.

    Pillow keeps only the first byte of each colour value. Decoding again as little-endian gives the second.
    """

    def decoded(layout: str) -> np.ndarray:
        image = opened(file, ["PNG"])
        image.tile = [image.tile[0]._replace(args=layout)]
        return np.atleast_3d(image)

    header = opened(file, ["PNG"])
    layout = header.tile[0].args
    if layout in _LOW_BYTES:
        pixels = decoded(layout).astype(np.uint16) << 8 | decoded(_LOW_BYTES[layout])
    elif layout == "LA;16B":  # its four bytes a pixel pass for 8-bit RGBA
        pixels = decoded("RGBA").view(">u2").astype(np.uint16)
    else:
        pixels = decoded(layout).astype(np.uint16)
    if "transparency" not in header.info:
        return pixels
    is_solid = (pixels != header.info["transparency"]).any(axis=2)
    return np.dstack([pixels, is_solid * np.uint16(0xFFFF)])


def decode_photo(path: ImageFile, least: int | None) -> Decoded:
    """A JPEG is decoded at the smallest of its built-in scales that has `least` pixels each way."""
    from PIL import Image

    with path.open("rb") as file:
        head = file.read(32)
    formats: tuple[str, ...] = _FORMATS
    if head[4:8] == b"ftyp" and b"avif" not in head and b"avis" not in head:
        require("pillow_heif", "heic").register_heif_opener()
        formats = ("HEIF",)
    # Given a path, Pillow maps some TIFFs into memory, and then gets their rotation wrong.
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # damaged EXIF, and the size, which is checked here
        try:
            image = opened(file, formats)
        except Image.DecompressionBombError as error:
            raise _too_large(path, "too many pixels") from error
        except Image.UnidentifiedImageError as error:
            found = "not a JPEG, PNG, TIFF, WebP, AVIF or HEIC image" if head else "empty"
            raise InputError(f"{path} is {found}. Replace it, or leave it out.") from error
        with image:
            width, height = image.size
            check_pixels(path, width, height)
            if least:
                image.draft(None, (least, least))
            if image.format == "PNG" and head[24] == 16:  # Pillow would cut colour to 8 bits
                pixels = deep_png(file)
            elif image.has_transparency_data:
                pixels = np.asarray(image.convert("RGBA"))
            else:
                plain = image.mode in ("L", "RGB")
                pixels = np.asarray(image if plain else image.convert("RGB"))
            if image.format == "TIFF":  # Pillow turns these itself, as it loads them
                width, height = image.size
                orientation = 1
            else:
                orientation = image.getexif().get(ORIENTATION, 1)
    pixels = np.atleast_3d(pixels)
    white = np.iinfo(pixels.dtype).max
    if pixels.shape[2] in (2, 4):
        pixels = over_white(pixels, white)
    size = (height, width) if orientation in (5, 6, 7, 8) else (width, height)
    return Decoded(upright(pixels, orientation), white, size)
