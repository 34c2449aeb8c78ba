"""Whether a file's rows, taken together, differ from the training rows.

A drift that hides in each scan shows in many. Whitened rows that are like the training rows point every way,
even if they are all of one product, so the cosine between two of them is near 0. A shared change gives them a
shared direction. This is the spatial sign test of Wang, Peng and Li (2015), with a median in place of the mean,
so that replicates and a few bad rows do not count. A file of several changes is found by its rows' own levels.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.numerics import Landmarks, group_count
from nutrispec.parts import Part

MOST_ROWS = 300  # more add nothing to a median
_FEWEST_SAMPLES = 4.0  # with fewer, a shared direction is likely by chance
_LEAST_COSINE = 0.025  # one product among several that were taught reaches this
_COSINE_ERRORS = 4.5  # standard errors; the statistic has a chi-squared tail
_LEVEL_ERRORS = 3.0
_LEAST_LEVEL = 0.4  # deviations over the held-out median; less needs no wider interval
_SAME_SAMPLE = 0.25  # of a usual row's squared length: rows this close are scans of one sample


@dataclass(frozen=True, eq=False)
class FileShift(Part, name="file-shift"):
    samples: float  # how many independent samples the training rows are worth
    same_sample: float  # a squared distance
    usual_level: float  # the held-out median of `ScanShift.level`
    fewest_samples: float
    least_cosine: float
    cosine_errors: float
    least_level: float
    level_errors: float
    origin: np.ndarray | None = None  # whitened: where a transfer's samples lie

    @classmethod
    def calibrate(cls, lengths: np.ndarray, levels: np.ndarray, groups: np.ndarray) -> FileShift:
        """From the training rows' held-out whitened lengths and levels."""
        # The rows of a group share a part of their variation: all of it for replicates, little for a cow's milk.
        samples = np.sqrt(group_count(groups) * len(groups))
        return cls(
            samples=float(samples),
            same_sample=float(_SAME_SAMPLE * np.median(lengths) ** 2),
            usual_level=float(np.median(levels)),
            fewest_samples=_FEWEST_SAMPLES,
            least_cosine=_LEAST_COSINE,
            cosine_errors=_COSINE_ERRORS,
            least_level=_LEAST_LEVEL,
            level_errors=_LEVEL_ERRORS,
        )

    def has_moved(self, whitened: np.ndarray, levels: np.ndarray, ids: np.ndarray) -> bool:
        """`whitened` holds each row's components and rest, side by side."""
        if self.origin is not None:
            whitened = whitened - self.origin
        same = (Landmarks(whitened).squared_distances(whitened) < self.same_sample) | (ids[:, None] == ids)
        samples = (1 / same.sum(axis=1)).sum()
        if samples < self.fewest_samples:
            return False
        chance = 1 / samples + 1 / self.samples
        directions = whitened / np.maximum(np.linalg.norm(whitened, axis=1, keepdims=True), 1e-12)
        cosines = (directions @ directions.T)[~same]
        shared = np.median(cosines) - 1 / self.samples  # the training mean is itself a little off
        level = np.median(levels) - self.usual_level
        return bool(
            shared > self.least_cosine + self.cosine_errors * cosines.std() * chance
            or level > self.least_level + self.level_errors * np.sqrt(chance)
        )
