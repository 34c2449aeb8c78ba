"""Amounts by way of the ingredients: each one's share of the plate, times what it holds, times the whole.

The lists are needed only in training. They teach which looks are one food, which totals alone leave open.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.imaging.heads.kernel_ridge import CONSTANT, KernelRidge, Mix
from nutrispec.imaging.heads.views import POOLED, Views
from nutrispec.numerics import Array, group_blocks, ridge_path
from nutrispec.parts import Part

_MOST_INGREDIENTS = 250  # the model file grows with them; rarer ones count as one
_LEAST_LISTED = 0.8  # of the rows; the others are taught as an average plate, which blurs the rest
_PENALTIES = np.array([0.01, 0.03, 0.1])  # around the best for plates and for menus
_CONTENT_PENALTY = 0.01  # an ingredient seen as under a tenth of a plate is taken to hold about the average


@dataclass(frozen=True, eq=False)
class Recipes(Part, name="image-recipes"):
    """Kernel regression of the roots of the ingredients' shares and, last, of their total."""

    mix: Mix
    coefficients: np.ndarray  # (anchors, ingredients + 1), float32
    bias: np.ndarray
    contents: np.ndarray  # (ingredients, targets), in a plate of the mean total that is all that ingredient

    def __call__(self, kernels: Views, size: Array | float) -> Array:
        """(rows, targets). `size` is the known quantity as (rows, 1), or else 1."""
        xp = kernels[POOLED].__array_namespace__()
        mixed = sum(share * kernels[name] for name, share in self.mix.items())
        roots = mixed @ xp.asarray(self.coefficients.astype(float)) + xp.asarray(self.bias)
        return size * _plate(roots) @ xp.asarray(self.contents)


def can_teach(ingredients: np.ndarray) -> bool:
    return bool(ingredients.shape[1] > 1 and ingredients.any(axis=1).mean() >= _LEAST_LISTED)


def fit_recipes(
    ridge: KernelRidge, mix: Mix, ingredients: np.ndarray, y: np.ndarray, size: np.ndarray | float
) -> tuple[Recipes, np.ndarray]:
    """The part, and the held-out values. `ingredients` are from `ingredient_amounts`."""
    listed = ingredients.any(axis=1, keepdims=True)
    common, rare = np.split(ingredients[:, ingredients.any(axis=0)], [_MOST_INGREDIENTS], axis=1)
    amounts = np.column_stack([common, rare.sum(axis=1)])
    amounts *= listed.sum() / amounts.sum()
    filled = np.where(listed, amounts, amounts.sum(axis=0) / listed.sum())
    totals = filled.sum(axis=1, keepdims=True)
    unit = np.mean(totals / size)
    roots = np.sqrt(np.column_stack([filled / totals, totals / size / unit]))
    path = ridge.fit(mix, roots, _PENALTIES)
    best = ((path.held_out - roots) ** 2).sum(axis=(1, 2)).argmin()
    plates = unit * size * _plate(path.held_out[best])

    # What each ingredient holds is the average, plus a difference that ridge regression shrinks.
    design = np.column_stack([amounts, amounts.sum(axis=1)])
    penalty = np.diag([*[_CONTENT_PENALTY] * amounts.shape[1], 0])
    queries = np.column_stack([plates, plates.sum(axis=1)])
    fit = ridge_path(design, (design.T @ design + penalty)[None], y, group_blocks(ridge.groups), queries)
    contents = unit * (fit.coefficients[0, :-1] + fit.coefficients[0, -1])
    coefficients = path.coefficients[best].astype(np.float32)
    bias = CONSTANT * coefficients.sum(axis=0, dtype=float)
    return Recipes(mix, coefficients, bias, contents), fit.held_out[0]


def _plate(roots: Array) -> Array:
    """(rows, ingredients): their amounts. Squaring all but removes those that are only faintly seen."""
    xp = roots.__array_namespace__()
    squares = xp.clip(roots, min=0.0) ** 2
    return squares[:, -1:] * squares[:, :-1] / (xp.sum(squares[:, :-1], axis=1, keepdims=True) + 1e-12)
