"""Statistics of an image's channels, which show what extra bands add to RGB. `export` can trace them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nutrispec.numerics import Array
from nutrispec.parts import Part


class _Regions(NamedTuple):
    """The weights of the cells, each (rows, 1, cells) and never all zero."""

    whole: Array
    middle: Array
    against_rim: Array
    colourful: Array
    bright: Array


@dataclass(frozen=True)
class ChannelStatistics(Part, name="channel-statistics"):
    """Each channel's log brightness against a common level: its mean in five soft regions, and its scatter.

    The regions are the whole picture, its middle, what differs from its rim (the food on a tray), its
    colourful parts and its bright parts. They come from RGB alone, so a noisy band disturbs only itself.
    """

    grid: int = 32  # cells along a side; averaging into them takes out pixel noise
    dark: float = 0.01  # of white, added before the logarithm to keep out the noise of shadows
    middle_sharpness: float = 6.0  # the middle's weight falls to a fifth halfway to the edge
    bright_power: int = 4  # a cell at half the brightness counts a sixteenth

    def __call__(self, pixels: Array, gain: float = 1.0, level_channels: int | None = None) -> Array:
        """(rows, 6, channels + 1) from (rows, channels, size, size). The last column is for the level itself.

        The level is the mean of the first `level_channels`, or of all.
        """
        xp = pixels.__array_namespace__()
        cells = self._cells(pixels) * gain
        logs = xp.log(cells + self.dark)
        level = xp.mean(logs[:, :level_channels, :], axis=1, keepdims=True)
        relative = xp.concat([logs - level, level], axis=1)
        regions = self._regions(cells[:, :3, :])
        means = [xp.sum(relative * region, axis=2) / xp.sum(region, axis=2) for region in regions]
        scatter = xp.sqrt(xp.mean((relative - means[0][:, :, None]) ** 2, axis=2) + 1e-12)
        return xp.stack([*means, scatter], axis=1)

    def _cells(self, pixels: Array) -> Array:
        """(rows, channels, cells)."""
        xp = pixels.__array_namespace__()
        _, channels, _, size = pixels.shape
        grid = min(self.grid, size)
        pooling = np.eye(grid, dtype=np.float32)[np.arange(size) * grid // size]
        pooling /= pooling.sum(axis=0)
        coarse = xp.asarray(pooling.T) @ pixels @ xp.asarray(pooling)
        return xp.reshape(xp.astype(coarse, xp.float64), (-1, channels, grid * grid))

    def against_rim(self, pixels: Array) -> Array:
        """(rows, 1, cells): the mean squared difference of each cell's colour from that of the rim."""
        return self._regions(self._cells(pixels[:, :3, :, :])).against_rim

    def _regions(self, rgb: Array) -> _Regions:
        xp = rgb.__array_namespace__()
        radius = np.hypot(*np.meshgrid(*[np.linspace(-1, 1, math.isqrt(rgb.shape[-1]))] * 2)).ravel()
        rim = xp.sum(rgb * xp.asarray((radius > 1) / np.sum(radius > 1)), axis=2, keepdims=True)
        grey = xp.mean(rgb, axis=1, keepdims=True)
        return _Regions(
            whole=xp.ones_like(grey),
            middle=xp.ones_like(grey) * xp.asarray(np.exp(-self.middle_sharpness * radius**2)),
            against_rim=xp.mean((rgb - rim) ** 2, axis=1, keepdims=True) + 1e-6,
            colourful=xp.mean((rgb - grey) ** 2, axis=1, keepdims=True) + 1e-6,
            bright=grey**self.bright_power + 1e-8,
        )
