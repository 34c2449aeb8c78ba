"""Fitting `cnn` and `vgg16`: one net for each fold, which gives that fold's held-out estimates."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from nutrispec.errors import require
from nutrispec.imaging.cnn.architectures import Ensemble, FoldNet, MultiTaskNet, image_statistics
from nutrispec.imaging.cnn.predictor import ImageNetwork, as_estimate
from nutrispec.imaging.learning import (
    CnnSettings,
    Objective,
    Standardise,
    Tensor,
    checkpointed,
    mirrored,
    train_network,
    validation_mask,
)
from nutrispec.method import Doubt, Fit, Graph, Task, squared_error, uncertainty_loss
from nutrispec.numerics import even_sample
from nutrispec.nutrition import FLOOR_KCAL

_SCALING_ROWS = 1000  # enough for each channel's mean and deviation
_SHIFT = 16  # images move by up to their side over this
_MAPE_FLOORS: dict[str | None, float] = {"energy": FLOOR_KCAL, "mass": 1.0}  # kcal and grams


def fit_networks(task: Task, settings: CnnSettings, name: str, body: Callable[[int], Any]) -> Fit:
    """`body(channels)` makes the layers from an image to `settings.hidden` numbers."""
    require("onnx", "deep")
    pixels = task.x.pixels(settings.size)
    folds = task.folds(settings.members)
    labels = np.zeros(len(pixels), np.int64) if task.labels is None else task.labels.astype(np.int64)
    data = (pixels, task.y.astype(np.float32), labels)
    count = len(np.unique(folds))
    members = []

    def build(rows: np.ndarray) -> MultiTaskNet:
        scaling = Standardise(pixels[rows[even_sample(len(rows), _SCALING_ROWS)]])
        return MultiTaskNet(body(pixels.shape[1]), settings.hidden, scaling, task.y[rows], len(task.classes))

    identity = (name, settings, task.seed, task.targets, task.classes, task.energy)
    with checkpointed(identity, *data, folds, task.groups) as checkpoint:
        for fold in range(count):
            rows = np.flatnonzero(folds != fold)
            validation = validation_mask(task.groups[rows], task.seed, labels[rows])
            objective = Objective(
                partial(build, rows),
                partial(multitask_loss, task, settings),
                partial(_augment, settings.gain_jitter),
                data,
            )
            title = f"{name} {fold + 1} of {count}"
            network = train_network(
                objective, rows, validation, settings, (task.seed, fold), checkpoint, title
            )
            members.append(FoldNet(network, _run(network.texture, pixels)[rows]))

    statistics = Standardise(_run(image_statistics, pixels))
    outputs = [_run(Ensemble([net], statistics), pixels[folds == fold]) for fold, net in enumerate(members)]
    held_out = np.concatenate(outputs, dtype=np.float64)[np.argsort(np.argsort(folds, kind="stable"))]
    graph = Graph.from_torch(Ensemble(members, statistics), pixels[:2])
    shape = len(task.targets), len(task.classes)
    weights = sum(parameter.numel() for parameter in members[0].parameters())
    detail = f"The mean of {count} networks of {weights:,} weights, each trained without one fold."
    estimate = as_estimate(held_out, *shape)
    return Fit(
        ImageNetwork(graph, settings.size, *shape),
        estimate,
        doubt=Doubt("has colours or textures unlike those of the training photos"),
        details=(detail,),
    )


def multitask_loss(
    task: Task, settings: CnnSettings, network: MultiTaskNet, images: Tensor, y: Tensor, labels: Tensor
) -> Tensor:
    """Cross-entropy for classes, MAPE for energy and mass, and squared z-scores for other targets.

    Where energy and all macronutrients are known, the squares go through the uncertainty loss.
    """
    values, errors, logits = network.outputs(images)
    loss = functional.cross_entropy(logits, labels, label_smoothing=0.1) if task.classes else 0
    if not task.targets:
        return loss
    missed = (values - y).masked_fill(y.isnan(), 0).abs()
    floors = y.new_tensor([_MAPE_FLOORS.get(t.nutrient, 0) * settings.mape / t.scale for t in task.targets])
    relative = floors > 0
    loss = loss + (missed / y.nan_to_num().maximum(floors).masked_fill(~relative, torch.inf)).sum(1).mean()
    scores = values / network.deviation
    truth = (y / network.deviation).masked_fill(relative, torch.nan)
    if task.energy is None:
        loss = loss + squared_error(scores, truth).mean()
    else:
        mismatch = task.energy.mismatch(values)
        loss = loss + uncertainty_loss(scores, truth, mismatch, alpha=settings.alpha, beta=settings.beta)
    if network.training:  # this term trains only the outputs for the size of the error
        sizes = (missed.detach() / network.deviation).masked_fill(y.isnan(), torch.nan)
        loss = loss + squared_error(errors, sizes).mean()
    return loss


def _augment(jitter: float, images: Tensor, random: np.random.Generator) -> Tensor:
    """Mirror, shift and relight. The scale is left alone, since it carries the size of the portion.

    The exposure and each band's LED vary, so that gains too small for the capture check do not mislead.
    """
    rows, channels = images.shape[:2]
    exposures = random.normal(0, jitter, (rows, 1))
    leds = random.normal(0, jitter, (rows, channels)) * (np.arange(channels) >= 3)
    images = images * images.new_tensor(np.exp(exposures + leds))[:, :, None, None]
    size = images.shape[-1]
    reach = size // _SHIFT
    padded = functional.pad(mirrored(images, random), (reach,) * 4, mode="replicate")
    corners = random.integers(0, 2 * reach + 1, (len(images), 2)).tolist()
    return torch.stack(
        [padded[i, :, top : top + size, left : left + size] for i, (top, left) in enumerate(corners)]
    )


def _run(function: Callable[[Tensor], Tensor], pixels: np.ndarray) -> np.ndarray:
    with torch.no_grad():
        return torch.cat([function(batch) for batch in torch.from_numpy(pixels).split(64)]).numpy()
