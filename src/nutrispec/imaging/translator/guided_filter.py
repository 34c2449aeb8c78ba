"""Enlarging predicted bands with the fine detail of the photo, through local linear maps from colour to band.

This is the guided filter (He, Sun and Tang, 2013), solved at the small size as in its fast form (He and Sun,
2015). It is written against the array API, so `export` traces the code that `predict` runs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from nutrispec.numerics import Array, separable_filter
from nutrispec.parts import Part


@dataclass(frozen=True)
class GuidedFilter(Part, name="guided-filter"):
    window: int = 5  # pixels at the small size: enough to fit three slopes, and still local
    ridge: float = 1e-4  # colours that vary by less than about 1% pass on no detail

    def enlarged(
        self, bands: Array, small: Array, large: Array, resize: Callable[[Array], Array]
    ) -> Iterator[Array]:
        """Each band at the size of the photo `large`, one at a time, since a photo can be very large.

        All arrays are float32 (rows, channels, height, width). `small` is the photo at the square size of
        `bands`, and `resize` takes planes from that size to the large one.
        """
        xp = bands.__array_namespace__()
        slopes = self._slopes(small, bands)
        offsets = bands - sum(slope * _channel(small, colour) for colour, slope in enumerate(slopes))
        for band in range(bands.shape[1]):
            plane = resize(_channel(offsets, band))
            for colour, slope in enumerate(slopes):
                plane += resize(_channel(slope, band)) * _channel(large, colour)
            yield xp.clip(plane, 0.0, 1.0)

    def _slopes(self, rgb: Array, bands: Array) -> list[Array]:
        """For each colour, how each band follows it around each pixel. Cramer's rule, as ONNX has no solver."""
        xp = rgb.__array_namespace__()
        side = rgb.shape[-1]
        padded = np.pad(np.eye(side), ((self.window // 2,) * 2, (0, 0)), mode="reflect")
        box = np.mean([padded[shift : shift + side] for shift in range(self.window)], axis=0)
        rgb = xp.astype(rgb, xp.float64)
        both = xp.concat([rgb, xp.astype(bands, xp.float64)], axis=1)
        means = separable_filter(both, box)
        covariances = [
            separable_filter(both * _channel(rgb, colour), box) - means * _channel(means, colour)
            for colour in range(3)
        ]
        ridge = self.ridge * np.eye(3)[:, :, None, None]
        rows = [covariances[colour][:, :3, :, :] + xp.asarray(ridge[colour]) for colour in range(3)]
        cofactors = [_cross(rows[colour - 2], rows[colour - 1]) for colour in range(3)]
        determinant = xp.sum(rows[0] * cofactors[0], axis=1, keepdims=True)
        links = [covariance[:, 3:, :, :] for covariance in covariances]
        return [
            xp.astype(sum(_channel(row, at) * links[at] for at in range(3)) / determinant, xp.float32)
            for row in cofactors
        ]


def _channel(planes: Array, number: int) -> Array:
    return planes[:, number : number + 1, :, :]


def _cross(first: Array, second: Array) -> Array:
    """The cross product along three channels."""
    xp = first.__array_namespace__()

    def rolled(planes: Array, by: int) -> Array:
        return xp.take(planes, xp.asarray(np.roll(np.arange(3), -by)), axis=1)

    return rolled(first, 1) * rolled(second, 2) - rolled(first, 2) * rolled(second, 1)
