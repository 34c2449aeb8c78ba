"""How far one measurement has moved from the training rows, short of being refused.

Three signs are read: the residual, the distance to the nearest neighbour and the method's own spread. Each is
taken over its usual size among the training rows nearby, as in the local outlier factor (Breunig and others,
2000), since some products always scan less regularly than others.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nutrispec.numerics import Array, Landmarks, even_sample, group_count, row_blocks, row_products
from nutrispec.numerics.namespace import namespace
from nutrispec.parts import Part
from nutrispec.trust.novelty import NEIGHBOUR, RESIDUAL

# benchmarks/shifts.py --search gives the figures behind the first three.
ONSET = 1.15  # deviations over the held-out median: the least that widens clean intervals by under a tenth
FEW_GROUPS = 20.0  # over their number, added to the onset: few rows show the usual level badly
RAMP = 1.0  # deviations from the onset to the full widening
_COORDINATES = 5  # leading components, which tell products apart
_MOST_ANCHORS = 400  # bounds the time for one scan
_NEAR_SHARE = 1 / 15  # of the anchors count as nearby
_FEWEST_NEAR = 8
_NINETIETH = 1.2816  # a normal's 90th percentile, in deviations


@dataclass(frozen=True, eq=False)
class ScanShift(Part, name="scan-shift"):
    anchors: np.ndarray  # training rows on the leading whitened components
    usual: np.ndarray  # (anchors, signs): their held-out signs
    near: int  # how many anchors count as nearby
    weights: np.ndarray  # of the signs; with the offset, they give 0 at the onset and 1 at the ramp's end
    offset: float

    @classmethod
    def calibrate(
        cls, components: np.ndarray, signs: np.ndarray, groups: np.ndarray
    ) -> tuple[ScanShift, np.ndarray]:
        """From the training rows' whitened components and held-out `signs_of`. Gives their own levels too."""
        kept = even_sample(len(signs), _MOST_ANCHORS)
        count = len(signs[kept])
        others = count - np.unique(groups[kept], return_counts=True)[1].max()
        near = int(np.clip(max(_FEWEST_NEAR, _NEAR_SHARE * count), 1, max(others // 2, 1)))
        shift = cls(components[kept, :_COORDINATES], signs[kept], near, np.ones(signs.shape[1]), 0.0)
        excess = np.vstack(
            [
                shift._excess(components[rows], signs[rows], groups[rows, None] == groups[kept])
                for rows in row_blocks(len(signs), 4096)
            ]
        )
        weights = 1 / _upper_deviation(excess)
        weights /= _upper_deviation(excess @ weights) * RAMP
        offset = -np.median(excess @ weights) - (ONSET + FEW_GROUPS / group_count(groups)) / RAMP
        return replace(shift, weights=weights, offset=float(offset)), excess @ weights + offset

    @cached_property
    def _anchors(self) -> Landmarks:
        return Landmarks(self.anchors)

    def level(self, components: Array, signs: Array) -> Array:
        """(rows,): over 0 for a row that has moved, and over 1 for one that has clearly moved."""
        xp = namespace(signs)
        return row_products(self._excess(components, signs), xp.asarray(self.weights)) + self.offset

    def _excess(self, components: Array, signs: Array, own_group: np.ndarray | None = None) -> Array:
        xp = namespace(signs)
        distances = self._anchors.squared_distances(components[:, : self.anchors.shape[1]])
        if own_group is not None:
            distances[own_group] = np.inf
        furthest = xp.sort(distances, axis=1, stable=False)[:, self.near - 1 : self.near]
        nearby = xp.astype(distances <= furthest * (1 + 1e-9), xp.float64)  # equal anchors count alike
        return signs - nearby @ xp.asarray(self.usual) / xp.sum(nearby, axis=1, keepdims=True)


def signs_of(novelty: Array, spread: Array) -> Array:
    """(rows, 3), as logarithms, from the guard's scores and the method's relative spread."""
    xp = namespace(novelty)
    signs = xp.stack([novelty[:, RESIDUAL], novelty[:, NEIGHBOUR], spread], axis=1)
    return xp.log(signs + 1e-3)  # a training row's own distance is 0


def _upper_deviation(values: np.ndarray) -> np.ndarray:
    """A standard deviation from the upper half alone. The floor is for a sign that never varies."""
    median, upper = np.quantile(values, [0.5, 0.9], axis=0)
    return np.maximum((upper - median) / _NINETIETH, 0.02)
