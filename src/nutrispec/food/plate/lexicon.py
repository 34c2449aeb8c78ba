"""The names that an embedding can be given with no training, by comparing it with texts.

Zhai, Mustafa, Kolesnikov and Beyer (2023), Sigmoid loss for language image pre-training.
"""

from __future__ import annotations

from functools import cache

import numpy as np

from nutrispec.food.prompts import Prompts, prompts
from nutrispec.food.tables import Food, foods
from nutrispec.food.usda import NUTRIENTS
from nutrispec.numerics import softmax


class Lexicon:
    """Every name of the prompts. Each array has one entry for each of `names`."""

    def __init__(self, texts: Prompts, tables: dict[str, Food]) -> None:
        self.names = np.array(list(dict.fromkeys(texts.names)))
        self.place = {name: place for place, name in enumerate(self.names.tolist())}
        self._texts = texts
        self._starts = np.array([texts.names.index(name) for name in self.place])  # a name's texts adjoin
        self.kinds = np.array(texts.kinds)[self._starts]
        self.is_food = np.isin(self.kinds, ("produce", "plain", "recipe", "drink"))
        self.is_edible = self.is_food | (self.kinds == "pair")
        self.is_background = np.isin(self.kinds, ("not food", "package"))
        self.is_produce = self.kinds == "produce"
        self.is_drink = self.kinds == "drink"

        self.family = np.arange(len(self.names))  # the place of the family's first food
        for members in texts.relations["family"].values():
            self.family[self.places(members)] = self.place[members[0]]
        self.is_staple = self._in_families_of(texts.relations["trait"]["staple"])
        self.is_faint = self._in_families_of(texts.relations["trait"]["faint"])
        self.is_garnish = self._in_families_of(texts.relations["trait"]["garnish"])
        self.is_airy = self._in_families_of(texts.relations["trait"]["airy"])
        self._parts = {
            self.family[self.place[dish]]: self._in_families_of(parts)
            for dish, parts in texts.relations["contains"].items()
        }
        self._pairs = {self.place[text]: self.places(two) for text, two in texts.relations["pair"].items()}
        toppings, beds = zip(*texts.relations["pair"].values(), strict=True)
        self.is_topping = self._in_families_of(list(toppings))
        self.is_bed = self._in_families_of(list(beds))

        nothing = Food("", *np.zeros((3, len(NUTRIENTS))))
        self.foods = [tables.get(name, nothing) for name in self.place]
        self.values = np.array([food.typical for food in self.foods])

    def places(self, names: list[str] | tuple[str, ...]) -> list[int]:
        return [self.place[name] for name in names]

    def logits(self, embeddings: np.ndarray, sharpness: float) -> np.ndarray:
        """(rows, names): how well the best text of each name fits each unit embedding."""
        each_text = sharpness * (embeddings @ self._texts.vectors.T) + np.log(self._texts.priors)
        return np.maximum.reduceat(each_text, self._starts, axis=1)

    def food_chances(self, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(rows, names): the probability of each food, given that there is one, and the part that pairs gave it."""
        chances = softmax(np.where(self.is_edible, logits.astype(np.float64), -np.inf))
        from_pairs = np.zeros_like(chances)
        for pair, both in self._pairs.items():
            from_pairs[:, both] += chances[:, [pair]] / len(both)
        return chances * self.is_food + from_pairs, from_pairs

    def by_family(self, chances: np.ndarray) -> np.ndarray:
        """(names,): each family's total, at the place of its first food."""
        return np.bincount(self.family, chances, len(self.names))

    def parts_of(self, family: int) -> np.ndarray:
        """Which foods a dish of this family is made of, or looks like in part."""
        return self._parts.get(family, np.zeros(len(self.names), bool))

    def _in_families_of(self, names: list[str]) -> np.ndarray:
        return np.isin(self.family, self.family[self.places(names)])


@cache
def lexicon() -> Lexicon:
    return Lexicon(prompts(), foods(look_alikes=True))
