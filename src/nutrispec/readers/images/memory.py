"""Images given as bytes, file objects, PIL images or arrays.

Each becomes a file in memory, so that it is turned, scaled and checked just as a file on disk is.
"""

from __future__ import annotations

import io
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias

import numpy as np

from nutrispec.errors import InputError
from nutrispec.readers.images.decoding import BRIGHTEST, ORIENTATION, check_pixels
from nutrispec.wording import option

if TYPE_CHECKING:
    from PIL.Image import Image

MemoryImage: TypeAlias = "bytes | bytearray | memoryview | BinaryIO | Image | np.ndarray"

_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16", "I;16B")
_DARKEST = -0.25  # noise and resampling go a little below black; an array standardised for a network, far


@dataclass(frozen=True, eq=False)
class MemoryFile:
    """Stands where a `Path` does."""

    name: str
    content: bytes = field(default=b"", repr=False)

    def __str__(self) -> str:
        return self.name

    def open(self, mode: str) -> BinaryIO:
        return io.BytesIO(self.content)


def is_in_memory(source: object) -> bool:
    """Whether this is one image, or one array of images, and no path or list."""
    if isinstance(source, np.ndarray):
        return source.dtype.kind in "buif"
    return isinstance(source, bytes | bytearray | memoryview) or hasattr(source, "read") or _is_pil(source)


def _is_pil(source: object) -> bool:
    module = sys.modules.get("PIL.Image")
    return module is not None and isinstance(source, module.Image)


def own_name(image: object) -> str:
    """The name of the file that an image was opened from, or ""."""
    name = getattr(image, "filename", None) or getattr(image, "name", None)
    return Path(name).name if isinstance(name, str | Path) else ""


def rereadable(image: Any, name: str) -> MemoryImage:
    """A file object as its bytes. It is read from its start, for a buffer just written stands at its end."""
    if not hasattr(image, "read"):
        return bytes(image) if isinstance(image, bytearray | memoryview) else image
    try:
        if hasattr(image, "seekable") and image.seekable():
            image.seek(0)
        content = None if isinstance(image, io.TextIOBase) else image.read()
    except (OSError, ValueError) as error:
        raise InputError(f"{name} cannot be read ({error}). Open it again.") from error
    if not isinstance(content, bytes):
        raise InputError(
            f"{name} gives no bytes. Open an image with mode 'rb', and give a table by its path."
        )
    return content


def memory_file(image: Any, name: str, bands: tuple[float, ...]) -> MemoryFile:
    """Bytes, a PIL image, or an array whose channels after R, G and B have the wavelengths `bands`."""
    if isinstance(image, bytes):
        return MemoryFile(name, image)
    if isinstance(image, np.ndarray):
        return MemoryFile(name, _array_as_tiff(image, name, bands))
    return MemoryFile(name, _pil_content(image, name))


def _pil_content(image: Image, name: str) -> bytes:
    from PIL.Image import Exif

    check_pixels(name, *image.size)
    try:
        image.load()
    except (OSError, ValueError, AssertionError, AttributeError) as error:  # the last two for a closed file
        raise InputError(f"{name} cannot be loaded: its file is closed or damaged. Open it again.") from error
    if image.mode in ("I", "F", "I;16L"):
        return _array_as_tiff(
            np.asarray(image).astype(np.float32 if image.mode == "F" else np.uint16), name, ()
        )
    exif = Exif()
    exif[ORIENTATION] = image.getexif().get(ORIENTATION, 1)
    if image.mode not in _PNG_MODES:
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=0, exif=exif)
    return buffer.getvalue()


def _array_as_tiff(array: np.ndarray, name: str, bands: tuple[float, ...]) -> bytes:
    import tifffile

    pixels = _in_known_range(_channels_last(array, name, len(bands)), name)
    count = pixels.shape[2]
    has_bands = bool(bands) and count == 3 + len(bands)
    buffer = io.BytesIO()
    with tifffile.TiffWriter(buffer) as tiff:
        if count == 1:
            tiff.write(pixels[..., 0], photometric="minisblack")
        else:
            tiff.write(pixels[..., :3] if has_bands else pixels, photometric="rgb", planarconfig="contig")
        for channel, nm in enumerate(bands if has_bands else (), 3):
            tiff.write(
                pixels[..., channel], photometric="minisblack", description=f"{nm:g} nm", metadata=None
            )
    return buffer.getvalue()


def _channels_last(array: np.ndarray, name: str, bands: int) -> np.ndarray:
    counts = (1, 3, 4, 3 + bands)
    if array.ndim == 2:
        array = array[..., None]
    elif array.ndim == 3 and array.shape[2] not in counts and array.shape[0] in counts:
        array = np.moveaxis(array, 0, 2)
    if array.ndim != 3 or array.shape[2] not in counts or not array.size:
        raise InputError(
            f"{name} has the shape {array.shape}. Give (height, width, {3 + bands}): R, G, B, and then a channel "
            f"for each band of the model, or of {option('bands')}."
        )
    check_pixels(name, array.shape[1], array.shape[0])
    return array


def _in_known_range(pixels: np.ndarray, name: str) -> np.ndarray:
    if pixels.dtype.kind == "u" and pixels.itemsize <= 2:
        return pixels
    low = pixels.min()
    high = pixels.max()
    if pixels.dtype.kind in "iu" and low >= 0 and high <= 255:
        return pixels.astype(np.uint8)
    if pixels.dtype.kind in "fb" and low >= _DARKEST and high <= BRIGHTEST:
        return pixels.astype(np.float32)
    raise InputError(
        f"The pixels of {name} run from {low:g} to {high:g}. Give floats from 0 to 1, or uint8 or uint16."
    )
