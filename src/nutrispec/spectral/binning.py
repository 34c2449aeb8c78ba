"""Means of neighbouring bands, so that a model of a very fine grid stays small."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from nutrispec.method import Task
from nutrispec.numerics import Array
from nutrispec.numerics.namespace import namespace
from nutrispec.parts import Part
from nutrispec.spectral.preprocessing import MOST_OUTPUTS, segments

_MOST_BANDS = 2000  # up to here, a blend of the bands themselves takes under 40 MB


@dataclass(frozen=True, eq=False)
class Binning(Part, name="binning"):
    bands: np.ndarray  # (bins, size): each bin's bands; a short bin repeats its last
    weights: np.ndarray  # (bins, size): each row sums to 1, and is 0 at the repeats

    @classmethod
    def of(cls, axis: np.ndarray, most_bands: int = _MOST_BANDS, bins: int = MOST_OUTPUTS) -> Binning | None:
        """Up to so many bins, and none across a gap. None where the bands are few enough."""
        if len(axis) <= most_bands:
            return None
        parts = segments(axis)
        size = math.ceil(len(axis) / max(bins - len(parts), bins // 2))
        members = [one for part in parts for one in np.array_split(part, math.ceil(len(part) / size))]
        lengths = np.array([[len(one)] for one in members])
        bands = np.stack([np.pad(one, (0, size - len(one)), mode="edge") for one in members])
        return cls(bands, (np.arange(size) < lengths) / lengths)

    def __call__(self, x: Array) -> Array:
        """(rows, bins) from (rows, bands)."""
        xp = namespace(x)
        taken = xp.reshape(xp.take(x, xp.asarray(self.bands.ravel()), axis=1), (-1, *self.bands.shape))
        return xp.sum(taken * xp.asarray(self.weights), axis=2)

    def apply(self, task: Task) -> Task:
        """The task with bins for bands."""
        assert task.axis is not None
        return replace(task, x=self(task.x), axis=self(task.axis[None])[0])
