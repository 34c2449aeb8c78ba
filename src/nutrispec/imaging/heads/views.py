"""What the heads see of a capture: the encoder's outputs, and statistics of any extra bands."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from nutrispec.imaging.channel_statistics import ChannelStatistics
from nutrispec.imaging.encoder import CELL_OUTPUTS, OUTPUTS, Encoder
from nutrispec.imaging.heads.regions import RegionReader
from nutrispec.numerics import Array, even_sample
from nutrispec.parts import Part
from nutrispec.progress import track
from nutrispec.samples import Captures

Views = dict[str, Array]  # (rows, features) by name

POOLED = OUTPUTS[0]
BANDS = "bands"
COLOUR = "colour"  # the same statistics of RGB alone: a control, so bands get no credit for what RGB shows
STATISTICS = (COLOUR, BANDS)
CLASSES = "classes"  # the class head's probabilities, as the quantity heads see them
REGIONS = "regions"  # how much of the photo is like each typical cell
CELLS = "cells"  # (rows, cells, components), so no kernel reads it
KNOWN = "known"  # the logarithm of a quantity that is given with the photo

_REGION_PHOTOS = 600  # enough to learn the typical cells from, in some 400 MB


@dataclass(frozen=True)
class Viewer(Part, name="image-viewer"):
    encoder: Encoder
    outputs: tuple[str, ...]  # of the encoder
    bands: tuple[float, ...] = ()
    gain: float = 1.0  # for RGB that fills only a small part of its range, as 12 bits in a 16-bit file do
    statistics: ChannelStatistics = field(default_factory=ChannelStatistics)
    regions: RegionReader | None = None

    def of_captures(self, captures: Captures) -> Views:
        """One capture at a time, through this machine's cache of embeddings."""
        encode = self.encoder.encode if self.regions is None else self.encoder.encode_cells
        rows: list[Views] = [{}] * len(captures)
        # In an order of its own, each of several processes finds the others' work in the cache.
        for row in track(np.random.default_rng().permutation(len(rows)), "Encoding images", len(rows)):
            pixels = captures.captures[row].read(self.encoder.size, self.bands)[None]
            encoded = encode(self._rgb(pixels)[0])
            rows[row] = self._views({name: output[None] for name, output in encoded.items()}, pixels)
        return {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}

    def of_pixels(self, pixels: Array) -> Views:
        names = OUTPUTS if self.regions is None else CELL_OUTPUTS
        graph = self.encoder.graph() if self.regions is None else self.encoder.cell_graph()
        return self._views(dict(zip(names, graph(self._rgb(pixels)), strict=True)), pixels)

    def with_regions(self, captures: Captures, seed: int) -> Viewer:
        """This viewer, with a reader of regions that is learned from some of these photos."""
        some = captures.captures[even_sample(len(captures), _REGION_PHOTOS)]
        encoded = [
            self.encoder.encode_cells(self._rgb(capture.read(self.encoder.size, ())[None])[0])
            for capture in track(some, "Encoding images")
        ]
        return replace(self, regions=RegionReader.of(encoded, seed))

    def _rgb(self, pixels: Array) -> Array:
        return pixels.__array_namespace__().clip(pixels[:, :3, :, :] * self.gain, 0.0, 1.0)

    def _views(self, encoded: Views, pixels: Array) -> Views:
        xp = pixels.__array_namespace__()
        views = {name: xp.astype(encoded[name], xp.float64) for name in self.outputs}
        if self.regions is not None:
            histogram, views[CELLS] = self.regions(encoded)
            views[REGIONS] = xp.astype(histogram, xp.float64)
        if self.bands:
            views[COLOUR] = self._statistics(pixels[:, :3, :, :])
            views[BANDS] = self._statistics(pixels)
        return views

    def _statistics(self, pixels: Array) -> Array:
        found = self.statistics(pixels, self.gain)
        return pixels.__array_namespace__().reshape(found, (-1, found.shape[1] * found.shape[2]))
