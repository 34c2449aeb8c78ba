"""A known quantity that does not fit its photo: another unit, a slipped digit, or the weight of the dish too."""

import numpy as np

from nutrispec.numerics import group_count
from nutrispec.trust.limits import outlier_limit

_MARGIN = 1.2  # past nearly all held-out photos, so that about 1% of sound ones are lost
_LEAST_FACTOR = 1.5  # within it, a value is believed however well photos tell it


def known_limit(misfits: np.ndarray, groups: np.ndarray) -> float:
    """The largest `Estimate.known_misfit` to accept, from the held-out ones."""
    return max(float(outlier_limit(misfits, _MARGIN, group_count(groups))), float(np.log(_LEAST_FACTOR)))
