"""Classes by a shrinkage linear discriminant (Friedman, 1989) for each view, weighted by their held-out log loss.

Classes are taken as equally likely: how many photos were taken of a food says little about the next one.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from nutrispec.imaging.heads.predictor import ClassHead, evidence
from nutrispec.imaging.heads.views import BANDS, COLOUR, POOLED, STATISTICS, Views
from nutrispec.numerics import clearly_lower, group_votes, principal_axes

_SHRINKAGE = 1.0  # added to the scatter within classes, in units of its mean variance
_BAND_SHRINKAGE = 0.03  # few features, whose small differences matter
_ABSENT = -50.0  # the logit of a class that has no training photo
_PENALTY = 0.3  # on squared shares: it keeps them finite where every photo is right, and spreads them
_WORST_LOSS = 5.0  # of one photo, so that a mislabelled one cannot decide whether bands help
_LEAST_GAIN = 0.005  # in mean log loss; bands that gain less are not worth their faults


def fit_classes(
    views: Views, labels: np.ndarray, count: int, groups: np.ndarray, folds: np.ndarray
) -> tuple[ClassHead, np.ndarray]:
    """The head, and each row's logits from discriminants and shares that saw none of its fold."""
    tests = [folds == fold for fold in np.unique(folds)]
    scores = np.empty((len(labels), count, len(views)))
    offsets = np.empty((len(labels), count))
    for test in tests:
        offsets[test] = _offset(labels[~test], count)
        for at, (name, view) in enumerate(views.items()):
            weights, bias = _discriminant(name, view[~test], labels[~test], count)
            scores[test, :, at] = view[test] @ weights + bias
    ranked = np.sort(scores, axis=1)
    margins = np.median(ranked[:, -1] - ranked[:, -2], axis=0) + 1e-9
    scores = evidence(scores / margins)
    units = (scores - scores.mean(axis=1, keepdims=True)).std(axis=(0, 1)) + 1e-12
    scores /= units
    learnable = offsets[np.arange(len(labels)), labels] == 0

    def blend(without: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        used = np.array([name not in without for name in views])

        def shares_from(rows: np.ndarray) -> np.ndarray:
            return _shares(scores[rows] * used, offsets[rows], labels[rows], groups[rows]) * used

        logits = offsets.copy()
        for test in tests:
            logits[test] += scores[test] @ shares_from(learnable & ~test)
        losses = np.minimum(-log_softmax(logits, axis=1)[np.arange(len(labels)), labels], _WORST_LOSS)
        return shares_from(learnable) / units, logits, losses

    shares, logits, losses = blend(STATISTICS)
    if BANDS in views:
        band_shares, band_logits, band_losses = blend((COLOUR,))
        rival = min(losses, blend((BANDS,))[2], key=lambda loss: float(loss.mean()))
        if rival.mean() - band_losses.mean() > _LEAST_GAIN and clearly_lower(band_losses, rival, groups):
            shares, logits = band_shares, band_logits
    head = ClassHead({}, {}, {}, _offset(labels, count))
    for (name, view), share, margin in zip(views.items(), shares, margins, strict=True):
        if share > 0 or name == POOLED:
            weights, bias = _discriminant(name, view, labels, count)
            head.weights[name] = weights / margin
            head.biases[name] = bias / margin
            head.shares[name] = float(share)
    return head, logits


def _offset(labels: np.ndarray, count: int) -> np.ndarray:
    return np.where(np.bincount(labels, minlength=count) > 0, 0, _ABSENT)


def _discriminant(
    name: str, view: np.ndarray, labels: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Weights and biases. An absent class lies at the centre."""
    centre = view.mean(axis=0)
    scale = view.std(axis=0) + 1e-6 if name in STATISTICS else np.ones(view.shape[1])
    x = (view - centre) / scale
    members = np.eye(count)[labels]
    means = members.T @ x / np.maximum(members.sum(axis=0), 1)[:, None]
    sizes, axes = principal_axes(x - means[labels])
    variances = sizes**2 / len(x)
    typical = max(variances.sum(), 0.01 * x.var(axis=0).sum(), 1e-12) / x.shape[1]
    plenty = max(len(x) / (4 * x.shape[1]), 1)  # many photos for each feature need less shrinkage
    floor = typical * (_BAND_SHRINKAGE if name in STATISTICS else _SHRINKAGE) / plenty
    weights = (means.T - axes @ ((means @ axes) * variances / (variances + floor)).T) / floor
    bias = -np.sum(means.T * weights, axis=0) / 2
    return weights / scale[:, None], bias - (centre / scale) @ weights


def _shares(scores: np.ndarray, offsets: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The non-negative mix of (rows, classes, views) with the least log loss. Each group has one vote."""
    weights = group_votes(groups)
    wanted = np.eye(offsets.shape[1])[labels]
    flat = scores.reshape(-1, scores.shape[2])

    def loss(shares: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax((flat @ shares).reshape(offsets.shape) + offsets, axis=1)
        slope = ((np.exp(logs) - wanted) * weights[:, None]).ravel() @ flat
        log_loss = -weights @ np.sum(wanted * logs, axis=1)
        return log_loss + _PENALTY * shares @ shares, slope + 2 * _PENALTY * shares

    start = np.full(flat.shape[1], 2 / flat.shape[1])
    return minimize(loss, start, jac=True, bounds=[(0, None)] * len(start), options={"ftol": 1e-7}).x
