"""Layers that the image networks share."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch import nn

Tensor = Any


class Standardise(nn.Module):
    """Maps each channel to the mean of 0 and the deviation of 1 that it has in the training images."""

    def __init__(self, images: np.ndarray) -> None:
        super().__init__()
        planes = [images[:, channel] for channel in range(images.shape[1])]
        mean, deviation = torch.tensor([(plane.mean(), plane.std()) for plane in planes]).T[..., None, None]
        self.register_buffer("mean", mean.clone())
        self.register_buffer("deviation", deviation.clamp(min=1e-3))

    def forward(self, images: Tensor) -> Tensor:
        return (images - self.mean.to(images.device)) / self.deviation.to(images.device)

    def undo(self, scores: Tensor) -> Tensor:
        return scores * self.deviation + self.mean


def convolution(inputs: int, outputs: int, stride: int = 1) -> Any:
    """3 x 3, with batch normalisation and ReLU."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)
    )


def mirrored(images: Tensor, random: np.random.Generator) -> Tensor:
    """Half of the images, flipped left to right."""
    chosen = torch.from_numpy(random.random(len(images)) < 0.5).to(images.device)
    return torch.where(chosen[:, None, None, None], images.flip(3), images)
