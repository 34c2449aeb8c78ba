"""Which wavelengths a spectral model leans on, for any method."""

import numpy as np

from nutrispec.method import Estimate, Predictor
from nutrispec.numerics import join_rows, row_blocks

_STRETCHES = 48  # about as many as there are absorption bands to tell apart
_SCANS = 12  # each costs a prediction for every stretch
_BLOCK_ROWS = 48  # keeps kernel matrices in the processor's cache


def wavelength_importance(
    predictor: Predictor, x: np.ndarray, axis: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Centres in nm, and (centres, targets): the mean change in prediction from a smooth bump at each.

    Where there are classes, a last column is for their mean logit.
    A bump's size is how much that stretch varies among the scans once offset and gain are taken out.
    """
    bands = np.arange(len(axis))
    centres = np.linspace(0, len(axis) - 1, min(_STRETCHES, len(axis)))
    bumps = np.exp(-0.5 * ((bands - centres[:, None]) / (len(axis) / len(centres))) ** 2)
    scatter = np.column_stack([np.ones(len(axis)), x.mean(axis=0)])
    variation = (x - x @ np.linalg.pinv(scatter).T @ scatter.T).std(axis=0)
    scans = x[:: max(1, len(x) // _SCANS)][:_SCANS]
    before = _outputs(predictor.estimate(scans))
    nudged = (scans + 0.01 * variation * bumps[:, None]).reshape(-1, len(axis))
    estimate = join_rows([predictor.estimate(nudged[rows]) for rows in row_blocks(len(nudged), _BLOCK_ROWS)])
    after = _outputs(estimate).reshape(len(centres), *before.shape)
    effects, of_classes = np.hsplit(np.abs(after - before).mean(axis=1), [estimate.value.shape[1]])
    if of_classes.size:
        effects = np.column_stack([effects, of_classes.mean(axis=1)])
    return np.interp(centres, bands, axis), effects


def _outputs(estimate: Estimate) -> np.ndarray:
    return estimate.value if estimate.logits is None else np.hstack([estimate.value, estimate.logits])
