"""How unlike the other training rows each one is, and the guard whose limits follow from that."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nutrispec.numerics import group_count, principal_axes, row_blocks
from nutrispec.parallel import thread_map
from nutrispec.trust.limits import outlier_limit
from nutrispec.trust.novelty import DISTANCES, Novelty

_BLOCK_ROWS = 2048
_DISTANCE_MARGIN = 1.5  # distances have long tails
_SIGNATURE_MARGIN = 1.17  # shares have short ones
_SPARE_TIES = 3  # bands, or 2% of them, that rounding may tie beyond the training scans' own
# A fold's axes are sought among those of all rows, without the ones so far under the floor that they hardly enter.
_NEGLIGIBLE = 0.1
_CLEARANCE = 4.0  # times the largest that was left out; a fold whose own floor is lower takes them all


class Survey(NamedTuple):
    picture: Novelty  # of the trusted rows, with limits of 1
    scores: np.ndarray  # each row's, against the trusted rows of the other folds

    @classmethod
    def of(
        cls, features: np.ndarray, folds: np.ndarray, spectral: bool, trusted: np.ndarray | None = None
    ) -> Survey:
        rows = features if trusted is None else features[trusted]
        row_folds = folds if trusted is None else folds[trusted]
        centred = rows - rows.mean(axis=0)
        sizes, axes = principal_axes(centred)
        picture = Novelty.of(rows, sizes, axes, spectral)
        count = len(picture.deviations)
        large = sizes > _NEGLIGIBLE * picture.floor * np.sqrt(len(rows))
        least_floor = _CLEARANCE * sizes[~large].max(initial=0)
        coordinates = centred @ axes[:, large] if least_floor else None

        def axes_of(training: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            if coordinates is not None:
                own, turn = _axes(coordinates[training])
                if len(own) > count and own[count] > least_floor:
                    return own, axes[:, large] @ turn[:, :count]
            return _axes(centred[training])

        def scores_of(fold: int) -> np.ndarray:
            training = row_folds != fold
            without = Novelty.of(rows[training], *axes_of(training), spectral, count)
            test = np.flatnonzero(folds == fold)
            blocks = row_blocks(len(test), _BLOCK_ROWS)
            return np.vstack([without.scores(features[test[block]]) for block in blocks])

        parts = list(thread_map(scores_of, np.unique(folds).tolist()))
        return cls(picture, np.vstack(parts)[np.argsort(np.argsort(folds, kind="stable"))])

    def guard(self, groups: np.ndarray | None = None) -> tuple[Novelty, np.ndarray]:
        """The picture with limits past nearly all the scores, and the scores over those limits."""
        picture, scores = self
        margins = np.where(np.arange(len(picture.limits)) < DISTANCES, _DISTANCE_MARGIN, _SIGNATURE_MARGIN)
        limits = outlier_limit(scores, margins, len(scores) if groups is None else group_count(groups))
        if picture.watches_saturation:
            limits[-1] = np.quantile(scores[:, -1], 0.98) + max(_SPARE_TIES, 0.02 * len(picture.centre))
        return replace(picture, limits=limits), scores / limits


def _axes(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return principal_axes(rows - rows.mean(axis=0))
