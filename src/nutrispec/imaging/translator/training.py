"""Training a band translator on paired images."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from nutrispec.errors import InputError, require, suggestion
from nutrispec.imaging.learning import Schedule
from nutrispec.imaging.translator.predictor import Translator, rgb_key
from nutrispec.method import Graph
from nutrispec.samples import Captures

METHODS = ("auto", "unet")


@dataclass(frozen=True)
class Settings(Schedule):
    batch_size: int = 16

    usual_epochs: ClassVar[int] = 20


def train_translator(
    captures: Captures, groups: np.ndarray, *, method: str = "auto", seed: int = 0, **options: Any
) -> Translator:
    """Learn `captures.bands` from RGB. `options` are the fields of `Settings`.

    `auto` is one net for all bands, small enough to train to the end on all rows. `unet` is the paper's: one
    U-Net a band, trained on squared error, with some of the `groups` set aside to choose the epoch.
    """
    if method not in METHODS:
        raise InputError(f"There is no translator method '{method}'. {suggestion(method, METHODS)}")
    if not captures.bands:
        raise InputError(f"{captures.source} has only RGB images. Give a manifest with band_<nm> columns.")
    settings = Settings(**options)
    require("torch", "deep")
    require("onnx", "deep")
    pixels = captures.pixels(settings.size)
    graph = Graph.from_torch(_train(pixels, np.asarray(groups), method, seed, settings), pixels[:1, :3])
    seen = tuple(sorted({rgb_key(image[:3]) for image in pixels}))
    return Translator(method, captures.bands, settings.size, graph, seen)


def _train(pixels: np.ndarray, groups: np.ndarray, method: str, seed: int, settings: Settings) -> Any:
    from nutrispec.imaging.learning import (
        Objective,
        Standardise,
        checkpointed,
        mirrored,
        train_network,
        validation_mask,
    )
    from nutrispec.imaging.translator.architectures import ContextNet, Translation, UNet

    rgb, bands = Standardise(pixels[:, :3]), Standardise(pixels[:, 3:])
    count = pixels.shape[1] - 3

    def loss(network: Any, images: Any, band: int | None = None) -> Any:
        real = bands(images[:, 3:])
        errors = network(rgb(images[:, :3])) - (real if band is None else real[:, band : band + 1])
        squares = errors.square().mean((2, 3))
        # By the logarithm, each image and band counts alike, and a few odd pairs cannot steer the fit.
        return (squares + 1e-3).log().mean() if band is None else squares.mean()

    objectives = {"the translator": Objective(partial(ContextNet, count), loss, mirrored, [pixels])}
    rows, validation = np.arange(len(pixels)), np.zeros(len(pixels), dtype=bool)
    if method == "unet":
        validation = validation_mask(groups, seed)
        objectives = {
            f"U-Net {band + 1} of {count}": Objective(UNet, partial(loss, band=band), mirrored, [pixels])
            for band in range(count)
        }
    with checkpointed((method, seed, settings), pixels, validation) as checkpoint:
        networks = [
            train_network(objective, rows, validation, settings, (seed, number), checkpoint, name)
            for number, (name, objective) in enumerate(objectives.items())
        ]
    return Translation(networks, rgb, bands)
