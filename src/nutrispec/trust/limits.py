"""How far past the held-out training rows a limit lies."""

import numpy as np

_QUANTILE = 0.98  # high, but below the odd corrupt row
_FEW_GROUPS = 4.0  # few groups show little of their tail, so the margin grows by this over their number


def outlier_limit(
    scores: np.ndarray, margin: float | np.ndarray, group_count: int, quantile: float = _QUANTILE
) -> np.ndarray:
    """For each column of held-out scores, a threshold somewhat past nearly all of them."""
    return np.quantile(scores, quantile, axis=0) * (margin + _FEW_GROUPS / group_count) + 1e-12
