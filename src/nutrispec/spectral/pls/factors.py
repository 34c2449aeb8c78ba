"""Views of the scans as products `rows @ map`, with the first factor small and shared among them.

PLS then needs the cross-products of that factor alone.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nutrispec.spectral.preprocessing import MOST_OUTPUTS, View

# So few are multiplied more quickly one by one, since a product of matrices first copies both.
_FEW_VECTORS = 4


class Factors(NamedTuple):
    """Both functions take (views, ..., length), and multiply each view's vectors by its map."""

    rows: np.ndarray  # (rows, terms)
    views: int
    to_inputs: Callable[[np.ndarray], np.ndarray]  # from the terms to a view's own columns
    to_terms: Callable[[np.ndarray], np.ndarray]  # by the map's transpose


def families(views: Sequence[View], rows: int, bands: int) -> list[list[View]]:
    """The sets of views that can share a factor."""
    if min(rows, bands) > MOST_OUTPUTS:
        return [[view] for view in views]
    halves = [[view for view in views if view.snv == snv] for snv in (False, True)]
    return [half for half in halves if half]


def factors(centred: np.ndarray, family: list[View], axis: np.ndarray) -> Factors:
    """Of a family's half of the scans. The terms are the bands, the rows, or the outputs of its only view."""
    rows, bands = centred.shape
    filters = (view.matrix(axis) for view in family)
    if bands <= min(rows, MOST_OUTPUTS):
        return _banded(centred, list(filters))
    maps = np.stack([centred @ matrix for matrix in filters])
    if rows > MOST_OUTPUTS:
        return _banded(maps[0], [np.eye(maps.shape[2])])
    by_columns = np.ascontiguousarray(maps.mT).mT  # BLAS packs this order twice as fast
    return Factors(np.eye(rows), len(maps), partial(each_times, by_columns), partial(each_times, maps.mT))


def each_times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Vectors, (n, ..., length), each times its own of the matrices, (n, length, outputs)."""
    rows = vectors.reshape(len(vectors), -1, vectors.shape[-1])
    products = rows @ matrices if rows.shape[1] > _FEW_VECTORS else rows[:, :, None] @ matrices[:, None]
    return products.reshape(*vectors.shape[:-1], -1)


def _banded(rows: np.ndarray, maps: list[np.ndarray]) -> Factors:
    """For square maps that are mostly 0."""
    joined = sparse.block_diag([sparse.csr_array(one) for one in maps], format="csr")

    def times(matrix: sparse.csr_array, vectors: np.ndarray) -> np.ndarray:
        columns = vectors.reshape(len(maps), -1, rows.shape[1]).mT
        products = (matrix @ columns.reshape(matrix.shape[1], -1)).reshape(columns.shape)
        return np.ascontiguousarray(products.mT).reshape(vectors.shape)

    return Factors(rows, len(maps), partial(times, joined.T.tocsr()), partial(times, joined))
