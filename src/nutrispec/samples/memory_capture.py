"""A capture whose pixels are already in memory."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nutrispec.errors import InputError, listing


def resized(planes: np.ndarray, height: int, width: int) -> np.ndarray:
    """(channels, height, width) float32, antialiased and within the range of the input."""
    if planes.shape[1:] == (height, width):
        return planes
    from PIL import Image

    images = (Image.fromarray(plane).resize((width, height), Image.Resampling.BILINEAR) for plane in planes)
    return np.stack([np.asarray(image) for image in images])


@dataclass(frozen=True, eq=False)
class ArrayCapture:
    pixels: (
        np.ndarray
    )  # (3 + bands, height, width): floats from 0 to 1, or unsigned integers over their range
    bands: tuple[float, ...] = ()  # nm, of the channels after R, G and B

    def __post_init__(self) -> None:
        if self.pixels.ndim != 3 or len(self.pixels) != 3 + len(self.bands):
            raise InputError(
                f"The pixels have the shape {self.pixels.shape}. "
                f"Give ({3 + len(self.bands)}, height, width): R, G, B and then each band."
            )
        if self.pixels.dtype.kind != "u" and not np.abs(self.pixels).max() <= 2:  # highlights may pass white
            raise InputError(
                f"The pixels run from {self.pixels.min():g} to {self.pixels.max():g}. "
                "Give numbers from 0 to 1, or an array of uint8 or uint16."
            )

    @cached_property
    def key(self) -> str:
        described = repr((self.pixels.shape, self.pixels.dtype.str, [float(band) for band in self.bands]))
        return hashlib.sha256(described.encode() + self.pixels.tobytes()).hexdigest()

    def read(self, size: int | None, bands: tuple[float, ...]) -> np.ndarray:
        if missing := [f"{band:g}" for band in bands if band not in self.bands]:
            raise InputError(f"The capture has no band at {listing(missing)} nm.")
        planes = self.pixels[[0, 1, 2, *(3 + self.bands.index(band) for band in bands)]].astype(np.float32)
        if self.pixels.dtype.kind == "u":
            planes /= np.iinfo(self.pixels.dtype).max
        return planes if size is None else resized(planes, size, size)
