"""The one training loop for image networks: seeded, stopped early, and resumable after any epoch."""

from __future__ import annotations

import copy
import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from nutrispec.errors import InputError
from nutrispec.imaging.learning.checkpoint import Checkpoint
from nutrispec.imaging.learning.schedule import Schedule
from nutrispec.method import pick_device
from nutrispec.numerics import group_count, group_folds
from nutrispec.progress import track

Tensor = Any
_VALIDATION_RATIO = 11  # one group in eleven, the paper's 1:10
_LEAST_VALIDATION_GROUPS = 10  # on fewer, the best epoch is a matter of luck
_seeding = threading.Lock()  # PyTorch draws initial weights from one generator for all threads


@dataclass(frozen=True, eq=False)
class Objective:
    """What a network is to learn."""

    build: Callable[[], Any]  # makes the untrained module
    loss: Callable[..., Tensor]  # of the module and one batch of each array in `data`
    augment: Callable[[Tensor, np.random.Generator], Tensor]  # varies a batch of images
    data: Sequence[np.ndarray]  # the images, and then any references


def validation_mask(groups: np.ndarray, seed: int, labels: np.ndarray | None = None) -> np.ndarray:
    """The rows of one group in eleven, or none in a small set. No class loses all its rows."""
    if group_count(groups) < _VALIDATION_RATIO * _LEAST_VALIDATION_GROUPS:
        return np.zeros(len(groups), dtype=bool)
    mask = group_folds(groups, _VALIDATION_RATIO, seed, labels) == 0
    if labels is not None:
        mask &= ~np.isin(groups, groups[~np.isin(labels, labels[~mask])])
    return mask


def train_network(
    objective: Objective,
    rows: np.ndarray,
    validation: np.ndarray,
    schedule: Schedule,
    seed: Sequence[int],
    checkpoint: Checkpoint,
    name: str,
) -> Any:
    """Train on `rows`, less those marked in `validation`, which choose the epoch. Gives a module on the CPU.

    Each epoch draws from its own generator, so a resumed run repeats an unbroken one.
    """
    device = pick_device(schedule.device)
    with _seeding, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(np.random.default_rng(seed).integers(2**63)))
        network = objective.build().to(device, memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=schedule.weight_decay, foreach=True)
    state = checkpoint.states.get(name, {"epoch": 0, "best_epoch": 0, "best_loss": math.inf})
    if "network" in state:
        network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])
    epochs = schedule.epochs_for(int((~validation).sum()))
    with torch.backends.cudnn.flags(enabled=True, benchmark=False, deterministic=True):
        for epoch in track(range(state["epoch"], epochs), f"Training {name}"):
            random = np.random.default_rng([*seed, epoch])
            batches = _batches(random.permutation(rows[~validation]), schedule.batch_size)
            rates = schedule.rate((epoch + (np.arange(len(batches)) + 0.5) / len(batches)) / epochs)
            loss = _learn(network, optimiser, objective, batches, rates, random)
            if validation.any() and math.isfinite(loss):
                loss = _validate(network, objective, _batches(rows[validation], schedule.batch_size))
            if not math.isfinite(loss):
                raise InputError(
                    f"Training {name} diverged in epoch {epoch + 1}. Check the reference values, "
                    f"or lower the option learning_rate, which is {schedule.learning_rate:g}."
                )
            if loss < state["best_loss"] or not validation.any():
                state |= {"best": copy.deepcopy(network.state_dict()), "best_epoch": epoch, "best_loss": loss}
            if epoch + 1 == epochs or epoch - state["best_epoch"] > max(10, epochs // 2):
                checkpoint.keep(name, {"epoch": epochs, "best": state["best"]})
                break
            state |= {
                "epoch": epoch + 1,
                "network": network.state_dict(),
                "optimiser": optimiser.state_dict(),
            }
            checkpoint.keep(name, state)
    network.load_state_dict(state["best"])
    return network.to("cpu", memory_format=torch.contiguous_format).eval()


def _batches(rows: np.ndarray, size: int) -> list[np.ndarray]:
    """Batches of nearly equal size, so that no last one is too small for batch normalisation."""
    return np.array_split(rows, max(1, round(len(rows) / size)))


def _tensors(network: Any, objective: Objective, rows: np.ndarray) -> list[Tensor]:
    device = next(network.parameters()).device
    return [torch.from_numpy(array[rows]).to(device) for array in objective.data]


def _learn(
    network: Any,
    optimiser: Any,
    objective: Objective,
    batches: list[np.ndarray],
    rates: np.ndarray,
    random: np.random.Generator,
) -> float:
    network.train()
    losses = []
    for rows, rate in zip(batches, rates.tolist(), strict=True):
        images, *references = _tensors(network, objective, rows)
        images = objective.augment(images, random).contiguous(memory_format=torch.channels_last)
        loss = objective.loss(network, images, *references)
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0, foreach=True)
        optimiser.step()
        losses.append(loss.detach())
    sound = all(weights.isfinite().all() for weights in network.state_dict().values())
    return float(torch.stack(losses).mean()) if sound else math.nan


def _validate(network: Any, objective: Objective, batches: list[np.ndarray]) -> float:
    network.eval()
    with torch.no_grad():
        losses = [objective.loss(network, *_tensors(network, objective, rows)) for rows in batches]
    return float(torch.stack(losses).mean())
