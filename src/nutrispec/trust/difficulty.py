"""What a method's own spread misses: which products were hard before, and how odd this scan is."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nutrispec.method import Estimate
from nutrispec.numerics import Array, Landmarks, group_votes, row_blocks
from nutrispec.numerics.namespace import namespace
from nutrispec.parts import Part

_MOST_ANCHORS = 400  # bounds the time for one scan
_REACH = 0.15  # the share of the anchors that count as near: about one product in a set of several
_PRIOR_GROUPS = 3.0  # of average error, added to each neighbourhood so that a sparse one is ordinary
# Beside the method's own variance, which counts 1. These ranked the suite's errors best.
_LOCAL_SHARE = 0.5
_RESIDUAL_SHARE = 0.2
_LARGEST_ERROR = 4.0  # times the mean, so that one wrong lab value does not mark its neighbours as hard


@dataclass(frozen=True, eq=False)
class Difficulty(Part, name="difficulty"):
    anchors: np.ndarray  # held-out predictions of training rows, times `scale`
    scale: np.ndarray
    votes: np.ndarray  # (anchors, targets): each group has one; none where the lab value is missing
    errors: np.ndarray  # (anchors, targets): held-out errors over their mean, times the votes
    usual_spread: np.ndarray
    usual_residual: float
    prior_groups: float
    local_share: float
    residual_share: float

    @classmethod
    def learn(
        cls, held_out: Estimate, errors: np.ndarray, residual: np.ndarray, groups: np.ndarray
    ) -> tuple[Difficulty, np.ndarray]:
        """The model of difficulty, and the training rows' spreads without their own group's errors."""
        rows = np.unique(np.linspace(0, len(errors) - 1, _MOST_ANCHORS).astype(int))
        scale = 1 / (held_out.value.std(axis=0) + 1e-300)
        points = held_out.value[rows] * scale
        scale = scale / np.sqrt(np.quantile(Landmarks(points).squared_distances(points), _REACH) + 1e-6)
        votes = np.isfinite(errors[rows]) * group_votes(groups[rows])[:, None]
        relative = np.nan_to_num(np.abs(errors[rows]) / np.nanmean(np.abs(errors) + 1e-300, axis=0))
        model = cls(
            anchors=held_out.value[rows] * scale,
            scale=scale,
            votes=votes,
            errors=np.minimum(relative, _LARGEST_ERROR) * votes,
            usual_spread=np.median(held_out.spread, axis=0),
            usual_residual=float(np.median(residual)) + 1e-12,
            prior_groups=_PRIOR_GROUPS,
            local_share=_LOCAL_SHARE,
            residual_share=_RESIDUAL_SHARE,
        )
        spreads = [
            model.spread(
                held_out.value[block],
                held_out.spread[block],
                residual[block],
                groups[block, None] != groups[rows],
            )
            for block in row_blocks(len(errors), 4096)
        ]
        return model, np.vstack(spreads)

    @cached_property
    def _anchors(self) -> Landmarks:
        return Landmarks(self.anchors)

    def spread(self, value: Array, spread: Array, residual: Array, usable: np.ndarray | None = None) -> Array:
        xp = namespace(value)
        near = xp.exp(-self._anchors.squared_distances(value * xp.asarray(self.scale)))
        near = near if usable is None else near * usable
        local = (near @ xp.asarray(self.errors) + self.prior_groups) / (
            near @ xp.asarray(self.votes) + self.prior_groups
        )
        own = spread / xp.asarray(self.usual_spread)
        odd = residual[:, None] / self.usual_residual
        return xp.sqrt(own * own + self.local_share * local * local + self.residual_share * odd * odd)
