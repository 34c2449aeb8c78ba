"""Method `vgg16`: the paper's comparator (Simonyan and Zisserman), trained from scratch as `cnn` is."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from nutrispec.errors import require
from nutrispec.imaging.learning import CnnSettings
from nutrispec.method import Fit, Task


@dataclass(frozen=True)
class Settings(CnnSettings):
    learning_rate: float = 5e-4
    hidden: int = 512  # the original has 4096, which triples the model file


def fit(task: Task, settings: Settings) -> Fit:
    require("torch", "deep")
    from nutrispec.imaging.cnn.architectures import vgg16
    from nutrispec.imaging.cnn.training import fit_networks

    return fit_networks(task, settings, "vgg16", partial(vgg16, settings.size, settings.hidden))
