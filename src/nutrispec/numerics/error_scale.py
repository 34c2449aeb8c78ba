"""The size of error to expect for each row: the scale of Laplace errors, fitted by maximum likelihood.

Dividing errors by such a scale makes conformal intervals follow each row's difficulty (Papadopoulos, Gammerman
and Vovk, 2008, "Normalized nonconformity measures for regression conformal prediction"). The scale is a sum of
warning signs, or a product of their powers.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nutrispec.numerics.linalg import Array
from nutrispec.parts import Part

_ROUNDS = 30  # stopping early keeps the weights near their even start, which suits small tables
_LEVEL_RANGE = 15.0  # of a power law's logarithmic level around its start; it only keeps the search finite


@dataclass(frozen=True, eq=False)
class ErrorScale(Part, name="error-scale"):
    """A sum of warning signs."""

    base: float
    weights: np.ndarray  # one for each sign, not negative
    sizes: np.ndarray  # each target's typical error

    @classmethod
    def fit(cls, signs: Sequence[np.ndarray], errors: np.ndarray) -> ErrorScale:
        """Each sign is (rows,) and not negative. `errors` are held out, (rows, targets), and may hold NaN.

        The updates are multiplicative, so no weight turns negative (Fevotte and Idier, 2011).
        """
        sizes = np.maximum(np.nanmean(np.abs(errors), axis=0), 1e-12)
        known = ~np.isnan(errors).all(axis=1)
        observed = np.nanmean(np.abs(errors[known]) / sizes, axis=1) + 1e-6
        terms = np.column_stack([np.ones(len(errors)), *signs])[known]
        means = terms.mean(axis=0)
        weights = 1 / np.where(means > 0, len(means) * means, np.inf)
        for _ in range(_ROUNDS):
            expected = terms @ weights
            likelihood = _laplace(observed, expected, terms / expected[:, None], np.ones(len(terms)))
            weights *= np.sqrt(likelihood.upward / (likelihood.downward + 1e-300))
        return cls(float(weights[0]), weights[1:], sizes)

    def spread(self, signs: Sequence[Array]) -> Array:
        xp = signs[0].__array_namespace__()
        mix = self.base + xp.stack(list(signs), axis=1) @ xp.asarray(self.weights)
        return mix[:, None] * xp.asarray(self.sizes)


class ExponentPrior(NamedTuple):
    """What is believed of one sign's exponent before any errors are seen. It is never negative."""

    usual: float
    strength: float  # of the pull towards `usual`: worth about this many rows of weight 1
    highest: float


def fit_power_law(
    log_signs: np.ndarray, errors: np.ndarray, weights: np.ndarray, priors: Sequence[ExponentPrior]
) -> np.ndarray:
    """The level and each sign's exponent, where the scale is `exp(level + log_signs @ exponents)`.

    `log_signs` is (rows, signs). `errors` are held out and positive.
    """
    from scipy.optimize import minimize

    terms = np.column_stack([np.ones(len(errors)), log_signs])
    usual = np.array([0, *(prior.usual for prior in priors)])
    strength = np.array([0, *(prior.strength for prior in priors)])

    def cost(exponents: np.ndarray) -> tuple[float, np.ndarray]:
        likelihood = _laplace(errors, np.exp(terms @ exponents), terms, weights)
        away = exponents - usual
        gradient = likelihood.downward - likelihood.upward + 2 * strength * away
        return likelihood.cost + strength @ away**2, gradient

    level = np.log(np.mean(errors * np.exp(-terms @ usual)))
    bounds = [(level - _LEVEL_RANGE, level + _LEVEL_RANGE), *((0, prior.highest) for prior in priors)]
    return minimize(cost, [level, *usual[1:]], jac=True, bounds=bounds).x


class _Likelihood(NamedTuple):
    cost: float  # the negative log likelihood, but for a constant; its gradient is `downward - upward`
    upward: np.ndarray
    downward: np.ndarray


def _laplace(errors: np.ndarray, scale: np.ndarray, slopes: np.ndarray, weights: np.ndarray) -> _Likelihood:
    """`slopes` is (rows, parameters): how the logarithm of each row's scale follows each parameter."""
    ratios = errors / scale
    return _Likelihood(weights @ (np.log(scale) + ratios), (weights * ratios) @ slopes, weights @ slopes)
