"""A trained band translator: UV and NIR images predicted from RGB. Using one needs no PyTorch."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from nutrispec.errors import InputError, listing
from nutrispec.imaging.translator.guided_filter import GuidedFilter
from nutrispec.method import Graph
from nutrispec.parts import Part
from nutrispec.samples import Capture, Captures, per_row, resized
from nutrispec.storage import save_part


def rgb_key(rgb: np.ndarray) -> str:
    """A short hash of a scaled photo. It ignores the bands, so the photo is known again without them."""
    return hashlib.sha256(np.round(rgb * 255).astype(np.uint8).tobytes()).hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class Translator(Part, name="translator"):
    """Predicts UV and NIR bands from an RGB photo.

    `nutrispec.train_bands` trains one, and `nutrispec.load_translator` reads one from its file.

    Attributes
    ----------
    method : str
        The network: "auto" or "unet".
    bands : tuple of float
        The wavelengths that it predicts, in nm.
    size : int
        The side of the images that the network works on, in pixels.
    """

    method: str
    bands: tuple[float, ...]
    size: int
    graph: Graph = field(repr=False)  # (rows, 3, size, size) to (rows, bands, size, size), from 0 to 1
    seen: tuple[str, ...] = field(repr=False)  # the `rgb_key` of each training photo
    detail: GuidedFilter = field(default_factory=GuidedFilter, repr=False)  # for images larger than `size`

    def save(self, path: str | Path) -> None:
        """Write the translator as one file, which `nutrispec.load_translator` reads.

        Parameters
        ----------
        path : str or Path
            The file to write, by custom ending in `.nsm`. An existing file is replaced.
        """
        save_part(self, path)

    def apply(self, captures: Captures) -> Captures:
        """The same rows with predicted bands in place of any real ones, made when they are read."""
        predicted = per_row(PredictedCapture(capture, self) for capture in captures.captures)
        return replace(captures, captures=predicted, bands=self.bands)

    def has_seen(self, captures: Captures) -> np.ndarray:
        """Which rows' photos this translator was trained on."""
        seen = set(self.seen)
        return np.array([rgb_key(one.read(self.size, ())) in seen for one in captures.captures], dtype=bool)

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(self.graph.onnx).hexdigest()

    def summary(self) -> dict[str, Any]:
        return {"method": self.method, "bands": list(self.bands), "size": self.size, "photos": len(self.seen)}

    def check_output(self) -> np.ndarray:
        """The answer to a stored input, in thousandths of white."""
        channel, row, column = np.indices((3, self.size, self.size))
        return 1000 * self.graph((0.5 + 0.3 * np.sin(channel + row / 5 - column / 9))[None]).mean(axis=(0, 2))


@dataclass(frozen=True, eq=False)
class PredictedCapture:
    photo: Capture
    translator: Translator

    @property
    def key(self) -> str:
        return hashlib.sha256(f"{self.photo.key} {self.translator.key}".encode()).hexdigest()

    def read(self, size: int | None, bands: tuple[float, ...]) -> np.ndarray:
        rgb = self.photo.read(size, ())
        return np.stack([*rgb, *self.planes(rgb, bands)]) if bands else rgb

    def planes(self, rgb: np.ndarray, bands: tuple[float, ...]) -> Iterator[np.ndarray]:
        """One band at a time, at the size of `rgb`, which is this photo.

        The net always sees the scale that it was trained at. A larger image gets its fine detail from the
        photo.
        """
        known = self.translator.bands
        side = self.translator.size
        if missing := [f"{band:g}" for band in bands if band not in known]:
            raise InputError(f"The translator does not predict {listing(missing)} nm. Train one that does.")
        height, width = rgb.shape[1:]
        small = rgb if height == width == side else self.photo.read(side, ())
        predicted = self.translator.graph(small[None])[0, [known.index(band) for band in bands]]
        if max(height, width) <= side:
            yield from resized(predicted, height, width)
            return

        def resize(plane: np.ndarray) -> np.ndarray:
            return resized(plane[0], height, width)[None]

        for plane in self.translator.detail.enlarged(predicted[None], small[None], rgb[None], resize):
            yield plane[0, 0]
