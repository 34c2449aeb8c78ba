"""The training photos that a head keeps, and how far each photo lies from those of other objects."""

import numpy as np

from nutrispec.imaging.head import Anchors
from nutrispec.imaging.views import BANDS


def spaced(groups: np.ndarray, most: int) -> np.ndarray:
    """Up to `most` rows in their order, taking one from every group before a second from any."""
    order = np.random.default_rng(0).permutation(len(groups))
    order = order[np.argsort(groups[order], kind="stable")]
    turn = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    lots = np.random.default_rng(1).random(len(groups))
    return np.sort(order[np.argsort(turn + lots)[:most]])


def anchors_of(name: str, view: np.ndarray, kept: np.ndarray) -> Anchors:
    """Band statistics each get their own scale; an encoder's features share one."""
    centre, variances = view.mean(axis=0), view.var(axis=0)
    scale = np.sqrt((variances * len(centre) if name == BANDS else variances.sum(keepdims=True)) + 1e-6)
    return Anchors(centre, scale, ((view[kept] - centre) / scale).astype(np.float16))


def nearest_other_group(
    anchors: Anchors, view: np.ndarray, groups: np.ndarray, kept: np.ndarray
) -> np.ndarray:
    squared = anchors.squared_distances(view)
    squared[groups[:, None] == groups[kept]] = np.inf
    return np.sqrt(np.minimum(squared.min(axis=1), 100))
