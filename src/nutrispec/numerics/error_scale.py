"""The size of error to expect, as a learned mix of warning signs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nutrispec.numerics.linalg import Array
from nutrispec.parts import Part

_ROUNDS = 30  # stopping early keeps the weights near their even start, which suits small tables


@dataclass(frozen=True, eq=False)
class ErrorScale(Part, name="error-scale"):
    base: float
    weights: np.ndarray  # one for each sign, not negative
    sizes: np.ndarray  # each target's typical error

    @classmethod
    def fit(cls, signs: Sequence[np.ndarray], errors: np.ndarray) -> ErrorScale:
        """Maximum likelihood for Laplace errors. Each sign is (rows,) and not negative; `errors` are held out."""
        sizes = np.maximum(np.nanmean(np.abs(errors), axis=0), 1e-12)
        known = ~np.isnan(errors).all(axis=1)
        observed = np.nanmean(np.abs(errors[known]) / sizes, axis=1) + 1e-6
        terms = np.column_stack([np.ones(len(errors)), *signs])[known]
        means = terms.mean(axis=0)
        weights = 1 / np.where(means > 0, len(means) * means, np.inf)
        for _ in range(_ROUNDS):
            expected = terms @ weights
            weights *= np.sqrt((observed / expected**2) @ terms / ((1 / expected) @ terms + 1e-300))
        return cls(float(weights[0]), weights[1:], sizes)

    def spread(self, signs: Sequence[Array]) -> Array:
        xp = signs[0].__array_namespace__()
        mix = self.base + xp.stack(list(signs), axis=1) @ xp.asarray(self.weights)
        return mix[:, None] * xp.asarray(self.sizes)
