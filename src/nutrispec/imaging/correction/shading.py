"""Dark, flat-field and white correction: (image - dark) / (white - dark), for each channel and place."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nutrispec.errors import InputError, listing
from nutrispec.numerics import Array
from nutrispec.parts import Part
from nutrispec.samples import resized

SIDE = 96  # of the stored fields: light varies slowly, and pooling takes out the references' own noise
_BURNT = 0.99  # of the range
_MOST_BURNT = 0.01  # of a reference: room for hot pixels and a glint
_LEAST_LIGHT = 0.002  # of the range, over the dark level; 10 bits in a 16-bit file still pass it
_MOST_GAIN = 20  # over that of the brightest place; more would only raise noise in unlit corners
_STEP = 4  # stored pixels, across which even light changes little
_EDGE = 0.25  # of the brightest place: a change across a step that no lamp or lens makes
_MOST_EDGES = 0.01  # of the image: room for dust
_MIDDLE = slice(2 * SIDE // 5, 3 * SIDE // 5)  # what a white tile must cover


@dataclass(frozen=True, eq=False)
class Shading(Part, name="shading"):
    dark: np.ndarray  # (3 + bands, side, side)
    light: np.ndarray  # the same: what white adds to the dark level
    references: tuple[str, ...]  # which of "white", "dark" and "flat" they came from
    shape: tuple[int, ...]  # the width and height of the rig's images

    def __call__(self, pixels: Array, channels: Sequence[int]) -> Array:
        """Correct (rows, channels, height, width). `channels` are their positions in the stored fields."""
        xp = pixels.__array_namespace__()
        height, width = pixels.shape[2:]
        dark = resized(self.dark[list(channels)], height, width)
        light = resized(self.light[list(channels)], height, width)
        return xp.clip((pixels - xp.asarray(dark)) / xp.asarray(light), 0.0, 1.0)


def fit_shading(
    references: Mapping[str, np.ndarray], names: Sequence[str], shape: tuple[int, ...]
) -> Shading:
    """From any of "white", "dark" and "flat", each (channels, SIDE, SIDE). `names` are the channels'.

    `flat` gives the pattern of the light and `white` its level. Without `flat`, `white` gives both. No gain is
    under 1, so that a burnt-out pixel stays white, where the capture check finds it.
    """
    white = references.get("white")
    flat = references.get("flat")
    dark = references.get("dark", np.zeros((len(names), SIDE, SIDE), np.float32))
    if flat is not None:
        light = _even_field(_over_dark(flat, dark, "flat", names), "flat", names)
        if white is not None:
            ratios = (_over_dark(white, dark, "white", names) / light)[:, _MIDDLE, _MIDDLE]
            light = light * np.median(ratios, axis=(1, 2), keepdims=True)
        else:
            light = light / (light / (1 - dark)).max(axis=(1, 2), keepdims=True)
    elif white is not None:
        light = _even_field(_over_dark(white, dark, "white", names), "white", names)
    else:
        light = 1 - dark
    return Shading(
        dark.astype(np.float32), np.maximum(light, 1e-6).astype(np.float32), tuple(references), shape
    )


def _over_dark(reference: np.ndarray, dark: np.ndarray, kind: str, names: Sequence[str]) -> np.ndarray:
    if (burnt := np.mean(reference >= _BURNT, axis=(1, 2)) > _MOST_BURNT).any():
        raise InputError(
            f"The {kind} reference is burnt out in {channel_names(names, burnt)}, so it does not show how strong "
            "the light is. Shorten the exposure, for the foods too."
        )
    light = reference - dark
    if (unlit := np.median(light[:, _MIDDLE, _MIDDLE], axis=(1, 2)) < _LEAST_LIGHT).any():
        raise InputError(
            f"The {kind} reference is no brighter than the dark level in {channel_names(names, unlit)}. "
            "Check the LED, and that the references are not swapped."
        )
    return light


def _even_field(light: np.ndarray, kind: str, names: Sequence[str]) -> np.ndarray:
    """Dividing by a picture of a tile or a food would print its outline on every image."""
    brightest = light.max(axis=(1, 2), keepdims=True)
    down = np.abs(light[:, _STEP:, _STEP:] - light[:, :-_STEP, _STEP:])
    across = np.abs(light[:, _STEP:, _STEP:] - light[:, _STEP:, :-_STEP])
    if (edged := np.mean(np.maximum(down, across) > _EDGE * brightest, axis=(1, 2)) > _MOST_EDGES).any():
        tile = " A small white tile needs a flat reference beside it." if kind == "white" else ""
        raise InputError(
            f"The {kind} reference shows edges in {channel_names(names, edged)}. It must be a plain surface that "
            f"fills the view.{tile}"
        )
    return np.maximum(light, brightest / _MOST_GAIN)


def channel_names(names: Sequence[str], chosen: np.ndarray) -> str:
    return listing(np.array(names)[chosen])
