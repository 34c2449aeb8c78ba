"""The networks that give classes and quantities from an image."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from nutrispec.imaging.learning import Standardise, Tensor, convolution

_VGG_BLOCKS = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512, 512, 512))
_LEAST_SPREAD = 0.1  # standard deviations; errors on training images understate those on new ones


class _MeanOverImage(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.mean((2, 3))


def small_stack(depths: Sequence[int], hidden: int, channels: int) -> Any:
    """Pooling comes before normalisation and ReLU, which then have a quarter of the work."""
    layers = []
    for inputs, outputs in pairwise((channels, *depths)):
        conv, *rest = convolution(inputs, outputs)
        layers.append(nn.Sequential(conv, nn.MaxPool2d(2), *rest))
    return nn.Sequential(*layers, _MeanOverImage(), nn.Linear(depths[-1], hidden), nn.ReLU())


def vgg16(size: int, hidden: int, channels: int) -> Any:
    """Thirteen convolutions and two dense layers; the output layer is the sixteenth."""
    layers = []
    for block in _VGG_BLOCKS:
        layers += [*(convolution(*pair) for pair in pairwise((channels, *block))), nn.MaxPool2d(2)]
        channels = block[-1]
    dense = nn.Linear(channels * (size // 32) ** 2, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU()
    return nn.Sequential(*layers, nn.Flatten(), *dense)


class MultiTaskNet(nn.Module):
    """A body with linear outputs for each target, for the size of its error, and for each class."""

    def __init__(self, body: Any, hidden: int, images: Standardise, y: np.ndarray, classes: int) -> None:
        super().__init__()
        self.body = body
        self.images = images
        self.targets = y.shape[1]
        self.answer = nn.Linear(hidden, self.targets + classes)
        self.error = nn.Linear(hidden, self.targets) if self.targets else None
        known = np.ma.masked_invalid(y)
        deviation = known.std(axis=0).filled(0)
        self.register_buffer("mean", torch.tensor(known.mean(axis=0).filled(0)).float())
        self.register_buffer("deviation", torch.tensor(np.where(deviation > 0, deviation, 1)).float())

    def outputs(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Values in their own units, expected absolute errors in standard deviations, and logits."""
        hidden = self.body(self.images(images))
        answer = self.answer(hidden)
        values = answer[:, : self.targets] * self.deviation + self.mean
        errors = values if self.error is None else functional.softplus(self.error(hidden.detach()) - 1)
        return values, errors, answer[:, self.targets :]

    def texture(self, images: Tensor) -> Tensor:
        """How strongly each filter of the first two layers answers. Later layers forget what is foreign."""
        first = self.body[0](self.images(images))
        second = self.body[1](first)
        means = [layer.mean((2, 3)) for layer in (first, second) if layer.ndim == 4]  # a net may have one
        return (torch.cat(means, dim=1) + 0.02).log()


class FoldNet(nn.Module):
    """A trained net's outputs, and then its doubt: the Mahalanobis distance from its training `textures`."""

    def __init__(self, network: MultiTaskNet, textures: np.ndarray) -> None:
        super().__init__()
        self.network = network
        centre = textures.mean(axis=0)
        deviation = textures.std(axis=0) + 0.01
        scores = ((textures - centre) / deviation).astype(float)
        variances, axes = np.linalg.eigh(scores.T @ scores / len(scores))
        whitening = axes / np.sqrt(variances + 0.01) / deviation[:, None]
        self.register_buffer("centre", torch.tensor(centre).float())
        self.register_buffer("whitening", torch.tensor(whitening).float())

    def forward(self, images: Tensor) -> Tensor:
        network = self.network
        values, errors, logits = network.outputs(images)
        quantities = [values, (errors + _LEAST_SPREAD) * network.deviation] if network.targets else []
        doubt = (
            ((network.texture(images) - self.centre) @ self.whitening).square().mean(1, keepdim=True).sqrt()
        )
        return torch.cat([*quantities, logits, doubt], dim=1)


def image_statistics(images: Tensor) -> Tensor:
    """Level, contrast and texture of each channel and of two colour differences, as (rows, k, 1, 1).

    These are the features for novelty. Nothing in them is learned, so a training photo and a new one are
    measured alike, which the hidden layers of nets that saw only one of the two could not do.
    """
    planes = torch.cat([images, images[:, :1] - images[:, 1:2], images[:, 2:3] - images[:, 1:2]], dim=1)
    level = planes.mean((2, 3), keepdim=True)
    changes = [planes - level]
    for step in (1, 4, 16):
        changes += [planes[:, :, step:] - planes[:, :, :-step], planes[..., step:] - planes[..., :-step]]
    sizes = [(change.abs().mean((2, 3), keepdim=True) + 0.003).log() for change in changes]
    return torch.cat([level, sizes[0], *(size - sizes[0] for size in sizes[1:])], dim=1)


class Ensemble(nn.Module):
    """The members' mean outputs for an image and its mirror image, and then the features for novelty."""

    def __init__(self, members: Sequence[FoldNet], statistics: Standardise) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)
        self.statistics = statistics

    def forward(self, images: Tensor) -> Tensor:
        outputs = [member(view) for view in (images, images.flip(3)) for member in self.members]
        features = self.statistics(image_statistics(images)).flatten(1)
        return torch.cat([torch.stack(outputs).mean(0), features], dim=1)
