"""`uncertainty-mlp`: the network of "Accurate and Reliable Food Nutrition Estimation Based on
Uncertainty-Driven Deep Learning Model". It trains with Eq. 4, and rejects on the uncertainty U of Eq. 3."""

from dataclasses import dataclass, replace
from typing import Any

from nutrispec.errors import InputError, check_range
from nutrispec.method import Fit, Task, uncertainty_loss
from nutrispec.nutrition import EnergyRule
from nutrispec.spectral.nets.layers import perceptron
from nutrispec.spectral.nets.settings import RejectingSettings
from nutrispec.spectral.nets.training import fit_network
from nutrispec.spectral.whitening import z_scores


@dataclass(frozen=True)
class Settings(RejectingSettings):
    alpha: float = 1.0
    beta: float = 0.01
    weight_gradient: bool = False  # let the gradient pass through the divisor of Eq. 4

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("alpha", self.alpha, 0)
        check_range("beta", self.beta, 0)


def fit(task: Task, settings: Settings) -> Fit:
    rule = _energy_rule(task)
    _, mean, deviation = z_scores(task.y)

    def loss(outputs: Any, targets: Any) -> Any:
        values = outputs * outputs.new_tensor(deviation) + outputs.new_tensor(mean)
        return uncertainty_loss(
            outputs,
            targets,
            rule.mismatch(values),
            alpha=settings.alpha,
            beta=settings.beta,
            weight_gradient=settings.weight_gradient,
            reduce=False,
        )

    doubt = settings.doubt("U", "its uncertainty U is over the threshold", sweep=True)
    return replace(fit_network(task, settings, perceptron, loss, rule), doubt=doubt)


def _energy_rule(task: Task) -> EnergyRule:
    if task.energy is not None:
        return task.energy
    raise InputError(f"uncertainty-mlp needs energy and all three macronutrients. {task.energy_lacks}")
