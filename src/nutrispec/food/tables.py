"""Everyday foods and dishes, each tied to its USDA entries. The links are model-labelled.

tools/build_vocabulary.py writes the files that are read here.
"""

from __future__ import annotations

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from operator import itemgetter

import numpy as np

from nutrispec.errors import InputError, listing, suggestion
from nutrispec.food.usda import CARBOHYDRATE, DATA, FNDDS, NUTRIENTS, SR28, Entry, entries

# A table value is an average, so a range reaches at least this share either side of it. The shares are
# judgements, which grow with the distance between the entry and the food on the plate.
MARGINS = {
    "plain": 0.15,  # varies by variety and ripeness
    "recipe": 0.25,  # varies by who cooks it
    "parts": 0.35,  # USDA lacks the dish, so it is added up from one usual recipe
    "borrowed": 0.40,  # USDA lacks the food, so a relative stands in
}
LEAST_MARGIN = np.array([5.0, 1.0, 0.5, 0.5, 0.5, 1.0])  # a value of 0 is not exact either
MOST = np.array([902.0, 100.0, 100.0, 100.0, 100.0, 100.0])  # pure fat has the most energy
_PART_FACTORS = (0.5, 2.0)  # a cook may use half or twice as much of any one part
TABLE_NOTE = (
    "Values from a food's name are USDA table values for the edible part. Their ranges are table ranges, not "
    "calibrated intervals. Carbohydrate includes fibre."
)


@dataclass(frozen=True)
class Source:
    """Where a food's values come from: an entry, and its share of the food's weight."""

    entry: Entry
    share: float = 1.0


@dataclass(frozen=True, eq=False)
class Food:
    """`NUTRIENTS` in 100 g of the edible part, with the range that they lie in."""

    name: str
    typical: np.ndarray
    low: np.ndarray
    high: np.ndarray
    kind: str = ""  # a key of `MARGINS`, for a food of the tables
    sources: tuple[Source, ...] = ()  # the entry behind `typical`, or the parts of the recipe

    @property
    def has_nutrients(self) -> bool:
        return not np.isnan(self.typical).any()


@dataclass(frozen=True)
class Link:
    """A food's tie to an entry."""

    role: str  # typical, part, variant, look-alike or measures
    entry: Entry
    share: float


@cache
def links() -> dict[str, tuple[str, list[Link]]]:
    """The kind and the links of each food of the vocabulary."""
    with (DATA / "foods.csv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file)
        return {
            name: (kind, [_link(row) for row in group])
            for (name, kind), group in groupby(rows, itemgetter("food", "kind"))
        }


def _link(row: dict[str, str]) -> Link:
    return Link(row["role"], entries(row["table"])[row["entry"]], float(row["share"] or 1))


@cache
def other_names() -> dict[str, str]:
    """The food of the vocabulary that each other name stands for."""
    with (DATA / "names.csv").open(encoding="utf-8", newline="") as file:
        return {row["name"]: row["food"] for row in csv.DictReader(file)}


@cache
def foods(look_alikes: bool) -> dict[str, Food]:
    """Every food of the vocabulary. With `look_alikes`, ranges also cover what a photo cannot tell from it."""
    return {name: listed_food(name, look_alikes) for name in links()}


def listed_food(name: str, look_alikes: bool = False) -> Food:
    """One food of the vocabulary."""
    kind, linked = links()[name]
    sources = [Source(link.entry, link.share) for link in linked if link.role in ("typical", "part")]
    roles = ("variant", "look-alike") if look_alikes else ("variant",)
    return _food(name, kind, sources, [link.entry for link in linked if link.role in roles])


def entry_food(entry: Entry) -> Food:
    """A USDA entry as a food of its own."""
    plain = ", raw" in entry.description
    return _food(entry.description, "plain" if plain else "recipe", [Source(entry)], [])


def _food(name: str, kind: str, sources: Sequence[Source], variants: Sequence[Entry]) -> Food:
    values = np.array([source.entry.values for source in sources])
    shares = np.array([source.share for source in sources])
    typical = shares @ values / shares.sum()
    reach = np.maximum(typical * MARGINS[kind], LEAST_MARGIN)
    seen = np.vstack(
        [typical - reach, typical + reach, _reweighed(values, shares), *(e.values for e in variants)]
    )
    low = seen.min(axis=0).clip(min=0)
    high = seen.max(axis=0).clip(max=MOST)
    # Of fibre or sugars that USDA does not report, all that is known is that they are carbohydrate.
    unreported = np.array([source.entry.estimated for source in sources]).all(axis=0)
    low[unreported] = 0
    high[unreported] = high[CARBOHYDRATE]
    return Food(name, typical, low, high, kind, tuple(sources))


def _reweighed(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The recipe's values with less or more of each part in turn."""
    one_part = np.eye(len(shares))
    recipes = np.vstack([shares * (1 + (factor - 1) * one_part) for factor in _PART_FACTORS])
    return recipes @ values / recipes.sum(axis=1, keepdims=True)


def find_food(name: str) -> Food:
    """The food that a user names: by its name, by another name for it, or by a whole USDA description."""
    wanted = " ".join(name.casefold().split())
    known = other_names() | {food: food for food in links()}
    plurals = f"{wanted}s", f"{wanted}es", f"{wanted.removesuffix('y')}ies"
    for spelling in (wanted, *plurals, wanted.removesuffix("s"), wanted.removesuffix("es")):
        if spelling in known:
            return listed_food(known[spelling])
    for table in (FNDDS, SR28):
        for description, entry in entries(table).items():
            if description.casefold() == wanted:
                return entry_food(entry)
    similar = [food for food in links() if wanted in food.split()]
    hint = f"Choose one, such as: {listing(similar)}." if similar else suggestion(name, known)
    raise InputError(f"No food is named '{name}'. {hint}")


def nutrient_cells(food: Food | None, grams: float) -> dict[str, float]:
    """The columns `x`, `x_low` and `x_high` of each nutrient in so many grams."""
    ends = (food.typical, food.low, food.high) if food else np.full((3, len(NUTRIENTS)), np.nan)
    return {
        nutrient + suffix: round(float(values[i]) * grams / 100, 2)
        for i, nutrient in enumerate(NUTRIENTS)
        for suffix, values in zip(("", "_low", "_high"), ends, strict=True)
    }
