"""What a transferred model stores: the old model, a map onto its instrument, and a correction of its answers."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nutrispec.method import Estimate, Predictor
from nutrispec.numerics import Array
from nutrispec.parts import Part
from nutrispec.spectral.preprocessing import with_snv


@dataclass(frozen=True, eq=False)
class Standardisation(Part, name="standardisation"):
    """From the new instrument's scans to the old one's: resampling, an offset, and a term of low rank."""

    neighbours: np.ndarray  # (nodes, old bands): the new bands that each old one is read from
    weights: np.ndarray  # of those
    offset: np.ndarray
    axes: np.ndarray | None = None  # (new bands, rank)
    changes: np.ndarray | None = None  # (rank, old bands)

    def __call__(self, x: Array) -> Array:
        xp = x.__array_namespace__()
        mapped = xp.asarray(self.offset)
        for bands, weights in zip(self.neighbours, self.weights, strict=True):
            mapped = mapped + xp.take(x, xp.asarray(bands), axis=1) * xp.asarray(weights)
        return mapped if self.axes is None else mapped + x @ xp.asarray(self.axes) @ xp.asarray(self.changes)


@dataclass(frozen=True, eq=False)
class Transferred(Part, name="transferred"):
    old: Predictor
    standardisation: Standardisation
    slope: (
        np.ndarray
    )  # for each target: the new value is slope x old value + with_snv(x) @ weights + intercept
    weights: np.ndarray
    intercept: np.ndarray
    middle: np.ndarray  # the mean of the transfer samples' old values
    leverage: np.ndarray  # 1 over their sum of squares about it: the correction is less sure away from them

    def estimate(self, x: Array) -> Estimate:
        xp = x.__array_namespace__()
        old = self.old.estimate(self.standardisation(x))
        value = old.value * xp.asarray(self.slope) + with_snv(x) @ xp.asarray(self.weights)
        away = old.value - xp.asarray(self.middle)
        spread = old.spread * xp.sqrt(1 + away * away * xp.asarray(self.leverage))
        return replace(old, value=value + xp.asarray(self.intercept), spread=spread)
