"""What the heads see of a capture: the encoder's outputs, and statistics of any extra bands."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.imaging.encoder.frozen import OUTPUTS, Encoder
from nutrispec.numerics.linalg import Array
from nutrispec.parts import Part
from nutrispec.progress import track
from nutrispec.samples.captures import Captures

Views = dict[str, Array]  # (rows, features) by name

POOLED = OUTPUTS[0]
BANDS = "bands"
COLOUR = "colour"  # the same statistics of RGB alone: a control, so bands get no credit for what RGB shows
STATISTICS = (COLOUR, BANDS)
CLASSES = "classes"  # the class head's probabilities, as the quantity heads see them
_GRID = 32


@dataclass(frozen=True)
class Viewer(Part, name="image-viewer"):
    encoder: Encoder
    outputs: tuple[str, ...]  # of the encoder
    bands: tuple[float, ...] = ()
    gain: float = 1.0  # for RGB that fills only a small part of its range, as 12 bits in a 16-bit file do

    def of_captures(self, captures: Captures) -> Views:
        """One capture at a time, through this machine's cache of embeddings."""
        rows: list[Views] = [{}] * len(captures)
        # In an order of its own, each of several processes finds the others' work in the cache.
        for row in track(np.random.default_rng().permutation(len(rows)), "Encoding images", len(rows)):
            pixels = captures.captures[row].read(self.encoder.size, self.bands)[None]
            encoded = self.encoder.encode(self._rgb(pixels)[0])
            rows[row] = self._views({name: output[None] for name, output in encoded.items()}, pixels)
        return {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}

    def of_pixels(self, pixels: Array) -> Views:
        return self._views(dict(zip(OUTPUTS, self.encoder.graph()(self._rgb(pixels)), strict=True)), pixels)

    def _rgb(self, pixels: Array) -> Array:
        return pixels.__array_namespace__().clip(pixels[:, :3, :, :] * self.gain, 0.0, 1.0)

    def _views(self, encoded: Views, pixels: Array) -> Views:
        xp = pixels.__array_namespace__()
        views = {name: xp.astype(encoded[name], xp.float64) for name in self.outputs}
        if self.bands:
            views[COLOUR] = band_statistics(pixels[:, :3, :, :], 3, self.encoder.size, self.gain)
            views[BANDS] = band_statistics(pixels, 3 + len(self.bands), self.encoder.size, self.gain)
        return views


def band_statistics(pixels: Array, channels: int, size: int, gain: float) -> Array:
    """Each channel's log brightness, against the mean of all channels, in five soft regions.

    The regions are the whole picture, its middle, what differs from its rim (the food on a tray), its
    colourful parts and its bright parts. They come from RGB alone, so a noisy band disturbs only itself.
    """
    xp = pixels.__array_namespace__()
    grid = min(_GRID, size)
    pooling = np.eye(grid, dtype=np.float32)[np.arange(size) * grid // size]
    pooling /= pooling.sum(axis=0)
    coarse = xp.asarray(pooling.T) @ pixels @ xp.asarray(pooling)
    cells = xp.reshape(xp.astype(coarse, xp.float64), (-1, channels, grid * grid)) * gain
    radius = np.hypot(*np.meshgrid(*[np.linspace(-1, 1, grid)] * 2)).ravel()
    rgb = cells[:, :3, :]
    rim = xp.sum(rgb * xp.asarray((radius > 1) / np.sum(radius > 1)), axis=2, keepdims=True)
    grey = xp.mean(rgb, axis=1, keepdims=True)
    regions = [
        xp.ones_like(grey),
        xp.ones_like(grey) * xp.asarray(np.exp(-6 * radius**2)),
        xp.mean((rgb - rim) ** 2, axis=1, keepdims=True) + 1e-6,
        xp.mean((rgb - grey) ** 2, axis=1, keepdims=True) + 1e-6,
        grey**4 + 1e-8,
    ]
    logs = xp.log(cells + 0.01)
    level = xp.mean(logs, axis=1, keepdims=True)
    shape = xp.concat([logs - level, level], axis=1)
    means = [xp.sum(shape * region, axis=2) / xp.sum(region, axis=2) for region in regions]
    scatter = xp.sqrt(xp.mean((shape - means[0][:, :, None]) ** 2, axis=2) + 1e-12)
    return xp.concat([*means, scatter], axis=1)
