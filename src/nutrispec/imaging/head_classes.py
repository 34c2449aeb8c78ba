"""Classes by shrinkage linear discriminants: a few for each view, weighted by their held-out log loss."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from nutrispec.imaging.head import ClassHead
from nutrispec.imaging.head_groups import clearly_lower, votes
from nutrispec.imaging.views import BANDS, Views
from nutrispec.method.geometry import principal_axes

_SHRINKAGES = (0.1, 1.0)  # added to the scatter within classes, in units of its mean variance
_BAND_SHRINKAGES = (0.003, 0.1)  # few features, whose small differences matter
_ABSENT = -50.0  # the logit of a class that has no training photo
_PENALTY = 0.3  # on squared weights: it keeps them finite where every photo is right, and spreads them


def fit_classes(
    views: Views, labels: np.ndarray, count: int, groups: np.ndarray, folds: np.ndarray
) -> tuple[ClassHead, np.ndarray]:
    """The head, and each row's logits from discriminants and weights that saw none of its fold."""
    members = [
        (name, *member) for name, view in views.items() for member in _members(name, view, labels, count)
    ]
    scores = np.empty((len(labels), count, len(members)), np.float32)
    priors = np.empty((len(labels), count))
    for fold in np.unique(folds):
        test = folds == fold
        priors[test] = _prior(labels[~test], count)
        fitted = (
            view[test] @ weights + bias
            for name, view in views.items()
            for weights, bias in _members(name, view[~test], labels[~test], count)
        )
        scores[test] = np.stack(list(fitted), axis=2)
    scores -= scores.mean(axis=1, keepdims=True)
    units = scores.std(axis=(0, 1)) + 1e-12
    scores /= units
    learnable = priors[np.arange(len(labels)), labels] > _ABSENT

    def blend(used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        def weights(rows: np.ndarray) -> np.ndarray:
            return _weights(scores[rows], priors[rows], labels[rows], groups[rows], used)

        logits = priors.copy()
        for fold in np.unique(folds):
            logits[folds == fold] += scores[folds == fold] @ weights(learnable & (folds != fold))
        return weights(learnable) / units, logits

    def loss(logits: np.ndarray) -> np.ndarray:
        return np.minimum(-log_softmax(logits, axis=1)[np.arange(len(labels)), labels], 5)

    shares, logits = blend(np.array([name != BANDS for name, _, _ in members]))
    if BANDS in views:
        band_shares, band_logits = blend(np.ones(len(members), bool))
        before, after = loss(logits), loss(band_logits)
        if before.mean() - after.mean() > 0.005 and clearly_lower(after, before, groups):
            shares, logits = band_shares, band_logits
    summed: dict[str, np.ndarray] = {}
    offset = np.zeros(count)
    for share, (name, weights, bias) in zip(shares, members, strict=True):
        if share > 0:
            summed[name] = summed.get(name, 0) + share * weights
            offset += share * bias
    return ClassHead(summed or {members[0][0]: 0 * members[0][1]}, offset + _prior(labels, count)), logits


def _prior(labels: np.ndarray, count: int) -> np.ndarray:
    sizes = np.bincount(labels, minlength=count)
    return np.where(sizes > 0, np.log(np.maximum(sizes, 1) / len(labels)), _ABSENT)


def _members(
    name: str, view: np.ndarray, labels: np.ndarray, count: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Weights and biases for each shrinkage. An absent class lies at the centre."""
    centre = view.mean(axis=0)
    scale = view.std(axis=0) + 1e-6 if name == BANDS else np.ones(view.shape[1])
    x = (view - centre) / scale
    members = np.eye(count)[labels]
    means = members.T @ x / np.maximum(members.sum(axis=0), 1)[:, None]
    sizes, axes = principal_axes(x - means[labels])
    variances = sizes**2 / len(x)
    typical = max(variances.sum(), 0.01 * x.var(axis=0).sum(), 1e-12) / x.shape[1]
    fitted = []
    for shrinkage in _BAND_SHRINKAGES if name == BANDS else _SHRINKAGES:
        floor = shrinkage * typical
        weights = (means.T - axes @ ((means @ axes) * variances / (variances + floor)).T) / floor
        bias = -np.sum(means.T * weights, axis=0) / 2
        fitted.append((weights / scale[:, None], bias - (centre / scale) @ weights))
    return fitted


def _weights(
    scores: np.ndarray, priors: np.ndarray, labels: np.ndarray, groups: np.ndarray, used: np.ndarray
) -> np.ndarray:
    """The non-negative mix of the `used` members with the least log loss. Each group has one vote."""
    if not len(labels):
        return used / used.sum()
    shares = votes(groups)
    flat = scores[:, :, used].reshape(-1, used.sum())
    wanted = np.eye(priors.shape[1])[labels]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax((flat @ weights.astype(np.float32)).reshape(priors.shape) + priors, axis=1)
        slope = ((np.exp(logs) - wanted) * shares[:, None]).astype(np.float32).ravel() @ flat
        penalty = _PENALTY * (weights @ weights)
        return -shares @ np.sum(wanted * logs, axis=1) + penalty, slope + 2 * _PENALTY * weights

    weights = np.zeros(len(used))
    start = np.full(used.sum(), 2 / used.sum())
    bounds = [(0, None)] * len(start)
    weights[used] = minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-5}).x
    return weights
