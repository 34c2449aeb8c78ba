"""Linear algebra that methods and guards share."""

import numpy as np

from nutrispec.method.contract import Array

_RANK_CUT = 1e-13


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


def squared_distances(points: Array, stored: np.ndarray) -> Array:
    """(..., points, stored), for rows of coordinates."""
    xp = points.__array_namespace__()
    cross = points @ xp.asarray(-2 * np.swapaxes(stored, -1, -2))
    lengths = xp.asarray((stored * stored).sum(axis=-1)[..., None, :])
    return xp.abs(cross + lengths + xp.sum(points * points, axis=-1, keepdims=True))
