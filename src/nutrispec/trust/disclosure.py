"""The one rule for which values are shown: in tables, cubes, the service and exported graphs."""

import numpy as np

from nutrispec.numerics import Array
from nutrispec.numerics.namespace import namespace
from nutrispec.trust.verdict import Assessment, Verdict, Widened


def disclose(assessment: Assessment, show_rejected: bool = False) -> dict[str, Array]:
    """The arrays that a user gets, with NaN for a hidden number and -1 for a hidden label. It can be traced.

    The keys are `value`, `low`, `high` and `widened` where there are targets, `label` and `confidence` where there are
    classes, `uncertainty`, `energy_mismatch` where there is energy, `verdict` and `accepted`. With
    `show_rejected`, only unreadable rows are hidden.
    """
    verdict = assessment.verdict
    xp = namespace(verdict)
    readable = verdict != int(Verdict.UNREADABLE)
    accepted = verdict == int(Verdict.ACCEPTED)
    shown = readable if show_rejected else accepted
    answer = {}
    if assessment.given is not None:
        visible = shown[:, None] if show_rejected else shown[:, None] & assessment.given
        for name in ("value", "low", "high"):
            answer[name] = xp.where(visible, getattr(assessment, name), np.nan)
        answer["widened"] = xp.where(shown, assessment.widened, int(Widened.NO))
    if assessment.probabilities is not None:
        answer["label"] = xp.where(shown, xp.argmax(assessment.probabilities, axis=1), -1)
        answer["confidence"] = xp.where(shown, xp.max(assessment.probabilities, axis=1), np.nan)
    for name in ("uncertainty", "energy_mismatch"):
        if (score := getattr(assessment, name)) is not None:
            answer[name] = xp.where(readable & xp.isfinite(score), score, np.nan)
    return answer | {"verdict": verdict, "accepted": accepted}
