"""Quantities by a blend of kernel ridge models, with every choice made on leave-one-group-out errors."""

from __future__ import annotations

from itertools import product

import numpy as np

from nutrispec.imaging.heads.groups import anchors_of, clearly_lower, nearest_other_group, spaced, votes
from nutrispec.imaging.heads.predictor import Anchors, QuantityHead, Spread, kernel
from nutrispec.imaging.heads.ridge import PENALTIES, ridge
from nutrispec.imaging.heads.spread import exponents
from nutrispec.imaging.heads.views import BANDS, CLASSES, COLOUR, POOLED, STATISTICS, Views
from nutrispec.numerics.folds import group_folds

_MOST_ANCHORS = 1000
_POWERS = np.array([1, 0.5, 0.05])  # the last is all but a logarithm
_SHARPNESS = 1.5  # how quickly a member loses its share of the blend as its loss rises
_CONSTANT = 10.0  # added to each kernel, so that the mean is estimated without the held-out group too


def fit_quantities(
    views: Views, chances: np.ndarray | None, y: np.ndarray, columns: list[int], groups: np.ndarray, seed: int
) -> tuple[QuantityHead, np.ndarray, np.ndarray]:
    """The head for rows that have all of `y`, with their held-out values and spreads.

    The head learns from the true classes, in `views`, and is tested with their held-out `chances`.
    """
    lowest, span = y.min(axis=0), np.ptp(y, axis=0) + 1e-12
    shift = np.where(lowest < 0, 10 * span - lowest, np.maximum(0.05 * y.mean(axis=0) - lowest, 0))
    unit = (y + shift).mean(axis=0) + 1e-12
    amounts = (y + shift) / unit
    kept = spaced(groups, _MOST_ANCHORS)
    anchors = {name: anchors_of(name, view, kept) for name, view in views.items()}
    mixes = _mixes(views)
    roots, duals = _members(views, chances, anchors, kept, mixes, amounts, groups)

    folds = group_folds(groups, 5, seed)
    held_out, dual, power = np.empty_like(y), np.empty((len(mixes), len(kept), len(columns))), unit * 0
    for t, amount in enumerate(amounts.T):
        # Halfway between absolute and relative error, since both matter to users.
        losses = np.abs(_amount(roots[..., t], _POWERS) - amount[:, None]) / np.sqrt(amount + 0.1)[:, None]
        for test in (folds == fold for fold in np.unique(folds)):  # no row helps to choose its own blend
            at, shares = _choose(losses[:, :, ~test], groups[~test], mixes)
            held_out[test, t] = _amount(np.tensordot(shares, roots[..., at, t][:, :, test], 2), _POWERS[at])
        at, shares = _choose(losses, groups, mixes)
        dual[..., t], power[t] = np.einsum("mp,mpa->ma", shares, duals[..., at, t]), _POWERS[at]

    distance = nearest_other_group(anchors[POOLED], views[POOLED], groups, kept)
    errors = np.abs(held_out - amounts) * unit + 1e-4 * span
    spread = Spread(
        exponents(held_out, errors, distance, chances, groups),
        reach=1.2 * float(np.quantile(distance, 0.98)) + 1e-6,
        unmeasured=np.zeros(0) if chances is None else 1 - views[CLASSES].max(axis=0),
        span=span,
    )
    weights = {name: np.tensordot([mix.get(name, 0) for mix in mixes], dual, 1) for name in views}
    weights = {name: array for name, array in weights.items() if name == POOLED or array.any()}
    bias = 1 + _CONSTANT * dual.sum(axis=(0, 1))
    used = {name: anchors[name] for name in weights}
    head = QuantityHead(tuple(columns), used, weights, bias, power, unit, shift, spread)
    return head, held_out * unit - shift, spread(held_out, distance, chances)


def _amount(root: np.ndarray, power: np.ndarray) -> np.ndarray:
    return np.maximum(root, 0) ** (1 / power)


def _mixes(views: Views) -> list[dict[str, float]]:
    """Each view's share of a kernel: the embedding or all depths, with and without the class and statistics."""
    depths = [name for name in views if name not in (*STATISTICS, CLASSES)]
    looks = [{POOLED: 1.0}] + ([dict.fromkeys(depths, 1 / len(depths))] if len(depths) > 1 else [])
    classes = [{}, {CLASSES: 3.0}] if CLASSES in views else [{}]
    statistics = [{name: share} for name in STATISTICS if name in views for share in (1.0, 10.0)]
    return [one | two | three for one, two, three in product(looks, classes, [{}, *statistics])]


def _members(
    views: Views,
    chances: np.ndarray | None,
    anchors: dict[str, Anchors],
    kept: np.ndarray,
    mixes: list[dict[str, float]],
    amounts: np.ndarray,
    groups: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Held-out powers of the amounts, and weights: both (mixes, penalties, rows or anchors, powers, targets)."""
    wanted = (amounts[:, None, :] ** _POWERS[:, None]).reshape(len(amounts), -1) - 1
    kernels = {name: kernel(anchors[name].squared_distances(view)) for name, view in views.items()}
    fits = []
    for mix in mixes:
        taught = asked = sum((share * kernels[name] for name, share in mix.items()), np.array(_CONSTANT))
        if CLASSES in mix:
            asked = taught + mix[CLASSES] * (
                kernel(anchors[CLASSES].squared_distances(chances)) - kernels[CLASSES]
            )
        fits.append(ridge(taught, asked, kept, wanted, groups))
    shape = (len(mixes), len(PENALTIES), -1, len(_POWERS), amounts.shape[1])
    roots, duals = (np.reshape(part, shape) for part in zip(*fits, strict=True))
    return roots + 1, duals


def _choose(losses: np.ndarray, groups: np.ndarray, mixes: list[dict[str, float]]) -> tuple[int, np.ndarray]:
    """The best power, and shares of (mixes, penalties) that fall as their loss stands clear of the best."""
    has_bands, is_control = (np.array([name in mix for mix in mixes]) for name in (BANDS, COLOUR))
    weights = votes(groups)
    means = np.einsum("mprw,r->mpw", losses, weights)

    def best(allowed: np.ndarray) -> np.ndarray:
        at = np.where(allowed[:, None, None], means, np.inf).argmin()
        mix, penalty, power = np.unravel_index(at, means.shape)
        return losses[mix, penalty, :, power]

    if has_bands.any() and not clearly_lower(best(has_bands), best(~has_bands), groups):
        means[has_bands] = np.inf
    means[is_control] = np.inf
    power = int(means.min(axis=(0, 1)).argmin())
    excess = np.maximum(means[..., power] / (means.min() + 1e-12) - 1, 0)
    shares = np.exp(-_SHARPNESS * np.sqrt(weights.sum()) * excess)
    shares[shares < 0.01] = 0
    return power, shares / shares.sum()
