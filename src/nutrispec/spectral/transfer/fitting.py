"""Learning a transfer from a few samples.

The map only brings the new scans near the old instrument's. Most of the gain comes from the correction: a
Bayesian linear model of the old model's errors, whose prior is that there are none beyond a bias.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from nutrispec.method import Predictor, Task
from nutrispec.numerics import group_means, missing_patterns, principal_axes
from nutrispec.spectral.preprocessing import View, with_snv
from nutrispec.spectral.transfer.predictor import Standardisation, Transferred

_NODES = 4  # cubic interpolation
_MOST_RANK = 30
_SHRINKAGE = 4.0  # the prior of no change is worth about this many samples
_VIEWS = {  # and the number of stretches of the axis in which each is also tried alone
    View(False): 0,
    View(False, 1, 0.04): 0,
    View(True): 6,
    View(True, 1, 0.04): 6,
    View(True, 2, 0.04): 0,
}
# Prior variances of the errors that the slope and a view explain, over the variance of the noise.
_SLOPE_PRIORS = np.array([0, 0.3, 3, 30])[:, None]
_VIEW_PRIORS = np.array([0, 1, 4, 16, 64, 256])[:, None]


def resampling(new_axis: np.ndarray, old_axis: np.ndarray) -> Standardisation:
    """Lagrange interpolation. Past the ends of the new axis, its end values stand in."""
    nearest = np.rint(np.interp(old_axis, new_axis, np.arange(len(new_axis)))).astype(np.int64)
    if np.array_equal(new_axis[nearest], old_axis):
        return Standardisation(nearest[None], np.ones((1, len(old_axis))), np.zeros(len(old_axis)))
    wanted, count = old_axis.clip(new_axis[0], new_axis[-1]), min(_NODES, len(new_axis))
    neighbours = (np.searchsorted(new_axis, wanted) - count // 2).clip(0, len(new_axis) - count) + np.c_[
        :count
    ]
    nodes, weights = new_axis[neighbours], np.empty(neighbours.shape)
    for i, node in enumerate(nodes):
        others = np.delete(nodes, i, axis=0)
        weights[i] = ((wanted - others) / (node - others)).prod(axis=0)
    return Standardisation(neighbours.astype(np.int64), weights, np.zeros(len(old_axis)))


def centred(plain: Standardisation, x: np.ndarray, centre: np.ndarray) -> Standardisation:
    """With the offset that puts the mean of `x` on `centre`."""
    return replace(plain, offset=plain.offset + centre - plain(x).mean(axis=0))


def paired(plain: Standardisation, new: np.ndarray, old: np.ndarray) -> Standardisation:
    """Direct standardisation from the same samples on both instruments, shrunk toward no change."""
    deviations, differences = new - new.mean(axis=0), old - plain(new)
    sizes, axes = (part[..., :_MOST_RANK] for part in principal_axes(deviations))
    changes = (
        (deviations @ axes).T
        @ differences
        / (sizes**2 + _SHRINKAGE * (deviations**2).sum() / len(new))[:, None]
    )
    return centred(replace(plain, axes=axes, changes=changes) if len(sizes) else plain, new, old.mean(axis=0))


def fit_correction(
    old: Predictor, maps: Sequence[Standardisation], views: list[tuple[slice, np.ndarray]], task: Task
) -> Transferred:
    """With the one of `maps` that makes `task.y` likeliest. A target with no values is left as it is."""
    base, count = with_snv(task.x), task.y.shape[1]
    values = np.stack([old.estimate(one(task.x)).value for one in maps])
    evidence, weights = np.zeros(len(maps)), np.zeros((len(maps), base.shape[1], count))
    slope, intercept, middle, leverage = np.zeros((4, len(maps), count))
    for known, columns in missing_patterns(task.y):
        if not known.any():
            continue
        # Replicates share their error, and would pass for a measurement without noise.
        groups = task.groups[known]
        x = group_means(base[known], groups)
        bases = [_basis(x - x.mean(axis=0), *view) for view in views]
        for j in columns:
            for m, value in enumerate(values[:, known, j]):
                given, truth = group_means(value, groups), group_means(task.y[known, j], groups)
                errors, middle[m, j] = truth - given, given.mean()
                away = given - middle[m, j]
                leverage[m, j] = 1 / (away @ away + errors.var() + 1e-30)
                fit, slope[m, j], weights[m, :, j] = _average(bases, away, errors - errors.mean())
                intercept[m, j] = (
                    errors.mean() - slope[m, j] * middle[m, j] - x.mean(axis=0) @ weights[m, :, j]
                )
                evidence[m] += fit
    m = int(np.argmax(evidence))
    return Transferred(old, maps[m], 1 + slope[m], weights[m], intercept[m], middle[m], leverage[m])


def correction_views(axis: np.ndarray) -> list[tuple[slice, np.ndarray]]:
    """For each view and stretch: its half of `with_snv`, and its filter."""
    views = []
    for view, stretches in _VIEWS.items():
        whole = view.matrix(axis)
        parts = np.array_split(whole, stretches, axis=1) if 0 < stretches < len(whole.T) else []
        views += [(view.half(len(axis)), np.ascontiguousarray(matrix)) for matrix in (whole, *parts)]
    return views


def _basis(x: np.ndarray, half: slice, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A view's unit-length scores, their variances, and the map from `x` to those scores."""
    sizes, axes = (part[..., : len(x) - 1] for part in principal_axes(x[:, half] @ matrix))
    projection = np.zeros((x.shape[1], len(sizes)))
    projection[half] = matrix @ axes / sizes
    return x @ projection, len(x) * sizes**2 / (sizes @ sizes), projection


def _average(
    bases: list[tuple[np.ndarray, np.ndarray, np.ndarray]], away: np.ndarray, errors: np.ndarray
) -> tuple[float, float, np.ndarray]:
    """The log evidence, the slope and the weights, averaged over all priors by marginal likelihood."""
    pair, priors = np.stack([errors, away]), _SLOPE_PRIORS / (away.var() + 1e-30)
    likelihoods, slopes, coefficients = [], [], []
    for scores, variances, _ in bases:
        explained = 1 - 1 / (1 + _VIEW_PRIORS * variances)  # (view priors, components)
        projected = pair @ scores
        (ee, ea), (_, aa) = (pair @ pair.T)[..., None] - (projected[:, None] * projected) @ explained.T
        slope = priors * ea / (1 + priors * aa)  # (slope priors, view priors)
        volume = np.log1p(priors * aa) - np.log1p(-explained).sum(axis=1)
        likelihoods.append(-(volume + (len(errors) - 1) * np.log(np.maximum(ee - slope * ea, 1e-300))) / 2)
        slopes.append(slope)
        coefficients.append(explained * (projected[0] - slope[..., None] * projected[1]))
    evidence = logsumexp(likelihoods)
    chances = np.exp(np.array(likelihoods) - evidence)
    weights = [
        projection @ np.tensordot(chance, own)
        for (*_, projection), chance, own in zip(bases, chances, coefficients, strict=True)
    ]
    return float(evidence), float((chances * slopes).sum()), np.sum(weights, axis=0)
