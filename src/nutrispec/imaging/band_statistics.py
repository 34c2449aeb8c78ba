"""A stand-in for a network in a search over bands: kernel ridge regression on a few statistics of each channel."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.method.contract import Estimate, Fit, Task
from nutrispec.numerics.fold_ridge import ridge_on_folds
from nutrispec.numerics.linalg import Landmarks, eigen
from nutrispec.progress import track
from nutrispec.samples.captures import Captures

_SIZE = 64
_DARK = 0.02  # keeps noise in the shadows out of the logarithms
_LANDMARKS, _LEAST_RANK = 256, 40
_FARTHEST = 5.0  # standard deviations
_PENALTIES = np.array([1e-3, 1e-2, 1e-1, 1.0])
_LEAST_CHANCE = 1e-3


def band_statistics(captures: Captures) -> np.ndarray:
    """(rows, 3 + bands, statistics). Each image is read once, and none is kept."""
    return np.stack(
        [_statistics(one.read(_SIZE, captures.bands)) for one in track(captures.captures, "Measuring")]
    )


def _statistics(planes: np.ndarray) -> np.ndarray:
    """Level, ratio to grey and texture: in the middle, and where the colour differs from the border's."""
    rgb = planes[:3]
    border = np.median(np.hstack([rgb[:, 0], rgb[:, -1], rgb[:, :, 0], rgb[:, :, -1]]), axis=1)
    standing_out = np.tanh(((rgb - border[:, None, None]) ** 2).sum(axis=0) / 0.15**2) + 1e-6
    bell = np.exp(-4 * np.linspace(-1, 1, _SIZE) ** 2)
    masks = np.stack([np.outer(bell, bell), standing_out]).reshape(2, -1)
    masks /= masks.sum(axis=1, keepdims=True)
    level = np.log(planes.clip(0) + _DARK)
    ratio = (level - level[:3].mean(axis=0)).reshape(len(planes), -1)
    means = ratio @ masks.T
    changes = [
        np.abs(np.diff(image, axis=axis)).mean(axis=(1, 2))
        for image in (level, level[:, ::4, ::4])
        for axis in (1, 2)
    ]
    area = np.where(np.arange(len(planes)) < 3, np.log(standing_out.mean()), 0)
    return np.column_stack(
        [
            means,
            level.reshape(len(planes), -1) @ masks.T,
            np.sqrt(np.abs(ratio**2 @ masks.T - means**2)),
            *np.quantile(ratio, [0.1, 0.5, 0.9], axis=1),
            np.log(changes[0] + changes[1] + 0.01),
            np.log(changes[2] + changes[3] + 0.01),
            area,
        ]
    )


@dataclass(frozen=True, eq=False)
class _Terms:
    """A constant, the standardised statistics, and a Gaussian kernel's features (Nystroem)."""

    mean: np.ndarray
    scale: np.ndarray
    landmarks: Landmarks
    whitening: np.ndarray

    def __call__(self, x: np.ndarray) -> np.ndarray:
        points = _points(x, self.mean, self.scale)
        kernel = np.exp(-self.landmarks.squared_distances(points) / 2)
        return np.hstack([np.full((len(x), 1), 100.0), points, kernel @ self.whitening])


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


def fit_statistics(task: Task, folds: np.ndarray) -> Fit:
    """`task.x` is from `band_statistics`. Energy and mass are learned as logarithms, and classes as indicators."""
    mean, scale = task.x.mean(axis=0), task.x.std(axis=0) + 1e-4
    some = _points(
        task.x[np.random.default_rng(task.seed).permutation(len(task.x))[:_LANDMARKS]], mean, scale
    )
    landmarks = Landmarks(some)
    sizes, vectors = eigen(np.exp(-landmarks.squared_distances(some) / 2))
    rank = max(len(task.x) // 4, 2 * len(task.classes), _LEAST_RANK)
    terms = _Terms(mean, scale, landmarks, (vectors / np.sqrt(sizes))[:, :rank])
    floors = np.array([5 / t.scale if t.nutrient in ("energy", "mass") else 0 for t in task.targets])
    y = np.where(floors > 0, np.log(np.abs(task.y) + floors + 1e-30), task.y)
    if task.labels is not None:
        y = np.hstack([y, np.eye(len(task.classes))[task.labels]])
    design = terms(task.x)
    weights, held_out = ridge_on_folds(design, y, folds, np.outer(_PENALTIES, np.ones(design.shape[1])))
    model = _KernelRidge(terms, weights, floors)
    return Fit(model, model.decode(held_out))
