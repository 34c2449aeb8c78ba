"""Image files as captures. Each picture is decoded once, and only a small copy of it is kept."""

from __future__ import annotations

import hashlib
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from nutrispec.errors import InputError, listing
from nutrispec.readers.images.decoding import (
    BRIGHTEST,
    Decoded,
    ImageFile,
    Layer,
    check_same_size,
    decode_photo,
)
from nutrispec.readers.images.stacks import cube_layers, decode_cube, decode_tiff, is_cube, tiff_layers
from nutrispec.readers.scans import quoted

SUFFIXES = frozenset(
    f".{name}"
    for name in ("jpg", "jpeg", "jfif", "mpo", "png", "tif", "tiff", "webp", "heic", "heif", "avif", "bmp")
)
SMALL = 384  # the most pixels each way in the copy that is kept
_KEPT_BYTES = 1024**3  # for all copies together; pictures past it are decoded when they are needed

Channels = tuple[tuple[int, ...], ...]  # for each channel, the layers whose mean it is


def is_image(path: str | Path) -> bool:
    return Path(path).suffix.lower() in SUFFIXES


@contextmanager
def _reading(path: ImageFile) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist. Correct the path, or leave it out.") from error
    except Exception as error:  # the decoders raise all kinds of errors for a damaged file
        raise InputError(
            f"{path} cannot be read as an image ({quoted(error)}). Replace it, or leave it out."
        ) from error


def layers_of(path: ImageFile) -> tuple[Layer, ...]:
    """What a file holds, from its header."""
    with _reading(path):
        return cube_layers(path) if is_cube(path) else tiff_layers(path) or (Layer(colour=True),)


def _decode(path: ImageFile, layers: tuple[int, ...], least: int | None) -> Decoded:
    with _reading(path):
        if is_cube(path):
            return decode_cube(path, layers)
        return decode_tiff(path, layers) or decode_photo(path, least)


def _resized(plane: np.ndarray, width: int, height: int) -> np.ndarray:
    """Bicubic, as pretrained encoders expect."""
    from PIL import Image

    if plane.shape == (height, width):
        return plane
    return np.asarray(
        Image.fromarray(plane).resize((width, height), Image.Resampling.BICUBIC, reducing_gap=3)
    )


def _unit(planes: np.ndarray) -> np.ndarray:
    return planes.astype(np.float32) / np.float32(255) if planes.dtype == np.uint8 else planes


@dataclass(eq=False)
class Picture:
    """Grey or colour pixels from one file. Pickled for a worker, it carries its small copy."""

    path: ImageFile
    channels: Channels = ((0,),)
    size: tuple[int, int] = field(default=(0, 0), init=False)  # upright width and height, once decoded
    _key: str = field(default="", init=False, repr=False)
    _small: np.ndarray | None = field(default=None, init=False, repr=False)
    _kept: ClassVar[int] = 0

    @property
    def key(self) -> str:
        """A hash of the pixels, so a copy in another lossless format has the same key."""
        if not self._key:
            self.small()
        return self._key

    def small(self) -> np.ndarray:
        """(1 or 3, height, width): bytes for an 8-bit file, and otherwise float32 from 0 to 1."""
        if self._small is not None:
            return self._small
        planes = self._planes(SMALL)
        self._key = hashlib.sha256(repr((self.size, planes.shape)).encode() + planes.tobytes()).hexdigest()
        if Picture._kept + planes.nbytes <= _KEPT_BYTES:
            self._small = planes
            Picture._count(planes.nbytes)
            weakref.finalize(self, Picture._count, -planes.nbytes)
        return planes

    @staticmethod
    def _count(size: int) -> None:
        Picture._kept += size

    def __getstate__(self) -> dict[str, Any]:
        small = self.small()
        return {**self.__dict__, "_small": small}

    def read(self, size: int | None) -> np.ndarray:
        """(1 or 3, size, size), or the file's size for None: float32 from 0 to 1."""
        planes = self.small()
        if (size is None or size > SMALL) and max(self.size) > SMALL:
            planes = self._planes(size)
        if size is None:
            return _unit(planes)
        return np.stack([_resized(plane, size, size) for plane in _unit(planes)]).clip(0, 1)

    def _planes(self, most: int | None) -> np.ndarray:
        planes: list[np.ndarray] = []
        for layers in self.channels:
            decoded = _decode(self.path, layers, most)
            if planes:
                check_same_size(self.path, self.size, decoded.size)
            self.size = width, height = decoded.size
            if most:
                width, height = min(width, most), min(height, most)
            channels = range(decoded.pixels.shape[2])
            planes += [_resized(self._scaled(decoded, channel), width, height) for channel in channels]
        if all(plane.dtype == np.uint8 for plane in planes):
            return np.stack(planes)
        return np.stack([_unit(plane) for plane in planes]).clip(0, 1)

    def _scaled(self, decoded: Decoded, channel: int) -> np.ndarray:
        plane = decoded.pixels[..., channel]
        if plane.dtype == np.uint8 and decoded.white == 255:
            return plane
        scaled = np.nan_to_num(
            plane.astype(np.float32) / np.float32(decoded.white), copy=False, posinf=1, neginf=0
        )
        if np.mean(scaled > BRIGHTEST) > 0.01:
            raise InputError(
                f"{self.path} has values up to {scaled.max():g}, where 1 is white. Divide them by the value "
                "of white, or, for a cube, give that value as 'reflectance scale factor' in its header."
            )
        return scaled.clip(0, 1)


@dataclass(frozen=True, eq=False)
class FileCapture:
    rgb: Picture
    bands: dict[float, Picture] = field(default_factory=dict)

    @property
    def key(self) -> str:
        if not self.bands:
            return self.rgb.key
        keys = [self.rgb.key, *(f"{nm:g}:{self.bands[nm].key}" for nm in sorted(self.bands))]
        return hashlib.sha256(" ".join(keys).encode()).hexdigest()

    def read(self, size: int | None, bands: tuple[float, ...]) -> np.ndarray:
        if missing := [f"{nm:g}" for nm in bands if nm not in self.bands]:
            raise InputError(f"{self.rgb.path} has no band at {listing(missing)} nm.")
        rgb = self.rgb.read(size)
        planes = [self.bands[nm].read(size).mean(axis=0, keepdims=True) for nm in bands]
        return np.concatenate([np.broadcast_to(rgb, (3, *rgb.shape[1:])), *planes])


def describe_image(path: str | Path) -> dict[str, Any]:
    """What `inspect` shows. Each pixel is a spectrum; `first_y` and `last_y` are the top left one's."""
    path = Path(path)
    layers = layers_of(path)
    first = _decode(path, (0,), SMALL)
    last = _decode(path, (len(layers) - 1,), SMALL) if len(layers) > 1 else first
    width, height = first.size
    return {
        "n_spectra": width * height,
        "n_points": first.pixels.shape[2] + sum(3 if layer.colour else 1 for layer in layers[1:]),
        "first_x": layers[0].nm,
        "last_x": layers[-1].nm,
        "x_unit": "nm",
        "first_y": first.pixels[0, 0, 0].item(),
        "last_y": last.pixels[0, 0, -1].item(),
        "signal": "counts",
        "width": width,
        "height": height,
        "bits": 8 * first.pixels.itemsize,
        "pages": len(layers),
    }
