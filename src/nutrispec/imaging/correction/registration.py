"""Moving each band onto its photo, by one affine map a band."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from nutrispec.numerics import Array
from nutrispec.parts import Part


@dataclass(frozen=True, eq=False)
class Registration(Part, name="registration"):
    """What the photo shows at (y, x), a band shows `displacement @ (y, x, 1)` further on.

    Places are shares of the height and the width, from the centre, so they hold at every image size.
    """

    displacements: np.ndarray  # (3 + bands, 2, 3); zero for R, G and B

    def __call__(self, pixels: Array, channels: Sequence[int]) -> Array:
        """Register (rows, channels, height, width). `channels` are their positions in `displacements`."""
        xp = pixels.__array_namespace__()
        planes = [pixels[:, at, :, :] for at in range(len(channels))]
        return xp.stack(list(map(warped, planes, self.displacements[list(channels)])), axis=1)


def warped(planes: Array, displacement: np.ndarray) -> Array:
    """(rows, height, width), resampled bilinearly. The rim is repeated where the band saw nothing.

    It is written against the array API, so that `export` can trace it.
    """
    if not displacement.any():
        return planes
    xp = planes.__array_namespace__()
    height, width = planes.shape[1:]
    sides = np.array([[height], [width]])
    cells = np.indices((height, width)).reshape(2, -1)
    places = (cells + 0.5) / sides - 0.5
    sources = np.clip(cells + sides * (displacement[:, :2] @ places + displacement[:, 2:]), 0, sides - 1)
    before = sources.astype(np.int64)
    indices = (before, np.minimum(before + 1, sides - 1))
    shares = ((1 - sources + before).astype(np.float32), (sources - before).astype(np.float32))
    flat = xp.reshape(planes, (-1, height * width))
    corners = (
        xp.take(flat, xp.asarray(indices[down][0] * width + indices[right][1]), axis=1)
        * xp.asarray(shares[down][0] * shares[right][1])
        for down, right in product((0, 1), repeat=2)
    )
    return xp.reshape(sum(corners), (-1, height, width))


def largest_move(displacement: np.ndarray) -> float:
    """As a share of the side. An affine map moves a corner furthest."""
    corners = np.array([(*corner, 1) for corner in product((-0.5, 0.5), repeat=2)])
    return float(np.linalg.norm(corners @ displacement.T, axis=1).max())
