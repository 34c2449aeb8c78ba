"""From a regression on class indicators to logits, by a linear discriminant of its held-out scores.

The highest score alone would hide a class that lies between two others. This is the flexible discriminant analysis
of Hastie, Tibshirani and Buja (1994).
"""

import numpy as np

from nutrispec.numerics import eigen, group_votes
from nutrispec.spectral.classes.predictor import Discriminant

_SHRINKAGE = (
    0.05  # of the mean variance, added in every direction: the scores sum to about 1, so one has none
)
_LEAST_VARIANCE = 1e-6  # of a score, whose range is 0 to 1; noiseless data would have none
_PRIOR_GROUPS = 0.5  # the weight, in groups, of the centre that a class has if it behaves like the others
_SPARE_FREEDOM = 3.0  # beside one for each class; real scores have long tails


def fit_discriminant(scores: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> Discriminant:
    """`scores` has a column for each class."""
    count = scores.shape[1]
    members = np.eye(count)[labels]
    votes = members * group_votes(groups * count + labels)[:, None]
    own = scores[members > 0].mean()
    others = scores[members == 0].mean()
    expected = others + (own - others) * np.eye(count)
    means = (votes.T @ scores + _PRIOR_GROUPS * expected) / (votes.sum(axis=0) + _PRIOR_GROUPS)[:, None]
    residuals = scores - means[labels]
    means = _upright(means)
    covariance = residuals.T @ residuals / len(scores)
    floor = _SHRINKAGE * np.trace(covariance) / count + _LEAST_VARIANCE
    variances, axes = eigen(covariance + floor * np.eye(count))
    whitening = axes / np.sqrt(variances)
    return Discriminant(whitening, means @ whitening, count + _SPARE_FREEDOM)


def _upright(means: np.ndarray) -> np.ndarray:
    """The class means, with no class marked by a low score of its own.

    Leaving a row out lowers its own class's score. Where the spectra say nothing, that alone would give the label
    away, and a model without skill would look perfect.
    """
    own = np.diag(means)
    others = (means.sum(axis=0) - own) / (len(means) - 1)
    return means + 2 * np.diag(np.maximum(others - own, 0))


def held_out_logits(
    scores: np.ndarray, labels: np.ndarray, groups: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """(rows, classes), each from a discriminant that saw none of its fold."""
    logits = np.empty_like(scores)
    for fold in np.unique(folds):
        test = folds == fold
        logits[test] = fit_discriminant(scores[~test], labels[~test], groups[~test]).logits(scores[test])
    return logits
