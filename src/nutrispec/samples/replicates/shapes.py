"""Spectra in the forms in which their distances are compared."""

import numpy as np

_BINS = 32  # keeps the broad NIR bands, averages out detector noise, and makes distances cheap


def levels_and_slopes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Binned spectra; and the slopes of their SNV, which refilling the cup hardly changes."""
    edges = np.linspace(0, values.shape[1], min(_BINS, values.shape[1]) + 1).astype(int)
    with np.errstate(all="ignore"):
        levels = np.add.reduceat(values, edges[:-1], axis=1) / np.diff(edges)
    levels = np.clip(np.nan_to_num(levels), -1e40, 1e40)  # so that squares stay finite
    return levels, np.diff(levels, axis=1) / (levels.std(axis=1, keepdims=True) + 1e-300)
