"""Replicates by their shared lab values, where neither rounding nor an experiment's levels explain that."""

import numpy as np
import pandas as pd

from nutrispec.samples.replicates.links import MANY_SAMPLES, sign_test

# Spectra with equal lab values, over those with the nearest other values. Rounded values give about 1.
_CLOSER = 0.85
_SIGNIFICANCE = 2.0  # standard errors by which more than half the samples must be that close
_FEWEST_TIES = 5  # beyond those of rounding, since a placeholder or two makes a few
# Without the spectra's support, there must be more values than an experiment has levels, each on few rows.
_MANY_VALUES, _FEW_SAMPLES = 30, 6
_COMMON = 1 / 3  # of the samples share theirs; a sixth of the distinct Tecator meats do


def by_lab_values(lab: np.ndarray, groups: np.ndarray, shapes: np.ndarray | None) -> np.ndarray:
    """Codes for equal sets of lab values. `groups` are the samples known so far; `shapes`, their spectra."""
    codes = np.arange(len(lab))
    lab = lab[:, np.isfinite(lab).mean(axis=0) > 0.5]
    complete = np.flatnonzero(np.isfinite(lab).all(axis=1))
    rows = complete[np.unique(groups[complete], return_index=True)[1]]
    if not (lab.size and rows.size):
        return codes
    values, value_of, counts = np.unique(lab[rows], axis=0, return_inverse=True, return_counts=True)
    if len(values) < MANY_SAMPLES or (counts[value_of] > 1).mean() < _COMMON:
        return codes
    gaps, neighbours = _nearest_values(values)
    # Rounding puts two samples on one value no more often than on two adjacent values.
    beyond_chance = (counts > 1).sum() >= (gaps <= 1.001).sum() + _FEWEST_TIES
    precise = len(values) >= _MANY_VALUES and np.median(counts[value_of]) <= _FEW_SAMPLES
    if (beyond_chance and precise) or (
        shapes is not None
        and _spectra_agree(_means(shapes[complete], groups[complete]), lab[rows], value_of, neighbours)
    ):
        codes[rows] = len(lab) + value_of
    return codes


def _nearest_values(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each set of values, the gap to the nearest other set in steps of rounding, and that set."""
    from scipy.spatial import KDTree

    differences = [np.diff(np.unique(column)) for column in values.T]
    steps = [np.quantile(column, 0.25) if column.size else 1.0 for column in differences]
    gaps, neighbours = KDTree(values / steps).query(values / steps, k=[2], p=np.inf)
    return gaps[:, 0], neighbours[:, 0]


def _spectra_agree(shapes: np.ndarray, lab: np.ndarray, value_of: np.ndarray, neighbours: np.ndarray) -> bool:
    """Whether samples with one lab value are alike in more than what that value itself does to a spectrum."""
    design = np.column_stack([np.ones(len(lab)), lab])
    rest = shapes - design @ np.linalg.lstsq(design, shapes)[0]
    centres = _means(rest, value_of)
    offsets = ((rest - centres[value_of]) ** 2).sum(axis=1)
    scatter = _means(offsets, value_of)
    counts = np.bincount(value_of)[value_of]
    tied = counts > 1
    other = neighbours[value_of]
    # Mean squared distances: to the others with its value, and to those with the nearest other value.
    same = (offsets + scatter[value_of])[tied] * counts[tied] / (counts[tied] - 1)
    different = (((rest - centres[other]) ** 2).sum(axis=1) + scatter[other])[tied]
    return sign_test(same < _CLOSER**2 * different) > _SIGNIFICANCE


def _means(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    means = pd.DataFrame(values).groupby(codes).mean().to_numpy()
    return means.reshape(-1, *values.shape[1:])
