"""The uncertainty-driven loss: Eq. 4 of "Accurate and Reliable Food Nutrition Estimation Based on
Uncertainty-Driven Deep Learning Model". It works on PyTorch tensors, in any network."""

from typing import Any

Tensor = Any

LOG_OFFSET = 1e-3  # log(U) has no lower bound


def uncertainty_loss(
    predicted: Tensor,
    target: Tensor,
    uncertainty: Tensor,
    *,
    alpha: float = 1.0,
    beta: float = 0.01,
    weight_gradient: bool = False,
    reduce: bool = True,
) -> Tensor:
    """The mean over rows of `|target - predicted|^2 / max(1, alpha * exp(U)) + beta * (log(U + 0.001) + 1)`.

    `predicted` and `target` are (..., targets), usually z-scores; the squares are summed over the targets,
    and a NaN target adds nothing. `uncertainty` is (...,): U from `energy_mismatch`, computed in kcal.

    No gradient passes through the divisor unless `weight_gradient` is set, because a network could otherwise
    shrink its loss by inflating U. With `reduce=False`, each row's loss is returned.
    """
    if predicted.shape != target.shape or uncertainty.shape != predicted.shape[:-1]:
        raise ValueError(
            f"predicted {tuple(predicted.shape)} and target {tuple(target.shape)} must have one shape, and "
            f"uncertainty {tuple(uncertainty.shape)} that shape less its last axis."
        )
    divisor = (alpha * (uncertainty if weight_gradient else uncertainty.detach()).exp()).clamp(min=1)
    rows = squared_error(predicted, target) / divisor + beta * ((uncertainty + LOG_OFFSET).log() + 1)
    return rows.mean() if reduce else rows


def squared_error(predicted: Tensor, target: Tensor) -> Tensor:
    """Each row's sum of squared errors, over the targets that are not NaN."""
    return (predicted - target).masked_fill(target.isnan(), 0).square().sum(-1)
