"""A plate's nutrients in 100 g, and their intervals.

A photo like the learned plates gets the learned estimate, any other the tables' values of its foods. An interval
is a weighted sum of the sources of error, scaled by split conformal prediction (Lei et al. 2018) on days that
were held out. It is symmetric in square roots, since errors grow with the amount.
"""

from __future__ import annotations

import math

import numpy as np

from nutrispec.food.plate.evidence import Evidence
from nutrispec.food.plate.head import PlateHead
from nutrispec.food.plate.lexicon import Lexicon
from nutrispec.food.plate.mixture import misjudged_mixtures
from nutrispec.food.plate.portions import Portion
from nutrispec.food.tables import MOST
from nutrispec.food.usda import CARBOHYDRATE, NUTRIENTS

COVERAGE = 0.9
_IN_CARBOHYDRATE = [NUTRIENTS.index("fibre_g"), NUTRIENTS.index("sugars_g")]


def over_cells(evidence: Evidence, lexicon: Lexicon) -> np.ndarray:
    """The tables' values, averaged over every reading of every cell."""
    return evidence.weights @ evidence.cells @ lexicon.values


def error_sources(evidence: Evidence, found: list[Portion], lexicon: Lexicon) -> np.ndarray:
    """(sources, nutrients): how far each could move the square roots of the nutrients."""
    shares = np.array([portion.share for portion in found])
    foods = [lexicon.foods[portion.food] for portion in found]
    values = np.array([food.typical for food in foods])
    listed = shares @ values
    root = np.sqrt(listed)
    recipes = (
        np.sqrt(shares @ [food.high for food in foods]) - np.sqrt(shares @ [food.low for food in foods])
    ) / 2
    names = np.zeros(len(NUTRIENTS))
    for portion, own in zip(found, values, strict=True):
        renamed = (listed + portion.share * (lexicon.values - own)).clip(min=0)
        names += portion.chances @ (np.sqrt(renamed) - root) ** 2
    amounts = np.abs(np.sqrt(misjudged_mixtures(values, shares)) - root).max(axis=0)
    unlisted = np.abs(np.sqrt(over_cells(evidence, lexicon)) - root)
    # Oil, sauce and what lies beneath cannot be seen, unless the food is plain produce.
    hidden = 1 - sum(portion.share * (portion.chances @ lexicon.is_produce) for portion in found)
    airy = evidence.weights @ evidence.cells @ lexicon.is_airy  # dressing or butter may outweigh these
    small = np.linalg.norm(evidence.weights)  # the fewer cells hold the food, the less is seen of it
    return np.vstack(
        [recipes, np.sqrt(names), amounts, unlisted, np.outer([hidden, airy, small], np.ones_like(root))]
    )


def estimate(
    evidence: Evidence, found: list[Portion], listed: np.ndarray, lexicon: Lexicon, head: PlateHead
) -> np.ndarray:
    """(3, nutrients): the value, and the interval's ends. `listed` is the tables' value of the plate's foods."""
    blend = np.array([1 - learned_share(evidence), learned_share(evidence)])
    kernel = head.density.kernel(evidence.summary)
    value = blend @ [listed, head.density.predict(kernel, over_cells(evidence, lexicon))]
    reaches = (head.reach * error_sources(evidence, found, lexicon)).sum(axis=1)
    reaches[1] *= np.exp(kernel @ head.difficulty)
    reach = blend @ reaches
    root = np.sqrt(value)
    return np.array([value, (root - reach).clip(min=0) ** 2, (root + reach) ** 2])


def learned_share(evidence: Evidence) -> float:
    """Of the estimate. It rises sooner than familiarity, as densities carry over to other cameras better than names."""
    return math.sqrt(evidence.familiarity)


def possible(ends: np.ndarray) -> np.ndarray:
    """Within what 100 g can hold, with no more fibre or sugars than carbohydrate."""
    ends = ends.clip(0, MOST)
    ends[:, _IN_CARBOHYDRATE] = np.minimum(ends[:, _IN_CARBOHYDRATE], ends[:, [CARBOHYDRATE]])
    both = ends[0, _IN_CARBOHYDRATE].sum()
    if both > ends[0, CARBOHYDRATE]:
        ends[0, _IN_CARBOHYDRATE] *= ends[0, CARBOHYDRATE] / both
    ends[1] = np.minimum(ends[1], ends[0])
    return ends
