"""The input of the paper's line-up: principal components of three views, partly whitened.

Neighbouring bands are so alike that gradient descent would learn only the first few components of a raw
spectrum. Whitening lifts the weak ones, down to a floor, below which they are mostly noise.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.numerics import Array, even_sample, marginal_deviance, principal_axes
from nutrispec.numerics.namespace import namespace
from nutrispec.parts import Part
from nutrispec.spectral.preprocessing import View, with_snv

TOTAL_VARIANCE = 10.0  # of the training rows' scores; the networks' learning rate suits inputs of this size
_VIEWS = (View(snv=False), View(snv=True), View(snv=True, derivative=1, width=0.04))
_COMPONENTS = 96  # later ones lie under the floor
_FLOORS = np.geomspace(1e-6, 0.3, 34)  # those tried, as shares of the first singular value
_FLOOR_FACTOR = 90.0  # times the floor that suits ridge regression, since a network overfits sooner
_MOST_ROWS = 1500  # an even sample of this many rows is enough for the components
_LARGEST_SCORE = 1e6  # keeps a wild scan finite in float32


@dataclass(frozen=True, eq=False)
class Whitening(Part, name="whitening"):
    centre: np.ndarray  # (2 * bands,), the mean of `with_snv`
    projection: np.ndarray  # (2 * bands, components)
    total_variance: float
    largest_score: float

    def scores(self, x: Array) -> Array:
        xp = namespace(x)
        scores = (with_snv(x) - xp.asarray(self.centre)) @ xp.asarray(self.projection)
        return xp.clip(scores, -self.largest_score, self.largest_score)

    def distance(self, scores: Array) -> Array:
        """How far each row is from the centre of the training rows, whose root mean square is 1."""
        xp = namespace(scores)
        return xp.sqrt(xp.sum(scores * scores, axis=1) / self.total_variance)


def fit_whitening(x: np.ndarray, z: np.ndarray, axis: np.ndarray | None) -> tuple[Whitening, np.ndarray]:
    """The whitening for spectra `x` with z-scored targets `z`, and its loadings: (components, views, bands).

    Components that the data cannot fill are zero, so that every subset of a table gives the same shapes.
    """
    bands = x.shape[1]
    rows = even_sample(len(x), _MOST_ROWS)
    z = z[rows]
    both = with_snv(x[rows])
    centre = both.mean(axis=0)
    both = both - centre
    axis = np.arange(bands, dtype=float) if axis is None else axis
    matrices = [view.lift(view.matrix(axis)) for view in _VIEWS]
    filters = np.hstack([matrix / (np.linalg.norm(both @ matrix) or 1) for matrix in matrices])
    features = both @ filters

    count = min(_COMPONENTS, bands)
    sizes, axes = (part[..., :count] for part in principal_axes(features))
    loadings = np.zeros((features.shape[1], count))
    gains = np.zeros(count)
    if len(sizes):
        lifted = 1 / np.hypot(sizes, _FLOOR_FACTOR * _likeliest_floor(sizes, features @ axes / sizes, z))
        loadings[:, : len(sizes)] = axes
        gains[: len(sizes)] = lifted * np.sqrt(TOTAL_VARIANCE * len(z)) / np.linalg.norm(lifted * sizes)
    whitening = Whitening(centre, filters @ loadings * gains, TOTAL_VARIANCE, _LARGEST_SCORE)
    return whitening, loadings.T.reshape(count, len(_VIEWS), -1)


def z_scores(y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The z-scored targets, their mean and their standard deviation. Missing values stay missing."""
    mean = np.nanmean(y, axis=0)
    deviation = np.nanstd(y, axis=0)
    deviation = np.where(deviation > 0, deviation, 1.0)
    return (y - mean) / deviation, mean, deviation


def _likeliest_floor(sizes: np.ndarray, vectors: np.ndarray, z: np.ndarray) -> float:
    """The singular value at which ridge regression's marginal likelihood puts signal equal to noise."""
    z = np.nan_to_num(z)
    z = z - z.mean(axis=0)
    explained = (vectors.T @ z) ** 2
    rest = np.maximum((z**2).sum(axis=0) - explained.sum(axis=0), 1e-12)
    floors = sizes[0] * _FLOORS
    deviance = marginal_deviance(sizes**2, explained, rest, floors**2, len(z))
    return float(floors[np.argmin(deviance.sum(axis=1))])
