"""What `wi-hsnn` stores: frozen encoders, and wide networks on their joined embeddings."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nutrispec.imaging.heads import POOLED, Viewer
from nutrispec.imaging.wi_hsnn.network import WideNetwork
from nutrispec.method import Estimate
from nutrispec.numerics import Array
from nutrispec.parts import Part
from nutrispec.samples import Captures


@dataclass(frozen=True, eq=False)
class WideHead(Part, name="wide-head"):
    centre: np.ndarray
    scale: np.ndarray
    classes: WideNetwork | None
    quantities: tuple[WideNetwork, ...]  # one for each target

    def scaled(self, embeddings: Array) -> Array:
        xp = embeddings.__array_namespace__()
        return (embeddings - xp.asarray(self.centre)) / xp.asarray(self.scale)

    def estimate(self, x: Array) -> Estimate:
        """From joined embeddings. The network does not say which rows are hard, so all spreads are 1."""
        xp = x.__array_namespace__()
        features = self.scaled(x)
        value = features[:, :0]
        if self.quantities:
            value = xp.concat([network(features) for network in self.quantities], axis=1)
        logits = None if self.classes is None else self.classes(features)
        return Estimate(value, xp.ones_like(value), logits, features)


@dataclass(frozen=True, eq=False)
class WideModel(Part, name="wide-model"):
    viewers: tuple[Viewer, ...]
    head: WideHead

    uses_bands: ClassVar[bool] = False
    reads_levels: ClassVar[bool] = False

    @property
    def size(self) -> int:
        return self.viewers[0].encoder.size

    def estimate(self, x: Captures) -> Estimate:
        return self.head.estimate(np.hstack([viewer.of_captures(x)[POOLED] for viewer in self.viewers]))

    def estimate_pixels(self, pixels: Array, known: Array | None = None) -> Estimate:
        """From (rows, channels, size, size), from 0 to 1. `export` can trace this."""
        xp = pixels.__array_namespace__()
        embeddings = [viewer.of_pixels(pixels)[POOLED] for viewer in self.viewers]
        return self.head.estimate(xp.concat(embeddings, axis=1))
