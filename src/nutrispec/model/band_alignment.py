"""Finding where a rig's bands lie against its photos: the affine map under which their edges match best.

The match is that of the capture check. A cross-correlation finds the shift, and a quasi-Newton search adds
scale, rotation and shear, from coarse to fine.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.imaging.correction import warped
from nutrispec.numerics import even_sample
from nutrispec.progress import track
from nutrispec.samples import Captures
from nutrispec.trust.capture import RGB, EdgeMeter

_CAPTURES = 24  # six numbers need few
_SIDES = (48, 96)  # pixels; the finer resolves a tenth of a pixel of what `cnn` sees
_BLUR = 1.0  # pixels; without it the smoothing of resampling itself would pass for a better match
_REACH = 0.2  # of the side: the largest shift, and the largest change of scale, that is sought
_STEP = 0.05  # pixels, for the numerical gradient: well over the rounding of float32
_LEAST_MATCH = 0.1  # twice what unrelated images reach by chance
_LEAST_GAIN = 0.01  # in the match; a band that gains less is left alone, since resampling blurs it


@dataclass(frozen=True, eq=False)
class Alignment:
    displacement: np.ndarray  # (2, 3), as in `Registration`
    matched: bool  # or else the band shares too few edges with its photo to tell


def align_bands(captures: Captures) -> list[Alignment]:
    """One for each band."""
    from scipy.ndimage import gaussian_filter

    some = captures[even_sample(len(captures), _CAPTURES)]
    levels = [gaussian_filter(some.pixels(side), _BLUR, axes=(2, 3)) for side in _SIDES]
    return [
        _align([_Match(pixels[:, :RGB], pixels[:, RGB + band]) for pixels in levels])
        for band in track(range(len(captures.bands)), "Registering bands")
    ]


class _Match:
    """The mean correlation of the edges of photos and of one band, at one image size."""

    def __init__(self, photos: np.ndarray, planes: np.ndarray) -> None:
        self.planes = planes
        self.side = planes.shape[-1]
        self.photo_edges = EdgeMeter().edges(photos)[0]

    def _band_edges(self, displacement: np.ndarray) -> np.ndarray:
        """A lone plane is measured as a grey photo is."""
        return np.asarray(EdgeMeter().edges(warped(self.planes, displacement)[:, None])[0])

    def __call__(self, displacement: np.ndarray) -> float:
        products = self.photo_edges * self._band_edges(displacement)
        return float(products.sum(dtype=float)) / len(products)

    def best_shift(self) -> np.ndarray:
        """The displacement by whole pixels that matches best."""
        from scipy.signal import fftconvolve

        displacement = np.zeros((2, 3))
        mirrored = self.photo_edges[..., ::-1, ::-1]
        matches = fftconvolve(self._band_edges(displacement), mirrored, axes=(3, 4)).sum(axis=(0, 1, 2))
        centre = len(matches) // 2
        reach = int(_REACH * self.side)
        near = matches[centre - reach : centre + reach + 1, centre - reach : centre + reach + 1]
        displacement[:, 2] = (np.array(np.unravel_index(near.argmax(), near.shape)) - reach) / self.side
        return displacement

    def refined(self, start: np.ndarray) -> np.ndarray:
        from scipy.optimize import minimize

        found = minimize(
            lambda pixels: -self(pixels.reshape(2, 3) / self.side),
            start.ravel() * self.side,
            method="L-BFGS-B",
            bounds=[(-_REACH * self.side, _REACH * self.side)] * start.size,
            options={"eps": _STEP, "ftol": 1e-5, "maxfun": 200},
        )
        return np.asarray(found.x.reshape(2, 3) / self.side)


def _align(levels: list[_Match]) -> Alignment:
    displacement = levels[0].best_shift()
    for match in levels:
        displacement = match.refined(displacement)
    unmoved = np.zeros((2, 3))
    best = levels[-1](displacement)
    matched = best >= _LEAST_MATCH
    helps = best - levels[-1](unmoved) >= _LEAST_GAIN
    return Alignment(displacement if matched and helps else unmoved, matched)
