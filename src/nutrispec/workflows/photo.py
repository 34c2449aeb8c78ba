"""From a photo to a food and its nutrients in the USDA tables, with no training."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError
from nutrispec.food.naming import Recognition, Sight, recogniser
from nutrispec.food.search import find_food
from nutrispec.food.tables import NUTRIENTS, Food
from nutrispec.nutrition.columns import AS_IS, PORTION
from nutrispec.progress import note
from nutrispec.readers.images.manifest import Sources, read_captures
from nutrispec.samples.captures import Captures

MAX_GRAMS = 100_000
TABLE_NOTE = (
    "Values from a photo or a food's name are USDA table values for the edible part. Their ranges are table "
    "ranges, not calibrated intervals. Carbohydrate includes fibre."
)


def photo(images: Sources, grams: float | None = None, food: str | None = None) -> pd.DataFrame:
    """One row for each image: the food, alternatives, and nutrients per 100 g, or in `grams` of it.

    `food` replaces recognition. A rejected row has no nutrients, and `reason` says why.
    """
    captures = read_captures(images, bands=(), strict=False)
    if (captures.problems != "").all():
        raise InputError("\n".join(captures.problems[:5]))
    return photo_captures(captures, grams, food)


def photo_captures(captures: Captures, grams: float | None = None, food: str | None = None) -> pd.DataFrame:
    """`photo` for images that are already read. One with a problem is rejected."""
    if grams is not None:
        check_grams(grams)
    readable = captures[captures.problems == ""]
    seen = iter(recogniser().recognise(readable) if food is None else [named(food)] * len(readable))
    rows = []
    for name, problem in zip(captures.ids, captures.problems, strict=True):
        found = Recognition(Sight.NOT_FOOD) if problem else next(seen)
        rows.append(
            {
                "id": name,
                "food": found.food.name if found.food else None,
                "confidence": found.confidence,
                "alternatives": list(found.alternatives),
                **nutrient_cells(found.food, 100 if grams is None else grams),
                "grams": np.nan if grams is None else float(grams),
                "basis": AS_IS if grams is None else PORTION,
                "ranges": "table ranges, not calibrated intervals",
                "accepted": found.sight is Sight.FOOD,
                "reason": problem or found.reason,
            }
        )
    note(TABLE_NOTE)
    return pd.DataFrame(rows)


def named(name: str) -> Recognition:
    """The user's own word on what the food is."""
    food = find_food(name)
    return Recognition(Sight.FOOD if food.has_nutrients else Sight.NO_NUTRIENTS, food)


def check_grams(grams: float) -> None:
    if not 0 < grams <= MAX_GRAMS:
        raise InputError(
            f"A portion must weigh more than 0 and at most {MAX_GRAMS:,} grams; found {grams:g}."
        )


def nutrient_cells(food: Food | None, grams: float) -> dict[str, Any]:
    """The columns `x`, `x_low` and `x_high` of each nutrient in so many grams."""
    ends = (food.typical, food.low, food.high) if food else np.full((3, len(NUTRIENTS)), np.nan)
    return {
        nutrient + suffix: round(float(values[i]) * grams / 100, 2)
        for i, nutrient in enumerate(NUTRIENTS)
        for suffix, values in zip(("", "_low", "_high"), ends, strict=True)
    }
