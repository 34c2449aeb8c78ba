"""What a few LEDs would read from a spectrum, and a model of such readings that fits in a millisecond."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.method import Estimate, Fit, Task
from nutrispec.numerics import cross_validated_ridge, even_sample, principal_axes
from nutrispec.samples import band_spacing

_MOST_CANDIDATES = 80  # each step of the search fits one model for each
_MOST_WAVELENGTHS = (
    4 * _MOST_CANDIDATES
)  # single wavelengths overlap less than LEDs, so more are worth trying
_CURVED = 8  # components that enter as products too; the products grow as the square of this
_FARTHEST = 4.0  # standard deviations; a product does not follow a scan past this
_PENALTIES = np.array([1e-3, 1e-2, 1e-1, 1.0, 1e4])  # on the products, per row; the last gives a plain line
_LINEAR_PENALTY = 1e-6  # only keeps the equations solvable


def candidate_centres(axis: np.ndarray, bandwidth: float) -> np.ndarray:
    """Round wavelengths, about three to a bandwidth. With no bandwidth, the measured ones."""
    if not bandwidth:
        return axis[even_sample(len(axis), _MOST_WAVELENGTHS)]
    step = max(bandwidth / 3, np.ptp(axis) / _MOST_CANDIDATES, float(np.median(np.diff(axis))))
    step = 5 * round(step / 5) or round(step) or step
    centres = np.arange(np.ceil(axis[0] / step), np.floor(axis[-1] / step) + 1) * step
    return centres[is_measured(centres, axis, bandwidth)]


def is_measured(centres: np.ndarray, axis: np.ndarray, bandwidth: float) -> np.ndarray:
    """Whether each LED's centre and half-power points lie on the axis, and not in a gap."""
    points = centres[:, None] + bandwidth * np.array([-0.5, 0, 0.5])
    nearest = np.rint(np.interp(points, axis, np.arange(len(axis)))).astype(int)
    return (np.abs(axis[nearest] - points) <= band_spacing(axis)[nearest]).all(axis=1)


@dataclass(frozen=True)
class Leds:
    """Gaussian LEDs before one detector."""

    bandwidth: float = 30.0  # nm, the full width at half power; usual in the near infrared
    noise: float = 1e-4  # relative standard deviation of a reading; without it, overlapping LEDs do too well

    def read(
        self, x: np.ndarray, axis: np.ndarray, signal: str, centres: np.ndarray, seed: list[int]
    ) -> np.ndarray:
        """(rows, LEDs), in the signal kind of `x`. A detector adds up light, not absorbance."""
        distance = ((axis[:, None] - centres) / max(self.bandwidth, 1e-6)) ** 2
        weights = 16.0 ** (distance.min(axis=0) - distance) * band_spacing(axis)[:, None]
        weights /= weights.sum(axis=0)
        gain = np.exp(np.random.default_rng(seed).normal(0, self.noise, (len(x), len(centres))))
        if signal == "absorbance":
            return -np.log10(10.0 ** -x.clip(-100, 100) @ weights * gain)
        return x @ weights * gain


@dataclass(frozen=True, eq=False)
class _Quadratic:
    centre: np.ndarray
    whitening: np.ndarray
    weights: np.ndarray

    def estimate(self, x: np.ndarray) -> Estimate:
        value = _terms((x - self.centre) @ self.whitening) @ self.weights
        return Estimate(value, np.ones_like(value))


def _terms(scores: np.ndarray) -> np.ndarray:
    near = scores[:, :_CURVED].clip(-_FARTHEST, _FARTHEST)
    first, second = np.triu_indices(near.shape[1])
    return np.hstack([np.ones((len(scores), 1)), scores, near[:, first] * near[:, second]])


def fit_quadratic(task: Task, folds: list[np.ndarray]) -> Fit:
    """Ridge regression on the whitened readings and their products, with the penalty chosen on `folds`.

    Those are as `group_blocks` gives them.
    """
    centre = task.x.mean(axis=0)
    sizes, axes = principal_axes(task.x - centre)
    whitening = axes * np.sqrt(len(task.x)) / sizes
    terms = _terms((task.x - centre) @ whitening)
    is_product = np.arange(terms.shape[1]) > len(sizes)
    penalties = np.where(is_product, _PENALTIES[:, None] * len(terms), _LINEAR_PENALTY)
    weights, held_out = cross_validated_ridge(terms, task.y, folds, penalties)
    return Fit(_Quadratic(centre, whitening, weights), Estimate(held_out, np.ones_like(held_out)))
