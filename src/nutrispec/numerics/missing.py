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
