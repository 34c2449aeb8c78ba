"""Weighing the members of a blend by their held-out errors."""

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.optimize import nnls

_CAUTION = 400  # over the number of groups: how strongly weight is spread among members
_LEAST_WEIGHT = 1e-3
_FIRST_TRIED = 60
_ROUNDING = 1e-9


def blend_weights(errors: np.ndarray, group_count: int, costly: np.ndarray, most_costly: int) -> np.ndarray:
    """(members, targets) from errors of (members, rows, targets). Each column is positive and sums to 1.

    The weights minimise the blend's squared error plus a penalty that falls on weak members, and that fades as
    groups are added. Of the `costly` members only the heaviest few are kept, and they inherit the others' weight.
    """
    weights = np.column_stack([_stack(errors[:, :, j], group_count) for j in range(errors.shape[2])])
    ranked = np.flatnonzero(costly)[np.argsort(-(weights[costly] ** 2).sum(axis=1), kind="stable")]
    share = weights[ranked].sum(axis=0)
    weights[ranked[most_costly:]] = 0
    weights[ranked] *= share / np.maximum(weights[ranked].sum(axis=0), 0.2 * share + 1e-300)
    weights[weights < _LEAST_WEIGHT * weights.sum(axis=0)] = 0
    return weights / weights.sum(axis=0)


def _stack(errors: np.ndarray, group_count: int) -> np.ndarray:
    products = errors @ errors.T
    products /= np.diag(products).min() + 1e-300
    penalty = _CAUTION / min(group_count, 2000) * np.diag(products) ** 2 + 1e-9
    products += np.diag(penalty)
    # The solver's time grows with the cube of the members. So it gets the best, and then those that would help.
    tried = np.argsort(penalty)[:_FIRST_TRIED]
    for _ in range(len(products)):
        weights = np.zeros(len(products))
        weights[tried] = _least_positive(products[tried][:, tried])
        helpful = products @ weights < 1 - _ROUNDING
        helpful[tried] = False
        if not helpful.any():
            break
        tried = np.flatnonzero(helpful | (weights > 0))
    return weights / weights.sum() + 1e-12


def _least_positive(products: np.ndarray) -> np.ndarray:
    """The w of 0 or more with the least w'Pw / 2 - sum(w), by the dual problem, which has a step for each 0."""
    inverse = lapack.dtrtri(cholesky(products, lower=True), lower=True)[0]
    pushes = nnls(inverse, -inverse.sum(axis=1))[0]
    return np.where(pushes > 0, 0, np.maximum(inverse.T @ (inverse @ (1 + pushes)), 0))
