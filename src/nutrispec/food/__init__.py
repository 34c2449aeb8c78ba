"""Food tables, and naming the foods in a photo."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.food.amounts import GRAMS, Amount, check_grams, in_grams, parse_amount
    from nutrispec.food.lookup import OwnFoods
    from nutrispec.food.measures import household_measures
    from nutrispec.food.own import read_own_foods
    from nutrispec.food.portions import named_portion, no_amount, nutrients_in, precision, split_words
    from nutrispec.food.rows import TableSource, naming_row, read_rows
    from nutrispec.food.search import Match, check_length, find_food
    from nutrispec.food.tables import (
        KINDS_OF_NUTRIENT,
        NO_VALUES,
        OWN_KINDS,
        SUFFIXES,
        TABLE_NOTE,
        Food,
        cells_of,
        food_of,
        lacking,
        links,
        nutrient_cells,
    )
    from nutrispec.food.usda import CARBOHYDRATE, MAIN_NUTRIENTS, NUTRIENTS
    from nutrispec.food.weighing import Weight, weigh
else:
    __getattr__ = on_first_use(__name__)
