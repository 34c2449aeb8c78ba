"""Whether each band shows what the photo shows, in the same place.

A surface may be light in one band and dark in another, but its edges run the same way in both. So edges are
compared by direction and without their sign, after the normalised gradient fields of Haber and Modersitzki (2006).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.numerics import Array
from nutrispec.parts import Part
from nutrispec.trust.capture.lighting import RGB

_TAIL = 0.02  # the share of training captures that may themselves be faulty without moving a limit
_MATCH_MARGIN = 0.3  # the share of the weakest usual match that a sound band may lose
_LEAST_MARGIN = 0.05  # about the match that unrelated images reach by chance
_SMALL_SET = 3.0  # over the number of groups, it is added to the margin, since few groups show no tail


@dataclass(frozen=True)
class EdgeMeter(Part, name="edge-meter"):
    """The correlation between the photo's edges and each band's, with the band moved by a few pixels."""

    reach: int = 4  # pixels, in each of eight directions; a band that is further off matches nowhere
    flat: float = 1e-12  # keeps a blank image finite

    @property
    def shifts(self) -> list[tuple[int, int]]:
        """Down and to the right. The first is none."""
        ways = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]
        return [(0, 0)] + [
            (far * down, far * right) for far in range(1, self.reach + 1) for down, right in ways
        ]

    def measure(self, cells: Array) -> Array:
        """(rows, bands, shifts), from (rows, 3 + bands, side, side)."""
        xp = cells.__array_namespace__()
        photo, bands = self.edges(cells)
        matches = [
            xp.sum(overlap(photo, -down, -right) * overlap(bands, down, right), axis=(2, 3, 4))
            for down, right in self.shifts
        ]
        return xp.astype(xp.stack(matches, axis=2), xp.float64)

    def edges(self, cells: Array) -> tuple[Array, Array]:
        """The photo's and the bands' edges at doubled angles: (rows, images, 2, side - 1, side - 1), of length 1."""
        xp = cells.__array_namespace__()
        planes = xp.astype(cells, xp.float32)
        falling = planes[:, :, 1:, 1:] - planes[:, :, :-1, :-1]
        rising = planes[:, :, :-1, 1:] - planes[:, :, 1:, :-1]
        doubled = xp.stack([falling * falling - rising * rising, 2 * falling * rising], axis=2)
        energy = (falling * falling + rising * rising)[:, :, None, :, :]

        def field(angles: Array, energies: Array) -> Array:
            """Strong edges count by their size, and those weaker than the image's average count less."""
            usual = xp.mean(energies, axis=(3, 4), keepdims=True) + self.flat
            scaled = angles / xp.sqrt(energies + usual)
            centred = scaled - xp.mean(scaled, axis=(3, 4), keepdims=True)
            return centred / xp.sqrt(xp.sum(centred * centred, axis=(2, 3, 4), keepdims=True) + self.flat)

        photo = field(*(xp.mean(part[:, :RGB, ...], axis=1, keepdims=True) for part in (doubled, energy)))
        return photo, field(doubled[:, RGB:, ...], energy[:, RGB:, ...])


def overlap(planes: Array, down: int, right: int) -> Array:
    """The part of planes that lie so far down and to the right of others, which is still over those others."""
    rows, columns = (slice(move, None) if move >= 0 else slice(None, move) for move in (down, right))
    return planes[..., rows, columns]


def usual_shifts(matches: np.ndarray) -> np.ndarray:
    """For each band, the index of the shift at which it mostly fits. A rig's cameras may have a fixed offset."""
    typical = np.median(matches, axis=0)
    clearly_offset = typical.max(axis=1) > typical[:, 0] + _LEAST_MARGIN
    return np.where(clearly_offset, typical.argmax(axis=1), 0)


@dataclass(frozen=True, eq=False)
class Register(Part, name="register"):
    """How well each band matched its photo in training."""

    usual: np.ndarray  # (bands, shifts): 1 at the usual shift
    least_match: np.ndarray  # for each band, at its best shift
    most_gain: np.ndarray  # by which another shift may match better than the usual one

    @classmethod
    def calibrate(cls, matches: np.ndarray, group_count: int) -> Register:
        usual = np.eye(matches.shape[2])[usual_shifts(matches)]
        best = matches.max(axis=2)
        weakest = np.quantile(best, _TAIL, axis=0)
        share = _MATCH_MARGIN + _SMALL_SET / group_count
        least_match = weakest - np.maximum(share * weakest, _LEAST_MARGIN)
        gains = np.quantile(best - np.sum(matches * usual, axis=2), 1 - _TAIL, axis=0)
        return cls(usual, least_match, gains * (1 + share) + _LEAST_MARGIN)

    def foreign(self, matches: Array) -> Array:
        """(rows, bands), over 1 where a band matches its photo at no shift."""
        xp = matches.__array_namespace__()
        return (1 - xp.max(matches, axis=2)) / xp.asarray(1 - self.least_match)

    def displaced(self, matches: Array) -> Array:
        """(rows, bands), over 1 where a band matches better somewhere else."""
        xp = matches.__array_namespace__()
        in_place = xp.sum(matches * xp.asarray(self.usual), axis=2)
        return (xp.max(matches, axis=2) - in_place) / xp.asarray(self.most_gain)
