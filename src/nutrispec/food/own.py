"""The user's own foods, from a table of label values and recipes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from nutrispec.errors import InputError, listing
from nutrispec.food.amounts import GRAMS, MILLILITRES, parse_amount
from nutrispec.food.labels import label_columns, label_food
from nutrispec.food.lookup import NO_FOODS, OwnFoods
from nutrispec.food.portions import named_portion, nutrients_in, split_words
from nutrispec.food.rows import Row, TableSource, naming_row, read_rows
from nutrispec.food.tables import OWN_RECIPE, UNWEIGHED_RECIPE, Food
from nutrispec.food.words import key_of

_HEADINGS = {"name": "food", "ingredients": "ingredient", "serving_size": "serving", "yield": "makes"}
_MOST_SERVINGS = 24  # a larger number with no unit may well be grams


def read_own_foods(table: TableSource | OwnFoods | None) -> OwnFoods:
    """The foods in a table with a row for each label, and a row for each ingredient of a recipe."""
    if table is None or isinstance(table, Mapping):
        return table or NO_FOODS
    source, headings, rows = read_rows(table, _HEADINGS)
    if "food" not in headings:
        raise InputError(
            f"{source} needs a column 'food' with each food's name; found {listing(headings.values())}."
        )
    with naming_row(source):
        columns = label_columns(headings)
    own: dict[str, Food] = {}
    recipes: dict[str, list[Row]] = defaultdict(list)
    recipe = ""
    for row in rows:
        with naming_row(row.place):
            key = key_of(row.cells.get("food", ""))
            if "ingredient" in row.cells:
                recipe = key or recipe  # a recipe's name may stand in its first row alone
                key = recipe
            if not key:
                raise InputError("The food has no name.")
            if key in own or (key in recipes and "ingredient" not in row.cells):
                raise InputError(f"'{row.cells['food']}' is in the table twice.")
            if "ingredient" not in row.cells:
                own[key] = label_food(row.cells, columns)
                recipe = ""
            elif row.cells.keys() & columns.keys():
                raise InputError("A row holds a label's values or an ingredient, and not both.")
            else:
                recipes[key].append(row)
    for key, ingredients in recipes.items():
        own[key] = _recipe(ingredients, own, later=recipes.keys() - own.keys() - {key})
    return own


def _recipe(rows: list[Row], own: OwnFoods, later: set[str]) -> Food:
    """The ingredients' ends are added, as those of a meal's items are."""
    nutrients = []
    weights = []
    names = []
    for row in rows:
        with naming_row(row.place):
            words = row.cells["ingredient"]
            if key_of(split_words(words, own)[1]) in later:
                raise InputError(f"Move the recipe for '{words}' above the recipe that uses it.")
            amount = parse_amount(row.cells["amount"]) if "amount" in row.cells else None
            food, weight = named_portion(words, amount, own)
        nutrients.append(nutrients_in(food, weight))
        weights.append(weight.grams)
        names.append(f"{weight.grams:.4g} g {food.name}")
    with naming_row(rows[0].place):
        cooked, counts = _yield({row.cells["makes"] for row in rows if "makes" in row.cells})
        grams = cooked or sum(weights)
        ends = np.sum(nutrients, axis=0) * 100 / grams
        if np.nansum(ends[0, 1:4]) > 105:
            raise InputError(f"{grams:g} g is less than the ingredients weigh with all their water gone.")
    return Food(
        rows[0].cells["food"],
        ends[0],
        ends[1],
        ends[2],
        kind=OWN_RECIPE if cooked else UNWEIGHED_RECIPE,
        stated_measures={f"1 {name}": grams / count for name, count in counts.items()},
        stated_origin=f"your recipe: {' + '.join(names)}",
    )


def _yield(texts: set[str]) -> tuple[float | None, dict[str, float]]:
    """The finished weight, and the count of each measure, in "4 servings and 1200 g"."""
    if len(texts) > 1:
        raise InputError(f"A recipe makes one amount; found {listing(sorted(texts))}.")
    grams = None
    counts = {}
    for text in texts:
        for part in filter(None, map(str.strip, re.split(r",\s|[;=()]| and (?=\d)", text))):
            amount = parse_amount(part)
            if amount.unit in GRAMS:
                grams = amount.count * GRAMS[amount.unit]
            elif amount.unit == "cup":
                counts["cup"] = amount.count
            elif amount.unit:
                counts["ml"] = amount.count * MILLILITRES[amount.unit]
            elif amount.rest or amount.count <= _MOST_SERVINGS:
                counts[re.sub(r"^(portion|serving)s?$|^$", "serving", amount.rest)] = amount.count
            else:
                raise InputError(f"Say whether the recipe makes {part} g or {part} servings.")
    return grams, counts | {"recipe": 1.0}
