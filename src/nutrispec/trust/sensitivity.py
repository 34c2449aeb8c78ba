"""Setting each fault's limit by how much that fault moves this model's predictions."""

from dataclasses import replace

import numpy as np

from nutrispec.method import Predictor
from nutrispec.numerics import even_sample
from nutrispec.trust.confidence import Confidence, Conformity
from nutrispec.trust.limits import outlier_limit
from nutrispec.trust.novelty import DISTANCES, Novelty, fault_columns
from nutrispec.trust.signatures import MUCH_STRAY_LIGHT, TILT, signatures

_TRIALS = 24  # scans that each kind of fault is tried on
# Both are shares of the error that nine in ten held-out scans stay under.
_HARMFUL = 0.6  # a fault that moves a prediction further takes many past three times the RMSE
_HARMLESS = 0.25  # and one that moves it less is lost in the ordinary error
_ODDS_ERROR = 3.0  # stands for that error among a label's log odds: it takes 95% to even
_TIGHT_QUANTILE = 0.97  # with its margin, this costs about 2% of sound scans
_TIGHT_MARGIN = 1.08
# A new food scatters light in its own way, which tilts and flattens its scans. Up to this many times their limits,
# those two shapes more often mean a usable scan than a fault.
_SCATTER_MARGIN = 1.28


def weigh_faults(
    novelty: Novelty,
    scores: np.ndarray,
    predictor: Predictor,
    x: np.ndarray,
    errors: np.ndarray,
    group_count: int,
    confidence: Confidence | Conformity | None = None,
) -> tuple[Novelty, np.ndarray]:
    """Ignore a fault that is too small to matter, and lower the limit of one that would matter as it passes.

    `scores` and `errors` are the held-out novelty and errors of the scans `x`. The scores come back to match.
    """
    scans = x[even_sample(len(x), _TRIALS)]
    usual_error = np.array([np.nanquantile(np.abs(column), 0.9) for column in errors.T]) + 1e-300

    def outputs(x: np.ndarray) -> np.ndarray:
        """Each in units of its usual error."""
        estimate = predictor.estimate(x)
        odds = [] if confidence is None else [confidence.log_odds(np.asarray(estimate.logits)) / _ODDS_ERROR]
        return np.hstack([estimate.value / usual_error, *odds])

    before = outputs(scans)
    lengths = novelty.lengths(scores)
    passing = novelty.limits[fault_columns(novelty)] * np.median(
        lengths
    )  # the match that a usual scan just passes with
    harms = np.empty(len(passing))
    for kind, (signature, filters) in enumerate(zip(signatures(scans), novelty.matched_filters, strict=True)):
        shapes = signature if isinstance(signature, np.ndarray) else signature.shapes(x.shape[1])
        picks = np.linspace(0, len(shapes) - 1, len(scans)).astype(int)
        matches = np.abs((shapes[picks] * filters.T[picks]).sum(axis=1, keepdims=True))
        faulty = scans + shapes[picks] * passing[kind] / (matches + 1e-300)
        moved = np.abs(outputs(faulty) - before)
        # A fault of one shape is judged on a typical scan, and one of many by its worse shapes.
        harms[kind] = np.quantile(moved, 0.5 if len(shapes) == 1 else 0.9, axis=0).max()
    harmless = passing * _HARMLESS / np.maximum(harms, 1e-3)

    raw = scores * novelty.limits
    limits = novelty.limits.copy()
    if confidence is None:
        limits[[DISTANCES + MUCH_STRAY_LIGHT, DISTANCES + TILT]] *= _SCATTER_MARGIN
    # Each tight limit costs sound scans, so only the most harmful fault of one shape gets one.
    candidates = [
        one.shape[1] == 1 and kind != MUCH_STRAY_LIGHT for kind, one in enumerate(novelty.matched_filters)
    ]
    worst = np.argmax(candidates / harmless)
    if harms[worst] > _HARMFUL and errors.size:  # a label alone has its limit on doubt to pay for
        tight = outlier_limit(raw[:, DISTANCES + worst], _TIGHT_MARGIN, group_count, _TIGHT_QUANTILE)
        limits[DISTANCES + worst] = min(limits[DISTANCES + worst], tight)
    scores = raw / limits
    faults = fault_columns(novelty)
    scores[:, faults] = np.minimum(scores[:, faults], raw[:, faults] * lengths[:, None] / harmless)
    return replace(novelty, limits=limits, harmless=harmless), scores
