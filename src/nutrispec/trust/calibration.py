"""Setting every interval and limit from held-out estimates."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nutrispec.method import Estimate, Fit, Task
from nutrispec.numerics import group_count
from nutrispec.samples import References
from nutrispec.trust.confidence import calibrate_confidence
from nutrispec.trust.difficulty import Difficulty
from nutrispec.trust.doubt import doubt_limit
from nutrispec.trust.file_shift import FileShift
from nutrispec.trust.intervals import Intervals, known_medians
from nutrispec.trust.known import known_limit
from nutrispec.trust.limits import outlier_limit
from nutrispec.trust.novelty import DISTANCES, RESIDUAL, Novelty
from nutrispec.trust.rules import Trust
from nutrispec.trust.scan_shift import ScanShift, signs_of
from nutrispec.trust.sensitivity import weigh_faults
from nutrispec.trust.skill import beats_mean
from nutrispec.trust.taught import taught_regions
from nutrispec.trust.verdict import Evidence, reported
from nutrispec.trust.widening import Widening

# Scans up to this many times past the limits of sound ones are usable with a wider interval. Further out, real
# changes give errors of any size. Photos and labels have no such band: no wider interval mends a wrong food.
_REACH = 2.0
_DOUBT_REACH = 3.0  # a method's own doubt grows faster than its error, so it is allowed further
_MARGIN = 1.25  # past nearly all held-out rows, so that under 1% of sound ones are lost to each limit
_LEAST_WIDTH = 2.0  # an interval under twice the typical one is never too wide
_LEAST_MISMATCH = 0.1  # 4/4/9 is itself this far off for one food in eight


@dataclass(frozen=True, eq=False)
class Calibration:
    trust: Trust
    evidence: Evidence  # of the training rows, held out
    details: tuple[str, ...]  # sentences for the report


def calibrate(
    fit: Fit,
    task: Task,
    references: References,
    features: np.ndarray,
    novelty: Novelty,
    scores: np.ndarray,
    coverage: float,
) -> Calibration:
    """`novelty` is the guard for `features`, and `scores` are the training rows' held-out scores under it."""
    held_out, panel, groups = fit.held_out, references.panel, references.groups
    errors = panel.clip(reported(held_out.value, panel, fit.own_energy)) - references.values
    spectral = task.axis is not None
    widens = spectral and references.labels is None
    reach = _REACH if widens else 1.0

    difficulty, spread = None, held_out.spread
    confidence = None
    if references.labels is not None:
        confidence = calibrate_confidence(np.asarray(held_out.logits), references.labels)
    if spectral:
        count = group_count(groups)
        novelty, scores = weigh_faults(novelty, scores, fit.predictor, features, errors, count, confidence)
    if widens:  # no wider interval mends the wrong kind of signal
        novelty = novelty.refusing_inverted(features)
    if spectral and panel.targets:
        difficulty, spread = Difficulty.learn(held_out, errors, scores[:, RESIDUAL], groups)
    limit, details = doubt_limit(fit, task, _DOUBT_REACH if widens else 1.0)
    intervals = Intervals.calibrate(errors, spread, groups, coverage, by_row=not spectral)
    trust = Trust(
        replace(intervals, difficulty=difficulty),
        novelty,
        np.array(
            [beats_mean(e, y, groups) for e, y in zip(errors.T, references.values.T, strict=True)], bool
        ),
        fit.own_energy,
        confidence,
        doubt_limit=limit,
        doubt_reason="" if fit.doubt is None else fit.doubt.reason,
        reach=np.full(DISTANCES, reach),
    )
    if not panel.targets:
        return Calibration(trust, Evidence(scores), details)

    if held_out.known_misfit is not None:
        trust = replace(trust, known_limit=known_limit(held_out.known_misfit, groups))
    lacking = np.isnan(task.y)
    # A photo's nutrients follow its class. A class that varies keeps its label, and shows its wide interval.
    if spectral or references.labels is None:
        width = _limit(trust.relative(spread / trust.intervals.typical, lacking), groups)
        trust = replace(trust, width_limit=reach * max(width, _LEAST_WIDTH))
    if panel.energy is not None:
        mismatch = panel.energy.mismatch(held_out.value)[~lacking[:, panel.energy.column]]
        trust = replace(trust, mismatch_limit=max(_limit(mismatch, groups), _LEAST_MISMATCH))
    components = novelty.components(features)
    trust = replace(trust, taught=taught_regions(features, task.y, task.folds(), groups, components, scores))
    return Calibration(
        *_with_widening(trust, held_out, references, features, components, novelty, scores), details
    )


def _with_widening(
    trust: Trust,
    held_out: Estimate,
    references: References,
    features: np.ndarray,
    components: np.ndarray,
    novelty: Novelty,
    scores: np.ndarray,
) -> tuple[Trust, Evidence]:
    values, groups = references.values, references.groups
    untaught = trust.untaught(features, components)
    usual_spread = known_medians(held_out.spread, values)
    signs = signs_of(scores, trust.relative(held_out.spread / usual_spread, untaught))
    scan, levels = ScanShift.calibrate(components, signs, groups)
    file = FileShift.calibrate(novelty.lengths(scores), levels, groups)
    widening = Widening.of(scan, file, usual_spread, values, spectral=bool(novelty.filters))
    return replace(trust, widening=widening), Evidence(scores, levels, untaught)


def _limit(scores: np.ndarray, groups: np.ndarray) -> float:
    return float(outlier_limit(scores, _MARGIN, group_count(groups)))
