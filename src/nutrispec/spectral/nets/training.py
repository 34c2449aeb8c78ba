"""Train a network's held-out folds and its final members together."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from nutrispec.errors import InputError
from nutrispec.method import Estimate, Fit, Graph, Task, pick_device, squared_error
from nutrispec.numerics import ErrorScale
from nutrispec.nutrition import EnergyRule
from nutrispec.progress import track
from nutrispec.spectral.nets.layers import Blueprint, Committee, torch
from nutrispec.spectral.nets.predictor import Network, Readout
from nutrispec.spectral.nets.settings import NetworkSettings
from nutrispec.spectral.whitening import fit_whitening, z_scores
from nutrispec.wording import option

Loss = Callable[[Any, Any], Any]  # outputs and z-scored targets to each row's loss, (members, rows)

_WARM_UP_STEPS = 20  # Adam's first steps are large, since it has no variances yet
_EPOCHS = 20  # by default, within the next two limits
_LEAST_STEPS = 300  # a small table needs this many whatever its epochs
_MOST_STEPS = 6000  # bounds the time on a large one
_FULL_DECAY_ROWS = 1000  # past this many rows the weight decay fades, as a prior does against data
_ADAM_BETAS = (0.9, 0.99)  # a shorter memory than PyTorch's default, to suit a few hundred steps
_BATCHES_DRAWN = 50  # at least this many at once, since each draw has a cost of its own
_BLOCK_ROWS = 1024  # bounds the memory of all members' outputs
_DIVERGED = 2.0  # mean squared z-score of the training error; predicting the mean gives 1


def fit_network(
    task: Task,
    settings: NetworkSettings,
    architecture: Callable[[Blueprint], Any],
    loss: Loss = squared_error,
    energy: EnergyRule | None = None,
) -> Fit:
    """Each common fold is held out from `settings.members` networks, and as many again see every row."""
    z, mean, deviation = z_scores(task.y)
    folds = task.folds()
    seen = [*(folds != fold for fold in np.unique(folds)), np.ones(len(folds), dtype=bool)]
    with _one_thread():
        whitenings, loadings = zip(*(fit_whitening(task.x[r], z[r], task.axis) for r in seen), strict=True)
        scores = np.stack([whitening.scores(task.x).astype(np.float32) for whitening in whitenings])
        generator = torch.Generator().manual_seed(task.seed)
        blueprint = Blueprint(
            np.repeat(loadings, settings.members, axis=0), settings.hidden, z.shape[1], generator
        )
        network = architecture(blueprint)
        steps = _train(network, loss, scores, z, seen, settings, np.random.default_rng(task.seed))
        outputs = _outputs(network.cpu(), scores, settings.members)
    _refuse_divergence(outputs, z, settings)

    rows = np.arange(len(z))
    readout = Readout(mean, deviation, energy)
    distance = whitenings[-1].distance(scores[folds, rows].astype(float))
    held_out = readout.read(distance, outputs[folds, :, rows].swapaxes(0, 1))
    error_scale = ErrorScale.fit(held_out.signs, held_out.value - task.y)
    graph = Graph.from_torch(Committee(network, settings.members), scores[-1, :2])
    return Fit(
        Network(whitenings[-1], graph, readout, error_scale),
        Estimate(held_out.value, error_scale.spread(held_out.signs), doubt=held_out.doubt),
        own_energy=True,
        details=(
            f"The mean of {settings.members} networks with hidden layers of "
            f"{', '.join(map(str, settings.hidden))} units, each trained for {steps} steps.",
        ),
    )


def _train(
    network: Any,
    loss: Loss,
    scores: np.ndarray,
    z: np.ndarray,
    seen: list[np.ndarray],
    settings: NetworkSettings,
    random: np.random.Generator,
) -> int:
    """AdamW (Loshchilov and Hutter, 2019), in which each member draws its own batches from its own rows.

    The rate decays quadratically: after a linear decay, the jitter of the last steps is most of U.
    """
    device = pick_device(settings.device)
    network.to(device)
    inputs, targets = (torch.as_tensor(array, dtype=torch.float32, device=device) for array in (scores, z))
    owners = np.repeat(np.arange(len(seen)), settings.members)
    offsets = torch.as_tensor(owners[:, None] * len(z), device=device)
    per_epoch = math.ceil(len(z) / settings.batch_size)
    usual_steps = min(max(_EPOCHS * per_epoch, _LEAST_STEPS), _MOST_STEPS)
    steps = settings.epochs * per_epoch if settings.epochs else usual_steps
    named = dict(network.named_parameters())
    decay = settings.weight_decay * min(1, _FULL_DECAY_ROWS / len(z))
    optimiser = torch.optim.AdamW(
        [
            {"params": [named[name] for name in named if name.endswith("weight")], "weight_decay": decay},
            {"params": [named[name] for name in named if name.endswith("bias")], "weight_decay": 0},
        ],
        betas=_ADAM_BETAS,
        fused=True,
    )
    batches = _batches([np.flatnonzero(seen[owner]) for owner in owners], settings.batch_size, random)
    for step in track(range(steps), "Training"):
        pace = min((step + 1) / _WARM_UP_STEPS, 1) * (1 - step / steps) ** 2
        for group in optimiser.param_groups:
            group["lr"] = settings.learning_rate * pace
        rows = torch.as_tensor(next(batches), device=device)
        batch = inputs.flatten(0, 1).index_select(0, (rows + offsets).flatten()).unflatten(0, rows.shape)
        optimiser.zero_grad()
        loss(network(batch), targets[rows]).mean(dim=1).sum().backward()
        optimiser.step()
    return steps


def _batches(pools: list[np.ndarray], size: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    """(members, size) row numbers without end. Each member goes through its pool in shuffled passes."""
    count = max(math.ceil(max(map(len, pools)) / size), _BATCHES_DRAWN)
    while True:
        passes = [np.tile(pool, (math.ceil(count * size / len(pool)), 1)) for pool in pools]
        drawn = np.stack([random.permuted(rows, axis=1).ravel()[: count * size] for rows in passes])
        yield from np.split(drawn, count, axis=1)


def _outputs(network: Any, scores: np.ndarray, members: int) -> np.ndarray:
    """Every member on every row: (folds + 1, members, rows, outputs)."""
    with torch.no_grad():
        chunks = torch.as_tensor(scores).split(_BLOCK_ROWS, dim=1)
        outputs = torch.cat([network.eval()(chunk.repeat_interleave(members, dim=0)) for chunk in chunks], 1)
    return np.asarray(outputs.unflatten(0, (len(scores), members)))


def _refuse_divergence(outputs: np.ndarray, z: np.ndarray, settings: NetworkSettings) -> None:
    errors = (outputs[..., : z.shape[1]] - z)[-1]
    if not np.isfinite(outputs).all() or np.nanmean(errors**2, axis=(1, 2)).max() > _DIVERGED:
        raise InputError(
            "Training diverged: the network fits its own training rows worse than their mean does. "
            f"Lower the rate, as in {option('options', {'learning_rate': settings.learning_rate / 10})}, or return "
            "to the default options."
        )


@contextmanager
def _one_thread() -> Iterator[None]:
    """More threads only slow matrices this small, and would make the result depend on the count of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(threads)
