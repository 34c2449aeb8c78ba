"""The settings that all image networks are trained by."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nutrispec.errors import InputError, check_range

_WARM_UP = 0.1  # share of the training


@dataclass(frozen=True)
class Schedule:
    epochs: int | None = None  # None: `usual_epochs`, or more for a small set
    batch_size: int = 32
    learning_rate: float = 6e-3  # the peak
    weight_decay: float = 0.05
    size: int = 64  # images are scaled to this many pixels a side
    device: str = "auto"

    usual_epochs: ClassVar[int] = 30
    least_steps: ClassVar[int] = 200

    def __post_init__(self) -> None:
        for name, least in {"epochs": 1, "batch_size": 2, "weight_decay": 0}.items():
            check_range(name, getattr(self, name), least)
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


@dataclass(frozen=True)
class CnnSettings(Schedule):
    """For networks that give classes and quantities."""

    members: int = 3  # each leaves out one fold; the model is their mean
    hidden: int = 128  # units in a dense layer
    mape: bool = True  # energy and mass by relative error; if false, by squared error like the rest
    alpha: float = 1.0  # these two weigh the uncertainty loss, where there is an energy check
    beta: float = 0.01
    # The deviation of the log exposure and of each band's log gain in training. With none, gains too small
    # for the capture check mislead; from 0.045 on, accuracy falls where brightness tells the classes apart.
    gain_jitter: float = 0.03

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, least in {"members": 2, "hidden": 1, "alpha": 0, "beta": 0}.items():
            check_range(name, getattr(self, name), least)
        check_range("gain_jitter", self.gain_jitter, 0, 1)
