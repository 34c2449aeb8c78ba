"""Everyday foods and dishes, each tied to its USDA entries. The links are model-labelled.

tools/build_vocabulary.py writes the files that are read here.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby
from operator import itemgetter

import numpy as np

from nutrispec.errors import InputError
from nutrispec.food.usda import CARBOHYDRATE, MAIN_NUTRIENTS, NUTRIENTS, Entry, entries, shipped_rows

# A table value is an average, so a range reaches at least this share either side of it. The shares are
# judgements, which grow with the distance between the entry and the food on the plate.
MARGINS = {
    "plain": 0.15,  # varies by variety, ripeness or brand
    "recipe": 0.25,  # varies by who cooks it
    "parts": 0.35,  # USDA lacks the dish, so it is added up from one usual recipe
    "borrowed": 0.40,  # USDA lacks the food, so a relative stands in
}
# The kinds of the user's own foods.
OWN_LABEL = "own label"
OWN_RECIPE = "own recipe"
UNWEIGHED_RECIPE = "own recipe, unweighed"  # its weight after cooking is unknown
OWN_KINDS = (OWN_LABEL, OWN_RECIPE, UNWEIGHED_RECIPE)
KINDS_OF_NUTRIENT = ("energy", "carbohydrate", "protein", "fat", "fibre", "sugar")  # `NUTRIENTS`, as targets
LEAST_MARGIN = np.array([5.0, 1.0, 0.5, 0.5, 0.5, 1.0])  # a value of 0 is not exact either
MOST = np.array([902.0, 100.0, 100.0, 100.0, 100.0, 100.0])  # pure fat has the most energy
_PART_FACTORS = (0.5, 2.0)  # a cook may use half or twice as much of any one part
SUFFIXES = ("", "_low", "_high")
NO_VALUES = np.full((len(SUFFIXES), len(NUTRIENTS)), np.nan)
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
    kind: str = ""  # a key of `MARGINS` for a food of the tables, or one of `OWN_KINDS`
    sources: tuple[Source, ...] = ()  # the entry behind `typical`, or the parts of the recipe
    stated_measures: Mapping[str, float] = field(default_factory=dict)  # grams in "1 slice" and the like
    measured_entry: Entry | None = None  # whose household measures it has besides
    stated_origin: str = ""

    @property
    def origin(self) -> str:
        """Where the values come from, in words."""
        if self.entry is not None:
            return f"borrowed from {self.entry}" if self.kind == "borrowed" else str(self.entry)
        return self.stated_origin or " + ".join(f"{part.share:.0%} {part.entry}" for part in self.sources)

    @property
    def entry(self) -> Entry | None:
        """The entry behind `typical`, unless the food is made of several."""
        return self.sources[0].entry if len(self.sources) == 1 else None


@dataclass(frozen=True)
class Link:
    """A food's tie to an entry."""

    role: str  # typical, part, variant, look-alike or measures
    entry: Entry
    share: float


@cache
def links() -> dict[str, tuple[str, list[Link]]]:
    """The kind and the links of each food of the vocabulary."""
    rows = groupby(shipped_rows("foods.csv"), itemgetter("food", "kind"))
    return {name: (kind, [_link(row) for row in group]) for (name, kind), group in rows}


def _link(row: dict[str, str]) -> Link:
    return Link(row["role"], entries(row["table"])[row["entry"]], float(row["share"] or 1))


@cache
def other_names() -> list[tuple[str, str]]:
    """Each other name, with a food of the vocabulary that it stands for."""
    return [(row["name"], row["food"]) for row in shipped_rows("names.csv")]


@cache
def _stated_measures() -> dict[str, dict[str, float]]:
    rows = groupby(shipped_rows("measures.csv"), itemgetter("food"))
    return {food: {row["portion"]: float(row["grams"]) for row in group} for food, group in rows}


@cache
def foods(look_alikes: bool) -> dict[str, Food]:
    """Every food of the vocabulary. With `look_alikes`, ranges also cover what a photo cannot tell from it."""
    return {name: listed_food(name, look_alikes) for name in links()}


def listed_food(name: str, look_alikes: bool = False) -> Food:
    """One food of the vocabulary."""
    kind, linked = links()[name]
    sources = [Source(link.entry, link.share) for link in linked if link.role in ("typical", "part")]
    roles = ("variant", "look-alike") if look_alikes else ("variant",)
    return replace(
        _food(name, kind, sources, [link.entry for link in linked if link.role in roles]),
        stated_measures=_stated_measures().get(name, {}),
        measured_entry=next((link.entry for link in linked if link.role == "measures"), None),
    )


def entry_food(entry: Entry) -> Food:
    """A USDA entry as a food of its own."""
    plain = ", raw" in entry.description
    food = _food(entry.description, "plain" if plain else "recipe", [Source(entry)], [])
    return replace(food, measured_entry=entry)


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


def nutrient_cells(food: Food | None, grams: float) -> dict[str, float]:
    """The columns `x`, `x_low` and `x_high` of each nutrient in so many grams."""
    return cells_of(np.array([food.typical, food.low, food.high]) * grams / 100 if food else NO_VALUES)


def cells_of(ends: np.ndarray) -> dict[str, float]:
    """The same columns, from rows of values, low ends and high ends."""
    return {
        nutrient + suffix: round(float(values[i]), 2)
        for i, nutrient in enumerate(NUTRIENTS)
        for suffix, values in zip(SUFFIXES, ends, strict=True)
    }


def food_of(name: str, cells: Mapping[str, float | None]) -> Food:
    """The food whose 100 g have these columns. A nutrient that is not among them is unknown."""
    ends = np.array(
        [[cells.get(nutrient + suffix) for nutrient in NUTRIENTS] for suffix in SUFFIXES], dtype=float
    )
    typical, low, high = ends
    in_order = (
        (low >= 0) & (low <= typical) & (typical <= high) & (typical <= MOST + LEAST_MARGIN) & (high < np.inf)
    )
    known = ~np.isnan(ends).all(axis=0)
    if not known.any() or (known & ~in_order).any():
        raise InputError(
            "Values per 100 g need a low and a high end each, in order and within what 100 g can hold."
        )
    return Food(name, typical, low, high)


def lacking(values: np.ndarray) -> list[str]:
    """The main nutrients that have no value."""
    return [KINDS_OF_NUTRIENT[i] for i in np.flatnonzero(np.isnan(values[: len(MAIN_NUTRIENTS)]))]
