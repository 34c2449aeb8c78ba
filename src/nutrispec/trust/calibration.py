"""Setting every interval and threshold from held-out estimates."""

from dataclasses import replace

import numpy as np

from nutrispec.method.contract import Fit
from nutrispec.numerics.metrics import far_out, group_means
from nutrispec.samples.references import References
from nutrispec.trust.confidence import Confidence
from nutrispec.trust.difficulty import Difficulty
from nutrispec.trust.intervals import Intervals
from nutrispec.trust.novelty import Novelty
from nutrispec.trust.verdict import Trust, reported

_MARGIN = 1.25
_LEAST_MISMATCH = 0.1  # 4/4/9 is itself this far off for one food in eight


def calibrate(
    fit: Fit,
    references: References,
    novelty: Novelty,
    scores: np.ndarray,
    coverage: float,
    doubt_limit: float | None,
) -> Trust:
    """`scores` are the training rows' out-of-fold novelty."""
    held_out, panel, groups = fit.held_out, references.panel, references.groups
    errors = panel.clip(reported(held_out.value, panel, fit.own_energy)) - references.values

    difficulty, spread = None, held_out.spread
    if novelty.filters:  # spectra
        difficulty, spread = Difficulty.learn(held_out, errors, scores[:, 0], groups)

    def limit(scores: np.ndarray) -> float:
        return float(far_out(scores, _MARGIN, len(np.unique(groups))))

    trust = Trust(
        replace(Intervals.calibrate(errors, spread, groups, coverage), difficulty=difficulty),
        novelty,
        np.array(
            [beats_mean(e, y, groups) for e, y in zip(errors.T, references.values.T, strict=True)], bool
        ),
        fit.own_energy,
        doubt_limit=doubt_limit,
        doubt_reason=fit.doubt_reason if fit.doubt is None else fit.doubt.reason,
    )
    if panel.targets:
        trust = replace(trust, width_limit=max(limit(trust.relative_width(spread)), 2.0))
    if panel.energy is not None:
        trust = replace(
            trust, mismatch_limit=max(limit(panel.energy.mismatch(held_out.value)), _LEAST_MISMATCH)
        )
    if references.labels is not None:
        trust = replace(
            trust, confidence=Confidence.calibrate(np.asarray(held_out.logits), references.labels)
        )
    return trust


def beats_mean(errors: np.ndarray, reference: np.ndarray, groups: np.ndarray) -> bool:
    """Whether held-out errors are below those of the mean: by a fifth, or by more than chance."""
    known = np.isfinite(errors)
    own = group_means(errors[known] ** 2, groups[known])
    plain = group_means((reference[known] - reference[known].mean()) ** 2, groups[known])
    ratio, gain = np.sqrt(own.mean() / plain.mean()), plain - own
    return bool(ratio < 0.8 or (ratio < 0.98 and gain.mean() > 1.28 * gain.std() / np.sqrt(len(gain))))
