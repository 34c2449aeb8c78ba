"""Setting each fault's limit by how much that fault moves this model's predictions."""

from dataclasses import replace

import numpy as np

from nutrispec.method.contract import Predictor
from nutrispec.numerics.rows import even_sample
from nutrispec.trust.novelty import DISTANCES, Novelty
from nutrispec.trust.signatures import signatures

_TRIALS = 24  # scans that each kind of fault is tried on
# Both are shares of the error that nine in ten held-out scans stay under.
_HARMFUL = 0.6  # a fault that moves a prediction further takes many past three times the RMSE
_HARMLESS = 0.25  # and one that moves it less is lost in the ordinary error
_TIGHT_QUANTILE = 0.95  # with its margin, this costs about 3% of sound scans
_TIGHT_MARGIN = 1.1


def weigh_faults(
    novelty: Novelty, scores: np.ndarray, predictor: Predictor, x: np.ndarray, errors: np.ndarray
) -> tuple[Novelty, np.ndarray]:
    """Ignore a fault that is too small to matter, and lower the limit of one that would matter as it passes.

    `scores` and `errors` are the held-out novelty and errors of the scans `x`. The scores come back to match.
    """
    scans = x[even_sample(len(x), _TRIALS)]
    before = predictor.estimate(scans).value
    usual_error = np.nanquantile(np.abs(errors), 0.9, axis=0) + 1e-300
    lengths = novelty.lengths(scores)
    limits = novelty.limits.copy()
    harmless = np.empty(len(novelty.filters))
    scores = scores.copy()
    for kind, (shapes, filters) in enumerate(zip(signatures(scans), novelty.filters, strict=True)):
        column = DISTANCES + kind
        passing = limits[column] * np.median(lengths)  # the match that an ordinary scan just passes with
        picks = np.linspace(0, len(shapes) - 1, len(scans)).astype(int)
        units = shapes[picks] / (
            np.abs((shapes[picks] * filters.T[picks]).sum(axis=1, keepdims=True)) + 1e-300
        )
        moved = np.abs(predictor.estimate(scans + passing * units).value - before) / usual_error
        # A fault of one shape is judged on a typical scan, and one of many by its worse shapes.
        harm = np.quantile(moved, 0.5 if len(shapes) == 1 else 0.9, axis=0).max()
        harmless[kind] = passing * _HARMLESS / max(harm, 1e-3)
        shares = scores[:, column] * limits[column]
        if len(shapes) == 1 and harm > _HARMFUL:
            limits[column] = min(limits[column], _TIGHT_MARGIN * np.quantile(shares, _TIGHT_QUANTILE) + 1e-12)
        scores[:, column] = np.minimum(shares / limits[column], shares * lengths / harmless[kind])
    return replace(novelty, limits=limits, harmless=harmless), scores
