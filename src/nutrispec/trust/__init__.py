"""Intervals, novelty, the energy check and the verdict, for every method."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.trust.batches import for_next_batch, leave_out_batches
    from nutrispec.trust.calibration import calibrate
    from nutrispec.trust.confidence import Confidence
    from nutrispec.trust.correction import Correction
    from nutrispec.trust.diagnosis import diagnose, how_they_differ
    from nutrispec.trust.disclosure import disclose
    from nutrispec.trust.intervals import groups_needed
    from nutrispec.trust.novelty import DISTANCES, LEVERAGE, NEIGHBOUR, RESIDUAL, Novelty
    from nutrispec.trust.reasons import (
        is_withheld,
        reason,
        reason_texts,
        why_widened,
        why_withheld,
        widening_texts,
    )
    from nutrispec.trust.rules import Trust
    from nutrispec.trust.screening import screen, screened_fit
    from nutrispec.trust.survey import Survey
    from nutrispec.trust.transferred import transferred_trust
    from nutrispec.trust.verdict import Assessment, Verdict, Widened, reported
else:
    __getattr__ = on_first_use(__name__)
