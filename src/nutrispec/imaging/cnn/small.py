"""Method `cnn`: the small network of "Multi-Spectral Food Classification and Caloric Estimation Using
Predicted Images", on RGB and any bands as input channels."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from nutrispec.errors import InputError, require
from nutrispec.imaging.learning import CnnSettings
from nutrispec.method import Fit, Task


@dataclass(frozen=True)
class Settings(CnnSettings):
    depths: tuple[int, ...] = (16, 32, 64, 128)  # one convolution and one pooling each

    def __post_init__(self) -> None:
        super().__post_init__()
        most = self.size.bit_length() - 2
        if not 1 <= len(self.depths) <= most or min(self.depths) < 1:
            raise InputError(f"The option depths is {self.depths}. Give 1 to {most} numbers above 0.")


def fit(task: Task, settings: Settings) -> Fit:
    require("torch", "deep")
    from nutrispec.imaging.cnn.architectures import small_stack
    from nutrispec.imaging.cnn.training import fit_networks

    return fit_networks(task, settings, "cnn", partial(small_stack, settings.depths, settings.hidden))
