"""PLS components from cross-products: Improved Kernel PLS, algorithm 2 (Dayal and MacGregor, 1997).

A fold's cross-products are those of all rows less its own (Engstrom and Jensen, 2025), so one pass over the rows
serves every fold. All folds, views and targets then take each step together, which no PLS library offers.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nutrispec.numerics import near_patterns, row_blocks
from nutrispec.spectral.pls.factors import Factors, each_times

_ROUNDING = 1e-15  # of the inputs' sum of squares: a component with less is past their rank
_EXPLAINED = 1e-28  # of the first squared covariance: with less left, the outputs are fitted exactly
_MOST_HOLES = 32  # models that lack so few of each other's rows share their cross-products
_BLOCK_MODELS = 4  # bounds the memory that the steps go through


class Components(NamedTuple):
    weights: np.ndarray  # (inputs, components), which give scores of unit length
    score_means: np.ndarray
    loadings: np.ndarray  # (components, outputs)
    intercept: np.ndarray

    def first(self, count: int) -> "Components":
        return Components(
            self.weights[:, :count], self.score_means[:count], self.loadings[:count], self.intercept
        )


class FoldFits(NamedTuple):
    """One model on one view."""

    view: int
    model: int
    without: list[Components]  # each fold; their inputs are the terms of the shared factor
    whole: Components  # on all rows; its inputs are the view's own


def fit_folds(factors: Factors, y: np.ndarray, folds: list[slice], count: int) -> Iterator[FoldFits]:
    """Each model of `y`, (models, rows, outputs), on each view. The views' columns must be about centred.

    A row has all the outputs of a model, or NaN. Components that the rows cannot fill have weights of 0.
    """
    x = factors.rows
    for shared, alike in near_patterns(y[:, :, 0].T, _MOST_HOLES):
        grams = _training_grams([x[rows][shared[rows]] for rows in folds])
        pool = np.tile(shared, (len(grams), 1, 1))
        for fold, rows in enumerate(folds):
            pool[fold, 0, rows] = False
        for block in row_blocks(len(alike), _BLOCK_MODELS):
            models = alike[block]
            training = pool & np.isfinite(y[models, :, 0])  # (folds, models, rows)
            shares = training / training.sum(axis=2, keepdims=True)
            means = np.tensordot(shares, x, 1)
            own = np.nan_to_num(y[models])
            intercepts = shares[:, :, None] @ own
            centred = (own - intercepts) * training[..., None]
            moments = factors.to_inputs(np.stack([np.tensordot(centred, x, axes=(2, 0))] * factors.views))
            products = _CrossProducts.of(grams, x, means, training, pool)
            weights, on_terms, loadings = _kernel_pls(products, factors, moments, count)
            score_means = (on_terms @ means[..., None])[..., 0]
            for v, j in np.ndindex(factors.views, len(models)):
                parts = on_terms[v, :, j].mT, score_means[v, :, j], loadings[v, :, j], intercepts[:, j, 0]
                *without, whole = map(Components, *parts)
                yield FoldFits(v, int(models[j]), without, whole._replace(weights=weights[v, -1, j].T.copy()))


def _training_grams(parts: list[np.ndarray]) -> np.ndarray:
    """X'X without each part, and last of them all."""
    grams = np.zeros((len(parts) + 1, parts[0].shape[1], parts[0].shape[1]))
    for gram, part in zip(grams, parts, strict=False):
        np.matmul(part.T, part, out=gram)
    return np.subtract(grams.sum(axis=0), grams, out=grams)


class _CrossProducts(NamedTuple):
    """The centred X'X of each fold and model: the fold's, less the model's own mean and the few rows that it lacks."""

    grams: np.ndarray  # (folds, terms, terms)
    surplus: np.ndarray  # (folds, models, rows, terms): whose X'X is taken off

    @classmethod
    def of(
        cls, grams: np.ndarray, x: np.ndarray, means: np.ndarray, training: np.ndarray, pool: np.ndarray
    ) -> "_CrossProducts":
        """`pool` marks the rows of each fold's X'X, and `training` those that each model has."""
        lacking = pool & ~training
        holes = np.argsort(~lacking[-1], axis=1, kind="stable")[:, : lacking[-1].sum(axis=1).max()]
        rows = x[holes] * np.take_along_axis(lacking, holes[None], axis=2)[..., None]
        centres = means * np.sqrt(training.sum(axis=2, keepdims=True))
        return cls(grams, np.concatenate([centres[:, :, None], rows], axis=2))

    def times(self, vectors: np.ndarray) -> np.ndarray:
        """For (views, folds, models, 1, terms)."""
        by_fold = vectors[..., 0, :].transpose(1, 2, 0, 3)
        products = each_times(self.grams.mT, by_fold) - by_fold @ self.surplus.mT @ self.surplus
        return products.transpose(2, 0, 1, 3)[..., None, :]


def _kernel_pls(
    products: _CrossProducts, factors: Factors, moments: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From Y'X, (views, folds, models, outputs, inputs), which is used up.

    Gives the weights on the inputs, those on the terms, and the loadings: each (views, folds, models, count, ...).
    """
    *fits, outputs, inputs = moments.shape
    weights = np.empty((*fits, count, inputs))
    on_terms = np.empty((*fits, count, factors.rows.shape[1]))
    x_loadings = np.empty_like(weights)
    loadings = np.empty((*fits, count, outputs))
    totals = np.trace(products.grams, axis1=1, axis2=2)[:, None, None, None]
    least_covariance = _EXPLAINED * _squares(_direction(moments))
    largest = np.zeros_like(least_covariance)  # of the view's sums of squares along a direction
    for a in range(count):
        direction = _direction(moments)
        weight = direction - direction @ x_loadings[..., :a, :].mT @ weights[..., :a, :]
        terms = factors.to_terms(weight)
        pulled = products.times(terms)
        length, size = terms @ pulled.mT, _squares(weight)
        largest = np.maximum(largest, length / (size + 1e-300))
        real = length > _ROUNDING * np.maximum(totals * _squares(terms), largest * size)
        scale = np.where(real & (_squares(direction) > least_covariance), length, np.inf) ** -0.5
        step = np.s_[..., a : a + 1, :]
        weight = np.multiply(weight, scale, out=weights[step])
        np.multiply(terms, scale, out=on_terms[step])
        x_loading = np.multiply(factors.to_inputs(pulled), scale, out=x_loadings[step])
        loadings[step] = weight @ moments.mT
        moments -= loadings[step].mT * x_loading
    return weights, on_terms, loadings


def _direction(moments: np.ndarray) -> np.ndarray:
    """(..., 1, inputs): along which the inputs covary most with the outputs, as long as that covariance."""
    if moments.shape[-2] == 1:
        return moments
    return np.linalg.eigh(moments @ moments.mT).eigenvectors[..., -1:].mT @ moments


def _squares(rows: np.ndarray) -> np.ndarray:
    return rows @ rows.mT
