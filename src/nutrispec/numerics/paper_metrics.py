"""The NIR paper's figures of merit (its Eq. 5 to 9), for many weightings of the rows at once.

A weighting is one row of `weights`: 0 or 1 to select scans, or a scan's count in a bootstrap resample.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.stats import rankdata

from nutrispec.numerics.metrics import is_zero

WORST_SHARE = 0.3  # of the scans, as in the paper's Table 2


@dataclass(frozen=True, eq=False)
class Errors:
    """Predictions beside references, both (rows, targets) with NaN where missing.

    Z-scores use the mean and deviation of all the references, so that every selection has the same scale.
    """

    reference: np.ndarray
    predicted: np.ndarray

    @cached_property
    def known(self) -> np.ndarray:
        return np.isfinite(self.predicted - self.reference)

    @cached_property
    def percentages(self) -> np.ndarray:
        """Eq. 8, positive where the prediction is too low. A reference of zero gives NaN."""
        return (
            100
            * (self.reference - self.predicted)
            / np.where(is_zero(self.reference), np.nan, self.reference)
        )

    @cached_property
    def row_error(self) -> np.ndarray:
        """Each row's root mean square error in z-scores, or NaN where nothing is known."""
        error = self.z_scores(self.predicted) - self.z_scores(self.reference)
        return np.sqrt(_ratio(np.nansum(error**2, axis=1), np.isfinite(error).sum(axis=1)))

    def z_scores(self, values: np.ndarray) -> np.ndarray:
        reference = np.ma.masked_invalid(self.reference)
        return _ratio(values - reference.mean(axis=0).filled(np.nan), reference.std(axis=0).filled(np.nan))

    def metrics(self, weights: np.ndarray, predictors: int) -> dict[str, np.ndarray]:
        """Each figure for each weighting, pooled over the targets. R2 is the mean of the targets' own."""
        reference, predicted = (
            np.where(self.known, self.z_scores(values), np.nan) for values in (self.reference, self.predicted)
        )
        error = predicted - reference
        known = np.isfinite(reference)
        counts = weights @ known
        squares = weights @ np.nan_to_num(error**2)
        total = weights @ np.nan_to_num(reference**2) - _ratio(
            (weights @ np.nan_to_num(reference)) ** 2, counts
        )
        unexplained = _ratio(squares, np.where(total > 1e-9, total, 0))[:, known.any(axis=0)]
        counts = counts[:, known.any(axis=0)]
        adjusted = unexplained * _ratio(counts - 1, np.maximum(counts - predictors - 1, 0))
        worst = top_share(weights, self.row_error, WORST_SHARE)
        return {
            "r2": 1 - _ratio(unexplained.sum(axis=1), counts.shape[1]),
            "adjusted_r2": 1 - _ratio(adjusted.sum(axis=1), counts.shape[1]),
            "rmse_z": np.sqrt(weighted_mean(weights, error**2)),
            "percentage_error": weighted_mean(weights, self.percentages),
            "mean_error": weighted_mean(weights, np.abs(error)),
            "mean_error_worst": weighted_mean(worst, np.abs(error)),
            "z_score": weighted_mean(weights, np.abs(predicted)),
            "z_score_worst": weighted_mean(worst, np.abs(predicted)),
        }


def weighted_mean(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of the finite cells of `values`, which is (rows,) or (rows, targets)."""
    values = values.reshape(len(values), -1)
    return _ratio(weights @ np.nansum(values, axis=1), weights @ np.isfinite(values).sum(axis=1))


def top_share(weights: np.ndarray, score: np.ndarray, share: float) -> np.ndarray:
    """Only that share of each weighting which has the highest scores. The row on the edge counts in part."""
    order = np.argsort(-score, kind="stable")
    ranked = (weights * np.isfinite(score))[:, order]
    taken = np.minimum(np.cumsum(ranked, axis=1), share * ranked.sum(axis=1, keepdims=True))
    return np.diff(taken, axis=1, prepend=0)[:, np.argsort(order)]


def rank_correlation(weights: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Spearman's, with the ranks of the whole sample."""
    a, b = (
        rankdata(np.where(np.isfinite(first + second), v, np.nan), nan_policy="omit") for v in (first, second)
    )

    def covariance(u: np.ndarray, v: np.ndarray) -> np.ndarray:
        return weighted_mean(weights, u * v) - weighted_mean(weights, u) * weighted_mean(weights, v)

    return _ratio(covariance(a, b), np.sqrt(np.abs(covariance(a, a) * covariance(b, b))))


def _ratio(above: np.ndarray, below: np.ndarray | int) -> np.ndarray:
    """NaN where there is nothing to divide by."""
    return above / np.where(np.asarray(below) > 0, below, np.nan)
