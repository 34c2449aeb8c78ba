"""Automatic relevance determination: a length scale for each coordinate of a Matern kernel."""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from nutrispec.numerics.linalg import Landmarks
from nutrispec.spectral.blend.predictor import matern

_MOST_ROWS = 300
_STEPS = 18


def relevances(points: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Factors for the coordinates that make all targets likeliest, under a log-normal prior around one scale."""
    rows = np.random.default_rng(0).permutation(len(points))[:_MOST_ROWS]
    points, y = points[rows], y[rows] - y[rows].mean(axis=0)
    count, size = points.shape

    def cost(logs: np.ndarray) -> tuple[float, np.ndarray]:
        """Of the common scale, the noise and each coordinate's own factor; with its gradient."""
        noise, own, scaled = np.exp(logs[1]), logs[2:], points * np.exp(logs[0] + logs[2:])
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

    bounds = [(-4, 4), (-20, 0)] + [(-5, 5)] * size
    start, limits = np.array([0, -8, *[0] * size]), {"maxfun": _STEPS, "maxiter": _STEPS}
    best = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=limits).x
    return np.exp(best[0] + best[2:])
