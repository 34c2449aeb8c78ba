"""Which wavelengths a spectral model leans on, for any method."""

import numpy as np

from nutrispec.method.contract import Predictor

_STRETCHES, _SCANS = 48, 12


def wavelength_importance(
    predictor: Predictor, x: np.ndarray, axis: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Centres in nm, and (centres, targets): the mean change in prediction from a smooth bump at each.

    A bump's size is how much that stretch varies among the scans once offset and gain are taken out.
    """
    bands = np.arange(len(axis))
    centres = np.linspace(0, len(axis) - 1, min(_STRETCHES, len(axis)))
    bumps = np.exp(-0.5 * ((bands - centres[:, None]) / (len(axis) / len(centres))) ** 2)
    scatter = np.column_stack([np.ones(len(axis)), x.mean(axis=0)])
    variation = (x - x @ np.linalg.pinv(scatter).T @ scatter.T).std(axis=0)
    scans = x[:: max(1, len(x) // _SCANS)][:_SCANS]
    before = predictor.estimate(scans).value
    nudged = (scans + 0.01 * variation * bumps[:, None]).reshape(-1, len(axis))
    after = predictor.estimate(nudged).value.reshape(len(centres), *before.shape)
    return np.interp(centres, bands, axis), np.abs(after - before).mean(axis=1)
