"""A food's household measures: the grams in its cup, its slice or its serving."""

from __future__ import annotations

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from nutrispec.food.tables import Food
from nutrispec.food.usda import portions
from nutrispec.food.words import words_of

SERVING = "serving"
_LEAST_MEASURED = 0.8  # of a recipe's weight must have a cup, for the recipe to have one
# Other words for a size or a measure.
_SAME = {
    "big": "large",
    "regular": "medium",
    "standard": "medium",
    "mini": "miniature",
    "bite": "miniature",
    "heaping": "heaped",
    "rasher": "slice",
    "portion": "serving",
    "helping": "serving",
    "tin": "can",
    "pc": "piece",
    "pcs": "piece",
    "pack": "package",
    "pot": "container",
    "floret": "floweret",
}


@dataclass(frozen=True)
class Measure:
    """One of a food's household measures, such as "medium or regular slice"."""

    name: str
    grams: float

    @cached_property
    def words(self) -> frozenset[str]:
        return measure_words(re.sub(r"\(.*?\)", "", self.name))

    @cached_property
    def unit(self) -> str:
        found = re.match(r"(cup|fl oz|tablespoon|teaspoon|ml)\b", self.name)
        return found[1] if found else ""


def household_measures(food: Food) -> list[Measure]:
    """The food's own measures, then those of its USDA entry. "serving" is USDA's usual amount."""
    found: dict[str, float] = {}
    entry = portions(food.measured_entry) if food.measured_entry else {}
    for label, grams in (*food.stated_measures.items(), *entry.items()):
        counted = re.fullmatch(
            r"(\d+(?:/\d+)?) (?!oz\b)(.+)", label.replace("Quantity not specified", "1 serving")
        )
        if counted:
            found.setdefault(counted[2], grams / Fraction(counted[1]))
    if food.kind == "parts" and "cup" not in found and (cup := _cup_of_parts(food)):
        found["cup"] = cup
    return [Measure(name, round(grams, 3)) for name, grams in found.items()]


def _cup_of_parts(food: Food) -> float | None:
    """From the volumes of the parts, if nearly all of them have one."""
    share = 0.0
    cups = 0.0
    for source in food.sources:
        known = portions(source.entry)
        if cup := next(
            (known[name] for name in ("1 cup", "1 cup, cooked", "1 cup, NFS") if name in known), None
        ):
            share += source.share
            cups += source.share / cup
    return share / cups if share > _LEAST_MEASURED else None


def measure_words(text: str) -> frozenset[str]:
    """The standard words of an amount or a measure."""
    return frozenset(_SAME.get(word, word) for word in words_of(re.sub("extra[ -]large", "xl", text)))
