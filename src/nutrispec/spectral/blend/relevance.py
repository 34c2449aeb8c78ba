"""Automatic relevance determination: a length scale for each coordinate of a Matern kernel.

The scales maximise the marginal likelihood, by its gradient (Rasmussen and Williams, 2006, sections 5.1 and 5.4).
"""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from nutrispec.numerics import Landmarks
from nutrispec.spectral.blend.predictor import matern

_MOST_ROWS = 300  # each step inverts a kernel of this size
_STEPS = 18  # the scales need not be exact, and stopping early keeps them near each other
# In natural logarithms. The limits only keep the kernel well conditioned.
_START_NOISE = -8.0
_SCALE_LIMITS = (-4, 4)
_NOISE_LIMITS = (-20, 0)
_FACTOR_LIMITS = (-5, 5)


def relevances(points: np.ndarray, y: np.ndarray, most_rows: int) -> np.ndarray:
    """Factors for the coordinates that make all targets likeliest, under a log-normal prior around one scale."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(y).all(axis=1)))
    rows = rows[: min(most_rows, _MOST_ROWS)]
    points = points[rows]
    y = y[rows] - y[rows].mean(axis=0)
    count, size = points.shape

    def cost(logs: np.ndarray) -> tuple[float, np.ndarray]:
        """Of the common scale, the noise and each coordinate's own factor; with its gradient."""
        noise = np.exp(logs[1])
        own = logs[2:]
        scaled = points * np.exp(logs[0] + own)
        squares = Landmarks(scaled).squared_distances(scaled)
        lower, _ = lapack.dpotrf(matern(squares) + noise * np.eye(count), lower=True)
        inverse = lapack.dpotri(lower, lower=True)[0]
        inverse += np.tril(inverse, -1).T
        duals = inverse @ y
        fits = (y * duals).sum(axis=0) + 1e-300
        slope = (inverse - (duals * count / fits) @ duals.T / len(fits)) / 2  # with respect to the kernel
        distances = np.sqrt(squares)
        pull = slope * (1 + distances) * np.exp(-distances) / -3
        by_own = 2 * ((scaled**2).T @ pull.sum(axis=1) - (scaled * (pull @ scaled)).sum(axis=0))
        value = count * np.log(fits).mean() / 2 + np.log(np.diag(lower)).sum() + own @ own / 2
        return value, np.array([by_own.sum(), noise * np.trace(slope), *(by_own + own)])

    bounds = [_SCALE_LIMITS, _NOISE_LIMITS] + [_FACTOR_LIMITS] * size
    start = np.array([0, _START_NOISE, *[0] * size])
    limits = {"maxfun": _STEPS, "maxiter": _STEPS}
    best = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=limits).x
    return np.exp(best[0] + best[2:])
