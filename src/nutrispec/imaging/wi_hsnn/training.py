"""Method `wi-hsnn`: the joined embeddings of several pretrained networks, read by a wide network.

The original joins ResNet, Inception and DenseNet. The default here joins the encoders of `encoder` and `auto`.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from nutrispec.errors import InputError, check_range, listing
from nutrispec.imaging.encoder import SIGLIP, Encoder
from nutrispec.imaging.heads import POOLED, Viewer, camera_gain, probe
from nutrispec.imaging.wi_hsnn.network import grow_network
from nutrispec.imaging.wi_hsnn.predictor import WideHead, WideModel
from nutrispec.method import Fit, Task, held_out_estimate


@dataclass(frozen=True)
class Settings:
    """The authors' L, D, d and C are not known."""

    encoders: tuple[str, ...] = (probe.Settings.encoder, SIGLIP)  # names on the Hugging Face hub, or folders
    pairs: int = 6  # L
    entrance_units: int = 200  # D
    exit_units: int = 100  # d
    c: float = 4.0  # the inverse of the ridge penalty

    def __post_init__(self) -> None:
        for name, least in {"pairs": 1, "entrance_units": 1, "exit_units": 1, "c": 1e-6}.items():
            check_range(name, getattr(self, name), least)
        if not self.encoders:
            raise InputError("The option encoders is empty. Name one or more.")


def fit(task: Task, settings: Settings) -> Fit:
    encoders = [Encoder.open(name) for name in settings.encoders]
    if len({encoder.size for encoder in encoders}) > 1:
        sizes = listing(f"{encoder.name} takes {encoder.size}" for encoder in encoders)
        raise InputError(f"The encoders must take images of one size in pixels, but {sizes}.")
    gain = camera_gain(task.x)
    viewers = tuple(Viewer(encoder, (POOLED,), gain=gain) for encoder in encoders)
    embeddings = [viewer.of_captures(task.x)[POOLED] for viewer in viewers]
    embedded = replace(task, x=np.hstack(embeddings))
    fit_head = partial(_fit_head, settings, [part.shape[1] for part in embeddings])
    head = fit_head(embedded)
    held_out = replace(held_out_estimate(embedded, fit_head), features=head.scaled(embedded.x))
    detail = (
        f"After Wi-HSNN: {settings.pairs} pairs of subnetworks on the frozen embeddings of "
        f"{listing(encoder.name for encoder in encoders)}. Only RGB is used."
    )
    return Fit(WideModel(viewers, head), held_out, details=(detail,))


def _fit_head(settings: Settings, widths: list[int], task: Task) -> WideHead:
    """`widths` are those of the encoders' embeddings, which are scaled to count alike."""
    variances = [part.sum() for part in np.split(task.x.var(axis=0), np.cumsum(widths)[:-1])]
    scale = np.repeat(np.sqrt(len(widths) * np.array(variances)) + 1e-12, widths)
    head = WideHead(task.x.mean(axis=0), scale, None, ())
    x = head.scaled(task.x)
    units = (settings.entrance_units, settings.exit_units)
    grow = partial(grow_network, pairs=settings.pairs, units=units, c=settings.c, seed=task.seed)
    classes = None if task.labels is None else grow(x, np.eye(len(task.classes))[task.labels])
    quantities = tuple(grow(x[np.isfinite(y)], y[np.isfinite(y), None]) for y in task.y.T)
    return replace(head, classes=classes, quantities=quantities)
