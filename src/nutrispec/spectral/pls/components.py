"""PLS components from cross-products: Improved Kernel PLS, algorithm 2 (Dayal and MacGregor, 1997).

A fold's cross-products are those of all rows less its own (Engstrom and Jensen, 2025), so one pass over the rows
serves every fold. All folds and targets then take each step together, which no PLS library offers.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from nutrispec.numerics import missing_patterns

_ROUNDING = 1e-15  # of the inputs' sum of squares: a component with less is past their rank
_EXPLAINED = 1e-28  # of the first squared covariance: with less left, the outputs are fitted exactly


class Components(NamedTuple):
    weights: np.ndarray  # (inputs, components), which give scores of unit length
    score_means: np.ndarray
    loadings: np.ndarray  # (components, outputs)
    intercept: np.ndarray

    def first(self, count: int) -> "Components":
        return Components(
            self.weights[:, :count], self.score_means[:count], self.loadings[:count], self.intercept
        )


def fit_folds(x: np.ndarray, y: np.ndarray, folds: list[slice], count: int) -> dict[int, list[Components]]:
    """For each model of `y`, (models, rows, outputs): its fit without each fold, and last its fit on all rows.

    A row has all the outputs of a model, or NaN. Components that the rows cannot fill have weights of 0.
    """
    centre = x.mean(axis=0)
    x = x - centre
    of_all_rows = cache(lambda: _training_grams([x[rows] for rows in folds]))
    fits = {}
    for known, models in missing_patterns(y[:, :, 0].T):
        if known.all():
            grams = of_all_rows().copy()
        elif known.mean() > 0.5:
            grams = of_all_rows() - _training_grams([x[rows][~known[rows]] for rows in folds])
        else:
            grams = _training_grams([x[rows][known[rows]] for rows in folds])
        training = np.tile(known, (len(grams), 1)).astype(float)
        for fold, rows in enumerate(folds):
            training[fold, rows] = 0
        sizes = training.sum(axis=1, keepdims=True)
        means = training @ x / sizes
        for gram, mean, size in zip(grams, means, sizes, strict=True):
            gram -= np.outer(size * mean, mean)

        own = np.nan_to_num(y[models])
        intercepts = (training @ own / sizes).swapaxes(0, 1)
        centred = (own - intercepts[:, :, None]) * training[:, None, :, None]
        weights, loadings = _kernel_pls(grams, np.tensordot(centred, x, axes=(2, 0)), count)
        for j, model in enumerate(models.tolist()):
            fits[model] = [
                Components(weights[k, j].T, weights[k, j] @ (centre + mean), loadings[k, j], intercepts[k, j])
                for k, mean in enumerate(means)
            ]
    return fits


def _training_grams(parts: list[np.ndarray]) -> np.ndarray:
    """X'X without each part, and last of them all."""
    grams = np.zeros((len(parts) + 1, parts[0].shape[1], parts[0].shape[1]))
    for gram, part in zip(grams, parts, strict=False):
        np.matmul(part.T, part, out=gram)
    return np.subtract(grams.sum(axis=0), grams, out=grams)


def _kernel_pls(grams: np.ndarray, moments: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """From X'X, (folds, inputs, inputs), and Y'X, (folds, models, outputs, inputs), which is used up.

    Gives weights, (folds, models, count, inputs), and loadings, (folds, models, count, outputs).
    """
    *fits, outputs, inputs = moments.shape
    weights = np.zeros((*fits, count, inputs))
    x_loadings = np.zeros_like(weights)
    loadings = np.zeros((*fits, count, outputs))
    least_length = _ROUNDING * np.trace(grams, axis1=1, axis2=2)[:, None, None, None]
    least_covariance = _EXPLAINED * _squares(_direction(moments))
    for a in range(count):
        direction = _direction(moments)
        weight = direction - direction @ x_loadings[:, :, :a].mT @ weights[:, :, :a]
        x_loading = weight @ grams[:, None]
        length = weight @ x_loading.mT
        real = (length > least_length * _squares(weight)) & (_squares(direction) > least_covariance)
        scale = np.where(real, length, np.inf) ** -0.5
        weight *= scale
        x_loading *= scale
        loading = weight @ moments.mT
        moments -= loading.mT * x_loading
        weights[:, :, a : a + 1] = weight
        x_loadings[:, :, a : a + 1] = x_loading
        loadings[:, :, a : a + 1] = loading
    return weights, loadings


def _direction(moments: np.ndarray) -> np.ndarray:
    """(..., 1, inputs): along which the inputs covary most with the outputs, as long as that covariance."""
    if moments.shape[-2] == 1:
        return moments
    return np.linalg.eigh(moments @ moments.mT).eigenvectors[..., -1:].mT @ moments


def _squares(rows: np.ndarray) -> np.ndarray:
    return rows @ rows.mT
