"""Learning how large a quantity's errors are for each photo."""

import numpy as np
from scipy.optimize import minimize

from nutrispec.imaging.heads.groups import votes
from nutrispec.imaging.heads.predictor import Spread

_USUAL = np.array([0.0, 0.5, 0.1, 0.5])  # exponents for the terms of `Spread.causes`
_PULL = np.array([0, 4, 30, 4])  # towards them, worth about this many objects


def exponents(
    amount: np.ndarray,
    errors: np.ndarray,
    distance: np.ndarray,
    chances: np.ndarray | None,
    groups: np.ndarray,
) -> np.ndarray:
    """(4, targets): the most likely power law for Laplace errors."""
    causes = np.stack(np.broadcast_arrays(*Spread.causes(amount, distance, chances)), axis=2)
    shares = votes(groups)
    return np.stack([_power_law(causes[:, t], column, shares) for t, column in enumerate(errors.T)], axis=1)


def _power_law(causes: np.ndarray, errors: np.ndarray, shares: np.ndarray) -> np.ndarray:
    def loss(exponents: np.ndarray) -> tuple[float, np.ndarray]:
        logs, away = causes @ exponents, exponents - _USUAL
        ratios = errors * np.exp(-logs)
        return shares @ (logs + ratios) + _PULL @ away**2, (shares * (1 - ratios)) @ causes + 2 * _PULL * away

    level = np.log(np.mean(errors * np.exp(-causes @ _USUAL)))
    bounds = [(level - 15, level + 15), (0, 2), (0, 1), (0, 1.2)]
    return minimize(loss, [level, *_USUAL[1:]], jac=True, bounds=bounds).x
