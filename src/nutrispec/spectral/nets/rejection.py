"""Where a network starts to reject."""

from dataclasses import replace

import numpy as np

from nutrispec.method.contract import Fit
from nutrispec.spectral.nets.settings import RejectingSettings
from nutrispec.spectral.network import Network

_USUAL_ACCEPTANCE = 0.95


def rejecting(fit: Fit, settings: RejectingSettings, score: str, reason: str, why: str = "") -> Fit:
    """Reject above `settings.threshold`, or else above the doubt that accepts a share of held-out scans."""
    doubt, limit = np.asarray(fit.held_out.doubt), settings.threshold
    if limit is None:
        limit = float(np.quantile(doubt, settings.acceptance or _USUAL_ACCEPTANCE, method="higher"))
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
