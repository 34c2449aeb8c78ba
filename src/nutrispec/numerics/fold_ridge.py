"""Ridge regression that is quick enough to fit for every subset in a search."""

import numpy as np


def ridge_on_folds(
    terms: np.ndarray, y: np.ndarray, folds: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The weights and the held-out values. Each column of `y` takes the row of `penalties` that suits it best.

    `penalties` is (choices, terms), and `y` may hold NaN.
    """
    known, size = np.isfinite(y), terms.shape[1]
    ridges, masks = penalties[:, :, None] * np.eye(size), [folds == fold for fold in np.unique(folds)]
    weights, held_out = np.empty((size, y.shape[1])), np.empty_like(y)
    patterns: dict[bytes, list[int]] = {}  # columns with the same missing rows share their solves
    for column, rows in enumerate(known.T):
        patterns.setdefault(rows.tobytes(), []).append(column)
    for columns in patterns.values():
        rows, both = known[:, columns[0]], np.hstack([terms, y[:, columns]])
        moments = np.stack([terms[rows & mask].T @ both[rows & mask] for mask in masks])
        total = moments.sum(axis=0, keepdims=True)
        moments = np.concatenate([total - moments, total])[:, None]
        *parts, whole = np.linalg.solve(moments[..., :size] + ridges, moments[..., size:])
        values = np.empty((len(ridges), len(y), len(columns)))
        for mask, part in zip(masks, parts, strict=True):
            values[:, mask] = terms[mask] @ part
        best, each = (
            ((values - y[:, columns])[:, rows] ** 2).sum(axis=1).argmin(axis=0),
            np.arange(len(columns)),
        )
        weights[:, columns], held_out[:, columns] = whole[best, :, each].T, values[best, :, each].T
    return weights, held_out
