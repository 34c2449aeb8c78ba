"""Replicates by their order: every sample was scanned the same number of times in a row."""

import numpy as np

from nutrispec.samples.replicates.links import LAB_REPEATABILITY, MANY_SAMPLES, sign_test, typical_lab_gap

_MOST_SCANS = 10
_JUMP = 1.25  # the step to the next sample over the longest of the steps within one, in medians
_SIGNIFICANCE = 3.7  # standard errors of a sign test: one set in 10,000 passes by chance


def by_order(points: np.ndarray, lab: np.ndarray) -> np.ndarray:
    """Codes for runs of equal length, if the spectra jump between the runs and not within them."""
    rows = np.arange(len(points))
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    lengths = [n for n in range(2, _MOST_SCANS + 1) if len(steps) // n >= MANY_SAMPLES]
    jumps = {length: _jump(steps, length) for length in lengths}
    length = max(jumps, key=jumps.__getitem__, default=1)
    lasts = rows[length - 1 :: length]
    if jumps.get(length, 0) < _JUMP or typical_lab_gap(lab, lasts - length + 1, lasts) > LAB_REPEATABILITY:
        return rows
    return rows // length


def _jump(steps: np.ndarray, length: int) -> float:
    """How much longer the steps between runs of this length are, or 0 where chance could explain it."""
    runs = steps[: len(steps) // length * length].reshape(-1, length)
    within, between = runs[:, :-1], runs[:, -1]
    if sign_test(between > np.median(within, axis=1)) < _SIGNIFICANCE:
        return 0.0
    return float(np.median(between) / (np.median(within, axis=0).max() + 1e-300))
