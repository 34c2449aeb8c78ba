"""Many small networks as one PyTorch module.

Every tensor here, weights included, has the members on its first axis, so all folds and seeds take a step in
the time that PyTorch would spend on dispatching one.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from nutrispec.errors import require

if TYPE_CHECKING:
    import torch
else:
    torch = require("torch", "deep")


@dataclass(frozen=True, eq=False)
class Blueprint:
    """What an architecture is built from."""

    loadings: np.ndarray  # (members, components, views, bands)
    hidden: tuple[int, ...]
    targets: int
    generator: Any  # draws the first weights, so that PyTorch's global generator is left alone

    @property
    def components(self) -> int:
        return int(self.loadings.shape[1])

    def weights(self, fan_in: int, *shape: int) -> Any:
        drawn = torch.rand(len(self.loadings), *shape, generator=self.generator)
        return torch.nn.Parameter((2 * drawn - 1) / fan_in**0.5)


class Dense(torch.nn.Module):
    def __init__(self, blueprint: Blueprint, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = blueprint.weights(inputs, inputs, outputs)
        self.bias = blueprint.weights(inputs, 1, outputs)

    def forward(self, x: Any) -> Any:
        return torch.bmm(x, self.weight) + self.bias


def relu_layers(blueprint: Blueprint, sizes: Sequence[int]) -> list[Any]:
    return [layer for pair in pairwise(sizes) for layer in (Dense(blueprint, *pair), torch.nn.ReLU())]


def perceptron(blueprint: Blueprint, inputs: int | None = None) -> Any:
    """ReLU layers, then an independent linear output for each target."""
    trunk = relu_layers(blueprint, (inputs or blueprint.components, *blueprint.hidden))
    return torch.nn.Sequential(*trunk, Dense(blueprint, blueprint.hidden[-1], blueprint.targets))


class Committee(torch.nn.Module):
    """The last few members of a network, all given the same rows: (rows, k) to (members, rows, outputs)."""

    def __init__(self, network: Any, members: int) -> None:
        super().__init__()
        self.network = copy.deepcopy(network)
        self.members = members
        for tensor in (*self.network.parameters(), *self.network.buffers()):
            tensor.data = tensor.data[-members:].clone()

    def forward(self, scores: Any) -> Any:
        return self.network(torch.stack([scores] * self.members))
