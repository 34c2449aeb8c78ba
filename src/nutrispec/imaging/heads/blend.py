"""Several estimates of each quantity, joined by their held-out errors (stacking: Breiman, 1996)."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np

from nutrispec.imaging.heads.cell_sums import CellSums
from nutrispec.imaging.heads.recipes import Recipes
from nutrispec.imaging.heads.views import CELLS, KNOWN, Views
from nutrispec.numerics import Array, group_votes, softmax
from nutrispec.parts import Part

_LOSS_FLOOR = 0.1  # of the mean amount, so that tiny portions do not rule the loss
_STEPS = 8  # shares are tried in eighths
_SHARPNESS = 6.0  # how quickly a set of shares loses its vote as its loss rises


@dataclass(frozen=True, eq=False)
class Blend(Part, name="image-blend"):
    shares: np.ndarray  # (estimates, targets): those of `sized`, then of the sums, then of the recipes
    sums: CellSums | None
    recipes: Recipes | None
    known_unit: float  # what 1 stands for in the last output of the sums, where a quantity is known

    def __call__(self, regressed: Array, views: Views, kernels: Views, unit: Array, shift: Array) -> Array:
        xp = regressed.__array_namespace__()
        estimates = sized(regressed, views)
        if self.sums is not None:
            estimates.append(summed(self.sums(views[CELLS]), views, unit, shift, self.known_unit))
        if self.recipes is not None:
            estimates.append(self.recipes(kernels, size_of(views)))
        return sum(one * xp.asarray(share) for one, share in zip(estimates, self.shares, strict=True))


def size_of(views: Views) -> Array | float:
    """The known quantity as (rows, 1), or 1 where there is none."""
    return views[KNOWN].__array_namespace__().exp(views[KNOWN]) if KNOWN in views else 1.0


def sized(regressed: Array, views: Views) -> list[Array]:
    """The kernel regression's estimates. With a known quantity, its later columns are per unit of that."""
    if KNOWN not in views:
        return [regressed]
    count = regressed.shape[1] // 2
    return [regressed[:, :count], regressed[:, count:] * size_of(views)]


def summed(amounts: Array, views: Views, unit: Array, shift: Array, known_unit: float) -> Array:
    """Values from the sums. A known quantity is summed too, and corrects the others in proportion."""
    if KNOWN not in views:
        return amounts * unit - shift
    return (amounts[:, :-1] * unit - shift) * size_of(views) / (amounts[:, -1:] * known_unit)


def loss(estimates: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Halfway between absolute and relative error, since both matter to users. Amounts have a mean of 1."""
    return np.abs(estimates - amounts) / np.sqrt(amounts + _LOSS_FLOOR)


def fit_shares(
    estimates: np.ndarray, amounts: np.ndarray, groups: np.ndarray, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The shares of held-out (estimates, rows, targets), and their blend, in which no row chose its own shares."""
    steps = product(range(_STEPS + 1), repeat=len(estimates))
    tried = np.array([shares for shares in steps if sum(shares) == _STEPS]) / _STEPS
    losses = loss(np.tensordot(tried, estimates, 1), amounts)

    def choose(rows: np.ndarray) -> np.ndarray:
        votes = group_votes(groups[rows])
        means = np.einsum("srt,r->ts", losses[:, rows], votes) + 1e-12
        excess = means / means.min(axis=1, keepdims=True) - 1
        return (softmax(-_SHARPNESS * np.sqrt(votes.sum()) * excess) @ tried).T

    held_out = np.empty_like(amounts)
    for test in (folds == fold for fold in np.unique(folds)):
        held_out[test] = np.einsum("et,ert->rt", choose(~test), estimates[:, test])
    return choose(np.arange(len(groups))), held_out
