"""The networks that predict bands from RGB. They take and give standardised images."""

from __future__ import annotations

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from nutrispec.imaging.learning import Standardise, Tensor, convolution


def _doubled(images: Tensor) -> Tensor:
    return functional.interpolate(images, scale_factor=2.0)


class UNet(nn.Module):
    """The paper's U-Net (Ronneberger, Fischer and Brox, 2015) for one band.

    Its depths are 3-16-32-64-128-256-256-128-64-32-16-1, with 2 x 2 max pooling.
    """

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(convolution(*pair) for pair in pairwise((3, 16, 32, 64, 128)))
        self.bottom = nn.Sequential(convolution(128, 256), convolution(256, 256))
        self.up = nn.ModuleList(convolution(3 * depth, depth) for depth in (128, 64, 32, 16))
        self.last = nn.Conv2d(16, 1, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for layer in self.down:
            skips.append(layer(x))
            x = functional.max_pool2d(skips[-1], 2)
        x = self.bottom(x)
        for layer, skip in zip(self.up, reversed(skips), strict=True):
            x = layer(torch.cat([_doubled(x), skip], dim=1))
        return self.last(x)


class ContextNet(nn.Module):
    """All bands at once: a thin net at full size, steered by coarser ones and by the whole image's means.

    The means tell it the light and the camera, which a U-Net can learn only from its field of view.
    """

    def __init__(self, bands: int) -> None:
        super().__init__()
        fine, half, quarter, eighth = max(12, bands), 24, 32, 48
        self.to_half = nn.Sequential(
            nn.Conv2d(3, half, 4, 2, 1, bias=False), nn.BatchNorm2d(half), nn.ReLU(True)
        )
        self.to_quarter = convolution(half, quarter, stride=2)
        self.to_eighth = nn.Sequential(convolution(quarter, eighth, stride=2), convolution(eighth, eighth))
        self.widths = [quarter, quarter, half, half]
        self.steer = nn.Sequential(
            nn.Linear(half + quarter + eighth, 64), nn.ReLU(), nn.Linear(64, sum(self.widths))
        )
        self.from_eighth = nn.Conv2d(eighth, quarter, 1)
        self.from_quarter = nn.Sequential(convolution(quarter, quarter), nn.Conv2d(quarter, half, 1))
        self.from_half = nn.Sequential(
            nn.Conv2d(half, half, 1), nn.ReLU(True), nn.ConvTranspose2d(half, fine, 2, 2)
        )
        self.detail = nn.Conv2d(3, fine, 3, padding=1)
        self.last = nn.Conv2d(fine, bands, 1)

    def forward(self, x: Tensor) -> Tensor:
        half = self.to_half(x)
        quarter = self.to_quarter(half)
        eighth = self.to_eighth(quarter)
        means = torch.cat([level.mean((2, 3)) for level in (half, quarter, eighth)], dim=1)
        quarter_gain, quarter_shift, half_gain, half_shift = self.steer(means)[..., None, None].split(
            self.widths, 1
        )
        quarter = quarter * (1 + quarter_gain) + _doubled(self.from_eighth(eighth) + quarter_shift)
        half = half * (1 + half_gain) + _doubled(self.from_quarter(quarter) + half_shift)
        change = self.last(functional.relu(self.detail(x) + self.from_half(half), inplace=True))
        return x.mean(1, keepdim=True) + change  # from the first step, each band has the photo's edges


class Translation(nn.Module):
    """Trained nets side by side, from RGB to bands, both from 0 to 1. Mirrored answers are averaged."""

    def __init__(self, networks: list[nn.Module], rgb: Standardise, bands: Standardise) -> None:
        super().__init__()
        self.networks = nn.ModuleList(networks)
        self.rgb = rgb
        self.bands = bands

    def forward(self, images: Tensor) -> Tensor:
        x = self.rgb(images)
        scores = [(network(x) + network(x.flip(3)).flip(3)) / 2 for network in self.networks]
        return self.bands.undo(torch.cat(scores, dim=1)).clamp(0, 1)
