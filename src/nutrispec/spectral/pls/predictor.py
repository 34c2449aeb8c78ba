"""A fitted PLS model: one preprocessing and one set of components for each target."""

from dataclasses import dataclass

import numpy as np

from nutrispec.method import Estimate
from nutrispec.numerics import Array
from nutrispec.parts import Part
from nutrispec.spectral.preprocessing import with_snv


@dataclass(frozen=True, eq=False)
class LatentModel(Part, name="pls"):
    weights: np.ndarray  # from `with_snv` to all targets' unit-length scores, side by side
    score_means: np.ndarray
    loadings: np.ndarray  # (components, targets), zero outside each target's own components
    intercept: np.ndarray
    leverage_weight: float

    def estimate(self, x: Array) -> Estimate:
        xp = x.__array_namespace__()
        scores = with_snv(x) @ xp.asarray(self.weights) - xp.asarray(self.score_means)
        leverage = (scores * scores) @ xp.asarray((self.loadings != 0).astype(float))
        value = scores @ xp.asarray(self.loadings) + xp.asarray(self.intercept)
        return Estimate(value, leverage_spread(leverage, self.leverage_weight))


def leverage_spread(leverage: Array, weight: float) -> Array:
    return (1 + weight * leverage) ** 0.5
