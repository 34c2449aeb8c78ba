"""Keeping objects apart while fitting heads: folds, stored photos and distances."""

import numpy as np

from nutrispec.imaging.heads.predictor import Anchors
from nutrispec.imaging.heads.views import STATISTICS
from nutrispec.numerics import principal_axes

_LEAST_VARIANCE = 1e-6  # keeps a feature that never varies finite
_FARTHEST = (
    100.0  # the squared distance of a photo that has no other group to be near; usual ones are about 1
)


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


def anchors_of(name: str, view: np.ndarray, kept: np.ndarray) -> Anchors:
    """Statistics of colours and bands each get their own scale; an encoder's features share one."""
    centre = view.mean(axis=0)
    variances = view.var(axis=0) * len(centre) if name in STATISTICS else view.var(axis=0).sum(keepdims=True)
    scale = np.sqrt(variances + _LEAST_VARIANCE)
    return Anchors(centre, scale, ((view[kept] - centre) / scale).astype(np.float16))


def nearest_other_group(
    anchors: Anchors, view: np.ndarray, groups: np.ndarray, kept: np.ndarray
) -> np.ndarray:
    """Each row's distance to the nearest anchor of another group. The anchors are the rows `kept`."""
    squared = anchors.squared_distances(view)
    squared[groups[:, None] == groups[kept]] = np.inf
    return np.sqrt(np.minimum(squared.min(axis=1), _FARTHEST))
