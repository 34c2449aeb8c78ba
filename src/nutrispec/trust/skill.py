"""Whether a model knows anything of a target."""

import numpy as np

from nutrispec.numerics import group_means

# Of the held-out RMSE over that of the mean.
_CLEAR = 0.8  # noise does not reach this, given enough groups
_CHANCE = (
    1.6  # over the root of their number: how far under 1 the logarithm of noise's ratio gets, 1 time in 50
)
_SLIGHT = 0.98  # a smaller gain is of no use, however certain
_STANDARD_ERRORS = 1.645  # a one-sided paired test at 5%


def beats_mean(errors: np.ndarray, reference: np.ndarray, groups: np.ndarray) -> bool:
    """Whether held-out errors are below those of the mean: clearly, or slightly and by more than chance."""
    known = np.isfinite(errors)
    own = group_means(errors[known] ** 2, groups[known])
    plain = group_means((reference[known] - reference[known].mean()) ** 2, groups[known])
    ratio = np.sqrt(own.mean() / plain.mean())
    gain = plain - own
    clear = min(_CLEAR, np.exp(-_CHANCE / np.sqrt(len(gain))))
    certain = gain.mean() > _STANDARD_ERRORS * gain.std(ddof=1) / np.sqrt(len(gain))
    return bool(ratio < clear or (ratio < _SLIGHT and certain))
