"""From a method's estimate to values, intervals and one verdict."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from nutrispec.method.contract import Estimate
from nutrispec.numerics.linalg import Array
from nutrispec.nutrition.panel import Panel
from nutrispec.parts import Part
from nutrispec.trust.capture import CaptureCheck
from nutrispec.trust.confidence import Confidence
from nutrispec.trust.intervals import Intervals
from nutrispec.trust.novelty import DISTANCES, Guard


class Verdict(IntEnum):
    """Why a row is rejected. Exported models give these codes.

    Of those that apply, the first in `_ROOT_CAUSES` is given, or else the lowest number.
    """

    ACCEPTED = 0
    UNREADABLE = 1
    RESIDUAL = 2
    LEVERAGE = 3
    NEIGHBOUR = 4
    IMPOSSIBLE = 5
    UNCERTAIN = 6
    ENERGY = 7
    DOUBT = 8
    CONFIDENCE = 9
    USELESS = 10
    SIGNATURE = 11
    LIGHT = 12
    REGISTER = 13


_ROOT_CAUSES = (Verdict.UNREADABLE, Verdict.REGISTER, Verdict.LIGHT)  # these bring on the other failures


@dataclass(frozen=True, eq=False)
class Assessment:
    value: Array  # (rows, targets), within physical bounds; nothing is withheld here
    low: Array
    high: Array
    uncertainty: Array  # (rows,): interval width over a typical one, and the chance of a wrong label
    verdict: Array  # (rows,) Verdict codes
    novelty: Array  # from `Novelty.scores`
    energy_mismatch: Array | None = None
    probabilities: Array | None = None
    doubt: Array | None = None  # the method's own, over its limit
    given: Array | None = None  # (rows, targets): False where that target alone is withheld


@dataclass(frozen=True, eq=False)
class Trust(Part, name="trust"):
    intervals: Intervals
    novelty: Guard
    useful: np.ndarray  # for each target: it beat its own mean out of fold
    own_energy: bool = False
    confidence: Confidence | None = None
    width_limit: float | None = None
    mismatch_limit: float | None = None
    doubt_limit: float | None = None
    doubt_reason: str = ""
    capture: CaptureCheck | None = None  # for images

    @cached_property
    def _width_weights(self) -> np.ndarray:
        counted = self.useful if self.useful.any() else np.ones_like(self.useful)
        return counted / counted.sum() / self.intervals.typical

    def relative_width(self, spread: Array) -> Array:
        xp = spread.__array_namespace__()
        return xp.sum(spread * xp.asarray(self._width_weights), axis=1)

    def assess(
        self, estimate: Estimate, novelty: Array, panel: Panel, capture: Array | None = None
    ) -> Assessment:
        """A pure function of arrays, so that it can be traced. `novelty` and `capture` are those guards' scores."""
        xp = novelty.__array_namespace__()
        total = xp.sum(novelty, axis=1)
        failed = {Verdict.RESIDUAL + i: novelty[:, i] > 1 for i in range(DISTANCES)}
        if self.novelty.filters:
            failed[Verdict.SIGNATURE] = xp.any(novelty[:, DISTANCES:] > 1, axis=1)
        if capture is not None:
            failed[Verdict.LIGHT] = capture[:, 0] > 1
            failed[Verdict.REGISTER] = capture[:, 1] > 1
        value = low = high = estimate.value
        uncertainty = xp.zeros_like(total)
        mismatch = probabilities = doubt = given = None
        if panel.targets:
            raw = reported(estimate.value, panel, self.own_energy)
            spread = self.intervals.spread(estimate, novelty[:, 0])
            half = self.intervals.half_width(spread)
            value = panel.clip(raw)
            low, high = panel.clip(value - half), panel.clip(value + half)
            uncertainty = self.relative_width(spread)
            given = xp.isfinite(value) & xp.asarray(self.useful)
            total = total + xp.sum(raw + half, axis=1)
            outside = (xp.abs(raw - value) > 2 * half) & xp.asarray(self.useful)
            failed[Verdict.IMPOSSIBLE] = xp.any(outside, axis=1)
            if self.width_limit is not None:
                failed[Verdict.UNCERTAIN] = uncertainty > self.width_limit
            if self.confidence is None and not self.useful.any():
                failed[Verdict.USELESS] = xp.isfinite(total)
        if panel.energy is not None:
            mismatch = panel.energy.mismatch(estimate.value)
            if self.mismatch_limit is not None:
                failed[Verdict.ENERGY] = mismatch > self.mismatch_limit
        if self.doubt_limit is not None and estimate.doubt is not None:
            doubt = estimate.doubt / self.doubt_limit
            failed[Verdict.DOUBT] = doubt > 1
        if self.confidence is not None:
            probabilities = self.confidence.probabilities(estimate.logits)
            best = xp.max(probabilities, axis=1)
            failed[Verdict.CONFIDENCE] = best < self.confidence.least
            uncertainty, total = uncertainty + (1 - best), total + best
        failed[Verdict.UNREADABLE] = ~xp.isfinite(total)
        verdict = xp.zeros_like(total, dtype=xp.int64)
        for code in reversed([*(cause for cause in _ROOT_CAUSES if cause in failed), *sorted(failed)]):
            verdict = xp.where(failed[code], int(code), verdict)
        return Assessment(
            value, low, high, uncertainty, verdict, novelty, mismatch, probabilities, doubt, given
        )


def reported(value: Array, panel: Panel, own_energy: bool) -> Array:
    """A method's values, with computed energy taken from its macronutrients unless it has its own."""
    return value if own_energy else panel.with_computed_energy(value)
