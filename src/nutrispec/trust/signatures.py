"""The shapes that common instrument faults add to a spectrum.

A small fault can bias a prediction while the scan stays as close to the training set as an unusual but sound
one. What gives it away is the direction in which it differs, which a matched filter finds (Turin, 1960).
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nutrispec.numerics import Array, even_sample
from nutrispec.numerics.namespace import namespace
from nutrispec.parts import Part

_MOST_STEPS = 256  # places on the axis; a step between two of them still matches the nearer one
_MOST_CYCLES = 32  # of a ripple over the axis; faster ones are noise, which the residual finds


class Fault(NamedTuple):
    name: str
    reason: str


_STRAY_LIGHT = Fault(
    "stray light",
    "looks distorted by stray light; shield the sample, take a new dark reference and scan again",
)
FAULTS = (
    Fault(
        "a wavelength shift",
        "looks shifted along the wavelength axis; check the instrument's wavelength calibration",
    ),
    _STRAY_LIGHT,
    Fault("a tilted baseline", "has a tilted baseline; take a new white reference and scan again"),
    Fault("a step", "has a step between two bands; check the detectors, and that the sample kept still"),
    Fault(
        "a ripple", "has a regular ripple; check the window and the fibres, and take a new white reference"
    ),
    _STRAY_LIGHT,
)
# Much stray light flattens a scan, and is found by the mean scan's shape. A little is found better by the shape
# that it takes in the scan itself, with the sign that added light has.
MUCH_STRAY_LIGHT = 1
TILT = 2
SLIGHT_STRAY_LIGHT = 5


@dataclass(frozen=True, eq=False)
class Steps(Part, name="steps"):
    places: np.ndarray  # the first band past each step

    def shapes(self, bands: int) -> np.ndarray:
        return 1.0 * (np.arange(bands) >= self.places[:, None])


@dataclass(frozen=True, eq=False)
class Ripples(Part, name="ripples"):
    cycles: np.ndarray  # over the whole axis

    def shapes(self, bands: int) -> np.ndarray:
        return _waves(tuple(self.cycles), bands)


@lru_cache(maxsize=1)  # each fold of a training run asks for the same
def _waves(cycles: tuple[float, ...], bands: int) -> np.ndarray:
    phases = 2 * np.pi * np.outer(cycles, np.arange(bands)) / bands
    return np.vstack([np.sin(phases), np.cos(phases)])


Signature = np.ndarray | Steps | Ripples


def signatures(scans: np.ndarray) -> list[Signature]:
    """For each of FAULTS, (shapes, bands), or the few numbers that give a fault's many shapes."""
    bands = np.arange(scans.shape[1])
    stray = stray_light(scans).mean(axis=0)[None]
    return [
        np.gradient(scans.mean(axis=0))[None],
        stray,
        bands[None] - bands.mean(),
        Steps(bands[1:][even_sample(len(bands), _MOST_STEPS)]),
        Ripples(np.arange(2, max(min(_MOST_CYCLES, len(bands) / 4), 2.1), 0.5)),
        stray,
    ]


def stray_light(scans: Array) -> Array:
    """Each scan's own shape under stray light, which lowers absorbance in proportion to 10 to the absorbance."""
    xp = namespace(scans)
    centred = scans - xp.sum(scans, axis=1, keepdims=True) / scans.shape[1]
    return -xp.exp(xp.minimum(centred, 2.0) * math.log(10))


def tied_extremes(scans: Array) -> Array:
    """How many bands share each scan's highest value, or its lowest. Many do where a detector saturates."""
    xp = namespace(scans)
    highest = xp.astype(scans == xp.max(scans, axis=1, keepdims=True), xp.float64)
    lowest = xp.astype(scans == xp.min(scans, axis=1, keepdims=True), xp.float64)
    return xp.maximum(xp.sum(highest, axis=1), xp.sum(lowest, axis=1))
