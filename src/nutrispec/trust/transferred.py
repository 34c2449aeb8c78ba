"""The trust of a transferred model: the old guards, moved onto the new instrument by a few samples."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nutrispec.method import Estimate, Task
from nutrispec.numerics import Array, group_count
from nutrispec.numerics.namespace import namespace
from nutrispec.nutrition import Panel
from nutrispec.parts import Part
from nutrispec.spectral.transfer import Standardisation
from nutrispec.trust.intervals import Intervals
from nutrispec.trust.limits import outlier_limit
from nutrispec.trust.novelty import DISTANCES, Guard, Novelty, Whitened
from nutrispec.trust.rules import Trust
from nutrispec.trust.scan_shift import ScanShift, signs_of
from nutrispec.trust.signatures import Signature
from nutrispec.trust.survey import Survey

_MARGIN = 1.25  # of a limit, over the transfer samples' highest scores
_TYPICAL_MARGIN = 1.5  # over their median distance, which adds to the old limit in squares
_REACH = 1.25  # a few samples' correction does not carry far beyond them
# Loosened limits would let other foods pass. A row's level is measured from the transfer samples' own, so it loses
# nothing; this much is past all but one sound scan in a hundred.
_FURTHEST = 1.5
# The levels' interquartile range is 1.35 in training. Only a far wider one is scaled down, as that lets more of
# other foods pass.
_WIDEST_QUARTILES = 2.7


@dataclass(frozen=True, eq=False)
class TransferredNovelty(Part, name="transferred-novelty"):
    """The old guard, which knows the food's whole range, and a residual that knows this instrument's noise."""

    old: Guard
    standardisation: Standardisation
    limits: np.ndarray  # for the old guard on the new instrument, in units of its own limits
    new: Novelty  # of the transfer samples

    @property
    def centre(self) -> np.ndarray:
        return self.new.centre

    @property
    def filters(self) -> tuple[Signature, ...]:
        return self.old.filters

    def scores(self, features: Array, whitened: Whitened | None = None) -> Array:
        return self.joined(
            self.old.scores(self.standardisation(features), whitened), self.new.scores(features)
        )

    def joined(self, old: Array, new: Array) -> Array:
        """One set of scores from the two guards' own. Saturation shows only before the scans are mapped."""
        xp = namespace(old)
        old = old / xp.asarray(self.limits)
        columns = [xp.maximum(old[:, :1], new[:, :1]), old[:, 1 : DISTANCES + len(self.filters)]]
        return xp.concat([*columns, new[:, -1:]] if self.new.watches_saturation else columns, axis=1)

    def components(self, features: Array) -> Array:
        return self.old.components(self.standardisation(features))

    def whitened(self, features: Array) -> Whitened:
        return self.old.whitened(self.standardisation(features))

    def fault_shares(self, features: np.ndarray) -> np.ndarray:
        return self.old.fault_shares(self.standardisation(features))


def transferred_trust(
    old: Trust,
    panel: Panel,
    task: Task,
    standardisation: Standardisation,
    held_out: Estimate,
    factors: np.ndarray,
    useful: np.ndarray,
) -> Trust:
    """So few samples can loosen a limit that the whole training set gave, but not tighten it.

    `task` holds the transfer samples, and the features of `held_out` are their scans as mapped without them.
    """
    count = group_count(task.groups)
    mapped = np.asarray(held_out.features)
    scores = old.novelty.scores(mapped)
    loosened = np.maximum(outlier_limit(scores, _MARGIN, count), 1)
    # The highest of a few scans is a loose limit, which other foods can pass. So it is only where refusal starts:
    # intervals widen from the old limit, with what the new instrument adds to a typical scan.
    typical = np.minimum(loosened, np.hypot(1, _TYPICAL_MARGIN * np.median(scores, axis=0)))[:DISTANCES]
    reach = np.minimum(loosened[:DISTANCES] / typical, np.minimum(old.reach, _REACH))
    loosened[:DISTANCES] = typical
    new, new_scores = Survey.of(task.x, task.folds(min(count, 10)), spectral=True).guard(task.groups)
    novelty = TransferredNovelty(old.novelty, standardisation, loosened, new)
    trust = replace(
        old,
        intervals=Intervals(old.intervals.coverage, factors, np.median(held_out.spread, axis=0)),
        novelty=novelty,
        useful=useful,
        correction=None,  # the transfer takes its place
        reach=reach,
        taught=tuple(region.through(standardisation) for region in old.taught),
    )
    if old.widening is not None:
        signs = signs_of(
            novelty.joined(scores, new_scores), trust.relative(held_out.spread / old.widening.usual_spread)
        )
        levels = old.widening.scan.level(old.novelty.components(mapped), signs)
        scan = _recentred(old.widening.scan, levels, old.widening.file.usual_level)
        origin = np.hstack(novelty.whitened(task.x)).mean(axis=0)
        file = replace(old.widening.file, samples=float(count), origin=origin)
        trust = replace(trust, widening=replace(old.widening, scan=scan, file=file, furthest=_FURTHEST))
    found = {
        "width_limit": trust.relative(held_out.spread / trust.intervals.typical),
        "mismatch_limit": None if panel.energy is None else panel.energy.mismatch(held_out.value),
        "doubt_limit": held_out.doubt,
    }
    limits: dict[str, Any] = {
        name: max(limit, float(outlier_limit(np.asarray(values), _MARGIN, count)))
        for name, values in found.items()
        if (limit := getattr(trust, name))
    }
    return replace(trust, **limits)


def _recentred(scan: ScanShift, levels: np.ndarray, usual_level: float) -> ScanShift:
    """So that the transfer samples' `levels` lie around the usual one, and do not scatter far more."""
    lower, median, upper = np.quantile(levels, [0.25, 0.5, 0.75])
    scale = max((upper - lower) / _WIDEST_QUARTILES, 1)
    return replace(
        scan, weights=scan.weights / scale, offset=float((scan.offset - median) / scale + usual_level)
    )
