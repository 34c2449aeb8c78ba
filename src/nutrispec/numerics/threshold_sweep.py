"""The NIR paper's choice of a threshold for U (its section 4.3)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

SIGNIFICANCE = 0.05  # the paper's
LEAST_ACCEPTANCE = 0.5  # a crossing further down would reject most good scans


@dataclass(frozen=True, eq=False)
class Sweep:
    """One entry for each distinct U, from the largest down."""

    threshold: np.ndarray
    acceptance: np.ndarray
    p_value: np.ndarray  # of the paired t-test of stated against implied energy, over the accepted scans

    def crossing(self) -> float | None:
        """The last threshold before the p-value first falls below 0.05, if it does."""
        alike = self.p_value[self.acceptance >= LEAST_ACCEPTANCE] >= SIGNIFICANCE
        falls = np.flatnonzero(alike[:-1] & ~alike[1:])
        return float(self.threshold[falls[0]]) if len(falls) else None


def threshold_sweep(u: np.ndarray, differences: np.ndarray) -> Sweep:
    """Try every threshold. `differences` are out-of-fold predicted energy minus 4/4/9 of the predictions."""
    order = np.argsort(u)
    u = u[order]
    differences = differences[order]
    count = np.arange(1, len(u) + 1)
    mean = np.cumsum(differences) / count
    variance = np.maximum(np.cumsum(differences**2) / count - mean**2, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        p_value = 2 * stdtr(count - 1, -np.abs(mean) / np.sqrt(variance / (count - 1)))
    last = np.flatnonzero(np.diff(u, append=np.inf) > 0)[::-1]
    return Sweep(u[last], count[last] / len(u), np.nan_to_num(p_value[last], nan=1.0))
