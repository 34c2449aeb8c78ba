"""A trained band translator: UV and NIR images predicted from RGB. Using one needs no PyTorch."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nutrispec.errors import InputError, listing
from nutrispec.method.graph import Graph
from nutrispec.parts import Part
from nutrispec.samples.base import per_row
from nutrispec.samples.captures import Capture, Captures
from nutrispec.samples.memory_capture import resized

DETAIL_WINDOW = 5  # pixels, at the translator's size
DETAIL_RIDGE = 1e-4  # colours that vary by less than about 1% pass on no detail


def rgb_key(rgb: np.ndarray) -> str:
    """A short hash of a scaled photo. It ignores the bands, so the photo is known again without them."""
    return hashlib.sha256(np.round(rgb * 255).astype(np.uint8).tobytes()).hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class Translator(Part, name="translator"):
    method: str
    bands: tuple[float, ...]  # nm
    size: int  # the side of the images that `graph` works on
    graph: Graph  # (rows, 3, size, size) to (rows, bands, size, size), both from 0 to 1
    seen: tuple[str, ...] = field(repr=False)  # the `rgb_key` of each training photo

    def save(self, path: str | Path) -> None:
        """Write the translator as one file, which `nutrispec.load_translator` reads.

        Parameters
        ----------
        path : str or Path
            The file to write, by custom ending in `.nsm`. An existing file is replaced.
        """
        from nutrispec.storage.archive import save_part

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
        photo, through local linear maps from colour to band (the guided filter of He, Sun and Tang).
        """
        known, side = self.translator.bands, self.translator.size
        if missing := [f"{band:g}" for band in bands if band not in known]:
            raise InputError(f"The translator does not predict {listing(missing)} nm. Train one that does.")
        height, width = rgb.shape[1:]
        small = rgb if height == width == side else self.photo.read(side, ())
        predicted = self.translator.graph(small[None])[0, [known.index(band) for band in bands]]
        if max(height, width) <= side:
            yield from resized(predicted, height, width)
            return
        for plane, slopes in zip(predicted, _local_slopes(small, predicted), strict=True):
            large = resized((plane - (slopes * small).sum(axis=0))[None], height, width)[0]
            for slope, colour in zip(slopes, rgb, strict=True):
                large += resized(slope[None], height, width)[0] * colour
            yield large.clip(0, 1, out=large)


def _local_slopes(rgb: np.ndarray, bands: np.ndarray) -> np.ndarray:
    """(bands, 3, size, size): how each band changes with each colour around each pixel."""
    reach = DETAIL_WINDOW // 2
    padded = np.pad(np.concatenate([rgb, bands]), ((0, 0), (reach, reach), (reach, reach)), mode="reflect")
    windows = sliding_window_view(padded, (DETAIL_WINDOW, DETAIL_WINDOW), axis=(1, 2))
    near = windows.transpose(1, 2, 0, 3, 4).reshape(*rgb.shape[1:], len(padded), -1)
    near = near - near.mean(axis=-1, keepdims=True)
    covariance = near[..., :3, :] @ near.swapaxes(-1, -2) / DETAIL_WINDOW**2
    slopes = np.linalg.solve(covariance[..., :3] + DETAIL_RIDGE * np.eye(3), covariance[..., 3:])
    return np.ascontiguousarray(slopes.transpose(3, 2, 0, 1), dtype=np.float32)
