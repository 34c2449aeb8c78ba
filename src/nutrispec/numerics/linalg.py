"""Array arithmetic that methods and guards share."""

from typing import Any

import numpy as np

from nutrispec.numerics.namespace import namespace

Array = Any  # a NumPy array, or an array being traced for export

_RANK_CUT = 1e-13  # of the largest eigenvalue: float64 leaves smaller ones only a few digits


def eigen(symmetric: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues, largest first, and their vectors, without those lost in rounding."""
    values, vectors = np.linalg.eigh(symmetric)
    kept = np.flatnonzero(values > max(values[-1] * _RANK_CUT, 1e-280))[::-1]
    return values[kept], vectors[:, kept]


def principal_axes(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Singular values, largest first, and right singular vectors, through the smaller Gram matrix."""
    wide = centred.shape[0] < centred.shape[1]
    squares, vectors = eigen(centred @ centred.T if wide else centred.T @ centred)
    sizes = np.sqrt(squares)
    return sizes, centred.T @ vectors / sizes if wide else vectors


class Landmarks:
    """Stored points, (..., points, coordinates), laid out so that distances to them take one product."""

    def __init__(self, points: np.ndarray) -> None:
        lengths = (points * points).sum(axis=-1, keepdims=True)
        terms = np.concatenate([-2 * points, lengths, np.ones_like(lengths)], axis=-1)
        self._terms = np.ascontiguousarray(np.swapaxes(terms, -1, -2))

    def squared_distances(self, points: Array) -> Array:
        """(..., points, landmarks)."""
        xp = namespace(points)
        lengths = row_products(points, points)[..., None]
        return xp.abs(xp.concat([points, xp.ones_like(lengths), lengths], axis=-1) @ xp.asarray(self._terms))


def unit_rows(rows: Array) -> Array:
    """Rows of length 1. A row of zeros stays so."""
    xp = namespace(rows)
    return rows / xp.sqrt(xp.sum(rows * rows, axis=1, keepdims=True) + 1e-30)


def row_products(one: Array, other: Array) -> Array:
    """(rows,): the dot product of each row with its counterpart."""
    if isinstance(one, np.ndarray):
        return np.vecdot(one, other)  # a third of the time of a sum, for one row
    return namespace(one).sum(one * other, axis=-1)


def softmax(logits: Array) -> Array:
    xp = namespace(logits)
    odds = xp.exp(logits - xp.max(logits, axis=1, keepdims=True))
    return odds / xp.sum(odds, axis=1, keepdims=True)


def separable_filter(planes: Array, matrix: np.ndarray) -> Array:
    """One linear filter, (outputs, side), down the columns and along the rows of (..., side, side)."""
    xp = namespace(planes)
    return xp.asarray(matrix) @ planes @ xp.asarray(matrix.T)
