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
    def __init__(self, plan: Blueprint, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight, self.bias = plan.weights(inputs, inputs, outputs), plan.weights(inputs, 1, outputs)

    def forward(self, x: Any) -> Any:
        return torch.bmm(x, self.weight) + self.bias


def relu_layers(plan: Blueprint, sizes: Sequence[int]) -> list[Any]:
    return [layer for pair in pairwise(sizes) for layer in (Dense(plan, *pair), torch.nn.ReLU())]


def perceptron(plan: Blueprint, inputs: int | None = None) -> Any:
    """ReLU layers, then an independent linear output for each target."""
    trunk = relu_layers(plan, (inputs or plan.components, *plan.hidden))
    return torch.nn.Sequential(*trunk, Dense(plan, plan.hidden[-1], plan.targets))


class Committee(torch.nn.Module):
    """The last few members of a network, all given the same rows: (rows, k) to (members, rows, outputs)."""

    def __init__(self, network: Any, members: int) -> None:
        super().__init__()
        self.network, self.members = copy.deepcopy(network), members
        for tensor in (*self.network.parameters(), *self.network.buffers()):
            tensor.data = tensor.data[-members:].clone()

    def forward(self, scores: Any) -> Any:
        return self.network(torch.stack([scores] * self.members))
