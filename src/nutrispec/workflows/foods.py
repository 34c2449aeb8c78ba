"""Foods by everyday words, with their nutrients and household measures."""

from __future__ import annotations

from typing import Any

import pandas as pd

from nutrispec.errors import InputError
from nutrispec.food import (
    Match,
    OwnFoods,
    TableSource,
    household_measures,
    nutrient_cells,
    read_own_foods,
    split_words,
)
from nutrispec.food.search import search
from nutrispec.nutrition import Basis
from nutrispec.wording import option

MAX_RESULTS = 100
_COLUMNS = ["food", "match", *nutrient_cells(None, 100), "basis", "kind", "entry", "measures", "amount"]


def foods(words: str, *, limit: int = 10, my_foods: TableSource | OwnFoods | None = None) -> pd.DataFrame:
    """Find foods by everyday words, among your own, the vocabulary and the USDA tables.

    Parameters
    ----------
    words : str
        What the food is called. Plurals, typos, regional names and an unfinished last word are understood.
    limit : int, default 10
        The most foods to give, up to 100.
    my_foods : path or DataFrame, optional
        A table of your own labels and recipes.

    Returns
    -------
    pandas.DataFrame
        One row a food, best first; no row if nothing comes near. `match` is "exact" where the words name the
        food, and else "close". Nutrients are per 100 g, each with `_low` and `_high`. `entry` is what they come
        from, `measures` lists the household measures, and `amount` is any amount among the words ("2 eggs").
    """
    if not 1 <= limit <= MAX_RESULTS:
        raise InputError(f"{option('limit')} must be from 1 to {MAX_RESULTS}; found {limit}.")
    own = read_own_foods(my_foods)
    amount, name = split_words(words, own)
    return pd.DataFrame([_row(match, amount) for match in search(name, own, limit)], columns=_COLUMNS)


def _row(match: Match, amount: str) -> dict[str, Any]:
    food = match.food
    return {
        "food": food.name,
        "match": "exact" if match.exact else "close",
        **nutrient_cells(food, 100),
        "basis": Basis.AS_IS.text,
        "kind": food.kind,
        "entry": food.origin,
        "measures": [
            {"measure": measure.name, "grams": measure.grams} for measure in household_measures(food)
        ],
        "amount": amount or None,
    }
