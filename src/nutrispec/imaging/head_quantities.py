"""Quantities by kernel ridge regression, with every choice made on leave-one-group-out errors."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.optimize import minimize

from nutrispec.imaging.head import Anchors, QuantityHead, Spread, kernel
from nutrispec.imaging.head_anchors import anchors_of, nearest_other_group, spaced
from nutrispec.imaging.head_classes import clearly_lower
from nutrispec.imaging.views import BANDS, CLASSES, POOLED, Views
from nutrispec.method.geometry import eigen

_MOST_ANCHORS = 1000
_POWERS = np.array([1, 0.5, 0.05])  # the last is all but a logarithm
_PENALTIES = 10.0 ** np.arange(-3.5, 1.1, 0.5)
_CONSTANT = 10.0  # added to each kernel, so that the mean is estimated without the held-out group too
_USUAL_EXPONENTS = np.array([0.0, 0.5, 0.1, 0.5])  # of `Spread`, which little data hardly moves


def fit_quantities(
    views: Views,
    y: np.ndarray,
    columns: tuple[int, ...],
    groups: np.ndarray,
    folds: np.ndarray,
    unmeasured: np.ndarray,
) -> tuple[QuantityHead, np.ndarray, np.ndarray]:
    """The head for rows that have all of `y`, with their held-out values and spreads."""
    span = np.ptp(y, axis=0) + 1e-12
    shift = np.where(
        y.min(axis=0) < 0, 10 * span - y.min(axis=0), np.maximum(0.05 * y.mean(axis=0) - y.min(axis=0), 0)
    )
    unit = (y + shift).mean(axis=0) + 1e-12
    amounts = (y + shift) / unit
    kept = spaced(groups, _MOST_ANCHORS)
    anchors = {name: anchors_of(name, view, kept) for name, view in views.items()}
    mixes = list(_mixes(views))
    wanted = (amounts[:, None, :] ** _POWERS[:, None]).reshape(len(y), -1)
    kernels = {name: kernel(anchors[name].squared_distances(view)) for name, view in views.items()}
    fits = [
        _ridge(sum(share * kernels[name] for name, share in mix.items()) + _CONSTANT, kept, wanted, groups)
        for mix in mixes
    ]
    # Both are (mixes, penalties, rows or anchors, powers, targets).
    held_out, duals = (
        np.reshape(part, (len(mixes), len(_PENALTIES), -1, len(_POWERS), y.shape[1]))
        for part in zip(*fits, strict=True)
    )
    has_bands = np.array([BANDS in mix for mix in mixes])
    estimated, dual, powers = np.empty_like(y), np.empty((len(mixes), len(kept), y.shape[1])), []
    for t, amount in enumerate(amounts.T):
        roots = held_out[..., t]
        losses = (
            np.abs(np.maximum(roots, 0) ** (1 / _POWERS) - amount[:, None]) / np.sqrt(amount + 0.1)[:, None]
        )
        for fold in np.unique(folds):
            test = folds == fold
            at, shares = _choose(losses[:, :, ~test], groups[~test], has_bands)
            estimated[test, t] = np.maximum(np.tensordot(shares, roots[:, :, test, at], 2), 0) ** (
                1 / _POWERS[at]
            )
        at, shares = _choose(losses, groups, has_bands)
        dual[..., t] = np.einsum("mp,mpa->ma", shares, duals[:, :, :, at, t])
        powers.append(_POWERS[at])
    coefficients = {name: np.tensordot([mix.get(name, 0) for mix in mixes], dual, 1) for name in views}
    coefficients = {name: weights for name, weights in coefficients.items() if weights.any()}
    distance = nearest_other_group(anchors[POOLED], views[POOLED], groups, kept)
    chances = views.get(CLASSES)
    causes = np.stack(np.broadcast_arrays(*Spread.causes(estimated, distance, chances)), axis=2)
    errors = np.abs(estimated - amounts) * unit + 1e-4 * span
    exponents = np.stack([_exponents(causes[:, t], errors[:, t], groups) for t in range(y.shape[1])], axis=1)
    spread = Spread(exponents, 1.2 * float(np.quantile(distance, 0.98)) + 1e-6, unmeasured, span)
    used: dict[str, Anchors] = {name: anchors[name] for name in views if name in (POOLED, *coefficients)}
    bias = wanted.mean(axis=0).reshape(len(_POWERS), -1)[
        np.searchsorted(-_POWERS, -np.array(powers)), range(y.shape[1])
    ] + _CONSTANT * dual.sum(axis=(0, 1))
    head = QuantityHead(columns, used, coefficients, bias, np.array(powers), unit, shift, spread)
    return head, estimated * unit - shift, spread(estimated, distance, chances)


def _mixes(views: Views) -> Iterator[dict[str, float]]:
    """Each view's share of a kernel: the embedding or all depths, with and without the class and the bands."""
    depths = [name for name in views if name not in (BANDS, CLASSES)]
    looks = [{POOLED: 1.0}] + ([dict.fromkeys(depths, 1 / len(depths))] if len(depths) > 1 else [])
    classes = [{}, {CLASSES: 3.0}] if CLASSES in views else [{}]
    bands = [{}, {BANDS: 1.0}, {BANDS: 10.0}] if BANDS in views else [{}]
    return (one | two | three for one, two, three in product(looks, classes, bands))


def _ridge(
    similarity: np.ndarray, kept: np.ndarray, y: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each penalty, the leave-one-group-out estimates and the weights on the anchors.

    With fewer anchors than rows this is Nystrom's approximation, in which every row still counts.
    """
    values, vectors = eigen((similarity[kept] + similarity[kept].T) / 2)
    stable = values > 1e-5
    values, to_basis = values[stable], vectors[:, stable] / np.sqrt(values[stable])
    basis = similarity @ to_basis
    if len(kept) < len(y):
        values, turn = eigen(basis.T @ basis)
        basis, to_basis = basis @ turn, to_basis @ turn
    centred = y - y.mean(axis=0)
    filters = 1 / (values + _PENALTIES[:, None])
    weights = filters[:, :, None] * (basis.T @ centred)
    residuals = centred - basis @ weights
    order = np.argsort(groups, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        own = (basis[rows] * filters[:, None, :]) @ basis[rows].T
        residuals[:, rows] = np.linalg.solve(np.eye(len(rows)) - own, residuals[:, rows])
    return y - residuals, to_basis @ weights


def _choose(losses: np.ndarray, groups: np.ndarray, has_bands: np.ndarray) -> tuple[int, np.ndarray]:
    """The best power, and shares of (mixes, penalties) that fall as their loss stands clear of the best."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    means = np.einsum("mprw,r->mpw", losses, 1 / sizes[codes])

    def best_rows(allowed: np.ndarray) -> np.ndarray:
        mix, penalty, power = np.unravel_index(
            np.where(allowed[:, None, None], means, np.inf).argmin(), means.shape
        )
        return losses[mix, penalty, :, power]

    if has_bands.any() and not clearly_lower(best_rows(has_bands), best_rows(~has_bands), groups):
        means[has_bands] = np.inf
    power = int(means.min(axis=(0, 1)).argmin())
    excess = means[..., power] / (means.min() + 1e-12) - 1
    shares = np.exp(-5 * np.sqrt(len(sizes)) * np.maximum(excess, 0))
    shares[shares < 0.01] = 0
    return power, shares / shares.sum()


def _exponents(causes: np.ndarray, errors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The most likely power law for Laplace errors, drawn towards the usual exponents."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    votes, pull = 1 / sizes[codes], np.array([0, 4, 30, 4])

    def loss(exponents: np.ndarray) -> tuple[float, np.ndarray]:
        logs, away = causes @ exponents, exponents - _USUAL_EXPONENTS
        ratios = errors * np.exp(-logs)
        return votes @ (logs + ratios) + pull @ away**2, (votes * (1 - ratios)) @ causes + 2 * pull * away

    start = _USUAL_EXPONENTS.copy()
    start[0] = np.log(np.mean(errors * np.exp(-causes @ start)))
    bounds = [(start[0] - 15, start[0] + 15), (0, 2), (0, 1), (0, 1.2)]
    return minimize(loss, start, jac=True, bounds=bounds).x
