"""Captures: an RGB image, and any single-band images of the same view."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from nutrispec.samples.base import Samples


class Capture(Protocol):
    @property
    def key(self) -> str:
        """A hash of the content, for caches and for finding duplicates."""

    def read(self, size: int | None, bands: tuple[float, ...]) -> np.ndarray:
        """R, G, B and then `bands`: float32 from 0 to 1, (3 + bands, size, size), or full size for None."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Captures(Samples):
    captures: np.ndarray  # one Capture a row
    bands: tuple[float, ...] = ()  # nm, the extra channels in use

    def pixels(self, size: int) -> np.ndarray:
        """(rows, 3 + bands, size, size)."""
        return np.stack([capture.read(size, self.bands) for capture in self.captures])

    def fingerprints(self) -> list[Any]:
        return [capture.key for capture in self.captures]
