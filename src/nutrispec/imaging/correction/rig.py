"""What a model stores of its rig's corrections, and captures seen through them."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nutrispec.imaging.correction.registration import Registration
from nutrispec.imaging.correction.shading import Shading
from nutrispec.numerics import Array
from nutrispec.parts import Part
from nutrispec.samples import Capture, Captures, per_row
from nutrispec.storage.fingerprint import fingerprint


@dataclass(frozen=True, eq=False)
class RigCorrection(Part, name="rig-correction"):
    bands: tuple[float, ...]  # nm, of the stored channels after RGB
    shading: Shading | None
    registration: Registration | None

    def __call__(self, pixels: Array, bands: tuple[float, ...]) -> Array:
        """Correct (rows, 3 + bands, height, width). `export` can trace this.

        Shading belongs to the sensor's own pixels, so it comes first.
        """
        channels = [0, 1, 2, *(3 + self.bands.index(band) for band in bands)]
        if self.shading is not None:
            pixels = self.shading(pixels, channels)
        return pixels if self.registration is None else self.registration(pixels, channels)

    def apply(self, captures: Captures) -> Captures:
        """The same rows, corrected when they are read. Any earlier correction is replaced, never repeated."""
        corrected = per_row(CorrectedCapture(raw, self) for raw in uncorrected(captures).captures)
        bands = tuple(band for band in captures.bands if band in self.bands)
        return replace(captures, captures=corrected, bands=bands)

    @cached_property
    def key(self) -> str:
        return fingerprint(self)

    def summary(self) -> list[str]:
        return [name for name in ("shading", "registration") if getattr(self, name) is not None]


@dataclass(frozen=True, eq=False)
class CorrectedCapture:
    raw: Capture
    correction: RigCorrection

    @property
    def key(self) -> str:
        return hashlib.sha256(f"{self.raw.key} {self.correction.key}".encode()).hexdigest()

    def read(self, size: int | None, bands: tuple[float, ...]) -> np.ndarray:
        return np.asarray(self.correction(self.raw.read(size, bands)[None], bands)[0])


def correction_of(captures: Captures) -> RigCorrection | None:
    """The correction that these captures are seen through."""
    first = captures.captures[0]
    return first.correction if isinstance(first, CorrectedCapture) else None


def uncorrected(captures: Captures) -> Captures:
    raw = (one.raw if isinstance(one, CorrectedCapture) else one for one in captures.captures)
    return replace(captures, captures=per_row(raw))
