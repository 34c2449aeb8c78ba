"""Folds that keep each group whole."""

import numpy as np


def group_folds(groups: np.ndarray, count: int, seed: int, labels: np.ndarray | None = None) -> np.ndarray:
    """Each row's fold. Shuffled groups are dealt in turn, class by class where there are labels."""
    _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
    order = np.random.default_rng(seed).permutation(len(first))
    if labels is not None:
        order = order[np.argsort(labels[first][order], kind="stable")]
    return (np.argsort(order) % count)[codes]
