"""How unlike the training set a measurement is: residual, leverage and nearest neighbour."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.method.contract import Array
from nutrispec.method.geometry import Landmarks, principal_axes
from nutrispec.parts import Part

_MOST_NEIGHBOURS = 2000


@dataclass(frozen=True, eq=False)
class Novelty(Part, name="novelty"):
    centre: np.ndarray
    axes: np.ndarray  # (features, components)
    whitening: np.ndarray
    neighbours: np.ndarray
    limits: np.ndarray

    @classmethod
    def _of(cls, features: np.ndarray) -> Novelty:
        centre = features.mean(axis=0)
        sizes, axes = principal_axes(features - centre)
        count = max(1, min(20, len(sizes) // 2, len(features) // 4))
        whitening = np.sqrt(len(features)) / sizes[:count]
        some = features[:: -(-len(features) // _MOST_NEIGHBOURS)]
        return cls(
            centre, axes[:, :count], whitening, (some - centre) @ axes[:, :count] * whitening, np.ones(3)
        )

    @classmethod
    def calibrate(cls, features: np.ndarray, folds: np.ndarray) -> tuple[Novelty, np.ndarray]:
        scores = np.empty((len(features), 3))
        for fold in np.unique(folds):
            scores[folds == fold] = cls._of(features[folds != fold]).scores(features[folds == fold])
        limits = np.quantile(scores, 0.98, axis=0) * 1.3 + 1e-12
        whole = cls._of(features)
        return cls(whole.centre, whole.axes, whole.whitening, whole.neighbours, limits), scores / limits

    def scores(self, features: Array) -> Array:
        """(rows, 3): residual, leverage and nearest neighbour, each over its limit."""
        xp = features.__array_namespace__()
        centred = features - xp.asarray(self.centre)
        scores = centred @ xp.asarray(self.axes)
        rest = centred - scores @ xp.asarray(self.axes.T)
        white = scores * xp.asarray(self.whitening)
        nearest = xp.min(Landmarks(self.neighbours).squared_distances(white), axis=1)
        squares = xp.stack([xp.sum(rest * rest, axis=1), xp.sum(white * white, axis=1), nearest], axis=1)
        return xp.sqrt(squares) / xp.asarray(self.limits)
