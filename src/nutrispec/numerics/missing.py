"""Patterns of missing lab values."""

from typing import NamedTuple

import numpy as np


class Pattern(NamedTuple):
    """Targets that have their values on the same rows, and so can share one fit."""

    known: np.ndarray  # (rows,) booleans; all False for targets without any value
    columns: np.ndarray  # ascending


def missing_patterns(y: np.ndarray) -> list[Pattern]:
    """The patterns of (rows, targets) with NaN where missing, in the order of their first columns."""
    known = np.isfinite(y)
    alike: dict[bytes, list[int]] = {}
    for column, rows in enumerate(known.T):
        alike.setdefault(rows.tobytes(), []).append(column)
    return [Pattern(known[:, columns[0]], np.array(columns)) for columns in alike.values()]


def near_patterns(y: np.ndarray, most_holes: int) -> list[Pattern]:
    """Fewer patterns: each of a pattern's targets may be lacking in up to `most_holes` of its rows."""
    known = np.isfinite(y)
    fullest_first = sorted(missing_patterns(y), key=lambda pattern: -pattern.known.sum())
    merged: list[Pattern] = []
    for pattern in fullest_first:
        for place, other in enumerate(merged):
            both = Pattern(pattern.known | other.known, np.union1d(pattern.columns, other.columns))
            if (~known[np.ix_(both.known, both.columns)]).sum(axis=0).max() <= most_holes:
                merged[place] = both
                break
        else:
            merged.append(pattern)
    return sorted(merged, key=lambda pattern: pattern.columns[0])
