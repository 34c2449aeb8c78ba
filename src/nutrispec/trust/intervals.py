"""Normalised conformal intervals (Papadopoulos and others, 2002), from cross-validated errors.

Replicate scans share one vote, as in the pooled method for hierarchical data of Dunn, Wasserman and Ramdas (2023).
A group of photos is often a day's plates or a popular dish, and its size says how often such photos come. So
each photo has a vote.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from nutrispec.method import Estimate
from nutrispec.numerics import Array, group_count, group_votes
from nutrispec.numerics.namespace import namespace
from nutrispec.parts import Part
from nutrispec.trust.difficulty import Difficulty


def groups_needed(coverage: float) -> int:
    """With fewer groups, no finite interval can promise this coverage."""
    return max(math.ceil(coverage / (1 - coverage) - 1e-9), 4)


def group_quantile(scores: np.ndarray, groups: np.ndarray, level: float, by_row: bool = False) -> float:
    """The score that a row of a new group stays under with probability `level`.

    Each group has one vote, shared among its rows, or `by_row` a vote for each. The unseen group's votes go to
    infinity. Where the groups are too few for `level`, this is the largest score.
    """
    order = np.argsort(scores)
    most = _most_votes(groups, 1 - level) if by_row else 1
    votes = np.cumsum(group_votes(groups, most)[order])
    needed = level * votes[-1] * (1 + 1 / group_count(groups))
    place = int(np.searchsorted(votes, needed - 1e-9))
    return float(scores[order[min(place, len(order) - 1)]])


def _most_votes(groups: np.ndarray, share: float) -> int:
    """The highest limit under which no group, such as the frames of a video, has over that share of all votes."""
    sizes = np.sort(np.unique(groups, return_counts=True)[1])
    limits = np.arange(1, sizes[-1] + 1)
    totals = np.cumsum(len(sizes) - np.searchsorted(sizes, limits))  # of the votes, under each limit
    return int(limits[limits <= share * totals].max(initial=1))


def known_medians(values: np.ndarray, lab_values: np.ndarray) -> np.ndarray:
    """The median of each column of `values`, over the rows that have that target's lab value."""
    return np.array(
        [np.median(own[np.isfinite(lab)]) for own, lab in zip(values.T, lab_values.T, strict=True)]
    )


@dataclass(frozen=True, eq=False)
class Intervals(Part, name="intervals"):
    coverage: float
    factors: np.ndarray  # half-width per unit of spread, for each target
    typical: np.ndarray  # the median held-out spread
    difficulty: Difficulty | None = None

    @classmethod
    def calibrate(
        cls, errors: np.ndarray, spread: np.ndarray, groups: np.ndarray, coverage: float, by_row: bool = False
    ) -> Intervals:
        """From held-out errors, NaN where there is no lab value."""
        factors = [
            group_quantile(score[np.isfinite(score)], groups[np.isfinite(score)], coverage, by_row)
            for score in (np.abs(errors) / spread).T
        ]
        return cls(coverage, np.array(factors), known_medians(spread, errors))

    def spread(self, estimate: Estimate, residual: Array) -> Array:
        """The method's spread, refined where a model of difficulty was learned. `residual` is from novelty."""
        if self.difficulty is None:
            return estimate.spread
        return self.difficulty.spread(estimate.value, estimate.spread, residual)

    def half_width(self, spread: Array) -> Array:
        return spread * namespace(spread).asarray(self.factors)
