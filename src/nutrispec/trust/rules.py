"""From a method's estimate to values, intervals and one verdict.

All but `Trust.with_file` is a pure function of arrays, so that `export` can trace it.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from nutrispec.method import Estimate
from nutrispec.numerics import Array, even_sample, row_products
from nutrispec.numerics.namespace import may_hold, namespace
from nutrispec.nutrition import Panel
from nutrispec.parts import Part
from nutrispec.trust import file_shift
from nutrispec.trust.confidence import Confidence, Conformity
from nutrispec.trust.correction import Correction
from nutrispec.trust.intervals import Intervals
from nutrispec.trust.novelty import DISTANCES, RESIDUAL, Guard
from nutrispec.trust.scan_shift import signs_of
from nutrispec.trust.taught import TaughtRegion
from nutrispec.trust.verdict import ROOT_CAUSES, Assessment, Evidence, Verdict, Widened, reported
from nutrispec.trust.widening import Widening

if TYPE_CHECKING:
    from nutrispec.trust.capture import CaptureCheck

Failures = dict[int, Array]  # by verdict: (rows,) or (rows, checks), True where a row fails


@dataclass(frozen=True, eq=False)
class Trust(Part, name="trust"):
    intervals: Intervals
    novelty: Guard
    useful: np.ndarray  # for each target: it beat its own mean out of fold
    own_energy: bool = False
    confidence: Confidence | Conformity | None = None
    width_limit: float | None = None
    mismatch_limit: float | None = None
    doubt_limit: float | None = None
    doubt_reason: str = ""
    capture: CaptureCheck | None = None  # for images
    reach: np.ndarray = field(
        default_factory=lambda: np.ones(DISTANCES)
    )  # the distances past which rows are refused
    widening: Widening | None = None
    taught: tuple[TaughtRegion, ...] = ()
    impossible: float = 2.0  # half-widths outside the physical bounds
    correction: Correction | None = None
    known_limit: float | None = None  # of `Estimate.known_misfit`

    def evidence(self, estimate: Estimate, features: Array, capture: Array | None = None) -> Evidence:
        """Run the guards. `features` are the spectra, or what an image method makes of its photos."""
        whitened = self.novelty.whitened(features)
        novelty = self.novelty.scores(features, whitened)
        if self.widening is None:
            return Evidence(novelty, capture=capture)
        components = whitened.components
        untaught = self.untaught(features, components)
        spread = estimate.spread / namespace(novelty).asarray(self.widening.usual_spread)
        signs = signs_of(novelty, self.relative(spread, untaught))
        return Evidence(novelty, self.widening.scan.level(components, signs), untaught, capture)

    def untaught(self, features: Array, components: Array) -> Array | None:
        found = None
        for region in self.taught:
            outside = region.outside(features, components)
            found = outside if found is None else found | outside
        return found

    @cached_property
    def _shares(self) -> np.ndarray:
        counted = self.useful if self.useful.any() else np.ones_like(self.useful)
        return counted / counted.sum()

    def relative(self, ratios: Array, untaught: Array | None = None) -> Array:
        """(rows,): the mean of (rows, targets) over the targets that are given. An untaught one counts as 1."""
        xp = namespace(ratios)
        ratios = ratios if untaught is None else xp.where(untaught, 1.0, ratios)
        return row_products(ratios, xp.asarray(self._shares))

    def assess(self, estimate: Estimate, evidence: Evidence, panel: Panel) -> Assessment:
        xp = namespace(evidence.novelty)
        total = xp.sum(evidence.novelty, axis=1)  # of everything that must be finite
        failed = self._guard_failures(evidence)
        found = Assessment(
            estimate.value,
            estimate.value,
            estimate.value,
            uncertainty=xp.zeros_like(total),
            verdict=xp.zeros_like(total, dtype=xp.int64),
            novelty=evidence.novelty,
            features=estimate.features,
        )
        if panel.targets:
            self._add_quantities(found, estimate, evidence, panel, failed)
            total = total + xp.sum(estimate.value + found.ordinary, axis=1)
            if self.confidence is None and not self.useful.any():
                failed[Verdict.USELESS] = xp.isfinite(total)
        if self.doubt_limit is not None and estimate.doubt is not None:
            found.doubt = estimate.doubt / self.doubt_limit
            failed[Verdict.DOUBT] = estimate.doubt > self.doubt_limit
        if self.known_limit is not None and estimate.known_misfit is not None:
            # An unfamiliar photo suggests nothing, and is refused as such.
            unfamiliar = xp.any(evidence.novelty[:, :DISTANCES] > xp.asarray(self.reach), axis=1)
            unfamiliar = unfamiliar | failed.get(Verdict.DOUBT, False)
            failed[Verdict.KNOWN] = (estimate.known_misfit > self.known_limit) & ~unfamiliar
        if self.confidence is not None:
            found.probabilities = self.confidence.probabilities(estimate.logits)
            best = xp.max(found.probabilities, axis=1)
            failed[Verdict.CONFIDENCE] = best < self.confidence.least
            total = total + best
        failed[Verdict.UNREADABLE] = ~xp.isfinite(total)
        for code in sorted((code for code in failed if may_hold(failed[code])), key=_rank, reverse=True):
            rows = failed[code] if failed[code].ndim == 1 else xp.any(failed[code], axis=1)
            found.verdict = xp.where(rows, int(code), found.verdict)
        self._add_intervals(found, panel, evidence.level)
        return found

    def _guard_failures(self, evidence: Evidence) -> Failures:
        xp = namespace(evidence.novelty)
        far = evidence.novelty[:, :DISTANCES] > xp.asarray(self.reach)
        failed = {Verdict.RESIDUAL + i: far[:, i] for i in range(DISTANCES)}
        if self.widening is not None and evidence.level is not None:
            failed[Verdict.RESIDUAL] = failed[Verdict.RESIDUAL] | (evidence.level > self.widening.furthest)
        if self.novelty.filters:
            failed[Verdict.SIGNATURE] = evidence.novelty[:, DISTANCES:] > 1
        if evidence.capture is not None:
            failed[Verdict.LIGHT] = evidence.capture[:, 0] > 1
            failed[Verdict.REGISTER] = evidence.capture[:, 1] > 1
        return failed

    def _add_quantities(
        self, found: Assessment, estimate: Estimate, evidence: Evidence, panel: Panel, failed: Failures
    ) -> None:
        """The values and their ordinary half-widths. Their checks are added to `failed`."""
        xp = namespace(evidence.novelty)
        raw = reported(estimate.value, panel, self.own_energy)
        spread = self.intervals.spread(estimate, evidence.novelty[:, RESIDUAL])
        half = self.intervals.half_width(spread)
        if self.correction is not None:
            half = self.correction.half_widths(raw, half, panel)
            raw = self.correction.values(raw, panel)
        value = panel.clip(raw)
        untaught = _with_energy(evidence.untaught, panel)
        given = xp.isfinite(value) & xp.asarray(self.useful)
        given = given if untaught is None else given & ~untaught
        failed[Verdict.IMPOSSIBLE] = given & (xp.abs(raw - value) > self.impossible * half)
        if self.width_limit is not None:
            width = self.relative(spread / xp.asarray(self.intervals.typical), untaught)
            failed[Verdict.UNCERTAIN] = width > self.width_limit
        mismatch = None
        if panel.energy is not None:
            mismatch = panel.energy.mismatch(estimate.value)
            if untaught is not None:
                mismatch = xp.where(untaught[:, panel.energy.column], np.nan, mismatch)
            if self.mismatch_limit is not None:
                failed[Verdict.ENERGY] = mismatch > self.mismatch_limit
        found.value = value
        found.ordinary = half
        found.given = given
        found.untaught = untaught
        found.level = evidence.level
        found.energy_mismatch = mismatch

    def _add_intervals(self, found: Assessment, panel: Panel, level: Array | None) -> None:
        """The last step, which can be taken again with a higher `level`."""
        xp = namespace(found.verdict)
        doubt = None if found.probabilities is None else 1 - xp.max(found.probabilities, axis=1)
        if found.ordinary is None or found.given is None:
            found.uncertainty = found.uncertainty if doubt is None else doubt
            return
        found.widened = xp.zeros_like(found.verdict)
        half = found.ordinary if level is None else self._widen(found, level)
        found.low = panel.clip(found.value - half)
        found.high = panel.clip(found.value + half)
        if self.widening is not None:
            if may_hold(wider := half > found.ordinary):
                found.given = found.given & ~(wider & self.widening.too_wide(found.low, found.high))
            if self.confidence is None and may_hold(~found.given):
                nothing = (found.verdict == int(Verdict.ACCEPTED)) & ~xp.any(found.given, axis=1)
                found.verdict = xp.where(nothing, int(Verdict.UNCERTAIN), found.verdict)
        width = self.relative(half / xp.asarray(self._typical_half), found.untaught)
        found.uncertainty = width if doubt is None else doubt + width

    def _widen(self, found: Assessment, level: Array) -> Array:
        """The half-widths. Why they are wider is noted in `found`."""
        if self.widening is None:
            return found.ordinary
        xp = namespace(level)
        distance = xp.max(found.novelty[:, :DISTANCES], axis=1)
        moved = (level > 0) | (distance > 1)
        beyond = self.widening.beyond(found.value)
        if not (may_hold(moved) or may_hold(beyond)):
            return found.ordinary
        widened = xp.where(moved, int(Widened.MOVED), found.widened)
        outside = xp.any((beyond > 0) & found.given, axis=1)
        found.widened = xp.where(outside, int(Widened.BEYOND_RANGE), widened)
        return self.widening.widths(beyond, found.ordinary, level, distance)

    @cached_property
    def _typical_half(self) -> np.ndarray:
        return self.intervals.half_width(self.intervals.typical) + 1e-300

    def with_file(self, found: Assessment, features: np.ndarray, ids: np.ndarray, panel: Panel) -> Assessment:
        """Every row's intervals are widened if the rows have moved as a whole. `features` are as for `evidence`."""
        if self.widening is None or found.level is None or len(ids) < self.widening.file.fewest_samples:
            return found
        readable = found.verdict != Verdict.UNREADABLE
        accepted = found.verdict == Verdict.ACCEPTED
        # Faulty rows say nothing of the others, unless they are most: then the rest are the edge of their change.
        rows = np.flatnonzero(accepted if 2 * accepted.sum() >= readable.sum() else readable)
        rows = rows[even_sample(len(rows), file_shift.MOST_ROWS)]
        whitened = np.hstack(self.novelty.whitened(features[rows]))
        if not (len(rows) and self.widening.file.has_moved(whitened, found.level[rows], ids[rows])):
            return found
        moved = replace(found)
        self._add_intervals(moved, panel, np.ones(len(ids)))
        return replace(moved, widened=np.full(len(ids), int(Widened.FILE)))


def _with_energy(untaught: Array | None, panel: Panel) -> Array | None:
    """Computed energy is untaught wherever one of its macronutrients is."""
    if untaught is None or panel.energy is None or not panel.targets[panel.energy.column].computed:
        return untaught
    xp = namespace(untaught)
    lacking = xp.any(untaught & xp.asarray(panel.energy.factors != 0), axis=1, keepdims=True)
    return untaught | (lacking & xp.asarray(np.arange(len(panel.targets)) == panel.energy.column))


@cache
def _rank(code: int) -> int:
    return ROOT_CAUSES.index(Verdict(code)) - len(ROOT_CAUSES) if code in ROOT_CAUSES else code
