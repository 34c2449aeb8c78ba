"""Wider intervals for input that has moved but is usable, and no value where they would say nothing."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.numerics import Array
from nutrispec.numerics.namespace import namespace
from nutrispec.parts import Part
from nutrispec.trust.file_shift import FileShift
from nutrispec.trust.scan_shift import ScanShift

# After a real change of food, season or instrument, nine errors in ten are within about twice the ordinary
# half-width, however large the change looks. benchmarks/shifts.py --search gives the figures.
FACTOR = 2.5
_LARGEST_BIAS = 0.4  # of the lab values' range: a scan that passes the guards is hardly ever biased by more
_FURTHEST = 8.0  # a level that few usable scans reach, and that wheat passes in a model of meat
_GROWTH = 1.0  # past the limits of sound scans, errors grow with this power of the distance
_OVERSHOOT = 0.5  # of an estimate's distance beyond the lab values, added to its half-width
_EDGE = 0.5  # of the half-width: an estimate this far beyond them gets the whole factor


@dataclass(frozen=True, eq=False)
class Widening(Part, name="widening"):
    scan: ScanShift
    file: FileShift
    usual_spread: np.ndarray  # the median of the method's own, held out
    factors: np.ndarray  # for each target: a clearly moved row's half-width over an ordinary one's
    lowest: np.ndarray  # of the lab values
    highest: np.ndarray
    furthest: float  # a row with a higher level is refused
    widest: float  # of the lab values' range: a widened interval past it is withheld
    largest_bias: float
    growth: float
    overshoot: float
    edge: float

    @classmethod
    def of(
        cls,
        scan: ScanShift,
        file: FileShift,
        usual_spread: np.ndarray,
        lab_values: np.ndarray,
        spectral: bool,
    ) -> Widening:
        """Photos are only widened here. Their ordinary intervals are near the range, and other guards refuse them."""
        return cls(
            scan,
            file,
            usual_spread,
            factors=np.full(lab_values.shape[1], FACTOR),
            lowest=np.nanmin(lab_values, axis=0),
            highest=np.nanmax(lab_values, axis=0),
            furthest=_FURTHEST if spectral else np.inf,
            widest=1.0 if spectral else np.inf,
            largest_bias=_LARGEST_BIAS,
            growth=_GROWTH,
            overshoot=_OVERSHOOT,
            edge=_EDGE,
        )

    def beyond(self, value: Array) -> Array:
        """(rows, targets): how far each estimate lies outside the lab values, or 0."""
        xp = namespace(value)
        return xp.maximum(xp.maximum(xp.asarray(self.lowest) - value, value - xp.asarray(self.highest)), 0.0)

    def widths(self, beyond: Array, ordinary: Array, level: Array, distance: Array) -> Array:
        """Half-widths. `level` is (rows,): from 0 or less for an ordinary row, to 1 or more for a clearly moved one.

        `distance` is the largest of its novelty distances, over their limits.
        """
        xp = namespace(beyond)
        degree = xp.maximum(level[:, None], beyond / (self.edge * ordinary + 1e-300))
        factor = 1 + xp.minimum(degree, 1.0) * xp.asarray(self.factors - 1)
        factor = factor * xp.maximum(distance, 1.0)[:, None] ** self.growth
        bias = ordinary * (factor - 1) + self.overshoot * beyond
        share = bias / xp.asarray(self.largest_bias * (self.highest - self.lowest))
        return ordinary + bias / xp.sqrt(1 + share * share)

    def too_wide(self, low: Array, high: Array) -> Array:
        """As wide as the lab values' whole range, or half of that beyond it, where nothing has been tested."""
        xp = namespace(low)
        gap = xp.maximum(low - xp.asarray(self.highest), xp.asarray(self.lowest) - high)
        return xp.maximum(high - low, 2 * gap) >= xp.asarray(self.widest * (self.highest - self.lowest))
