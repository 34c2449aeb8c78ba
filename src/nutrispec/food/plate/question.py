"""Whether to ask which food it is: only where likely readings differ much in their nutrients."""

from __future__ import annotations

import numpy as np

from nutrispec.food.plate.lexicon import Lexicon
from nutrispec.food.plate.portions import Portion
from nutrispec.food.plate.result import Question
from nutrispec.food.usda import CARBOHYDRATE, NUTRIENTS

_RIVAL = 0.25  # of the named food's probability makes another a likely reading
_LEAST_CHANCE = 0.12  # of all foods, below which a rival is one guess of many
_MOST_OPTIONS = 3
_COMPARED = [NUTRIENTS.index("energy_kcal"), CARBOHYDRATE]
_LEAST_GAP = np.array([50.0, 5.0])  # in 100 g of the plate: for a meal of 300 g, one carbohydrate exchange
_LEAST_RATIO = 1.4  # recipes for one dish differ by nearly as much


def ask(found: list[Portion], lexicon: Lexicon) -> Question | None:
    """About the largest portion that needs it. Kinds of one food are never set against each other."""
    for place, portion in enumerate(found):
        families = lexicon.by_family(portion.chances)
        own = lexicon.family[portion.food]
        likely = np.flatnonzero(families >= max(_RIVAL * families[own], _LEAST_CHANCE))
        rivals = [
            int(np.argmax(portion.chances * (lexicon.family == family)))
            for family in likely[np.argsort(-families[likely])]
            if family != own
        ]
        if different := [rival for rival in rivals if _differs(portion, rival, lexicon)]:
            options = [portion.food, *different][:_MOST_OPTIONS]
            return Question(place, tuple(lexicon.names[options].tolist()))
    return None


def _differs(portion: Portion, rival: int, lexicon: Lexicon) -> bool:
    less, more = np.sort(lexicon.values[[portion.food, rival]][:, _COMPARED], axis=0)
    return bool(((portion.share * (more - less) >= _LEAST_GAP) & (more >= _LEAST_RATIO * less)).any())
