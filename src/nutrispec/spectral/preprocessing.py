"""Preprocessing: standard normal variate (SNV) and Savitzky-Golay filters, as plain matrices.

SNV is from Barnes, Dhanoa and Lister (1989), and the filters are from Savitzky and Golay (1964).
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from nutrispec.numerics import Array, row_products
from nutrispec.numerics.namespace import namespace

MOST_OUTPUTS = 400  # finer grids are filtered in full and then read at every few bands
_LEAST_WINDOW = 5  # bands; a quadratic through three would smooth nothing
_GAP_STEPS = 4  # a step this many times its neighbour is a gap; uneven grids change more slowly


def with_snv(x: Array) -> Array:
    """Each spectrum, followed by its SNV. Every view is a linear map of one half of this."""
    xp = namespace(x)
    return xp.concat([x, (x - xp.mean(x, axis=1, keepdims=True)) / deviation(x)], axis=1)


def deviation(x: Array) -> Array:
    """(rows, 1): each spectrum's standard deviation, which SNV divides by."""
    xp = namespace(x)
    centred = x - xp.mean(x, axis=1, keepdims=True)
    return xp.sqrt(row_products(centred, centred) / x.shape[1] + 1e-30)[:, None]


@dataclass(frozen=True)
class View:
    snv: bool
    derivative: int = 0
    width: float = 0.0  # the filter's window, as a share of the bands

    def __str__(self) -> str:
        steps = ["SNV"] if self.snv else []
        if self.derivative:
            steps.append(f"{('first', 'second')[self.derivative - 1]} derivative ({self.width:.0%} window)")
        return " + ".join(steps) or "raw"

    def half(self, bands: int) -> slice:
        """The columns of `with_snv` that this view reads."""
        return slice(bands, 2 * bands) if self.snv else slice(0, bands)

    def matrix(self, axis: np.ndarray) -> np.ndarray:
        """The filter, (bands, outputs). No window reaches across a gap in the axis."""
        stride = math.ceil(len(axis) / MOST_OUTPUTS)
        window = (
            max(int(self.width * len(axis)) | 1, _LEAST_WINDOW, stride | 1) if self.derivative else stride
        )
        columns = []
        for segment in segments(axis):
            size = min(window, len(segment))
            weights = _window_weights(size, self.derivative)
            centres = np.arange(0, len(segment), stride)
            starts = np.clip(centres - size // 2, 0, len(segment) - size)
            block = np.zeros((len(axis), len(centres)))
            rows = segment[0] + starts + np.arange(size)[:, None]
            block[rows, np.arange(len(centres))] = weights[:, centres - starts]
            columns.append(block)
        return np.hstack(columns)

    def lift(self, matrix: np.ndarray) -> np.ndarray:
        """A map from this view's half, as a map from the whole of `with_snv`."""
        return np.vstack([np.zeros_like(matrix), matrix] if self.snv else [matrix, np.zeros_like(matrix)])


@lru_cache(maxsize=32)  # every fold and refit asks again
def _window_weights(size: int, derivative: int) -> np.ndarray:
    """(bands of a window, the band that it speaks for)."""
    offsets = np.linspace(-1, 1, size)
    order = min(2 if derivative else 0, size - 1)
    polynomial = np.linalg.pinv(np.vander(offsets, order + 1, increasing=True))
    return np.polynomial.polynomial.polyval(offsets, np.polynomial.polynomial.polyder(polynomial, derivative))


def segments(axis: np.ndarray) -> list[np.ndarray]:
    steps = np.diff(axis)
    around = np.concatenate([[np.inf], steps, [np.inf]])
    gaps = np.flatnonzero(steps > _GAP_STEPS * np.minimum(around[:-2], around[2:]))
    return np.split(np.arange(len(axis)), gaps + 1)


VIEWS = tuple(
    View(snv, derivative, width)
    for snv in (False, True)
    for derivative, width in [(0, 0.0)] + [(d, w) for d in (1, 2) for w in (0.02, 0.05, 0.1)]
)
