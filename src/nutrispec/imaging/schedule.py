"""The settings that all image networks are trained by."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nutrispec.errors import InputError

_WARM_UP = 0.1  # share of the training


@dataclass(frozen=True)
class Schedule:
    epochs: int | None = None  # None: `usual_epochs`, or more for a small set
    batch_size: int = 32
    learning_rate: float = 3e-3  # the peak
    weight_decay: float = 0.05
    size: int = 64  # images are scaled to this many pixels a side
    device: str = "auto"

    usual_epochs: ClassVar[int] = 30
    least_steps: ClassVar[int] = 200

    def __post_init__(self) -> None:
        for name, least in (("epochs", 1), ("batch_size", 2), ("weight_decay", 0)):
            if (value := getattr(self, name)) is not None and not value >= least:
                raise InputError(f"The option {name} is {value}. Give {least} or more.")
        if not 0 < self.learning_rate < math.inf:
            raise InputError(f"The option learning_rate is {self.learning_rate}. Give a number above 0.")
        if self.size not in range(32, 513, 16):
            raise InputError(f"The option size is {self.size}. Give a multiple of 16 from 32 to 512.")

    def epochs_for(self, rows: int) -> int:
        steps = max(1, round(rows / self.batch_size))
        return self.epochs or max(self.usual_epochs, math.ceil(self.least_steps / steps))

    def rate(self, done: np.ndarray) -> np.ndarray:
        """The learning rate when a share `done` of the training has passed: up quickly, then down to 0."""
        return self.learning_rate * np.minimum(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
