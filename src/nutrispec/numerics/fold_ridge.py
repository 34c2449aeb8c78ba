"""Ridge regression on folds, by their numbers."""

import numpy as np

from nutrispec.numerics.ridge import RidgeFit, cross_validated_ridge, group_blocks


def ridge_on_folds(terms: np.ndarray, y: np.ndarray, folds: np.ndarray, penalties: np.ndarray) -> RidgeFit:
    return cross_validated_ridge(terms, y, group_blocks(folds), penalties)
