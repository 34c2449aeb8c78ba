"""Calibrated confidence for classes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.numerics import Array, softmax
from nutrispec.parts import Part

_TAIL = 0.1  # the distribution is matched at the median and here, on the side that gets refused
_SUREST = 30.0  # log odds; it keeps their exponential finite
_LEAST_SCALE = 0.01  # for samples that are all equally typical


@dataclass(frozen=True)
class Confidence(Part, name="confidence"):
    """Temperature scaling (Guo et al., 2017), fitted to held-out logits."""

    temperature: float
    least: float = 0.5  # under this, the label is more likely wrong than right

    @classmethod
    def calibrate(cls, logits: np.ndarray, labels: np.ndarray) -> Confidence:
        from scipy.optimize import minimize_scalar

        def loss(log_temperature: float) -> float:
            chances = cls(float(np.exp(log_temperature))).probabilities(logits)
            right = np.log(chances[np.arange(len(labels)), labels] + 1e-12).sum()
            # One imagined mistake keeps a flawless validation from promising certainty.
            return float(-right - np.log(1 - chances.max(axis=1).mean() + 1e-12))

        return cls(float(np.exp(minimize_scalar(loss, bounds=(-8, 10), method="bounded").x)))

    def probabilities(self, logits: Array) -> Array:
        return softmax(logits / self.temperature)

    def log_odds(self, logits: np.ndarray) -> np.ndarray:
        """Of each class against the mean one."""
        return (logits - logits.mean(axis=1, keepdims=True)) / self.temperature


@dataclass(frozen=True)
class Conformity(Part, name="conformity"):
    """A lone class has no rival to be likelier than. Its figure is the share of genuine samples that are less typical.

    That is a p-value, from a logistic distribution of the held-out logits.
    """

    median: float
    scale: float
    least: float = 0.0  # the limit on doubt decides

    @classmethod
    def calibrate(cls, logits: np.ndarray) -> Conformity:
        lower, median = np.quantile(logits.max(axis=1), [_TAIL, 0.5])
        return cls(float(median), float((median - lower) / np.log(1 / _TAIL - 1)) + _LEAST_SCALE)

    def probabilities(self, logits: Array) -> Array:
        xp = logits.__array_namespace__()
        odds = xp.exp(xp.minimum(self.log_odds(logits), _SUREST))
        return odds / (1 + odds)

    def log_odds(self, logits: Array) -> Array:
        return (logits - self.median) / self.scale


def calibrate_confidence(logits: np.ndarray, labels: np.ndarray) -> Confidence | Conformity:
    """From held-out logits, (rows, classes)."""
    return (
        Conformity.calibrate(logits) if len(np.unique(labels)) == 1 else Confidence.calibrate(logits, labels)
    )
