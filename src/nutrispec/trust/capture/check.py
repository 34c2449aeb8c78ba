"""Faults in how a capture was taken, whatever it shows: wrong light, and bands that do not fit the photo."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from nutrispec.errors import listing
from nutrispec.numerics import Array, group_count, join_rows, row_blocks, separable_filter
from nutrispec.parts import Part
from nutrispec.progress import track
from nutrispec.samples import Captures
from nutrispec.trust.capture.lighting import RGB, Lighting, LightMeter
from nutrispec.trust.capture.register import EdgeMeter, Register
from nutrispec.trust.limits import outlier_limit

LIGHT_SIDE = 32  # pixels; levels need no detail, and pooling takes out sensor noise
EDGE_SIDE = 64  # a band that is off by less than a pixel of these misleads no method
BLOCK_ROWS = 16  # keeps the edge fields in the processor's cache
_BURNT_MARGIN = 0.1  # of the image: room for a highlight or the rim of a white plate
_DEAD = 0.3  # a gain under this names the fault, whatever else is wrong
_COLOURS = ("red", "green", "blue")


@dataclass(frozen=True, eq=False)
class Readings:
    levels: Array
    shapes: Array
    burnt: Array
    matches: Array | None  # None without bands


@dataclass(frozen=True)
class CaptureMeter(Part, name="capture-meter"):
    """What is measured of a capture. Nothing in it is learned."""

    size: int  # the side of the pixels that it takes
    bands: tuple[float, ...]  # nm: the channels after RGB that are checked; any further ones are ignored
    light: LightMeter = field(default_factory=LightMeter)
    edges: EdgeMeter = field(default_factory=EdgeMeter)
    light_side: int = LIGHT_SIDE
    edge_side: int = EDGE_SIDE

    def measure(self, pixels: Array) -> Readings:
        """From (rows, channels, size, size), from 0 to 1."""
        xp = pixels.__array_namespace__()
        count = len(self.bands)
        planes = xp.clip(pixels[:, : RGB + count, :, :], 0.0, 1.0)
        side = min(self.light_side, self.size)
        cells = xp.astype(self._pooled(planes, side), xp.float64)
        levels, shapes = self.light.measure(cells, RGB + count, side)
        side = min(self.edge_side, self.size)
        matches = self.edges.measure(self._pooled(planes, side)) if count else None
        return Readings(levels, shapes, self.light.burnt(cells), matches)

    def read(self, captures: Captures) -> Readings:
        """`measure`, a block of captures at a time."""
        wanted = replace(captures, bands=self.bands)
        blocks = track(row_blocks(len(wanted), BLOCK_ROWS), "Checking captures")
        return join_rows([self.measure(wanted[block].pixels(self.size)) for block in blocks])

    def _pooled(self, planes: Array, side: int) -> Array:
        """Each cell is the mean over its own area of the image."""
        if side == self.size:
            return planes
        slivers = np.eye(side, dtype=np.float32).repeat(self.size, axis=1)
        pooling = slivers.reshape(side, self.size, side).sum(axis=2) / self.size
        return separable_filter(planes, pooling)


@dataclass(frozen=True, eq=False)
class CaptureCheck(Part, name="capture-check"):
    """Scores are (rows, 2), each over its limit: for the light, and for the register of the bands."""

    meter: CaptureMeter
    lighting: Lighting
    most_burnt: np.ndarray  # burning out hides a high gain from `lighting`, so it has limits of its own
    register: Register | None

    @classmethod
    def calibrate(
        cls,
        captures: Captures,
        size: int,
        bands: tuple[float, ...],
        folds: np.ndarray,
        groups: np.ndarray,
        reads_levels: bool = True,
    ) -> tuple[CaptureCheck, np.ndarray]:
        """The check of RGB and `bands` at a side of `size` pixels, and the training rows' held-out scores."""
        meter = CaptureMeter(size, bands)
        readings = meter.read(captures)
        count = group_count(groups)
        lighting, gains = Lighting.calibrate(readings.levels, readings.shapes, folds, count, reads_levels)
        most_burnt = outlier_limit(readings.burnt, 1.0, count) + _BURNT_MARGIN
        register = None if readings.matches is None else Register.calibrate(readings.matches, count)
        check = cls(meter, lighting, most_burnt, register)
        return check, check._scores(readings, gains)

    def scores(self, captures: Captures) -> np.ndarray:
        readings = self.meter.read(captures)
        return self._scores(readings, self.lighting.faults(readings.levels, readings.shapes))

    def scores_of_pixels(self, pixels: Array) -> Array:
        """From (rows, channels, size, size), from 0 to 1. `export` can trace this."""
        readings = self.meter.measure(pixels)
        return self._scores(readings, self.lighting.faults(readings.levels, readings.shapes))

    def _scores(self, readings: Readings, gains: Array) -> Array:
        xp = gains.__array_namespace__()
        light = xp.max(
            xp.concat([xp.abs(gains), readings.burnt / xp.asarray(self.most_burnt)], axis=1), axis=1
        )
        register = xp.zeros_like(light)
        if self.register is not None:
            misfits = [self.register.foreign(readings.matches), self.register.displaced(readings.matches)]
            register = xp.max(xp.concat(misfits, axis=1), axis=1)
        return xp.stack([light, register], axis=1)

    def diagnose(self, captures: Captures) -> np.ndarray:
        """For each capture, its fault in words, or "". One fault can bring on others, so the root comes first."""
        readings = self.meter.read(captures)
        gains = self.lighting.faults(readings.levels, readings.shapes)
        causes = np.empty(len(captures), dtype=object)
        for row, burnt in enumerate(readings.burnt > self.most_burnt):
            misfit = "" if readings.matches is None else self._register_cause(readings.matches[row : row + 1])
            dead = (gains[row] * self.lighting.limits).min() < np.log(_DEAD)
            light = self._gain_cause(gains[row])
            causes[row] = self._burnt_cause(burnt) or (light if dead else misfit or light)
        return causes

    def _burnt_cause(self, burnt: np.ndarray) -> str:
        if burnt[0]:
            return "is too bright, and partly burnt out; shorten the exposure, and repeat it"
        if burnt.any():
            return f"{self._named(burnt[1:], 'is', 'are')} too bright; shorten the exposure, and repeat it"
        return ""

    def _gain_cause(self, gains: np.ndarray) -> str:
        worst = np.abs(gains).argmax()
        if abs(gains[worst]) <= 1:
            return ""
        colours, bands = np.split(self.lighting.patterns[worst] > 0, [RGB])
        dark = gains[worst] < 0
        if not colours.any():
            state = "dim" if dark else "too bright"
            return f"{self._named(bands, 'is', 'are')} {state}; check the LED and the exposure, and repeat it"
        if not colours.all():
            cast = f"has too {'little' if dark else 'much'} {_COLOURS[colours.argmax()]}"
            return f"{cast}; use the light and the white balance of the training photos"
        state = ("too dark" if dark else "too bright") + ("" if bands.all() else " beside its bands")
        return f"is {state}; use the light and the exposure of the training photos"

    def _register_cause(self, matches: np.ndarray) -> str:
        assert self.register is not None
        if (foreign := self.register.foreign(matches)[0] > 1).any():
            return (
                f"{self._named(foreign, 'does', 'do')} not match the photo (another object, far out of "
                "register, or blank); check the files, and repeat it"
            )
        if (displaced := self.register.displaced(matches)[0] > 1).any():
            return (
                f"{self._named(displaced, 'is', 'are')} out of register with the photo; "
                "keep the food and the camera still, and repeat it"
            )
        return ""

    def _named(self, chosen: np.ndarray, singular: str, plural: str) -> str:
        """The chosen bands as the subject of a verb."""
        names = listing(f"{band:g}" for band in compress(self.meter.bands, chosen))
        return f"band {names} {singular}" if chosen.sum() == 1 else f"bands {names} {plural}"
