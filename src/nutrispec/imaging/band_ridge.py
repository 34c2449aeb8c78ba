"""A stand-in for a network in a search over bands: kernel ridge regression on a few statistics of each channel."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.imaging.channel_statistics import ChannelStatistics
from nutrispec.method import Estimate, Fit, Task
from nutrispec.numerics import Landmarks, cross_validated_ridge, nystrom, random_sample
from nutrispec.nutrition import FLOOR_KCAL
from nutrispec.progress import track
from nutrispec.samples import Captures

_SIZE = 64  # pixels; the size at which `cnn` sees an image
_STATISTICS = ChannelStatistics()
_QUANTILES = (0.1, 0.5, 0.9)  # of a channel against grey; they see small parts that a mean hides
_STANDING_OUT = 0.09  # of white: a colour this far from the rim is food, and not noise or a shadow
_TEXTURE_STEPS = (1, 4)  # pixels: fine and coarse texture
_LEAST_TEXTURE = 0.01  # keeps the logarithm for a flat channel finite
_LANDMARKS = 256  # a search fits hundreds of models, and each takes the cube of this
_ROWS_PER_FEATURE = 4  # of the kernel; more features than that cost time and are shrunk away
_LEAST_RANK = 40  # but small tables need some curvature too
_FARTHEST = 5.0  # standard deviations, so that one odd image cannot steer the fit
_PENALTIES = np.array([1e-3, 1e-2, 1e-1, 1.0])  # for features with a total variance of about 1
_CONSTANT = 100.0  # so large that the penalty leaves the intercept alone
_LEAST_CHANCE = 1e-3  # least squares can give a class a negative probability


def measure_channels(captures: Captures) -> np.ndarray:
    """(rows, 3 + bands, statistics). Each image is read once, and none is kept."""
    images = (one.read(_SIZE, captures.bands).clip(0) for one in track(captures.captures, "Measuring"))
    return np.stack([_measure(planes) for planes in images])


def _measure(planes: np.ndarray) -> np.ndarray:
    """The heads' statistics, and what the heads get from their encoder: histogram, texture and the food's area.

    The level is that of RGB alone, so that no band's figures depend on which others are candidates.
    """
    found = _STATISTICS(planes[None], level_channels=3)[0].T
    relative = found[:-1]
    absolute = (relative + found[-1])[:, 1:3]  # in the middle, and against the rim
    logs = np.log(planes + _STATISTICS.dark)
    quantiles = np.quantile(logs - logs[:3].mean(axis=0), _QUANTILES, axis=(1, 2))
    textures = [
        sum(np.abs(np.diff(logs[:, ::step, ::step], axis=axis)).mean(axis=(1, 2)) for axis in (1, 2))
        for step in _TEXTURE_STEPS
    ]
    area = np.log(np.tanh(_STATISTICS.against_rim(planes[None]) / _STANDING_OUT**2).mean())
    is_rgb = np.arange(len(planes)) < 3
    return np.column_stack(
        [relative, absolute, *quantiles, *np.log(np.add(textures, _LEAST_TEXTURE)), area * is_rgb]
    )


@dataclass(frozen=True, eq=False)
class _Terms:
    """A constant, the standardised statistics, and a Gaussian kernel's features (Nystrom)."""

    mean: np.ndarray
    scale: np.ndarray
    landmarks: Landmarks
    projection: np.ndarray

    def __call__(self, x: np.ndarray) -> np.ndarray:
        points = _points(x, self.mean, self.scale)
        features = _gaussian(self.landmarks, points) @ self.projection
        return np.hstack([np.full((len(x), 1), _CONSTANT), points, features])


def _gaussian(landmarks: Landmarks, points: np.ndarray) -> np.ndarray:
    return np.exp(-landmarks.squared_distances(points) / 2)


def _points(x: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return ((x - mean) / scale).clip(-_FARTHEST, _FARTHEST).reshape(len(x), -1) / np.sqrt(mean.size)


@dataclass(frozen=True, eq=False)
class _KernelRidge:
    terms: _Terms
    weights: np.ndarray
    floors: np.ndarray  # for each target: it is learned as log(value + floor)

    def estimate(self, x: np.ndarray) -> Estimate:
        return self.decode(self.terms(x) @ self.weights)

    def decode(self, outputs: np.ndarray) -> Estimate:
        value, chances = np.hsplit(outputs, [len(self.floors)])
        value = np.where(self.floors > 0, np.exp(value.clip(max=30)) - self.floors, value)
        return Estimate(
            value, np.ones_like(value), np.log(chances.clip(_LEAST_CHANCE)) if chances.size else None
        )


def fit_band_ridge(task: Task, folds: list[np.ndarray]) -> Fit:
    """`task.x` is from `measure_channels`, and `folds` from `group_blocks`.

    Energy and mass are learned as logarithms, and classes as indicators.
    """
    mean = task.x.mean(axis=0)
    scale = task.x.std(axis=0) + 1e-4
    chosen = _points(task.x[random_sample(len(task.x), _LANDMARKS, task.seed)], mean, scale)
    landmarks = Landmarks(chosen)
    rank = max(len(task.x) // _ROWS_PER_FEATURE, 2 * len(task.classes), _LEAST_RANK)
    terms = _Terms(mean, scale, landmarks, nystrom(_gaussian(landmarks, chosen)).projection[:, :rank])
    floors = np.array([FLOOR_KCAL / t.scale if t.nutrient in ("energy", "mass") else 0 for t in task.targets])
    y = np.where(floors > 0, np.log(np.abs(task.y) + floors + 1e-30), task.y)
    if task.labels is not None:
        y = np.hstack([y, np.eye(len(task.classes))[task.labels]])
    design = terms(task.x)
    penalties = np.outer(_PENALTIES, np.ones(design.shape[1]))
    weights, held_out = cross_validated_ridge(design, y, folds, penalties)
    model = _KernelRidge(terms, weights, floors)
    return Fit(model, model.decode(held_out))
