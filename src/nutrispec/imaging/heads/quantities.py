"""Quantities by a blend of kernel ridge models, with every choice made on leave-one-group-out errors.

Each model learns a power of the amount (Box and Cox, 1964), since the errors of large portions are larger.
"""

from __future__ import annotations

from itertools import product

import numpy as np

from nutrispec.imaging.heads.groups import anchors_of, nearest_other_group
from nutrispec.imaging.heads.predictor import Anchors, QuantityHead, Spread, kernel
from nutrispec.imaging.heads.views import BANDS, CLASSES, COLOUR, POOLED, STATISTICS, Views
from nutrispec.numerics.error_scale import ExponentPrior, fit_power_law
from nutrispec.numerics.folds import group_folds
from nutrispec.numerics.groups import clearly_lower, group_votes, stratified_sample
from nutrispec.numerics.kernels import nystrom, orthogonalised
from nutrispec.numerics.ridge import RidgeFit, group_blocks, ridge_path

_MOST_ANCHORS = 1000  # the model file grows with them, and the fit with their cube
_PENALTIES = 10.0 ** np.arange(-3.5, 1.1, 0.5)  # from all but interpolation to all but the mean
_POWERS = np.array([1, 0.5, 0.05])  # the last is all but a logarithm
_LEAST_AMOUNT = 0.05  # of the mean: smaller values are shifted up, since a logarithm makes too much of them
_SIGNED_SHIFT = 10.0  # ranges: this far from zero, a target with negative values is fitted almost linearly
_LOSS_FLOOR = 0.1  # of the mean amount, so that tiny portions do not rule the loss
_CONSTANT = 10.0  # added to each kernel, so that the mean is estimated without the held-out group too
_CLASS_SHARE = 3.0  # of a kernel, beside 1 for the photo: where there are classes, they say most
_STATISTICS_SHARES = (1.0, 10.0)  # equal to the photo, or ruling it
_EIGENVALUE_FLOOR = 1e-5  # anchors are stored as float16, and smaller eigenvalues are its rounding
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
    views: Views, chances: np.ndarray | None, y: np.ndarray, columns: list[int], groups: np.ndarray, seed: int
) -> tuple[QuantityHead, np.ndarray, np.ndarray]:
    """The head for rows that have all of `y`, with their held-out values and spreads.

    The head learns from the true classes, in `views`, and is tested with their held-out `chances`.
    """
    lowest = y.min(axis=0)
    span = np.ptp(y, axis=0) + 1e-12
    least = np.where(lowest < 0, _SIGNED_SHIFT * span, np.maximum(_LEAST_AMOUNT * y.mean(axis=0), lowest))
    shift = least - lowest
    unit = (y + shift).mean(axis=0) + 1e-12
    amounts = (y + shift) / unit
    kept = stratified_sample(groups, _MOST_ANCHORS)
    anchors = {name: anchors_of(name, view, kept) for name, view in views.items()}
    mixes = _mixes(views)
    members = _fit_members(views, chances, anchors, kept, mixes, amounts, groups)
    held_out, dual, power = _blend(members, mixes, amounts, groups, seed)

    distance = nearest_other_group(anchors[POOLED], views[POOLED], groups, kept)
    errors = np.abs(held_out - amounts) * unit + _LEAST_ERROR * span
    spread = Spread(
        _exponents(Spread.causes(held_out, distance, chances), errors, groups),
        reach=_REACH_MARGIN * float(np.quantile(distance, _REACH_QUANTILE)) + 1e-6,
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
    classes = [{}, {CLASSES: _CLASS_SHARE}] if CLASSES in views else [{}]
    statistics = [{name: share} for name in STATISTICS if name in views for share in _STATISTICS_SHARES]
    return [one | two | three for one, two, three in product(looks, classes, [{}, *statistics])]


def _fit_members(
    views: Views,
    chances: np.ndarray | None,
    anchors: dict[str, Anchors],
    kept: np.ndarray,
    mixes: list[dict[str, float]],
    amounts: np.ndarray,
    groups: np.ndarray,
) -> RidgeFit:
    """Weights, and held-out powers of the amounts: (mixes, penalties, anchors or rows, powers, targets)."""
    wanted = (amounts[:, None, :] ** _POWERS[:, None]).reshape(len(amounts), -1) - 1
    kernels = {name: kernel(anchors[name].squared_distances(view)) for name, view in views.items()}
    blocks = group_blocks(groups)
    duals = []
    roots = []
    for mix in mixes:
        taught = sum((share * kernels[name] for name, share in mix.items()), np.array(_CONSTANT))
        projection = nystrom((taught[kept] + taught[kept].T) / 2, _EIGENVALUE_FLOOR).projection
        projection, eigenvalues, design = orthogonalised(projection, taught @ projection)
        queries = design
        if CLASSES in mix:
            guessed = kernel(anchors[CLASSES].squared_distances(chances))
            queries = (taught + mix[CLASSES] * (guessed - kernels[CLASSES])) @ projection
        path = ridge_path(design, eigenvalues + _PENALTIES[:, None], wanted, blocks, queries)
        duals.append(projection @ path.coefficients)
        roots.append(path.held_out + 1)
    shape = (len(mixes), len(_PENALTIES), -1, len(_POWERS), amounts.shape[1])
    return RidgeFit(np.reshape(duals, shape), np.reshape(roots, shape))


def _blend(
    members: RidgeFit, mixes: list[dict[str, float]], amounts: np.ndarray, groups: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The held-out amounts, the weights as (mixes, anchors, targets), and each target's power."""
    folds = group_folds(groups, 5, seed)
    held_out = np.empty_like(amounts)
    duals = []
    powers = []
    for target, amount in enumerate(amounts.T):
        roots = members.held_out[..., target]
        # Halfway between absolute and relative error, since both matter to users.
        losses = np.abs(_amount(roots, _POWERS) - amount[:, None]) / np.sqrt(amount + _LOSS_FLOOR)[:, None]
        for test in (folds == fold for fold in np.unique(folds)):  # no row helps to choose its own blend
            at, shares = _choose(losses[:, :, ~test], groups[~test], mixes)
            held_out[test, target] = _amount(np.tensordot(shares, roots[..., at][:, :, test], 2), _POWERS[at])
        at, shares = _choose(losses, groups, mixes)
        duals.append(np.einsum("mp,mpa->ma", shares, members.coefficients[..., at, target]))
        powers.append(_POWERS[at])
    return held_out, np.stack(duals, axis=2), np.array(powers)


def _choose(losses: np.ndarray, groups: np.ndarray, mixes: list[dict[str, float]]) -> tuple[int, np.ndarray]:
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
