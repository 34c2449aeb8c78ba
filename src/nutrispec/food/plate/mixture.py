"""The nutrients of foods that share a plate, from the tables."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from nutrispec.errors import InputError
from nutrispec.food.tables import Food

SHARE_FACTOR = (
    2.0  # a share that is judged by eye or from a photo may be this many times too large or too small
)


def mix(foods: Sequence[Food], shares: Sequence[float]) -> Food:
    """100 g of these foods together. The shares are of the weight, and need not sum to 1.

    The range adds up the foods' own ranges, and reaches further by what one misjudged share can do.
    """
    weights = np.array(shares, dtype=float)
    if not len(foods) or len(foods) != len(weights):
        raise InputError("A plate needs at least one food, and a share for each.")
    if not (np.isfinite(weights).all() and (weights > 0).all()):
        raise InputError("Each food's share of a plate must be a number above 0.")
    weights /= weights.sum()
    values = np.array([food.typical for food in foods])
    typical = weights @ values
    misjudged = misjudged_mixtures(values, weights)
    below = np.hypot(typical - weights @ [food.low for food in foods], typical - misjudged.min(axis=0))
    above = np.hypot(weights @ [food.high for food in foods] - typical, misjudged.max(axis=0) - typical)
    low = np.maximum(typical - below, np.min([food.low for food in foods], axis=0))
    high = np.minimum(typical + above, np.max([food.high for food in foods], axis=0))
    return Food(", ".join(food.name for food in foods), typical, low, high)


def misjudged_mixtures(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The mixture's values with less or more of each food in turn."""
    one_food = np.eye(len(shares))
    weights = np.vstack([shares * factor**one_food for factor in (SHARE_FACTOR, 1 / SHARE_FACTOR)])
    return weights @ values / weights.sum(axis=1, keepdims=True)
