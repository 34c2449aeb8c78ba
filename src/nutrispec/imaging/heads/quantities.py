"""Quantities by a blend of kernel ridge models, with every choice made on leave-one-group-out errors.

Each model learns a power of the amount (Box and Cox, 1964), since the errors of large portions are larger.
"""

from __future__ import annotations

from itertools import product

import numpy as np

from nutrispec.imaging.heads.blend import Blend, fit_shares, loss, size_of, sized, summed
from nutrispec.imaging.heads.cell_sums import fit_cell_sums
from nutrispec.imaging.heads.groups import anchors_of, nearest_other_group
from nutrispec.imaging.heads.kernel_ridge import CONSTANT, KernelRidge, Mix
from nutrispec.imaging.heads.predictor import (
    CAUSE_FLOORS,
    KERNEL_WIDTH,
    Anchors,
    QuantityHead,
    Spread,
    kernels_of,
)
from nutrispec.imaging.heads.recipes import can_teach, fit_recipes
from nutrispec.imaging.heads.views import (
    BANDS,
    CELLS,
    CLASSES,
    COLOUR,
    KNOWN,
    POOLED,
    REGIONS,
    STATISTICS,
    Views,
)
from nutrispec.numerics import (
    ExponentPrior,
    RidgeFit,
    clearly_lower,
    fit_power_law,
    group_folds,
    group_votes,
    stratified_sample,
)

_MOST_ANCHORS = 1000  # the model file grows with them, and the fit with their cube
_PENALTIES = 10.0 ** np.arange(-3.5, 1.1, 0.5)  # from all but interpolation to all but the mean
_POWERS = np.array([1, 0.5, 0.05])  # the last is all but a logarithm
_LEAST_AMOUNT = 0.05  # of the mean: smaller values are shifted up, since a logarithm makes too much of them
_SIGNED_SHIFT = 10.0  # ranges: this far from zero, a target with negative values is fitted almost linearly
_FOLDS = 5  # in which the blends are chosen again, so that held-out errors count the choice
_KNOWN_WIDTH = (
    20.0  # in variances of its logarithm: wide, so that small and large plates still share what they teach
)
_CLASS_SHARE = 3.0  # of a kernel, beside 1 for the photo: where there are classes, they say most
_STATISTICS_SHARES = (1.0, 10.0)  # equal to the photo, or ruling it
_SHARPNESS = 1.5  # how quickly a member loses its share of the blend as its loss rises
_LEAST_SHARE = 0.01  # of the best member's; dropping the others lets unused views leave the model
_LEAST_ERROR = 1e-4  # of the range, so that an exact fit still has a spread
_REACH_QUANTILE = 0.98  # of the held-out distances; the few beyond it say little of the errors there
_REACH_MARGIN = 1.2  # errors grow smoothly, so the power law holds a little further
# For the distance to training photos, doubt of the class, and the amount. Few objects cannot fix three exponents.
_EXPONENT_PRIORS = (
    ExponentPrior(usual=0.5, strength=4, highest=2),
    ExponentPrior(usual=0.1, strength=30, highest=1),
    ExponentPrior(usual=0.5, strength=4, highest=1.2),
)


def fit_quantities(
    views: Views,
    chances: np.ndarray | None,
    y: np.ndarray,
    columns: list[int],
    groups: np.ndarray,
    seed: int,
    ingredients: np.ndarray | None = None,
) -> tuple[QuantityHead, np.ndarray, np.ndarray]:
    """The head for rows that have all of `y`, with their held-out values and spreads.

    The head learns from the true classes, in `views`, and is tested with their held-out `chances`.
    """
    kept = stratified_sample(groups, _MOST_ANCHORS)
    anchors = {name: anchors_of(name, view, kept) for name, view in views.items() if name != CELLS}
    known_width = _KNOWN_WIDTH if KNOWN in views else None
    ridge = _ridge(views, chances, anchors, known_width, kept, groups)
    mixes = _mixes(views)
    folds = group_folds(groups, _FOLDS, seed)
    regressed = np.hstack([y, y / size_of(views)]) if KNOWN in views else y
    unit, shift = _scale(regressed)
    amounts = (regressed + shift) / unit
    held_out, dual, power = _join_members(_fit_members(ridge, mixes, amounts), mixes, amounts, groups, folds)
    estimates = sized(held_out * unit - shift, views)
    blend, value = _fit_blend(estimates, views, y, ingredients, ridge, folds, seed)

    distance = nearest_other_group(anchors[POOLED], views[POOLED], groups, kept)
    amount = np.maximum((value + shift[: len(columns)]) / unit[: len(columns)], 0)
    span = np.ptp(y, axis=0) + 1e-12
    spread = Spread(
        _exponents(Spread.causes(amount, distance, chances), np.abs(value - y) + _LEAST_ERROR * span, groups),
        reach=_REACH_MARGIN * float(np.quantile(distance, _REACH_QUANTILE)) + 1e-6,
        unmeasured=np.zeros(0) if chances is None else 1 - views[CLASSES].max(axis=0),
        span=span,
        floors=CAUSE_FLOORS,
    )
    needed = {KNOWN, *mixes[0]}  # by the spread and the recipes too
    weights = {name: np.tensordot([mix.get(name, 0) for mix in mixes], dual, 1) for name in ridge.kernels}
    weights = {name: array for name, array in weights.items() if name in needed or array.any()}
    bias = 1 + CONSTANT * dual.sum(axis=(0, 1))
    used = {name: one for name, one in anchors.items() if name in needed or name in weights}
    head = QuantityHead(
        tuple(columns), used, weights, bias, power, unit, shift, spread, KERNEL_WIDTH, blend, known_width
    )
    return head, value, spread(amount, distance, chances)


def _scale(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The unit and the shift that make each column a positive amount with a mean of 1."""
    lowest = y.min(axis=0)
    signed = _SIGNED_SHIFT * (np.ptp(y, axis=0) + 1e-12)
    shift = np.where(lowest < 0, signed, np.maximum(_LEAST_AMOUNT * y.mean(axis=0), lowest)) - lowest
    return (y + shift).mean(axis=0) + 1e-12, shift


def _ridge(
    views: Views,
    chances: np.ndarray | None,
    anchors: dict[str, Anchors],
    known_width: float | None,
    kept: np.ndarray,
    groups: np.ndarray,
) -> KernelRidge:
    squared = {name: one.squared_distances(views[name]) for name, one in anchors.items()}
    kernels = kernels_of(squared, KERNEL_WIDTH, known_width)
    if chances is None:
        return KernelRidge(kernels, None, kept, groups)
    guessed = squared | {CLASSES: anchors[CLASSES].squared_distances(chances)}
    return KernelRidge(kernels, kernels_of(guessed, KERNEL_WIDTH, known_width)[CLASSES], kept, groups)


def _fit_blend(
    regressed: list[np.ndarray],
    views: Views,
    y: np.ndarray,
    ingredients: np.ndarray | None,
    ridge: KernelRidge,
    folds: np.ndarray,
    seed: int,
) -> tuple[Blend | None, np.ndarray]:
    """The blend of the held-out `regressed` values with any other estimates, and its held-out values."""
    unit, shift = _scale(y)
    amounts = (y + shift) / unit
    size = size_of(views)
    known_unit = float(np.mean(size))
    estimates = list(regressed)
    sums = recipes = None
    if CELLS in views:
        wanted = np.column_stack([amounts, size / known_unit]) if KNOWN in views else amounts
        sums, held_out = fit_cell_sums(views[CELLS], wanted, ridge.groups, seed)
        estimates.append(summed(held_out, views, unit, shift, known_unit))
    if ingredients is not None and can_teach(ingredients):
        recipes, held_out = fit_recipes(ridge, _mixes(views)[0], ingredients, y, size)
        estimates.append(held_out)
    if len(estimates) == 1:
        return None, estimates[0]
    shares, held_out = fit_shares((np.stack(estimates) + shift) / unit, amounts, ridge.groups, folds)
    return Blend(shares, sums, recipes, known_unit), held_out * unit - shift


def _amount(root: np.ndarray, power: np.ndarray) -> np.ndarray:
    return np.maximum(root, 0) ** (1 / power)


def _mixes(views: Views) -> list[Mix]:
    """Each view's share of a kernel: the embedding or all depths, with and without the class and statistics.

    Regions, where they are read, take half of the photo's share. The first mix is the plainest.
    """
    depths = [name for name in views if name not in (*STATISTICS, CLASSES, REGIONS, CELLS, KNOWN)]
    looks = [{POOLED: 1.0}] + ([dict.fromkeys(depths, 1 / len(depths))] if len(depths) > 1 else [])
    if REGIONS in views:
        looks = [{name: share / 2 for name, share in (look | {REGIONS: 1.0}).items()} for look in looks]
    classes = [{}, {CLASSES: _CLASS_SHARE}] if CLASSES in views else [{}]
    statistics = [{name: share} for name in STATISTICS if name in views for share in _STATISTICS_SHARES]
    return [one | two | three for one, two, three in product(looks, classes, [{}, *statistics])]


def _fit_members(ridge: KernelRidge, mixes: list[Mix], amounts: np.ndarray) -> RidgeFit:
    """Weights, and held-out powers of the amounts: (mixes, penalties, anchors or rows, powers, targets)."""
    wanted = (amounts[:, None, :] ** _POWERS[:, None]).reshape(len(amounts), -1) - 1
    duals, roots = zip(*(ridge.fit(mix, wanted, _PENALTIES) for mix in mixes), strict=True)
    shape = (len(mixes), len(_PENALTIES), -1, len(_POWERS), amounts.shape[1])
    return RidgeFit(np.reshape(duals, shape), np.reshape(roots, shape) + 1)


def _join_members(
    members: RidgeFit, mixes: list[Mix], amounts: np.ndarray, groups: np.ndarray, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The held-out amounts, the weights as (mixes, anchors, targets), and each target's power."""
    held_out = np.empty_like(amounts)
    duals = []
    powers = []
    for target, amount in enumerate(amounts.T):
        roots = members.held_out[..., target]
        losses = loss(_amount(roots, _POWERS), amount[:, None])
        for test in (folds == fold for fold in np.unique(folds)):  # no row helps to choose its own blend
            at, shares = _choose(losses[:, :, ~test], groups[~test], mixes)
            held_out[test, target] = _amount(np.tensordot(shares, roots[..., at][:, :, test], 2), _POWERS[at])
        at, shares = _choose(losses, groups, mixes)
        duals.append(np.einsum("mp,mpa->ma", shares, members.coefficients[..., at, target]))
        powers.append(_POWERS[at])
    return held_out, np.stack(duals, axis=2), np.array(powers)


def _choose(losses: np.ndarray, groups: np.ndarray, mixes: list[Mix]) -> tuple[int, np.ndarray]:
    """The best power, and shares of (mixes, penalties) that fall as their loss stands clear of the best."""
    has_bands = np.array([BANDS in mix for mix in mixes])
    is_control = np.array([COLOUR in mix for mix in mixes])
    weights = group_votes(groups)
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
    shares[shares < _LEAST_SHARE] = 0
    return power, shares / shares.sum()


def _exponents(causes: list[np.ndarray], errors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(causes, targets), for `Spread`. The first cause is the constant."""
    log_signs = np.stack(np.broadcast_arrays(*causes[1:]), axis=2)
    votes = group_votes(groups)
    laws = [fit_power_law(log_signs[:, at], own, votes, _EXPONENT_PRIORS) for at, own in enumerate(errors.T)]
    return np.stack(laws, axis=1)
