"""`multimodal`: one trunk with a nutrient head and a head that reconstructs the input.

It rejects scans that it reconstructs badly. This is the NIR paper's comparator MM.
"""

from dataclasses import dataclass, replace
from typing import Any

from nutrispec.errors import check_range
from nutrispec.method import Fit, Task, squared_error
from nutrispec.spectral.nets.layers import Blueprint, Dense, relu_layers, torch
from nutrispec.spectral.nets.settings import RejectingSettings
from nutrispec.spectral.nets.training import fit_network
from nutrispec.spectral.whitening import TOTAL_VARIANCE


@dataclass(frozen=True)
class Settings(RejectingSettings):
    reconstruction_weight: float = 1.0  # 1 makes the whole spectrum count as much as one target

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("reconstruction_weight", self.reconstruction_weight, 1e-6)


class TwoHeads(torch.nn.Module):
    """Gives the targets and, last, the reconstruction error as a share of the training variance."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.trunk = torch.nn.Sequential(*relu_layers(blueprint, (blueprint.components, *blueprint.hidden)))
        self.nutrients = Dense(blueprint, blueprint.hidden[-1], blueprint.targets)
        self.reconstruction = Dense(blueprint, blueprint.hidden[-1], blueprint.components)

    def forward(self, scores: Any) -> Any:
        shared = self.trunk(scores)
        error = (self.reconstruction(shared) - scores).square().sum(2, keepdim=True) / TOTAL_VARIANCE
        return torch.cat([self.nutrients(shared), error], dim=2)


def fit(task: Task, settings: Settings) -> Fit:
    def loss(outputs: Any, targets: Any) -> Any:
        return squared_error(outputs[..., :-1], targets) + settings.reconstruction_weight * outputs[..., -1]

    doubt = settings.doubt("a reconstruction error", "the network cannot reconstruct the scan")
    return replace(fit_network(task, settings, TwoHeads, loss), doubt=doubt)
