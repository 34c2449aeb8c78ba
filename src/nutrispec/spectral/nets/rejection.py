"""Where a network starts to reject."""

from dataclasses import replace

import numpy as np

from nutrispec.method.contract import Fit, Task
from nutrispec.spectral.nets.predictor import Network
from nutrispec.spectral.nets.settings import RejectingSettings

_USUAL_ACCEPTANCE = 0.95
_MOST_ROWS = 2000


def rejecting(
    fit: Fit,
    task: Task,
    settings: RejectingSettings,
    score: str,
    reason: str,
    swept: float | None = None,
    why: str = "",
) -> Fit:
    """Reject above a fixed threshold, a `swept` one, or the doubt that accepts a share of held-out scans."""
    doubt, limit = np.asarray(fit.held_out.doubt), settings.threshold
    if limit is None:
        share = (settings.acceptance or _USUAL_ACCEPTANCE) if swept is None else np.mean(doubt <= swept)
        # The final networks have offsets of their own, which held-out folds cannot show.
        own = np.asarray(fit.predictor.estimate(task.x[:: -(-len(doubt) // _MOST_ROWS)]).doubt)
        held_out = np.quantile(doubt, share, method="inverted_cdf") if swept is None else swept
        limit = float(max(held_out, np.quantile(own, share)))
    detail = (
        f"Scans with {score} above {limit:.3g} are rejected, which accepts {np.mean(doubt <= limit):.0%} "
        f"of the held-out training scans. {why}"
    )
    assert isinstance(fit.predictor, Network)
    unit = max(limit, 1e-12)
    return replace(
        fit,
        predictor=replace(fit.predictor, doubt_unit=unit),
        held_out=replace(fit.held_out, doubt=doubt / unit),
        doubt_limit=1.0,
        doubt_reason=f"{reason}; repeat it, or measure the food another way",
        details=(*fit.details, detail.strip()),
    )
