"""Keeping objects apart while fitting heads: votes, comparisons, stored photos and distances."""

import numpy as np

from nutrispec.imaging.heads.predictor import Anchors
from nutrispec.imaging.heads.views import STATISTICS
from nutrispec.numerics.linalg import principal_axes
from nutrispec.numerics.metrics import group_means


def votes(groups: np.ndarray) -> np.ndarray:
    """Each row's weight, when each group has one vote."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return 1 / sizes[codes]


def clearly_lower(loss: np.ndarray, than: np.ndarray, groups: np.ndarray) -> bool:
    """Whether the mean of a loss over groups is lower by more than 1.5 standard errors."""
    gain = group_means(than - loss, groups)
    return bool(gain.mean() > 1.5 * gain.std() / np.sqrt(len(gain)))


def sitting_folds(view: np.ndarray, labels: np.ndarray, groups: np.ndarray, count: int = 5) -> np.ndarray:
    """Folds of whole groups that also hold out similar photos of a class together.

    Photos from one sitting share their light and background. In random folds they vouch for each other, which
    rewards features that see the shelf and not the food. So each class is cut along its main axis of variation.
    """
    _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
    folds = np.empty(len(first), int)
    for label in np.unique(labels[first]):
        own = np.flatnonzero(labels[first] == label)
        centred = view[first[own]] - view[first[own]].mean(axis=0)
        position = centred @ principal_axes(centred)[1][:, :1].sum(axis=1)
        folds[own[np.argsort(position)]] = (np.arange(len(own)) * count // len(own) + label) % count
    return folds[codes]


def spaced(groups: np.ndarray, most: int) -> np.ndarray:
    """Up to `most` rows in their order, taking one from every group before a second from any."""
    order = np.random.default_rng(0).permutation(len(groups))
    order = order[np.argsort(groups[order], kind="stable")]
    turn = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    lots = np.random.default_rng(1).random(len(groups))
    return np.sort(order[np.argsort(turn + lots)[:most]])


def anchors_of(name: str, view: np.ndarray, kept: np.ndarray) -> Anchors:
    """Statistics of colours and bands each get their own scale; an encoder's features share one."""
    centre, variances = view.mean(axis=0), view.var(axis=0)
    scale = np.sqrt((variances * len(centre) if name in STATISTICS else variances.sum(keepdims=True)) + 1e-6)
    return Anchors(centre, scale, ((view[kept] - centre) / scale).astype(np.float16))


def nearest_other_group(
    anchors: Anchors, view: np.ndarray, groups: np.ndarray, kept: np.ndarray
) -> np.ndarray:
    squared = anchors.squared_distances(view)
    squared[groups[:, None] == groups[kept]] = np.inf
    return np.sqrt(np.minimum(squared.min(axis=1), 100))
