"""Where a target was taught, if some training rows lacked it.

A model of cocoa with fat and of wheat without it knows wheat, but not the fat in wheat.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nutrispec.numerics import Array, Landmarks, cross_validated_ridge, group_blocks, missing_patterns
from nutrispec.numerics.namespace import namespace
from nutrispec.parts import Part
from nutrispec.spectral.transfer import Standardisation
from nutrispec.trust.novelty import DISTANCES, Novelty
from nutrispec.trust.survey import Survey

_FEWEST_ROWS = 5  # on each side, to learn a boundary from
_MARGIN = 1.3  # of the taught rows' upper range, so that about 1% of them are lost
_LEAST_CAUGHT = 0.15  # of the rows that lacked the target; a boundary that stops fewer is chance
_FEW_HOLES = 40  # rows; among more, some are neighbours by chance
_PENALTY = 0.05  # for each row, on components of unit variance


@dataclass(frozen=True, eq=False)
class TaughtRegion(Part, name="taught-region"):
    """For targets that had their values on the same rows."""

    targets: np.ndarray  # a mask over all the targets
    novelty: Novelty | None  # of those rows alone
    boundary: np.ndarray | None  # weights on the guard's components, then an offset: over 0 is outside
    maps: tuple[
        Standardisation, ...
    ] = ()  # after transfers: from the present instrument back to that of `novelty`

    def through(self, standardisation: Standardisation) -> TaughtRegion:
        return replace(self, maps=(standardisation, *self.maps))

    def outside(self, features: Array, components: Array) -> Array:
        """(rows, targets): True for these targets, in rows unlike those that had them."""
        xp = namespace(features)
        outside = xp.zeros_like(components[:, 0], dtype=xp.bool)
        if self.novelty is not None:
            for standardisation in self.maps:
                features = standardisation(features)
            outside = outside | xp.any(self.novelty.scores(features) > 1, axis=1)
        if self.boundary is not None:
            side = xp.sum(components * xp.asarray(self.boundary[:-1]), axis=1) + float(self.boundary[-1])
            outside = outside | (side > 0)
        return outside[:, None] & xp.asarray(self.targets)


def taught_regions(
    features: np.ndarray,
    y: np.ndarray,
    folds: np.ndarray,
    groups: np.ndarray,
    components: np.ndarray,
    scores: np.ndarray,
) -> tuple[TaughtRegion, ...]:
    """One for each set of targets that some kind of row lacked. Values that are missing at random give none.

    `components` and the held-out `scores` are those of the guard that knows all the rows.
    """
    regions = []
    ordinary = scores[:, :DISTANCES].max(axis=1) <= 1
    for known, columns in missing_patterns(y):
        if known.all() or len(np.unique(folds[known])) < 2 or _are_scattered(components, known, groups):
            continue
        novelty = Survey.of(features[known], folds[known], spectral=False).guard(groups[known])[0]
        strange = (novelty.scores(features[~known & ordinary]) > 1).any(axis=1)
        boundary = _boundary(components, known, folds)
        needed = strange.sum() > 0.03 * len(strange)  # beyond the limits' own false alarms
        if needed or boundary is not None:
            targets = np.isin(np.arange(y.shape[1]), columns)
            regions.append(TaughtRegion(targets, novelty if needed else None, boundary))
    return tuple(regions)


def _are_scattered(components: np.ndarray, known: np.ndarray, groups: np.ndarray) -> bool:
    """Whether the few rows without the target each lie nearest to a row with it, and so are no kind of their own."""
    if (~known).sum() > _FEW_HOLES:
        return False
    distances = Landmarks(components).squared_distances(components[~known])
    distances[groups[~known, None] == groups] = np.inf
    return bool(known[distances.argmin(axis=1)].all())


def _boundary(components: np.ndarray, known: np.ndarray, folds: np.ndarray) -> np.ndarray | None:
    """Fisher's discriminant, by ridge regression, which parts foods that are too alike for the distances."""
    if min(known.sum(), (~known).sum()) < _FEWEST_ROWS:
        return None
    terms = np.column_stack([components, np.ones(len(components))])
    penalty = _PENALTY * np.append(np.ones(components.shape[1]), 0)
    weights, held_out = cross_validated_ridge(
        terms, 1.0 * ~known[:, None], group_blocks(folds), len(terms) * penalty[None]
    )
    median, upper = np.quantile(held_out[known, 0], [0.5, 0.98])
    limit = median + _MARGIN * (upper - median)
    beyond = held_out[~known, 0] > limit
    if beyond.sum() < _FEWEST_ROWS // 2 + 1 or beyond.mean() < _LEAST_CAUGHT:
        return None
    # Where the two kinds lie far apart, the middle of the gap loses none of the taught rows.
    limit = max(limit, (upper + np.quantile(held_out[~known, 0][beyond], 0.05)) / 2)
    return weights[:, 0] - limit * np.eye(len(weights))[-1]
