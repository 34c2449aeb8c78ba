"""Calibrated confidence for classes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.numerics.linalg import Array, softmax
from nutrispec.parts import Part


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
