"""Whether a model knows anything of a target."""

import numpy as np

from nutrispec.numerics.groups import group_means


def beats_mean(errors: np.ndarray, reference: np.ndarray, groups: np.ndarray) -> bool:
    """Whether held-out errors are below those of the mean: by a fifth, or by more than chance."""
    known = np.isfinite(errors)
    own = group_means(errors[known] ** 2, groups[known])
    plain = group_means((reference[known] - reference[known].mean()) ** 2, groups[known])
    ratio, gain = np.sqrt(own.mean() / plain.mean()), plain - own
    return bool(ratio < 0.8 or (ratio < 0.98 and gain.mean() > 1.28 * gain.std() / np.sqrt(len(gain))))
