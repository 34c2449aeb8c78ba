"""A kernel as explicit features, through a few landmarks: the Nystrom method (Williams and Seeger, 2001).

Ridge regression on these features is kernel ridge regression, exactly so where every row is a landmark.
"""

from typing import NamedTuple

import numpy as np

from nutrispec.numerics.linalg import eigen
from nutrispec.numerics.rows import row_blocks

_BLOCK_ROWS = 1024  # bounds the temporary array while features are turned in place


class FeatureMap(NamedTuple):
    """A row's features are its kernel with the landmarks, times `projection`. Their columns are orthogonal."""

    projection: np.ndarray  # (landmarks, features)
    eigenvalues: np.ndarray  # each feature's sum of squares over `features`, largest first
    features: np.ndarray  # (rows, features), of the rows that the map was made for


def nystrom(kernel: np.ndarray, floor: float = 0.0) -> FeatureMap:
    """The map for the landmarks themselves, from the kernel among them. Eigenvalues up to `floor` are dropped."""
    eigenvalues, vectors = eigen(kernel)
    rank = np.count_nonzero(eigenvalues > floor)
    roots = np.sqrt(eigenvalues[:rank])
    return FeatureMap(vectors[:, :rank] / roots, eigenvalues[:rank], vectors[:, :rank] * roots)


def orthogonalised(projection: np.ndarray, features: np.ndarray) -> FeatureMap:
    """The map turned to the principal axes of all rows' `features`, which are overwritten to save memory."""
    eigenvalues, rotation = eigen(features.T @ features)
    rank = len(eigenvalues)
    for rows in row_blocks(len(features), _BLOCK_ROWS):
        features[rows, :rank] = features[rows] @ rotation
    return FeatureMap(projection @ rotation, eigenvalues, features[:, :rank])
