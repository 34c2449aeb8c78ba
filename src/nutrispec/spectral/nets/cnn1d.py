"""`cnn1d`: a convolution along the wavelength axis, then dense layers. The NIR paper's comparator CNN."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from nutrispec.errors import check_range
from nutrispec.method import Fit, Task
from nutrispec.spectral.nets.layers import Blueprint, Dense, perceptron, torch
from nutrispec.spectral.nets.settings import NetworkSettings
from nutrispec.spectral.nets.training import fit_network

_PATCHES = 24  # at most; the convolution's stride is as wide as it takes to cover the axis with them
_GAIN = 5.0  # the scores' variance is spread thinly over the bands


@dataclass(frozen=True)
class Settings(NetworkSettings):
    hidden: tuple[int, ...] = (48,)
    filters: int = 8

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("filters", self.filters, 1, 256)


class Convolutional(torch.nn.Module):
    """The windows overlap by half, so the convolution is one batched product over pairs of patches."""

    def __init__(self, blueprint: Blueprint, filters: int) -> None:
        super().__init__()
        members, components, views, bands = blueprint.loadings.shape
        stride = math.ceil(bands / _PATCHES)
        self.patches = max(math.ceil(bands / stride), 2)
        padded = np.pad(blueprint.loadings, [(0, 0)] * 3 + [(0, self.patches * stride - bands)])
        by_band = _GAIN * padded.swapaxes(2, 3).reshape(members, components, -1)
        self.register_buffer("loadings", torch.tensor(by_band, dtype=torch.float32))
        self.convolution = Dense(blueprint, 2 * stride * views, filters)
        self.head = perceptron(blueprint, (self.patches - 1) * filters)

    def forward(self, scores: Any) -> Any:
        spectra = torch.bmm(scores, self.loadings)  # whitened, with the views as channels
        patches = spectra.reshape(spectra.shape[0], spectra.shape[1], self.patches, -1)
        windows = torch.cat([patches[:, :, :-1], patches[:, :, 1:]], dim=3)
        maps = self.convolution(windows.flatten(1, 2)).relu()
        return self.head(maps.reshape(spectra.shape[0], spectra.shape[1], -1))


def fit(task: Task, settings: Settings) -> Fit:
    return fit_network(task, settings, lambda blueprint: Convolutional(blueprint, settings.filters))
