"""Watching harder for the faults that a model is sensitive to."""

from dataclasses import replace

import numpy as np

from nutrispec.method.contract import Predictor
from nutrispec.trust.novelty import DISTANCES, Novelty
from nutrispec.trust.signatures import signatures

_SCANS = 24
_HARMFUL = 0.6  # of the error that nine in ten held-out scans stay under


def tightened(
    novelty: Novelty, scores: np.ndarray, predictor: Predictor, x: np.ndarray, errors: np.ndarray
) -> tuple[Novelty, np.ndarray]:
    """Lower a signature's limit where a fault that just passes it would still shift a prediction much.

    `scores` and `errors` are the held-out novelty and errors of the scans `x`. The scores come back rescaled.
    """
    scans, factors = x[:: -(-len(x) // _SCANS)], np.ones(scores.shape[1])
    before, usual = predictor.estimate(scans).value, np.nanquantile(np.abs(errors), 0.9, axis=0)
    oddness = np.median(np.linalg.norm(scores[:, :2] * novelty.limits[:2], axis=1))
    for i, (shapes, filters) in enumerate(zip(signatures(scans), novelty.filters, strict=True), DISTANCES):
        if len(shapes) == 1:
            fault = shapes * novelty.limits[i] * oddness / (np.abs(shapes @ filters) + 1e-300)
            moved = np.median(np.abs(predictor.estimate(scans + fault).value - before), axis=0)
            if (moved > _HARMFUL * usual).any():
                factors[i] = min(1, 1.1 * np.quantile(scores[:, i], 0.95) + 1e-12)
    return replace(novelty, limits=novelty.limits * factors), scores / factors
