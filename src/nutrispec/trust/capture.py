"""Faults in how a capture was taken, whatever it shows: wrong light, and bands that do not fit the photo."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nutrispec.errors import listing
from nutrispec.numerics.groups import group_count
from nutrispec.numerics.linalg import Array
from nutrispec.numerics.rows import row_blocks
from nutrispec.parts import Part
from nutrispec.progress import track
from nutrispec.samples.captures import Captures
from nutrispec.trust.capture_lighting import RGB, Lighting, LightMeter
from nutrispec.trust.capture_register import EdgeMeter, Register

LIGHT_SIDE = 32  # pixels; levels need no detail, and pooling takes out sensor noise
EDGE_SIDE = 64  # a band that is off by less than a pixel of these misleads no method
BLOCK_ROWS = 16  # keeps the edge fields in the processor's cache
_DEAD = 0.3  # a gain under this names the fault, whatever else is wrong
_COLOURS = ("red", "green", "blue")


class Readings(NamedTuple):
    levels: Array
    shapes: Array
    matches: Array | None  # None without bands


@dataclass(frozen=True)
class CaptureMeter(Part, name="capture-meter"):
    """What is measured of a capture. Nothing in it is learned."""

    size: int  # the side of the pixels that it takes
    bands: tuple[float, ...]  # nm: the channels after RGB that are checked; any further ones are ignored
    light: LightMeter = LightMeter()
    edges: EdgeMeter = EdgeMeter()
    light_side: int = LIGHT_SIDE
    edge_side: int = EDGE_SIDE

    def measure(self, pixels: Array) -> Readings:
        """From (rows, channels, size, size), from 0 to 1."""
        xp = pixels.__array_namespace__()
        planes = xp.clip(pixels[:, : RGB + len(self.bands), :, :], 0.0, 1.0)
        side = min(self.light_side, self.size)
        levels, shapes = self.light.measure(xp.astype(self._pooled(planes, side), xp.float64), side)
        side = min(self.edge_side, self.size)
        matches = self.edges.measure(self._pooled(planes, side), side) if self.bands else None
        return Readings(levels, shapes, matches)

    def read(self, captures: Captures) -> Readings:
        """`measure`, a block of captures at a time."""
        wanted = replace(captures, bands=self.bands)
        blocks = track(row_blocks(len(wanted), BLOCK_ROWS), "Checking captures")
        levels, shapes, matches = zip(*(self.measure(wanted[block].pixels(self.size)) for block in blocks), strict=True)
        return Readings(np.vstack(levels), np.vstack(shapes), np.vstack(matches) if self.bands else None)

    def _pooled(self, planes: Array, side: int) -> Array:
        """Each cell is the mean over its own area of the image."""
        if side == self.size:
            return planes
        xp = planes.__array_namespace__()
        pooling = np.eye(side, dtype=np.float32).repeat(self.size, axis=1).reshape(side, self.size, side).mean(axis=2)
        pooling /= pooling.sum(axis=1, keepdims=True)
        return xp.asarray(pooling) @ planes @ xp.asarray(pooling.T)


@dataclass(frozen=True, eq=False)
class CaptureCheck(Part, name="capture-check"):
    """Scores are (rows, 2), each over its limit: for the light, and for the register of the bands."""

    meter: CaptureMeter
    lighting: Lighting
    register: Register | None

    @classmethod
    def calibrate(
        cls, captures: Captures, size: int, bands: tuple[float, ...], folds: np.ndarray, groups: np.ndarray
    ) -> tuple[CaptureCheck, np.ndarray]:
        """The check of RGB and `bands` at a side of `size` pixels, and the training rows' held-out scores."""
        meter = CaptureMeter(size, bands)
        levels, shapes, matches = meter.read(captures)
        lighting, faults = Lighting.calibrate(levels, shapes, folds, group_count(groups))
        register = None if matches is None else Register.calibrate(matches, group_count(groups))
        check = cls(meter, lighting, register)
        return check, check._scores(faults, matches)

    def scores(self, captures: Captures) -> np.ndarray:
        levels, shapes, matches = self.meter.read(captures)
        return self._scores(self.lighting.faults(levels, shapes), matches)

    def scores_of_pixels(self, pixels: Array) -> Array:
        """From (rows, channels, size, size), from 0 to 1. `export` can trace this."""
        levels, shapes, matches = self.meter.measure(pixels)
        return self._scores(self.lighting.faults(levels, shapes), matches)

    def _scores(self, faults: Array, matches: Array | None) -> Array:
        xp = faults.__array_namespace__()
        light = xp.max(xp.abs(faults), axis=1)
        register = xp.zeros_like(light)
        if self.register is not None:
            register = xp.max(xp.maximum(self.register.foreign(matches), self.register.displaced(matches)), axis=1)
        return xp.stack([light, register], axis=1)

    def diagnose(self, captures: Captures) -> np.ndarray:
        """For each capture, its fault in words, or ""."""
        levels, shapes, matches = self.meter.read(captures)
        faults = self.lighting.faults(levels, shapes)
        causes = np.array([self._light_cause(row) for row in faults], dtype=object)
        if self.register is None:
            return causes
        # A band that does not fit has a misleading level too. A dead one fits nowhere, but is better called dark.
        lit = (faults * self.lighting.limits).min(axis=1) > np.log(_DEAD)
        pairs = zip(self.register.foreign(matches) > 1, self.register.displaced(matches) > 1, strict=True)
        misfits = np.array([self._register_cause(*pair) for pair in pairs], dtype=object)
        return np.where((misfits != "") & lit, misfits, causes)

    def _light_cause(self, faults: np.ndarray) -> str:
        worst = np.abs(faults).argmax()
        if abs(faults[worst]) <= 1:
            return ""
        channels = np.flatnonzero(self.lighting.patterns[worst])
        dark = faults[worst] < 0
        if channels[0] >= RGB:
            bands = _named([self.meter.bands[channel - RGB] for channel in channels], "is", "are")
            return f"{bands} {'dim' if dark else 'too bright'}; check the LED and the exposure, and repeat it"
        if len(channels) == 1:
            cast = f"has too {'little' if dark else 'much'} {_COLOURS[channels[0]]}"
            return f"{cast}; use the light and the white balance of the training photos"
        beside = " beside its bands" if len(channels) < RGB + len(self.meter.bands) else ""
        return f"is too {'dark' if dark else 'bright'}{beside}; use the light and the exposure of the training photos"

    def _register_cause(self, foreign: np.ndarray, displaced: np.ndarray) -> str:
        bands = np.array(self.meter.bands)
        if foreign.any():
            return (
                f"{_named(bands[foreign].tolist(), 'does', 'do')} not match the photo (another object, far out of "
                "register, or blank); check the files, and repeat it"
            )
        if displaced.any():
            return (
                f"{_named(bands[displaced].tolist(), 'is', 'are')} out of register with the photo; "
                "keep the food and the camera still, and repeat it"
            )
        return ""


def _named(bands: list[float], singular: str, plural: str) -> str:
    names = listing(f"{band:g}" for band in bands)
    return f"band {names} {singular}" if len(bands) == 1 else f"bands {names} {plural}"
