"""From a user's white, dark and flat references to corrected training captures."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from nutrispec.errors import InputError, listing
from nutrispec.imaging.correction import (
    SIDE,
    Registration,
    RigCorrection,
    Shading,
    channel_names,
    fit_shading,
    largest_move,
    uncorrected,
)
from nutrispec.model.band_alignment import align_bands
from nutrispec.numerics import even_sample
from nutrispec.progress import note
from nutrispec.samples import Captures
from nutrispec.wording import option

_CHECKED = 32  # training captures that the references are tried on
_MOST_CLIPPED = 0.1  # of their pixels: room for highlights, and for the noise of a white tray's rim
_OVER_WHITE = 1.1  # a white plate may pass the white reference by this much
_UNDER_DARK = 0.02  # of the range: noise may pass under the dark level by this much
_SHAPE_TOLERANCE = 0.02  # in width over height, for rounding in a scaled copy


def corrected(
    captures: Captures, white: Any = None, dark: Any = None, flat: Any = None, register: bool = False
) -> Captures:
    """The captures, seen through the correction that the references and their own edges give."""
    captures = uncorrected(captures)
    correction = RigCorrection(captures.bands, None, None)
    if references := given_references(white, dark, flat):
        shading = read_shading(references, captures.bands, _shape(captures))
        _check_range(shading, captures)
        correction = replace(correction, shading=shading)
    if register:
        correction = replace(correction, registration=_registration(correction.apply(captures)))
    return correction.apply(captures)


def given_references(white: Any, dark: Any, flat: Any) -> dict[str, Any]:
    sources = {"white": white, "dark": dark, "flat": flat}
    return {kind: source for kind, source in sources.items() if source is not None}


def read_shading(references: dict[str, Any], bands: tuple[float, ...], shape: tuple[int, ...]) -> Shading:
    """For a rig with these bands, whose images have this width and height."""
    fields = {kind: _reference(source, kind, bands, shape) for kind, source in references.items()}
    return fit_shading(fields, _names(bands), shape)


def _names(bands: tuple[float, ...]) -> list[str]:
    return ["red", "green", "blue", *(f"band {band:g}" for band in bands)]


def _reference(source: Any, kind: str, bands: tuple[float, ...], wanted: tuple[int, ...]) -> np.ndarray:
    """(channels, SIDE, SIDE): the mean of its rows. One dark frame may serve all bands, since no LED is lit."""
    from nutrispec.readers.images import read_captures

    try:
        frames = source if isinstance(source, Captures) else read_captures(source)
    except InputError as error:
        raise InputError(f"In {option(kind)}: {error}") from error
    own = _shape(frames)
    if abs(own[0] / own[1] * wanted[1] / wanted[0] - 1) > _SHAPE_TOLERANCE:
        raise InputError(
            f"The {kind} reference is {own[0]} x {own[1]} pixels, but the foods' images are {wanted[0]} x "
            f"{wanted[1]}. Take it with the same camera, and crop it alike."
        )
    if kind == "dark" and not frames.bands:
        rgb = frames.pixels(SIDE).mean(axis=0)
        return np.concatenate([rgb, rgb.mean(axis=0, keepdims=True).repeat(len(bands), axis=0)])
    if missing := [f"band_{band:g}" for band in bands if band not in frames.bands]:
        raise InputError(
            f"The {kind} reference lacks {listing(missing)}. Give {option(kind)} a manifest with the same image "
            "columns as the foods' own."
        )
    return np.asarray(replace(frames, bands=bands).pixels(SIDE).mean(axis=0))


def _shape(captures: Captures) -> tuple[int, ...]:
    """Width and height."""
    return tuple(captures.captures[0].read(None, ()).shape[:0:-1])


def _check_range(shading: Shading, captures: Captures) -> None:
    """Foods that lie outside the references would be clipped to blank images."""
    over_dark = captures[even_sample(len(captures), _CHECKED)].pixels(SIDE) - shading.dark
    if (black := np.mean(over_dark < -_UNDER_DARK, axis=(0, 2, 3)) > _MOST_CLIPPED).any():
        raise InputError(
            f"The foods are darker than the dark reference in {channel_names(_names(captures.bands), black)}. Take it "
            "with all lights off, at the exposure and the bit depth of the foods."
        )
    if (white := np.mean(over_dark > _OVER_WHITE * shading.light, axis=(0, 2, 3)) > _MOST_CLIPPED).any():
        raise InputError(
            f"The foods are brighter than white in {channel_names(_names(captures.bands), white)}. Take the white "
            f"reference at the exposure and the bit depth of the foods. A grey card is for {option('flat')}."
        )


def _registration(captures: Captures) -> Registration:
    if not captures.bands:
        raise InputError(f"{option('register')} moves bands onto their photo, but only RGB is in use.")
    alignments = dict(zip(captures.bands, align_bands(captures), strict=True))
    moves = [
        f"{band:g} nm by up to {largest_move(found.displacement):.1%} of the side"
        for band, found in alignments.items()
        if found.displacement.any()
    ]
    note(f"Registered {listing(moves, len(moves))}." if moves else "No band needs to be moved.")
    if unmatched := [f"{band:g}" for band, found in alignments.items() if not found.matched]:
        note(
            f"Too few edges are shared with the photos to register {listing(unmatched)} nm. Check the files."
        )
    displacements = [found.displacement for found in alignments.values()]
    return Registration(np.concatenate([np.zeros((3, 2, 3)), displacements]))
