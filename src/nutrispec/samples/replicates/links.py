"""Codes that join rows, and what the lab values say of a pair of rows."""

from typing import Any

import numpy as np
import pandas as pd

from nutrispec.samples.base import per_row

# Fewer sets of alike rows than this may be the levels of an experiment or a few foods. It is also about the
# fewest groups that give 90% intervals.
MANY_SAMPLES = 10
# The most that the lab values of replicates differ, in standard deviations. Two samples drawn at random
# differ by 0.95 at the median, and a usable lab method repeats to within a third of that.
LAB_REPEATABILITY = 0.35


def codes_of(keys: Any) -> np.ndarray:
    """Equal codes for equal keys, whatever their letter case."""
    return pd.factorize(per_row(key.casefold() if isinstance(key, str) else key for key in keys))[0]


def first_rows(codes: np.ndarray) -> np.ndarray:
    """For each row, the first row with its code."""
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return first[inverse]


def connected(count: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Codes for the rows that these pairs join, directly or through other rows."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = coo_array((np.ones(len(left)), (left, right)), (count, count))
    return connected_components(edges, directed=False)[1]


def joined(*links: np.ndarray) -> np.ndarray:
    """Codes for the rows that share a code in any of the links."""
    count = len(links[0])
    return connected(count, np.tile(np.arange(count), len(links)), np.concatenate([*map(first_rows, links)]))


def standardised(lab: np.ndarray) -> np.ndarray:
    """Lab values in robust standard deviations. A constant column says nothing, and is left out."""
    columns = []
    for values in lab.T:
        known = values[np.isfinite(values)]
        if known.size and np.ptp(known) > 0:
            low, high = np.quantile(known, [0.1, 0.9])
            columns.append(values / ((high - low) / 2.56 or known.std()))
    return np.column_stack(columns) if columns else np.empty((len(lab), 0))


def lab_gaps(lab: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The mean difference of each pair's lab values; NaN where they have none in common."""
    gaps = np.abs(lab[left] - lab[right])
    with np.errstate(invalid="ignore"):
        return np.nansum(gaps, axis=1) / np.isfinite(gaps).sum(axis=1)


def typical_lab_gap(lab: np.ndarray, left: np.ndarray, right: np.ndarray) -> float:
    """The median of `lab_gaps`, or NaN where no pair can be compared."""
    gaps = lab_gaps(lab, left, right)
    return float(np.nanmedian(gaps)) if np.isfinite(gaps).any() else np.nan


def sign_test(wins: np.ndarray) -> float:
    """By how many standard errors the share of true values is over a half."""
    return float((2 * wins.mean() - 1) * np.sqrt(len(wins)))
