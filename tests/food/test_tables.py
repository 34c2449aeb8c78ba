import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.errors import InputError
from nutrispec.food.search import find_food
from nutrispec.food.tables import food_of, foods, nutrient_cells
from nutrispec.food.usda import CARBOHYDRATE, DATA

BUILDER = Path(__file__).parents[2] / "tools" / "build_vocabulary.py"


def test_the_shipped_files_match_their_source():
    builder = runpy.run_path(str(BUILDER))
    lines = builder["read_source"]()
    for make, name in (("link", "foods.csv"), ("names", "names.csv"), ("measures", "measures.csv")):
        pd.testing.assert_frame_equal(builder[make](lines), pd.read_csv(DATA / name), check_dtype=False)


def test_no_food_is_tied_to_baby_food_or_an_unprepared_mix():
    entries = pd.read_csv(DATA / "foods.csv").entry.dropna()
    assert not entries.str.contains("baby ?food|toddler|infant|concentrate|dehydrated", case=False).any()


def test_every_range_is_possible_and_holds_its_typical_value():
    for name, seen in foods(look_alikes=True).items():
        named = foods(look_alikes=False)[name]
        ends = [np.zeros(6), seen.low, named.low, named.typical, named.high, seen.high]
        assert (np.diff(ends, axis=0) >= -1e-9).all()
        assert (seen.high > seen.low).all()
        assert (seen.high[1:] <= 100).all()


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("apple", 12, 15),
        ("dried apricots", 55, 70),
        ("apricot", 9, 13),
        ("white rice", 26, 30),
        ("uncooked rice", 75, 82),
        ("steak", 0, 1),
        ("paneer", 1, 6),
        ("diet cola", 0, 0.5),
    ],
)
def test_carbohydrate_of_well_known_foods(name, least, most):
    assert least <= find_food(name).typical[CARBOHYDRATE] <= most


def test_drinks_that_look_alike_share_a_range_until_one_is_named():
    cola, water = foods(True)["cola"], foods(True)["water"]
    assert cola.low[CARBOHYDRATE] < 0.5 < 10 < cola.high[CARBOHYDRATE]
    assert water.high[CARBOHYDRATE] > 8
    assert find_food("water").high[CARBOHYDRATE] <= 1


def test_every_food_has_all_six_nutrients_and_says_where_from():
    for food in foods(look_alikes=False).values():
        assert np.isfinite([food.typical, food.low, food.high]).all()
        assert food.sources[0].entry.code in food.origin


def test_a_recipe_is_the_weighted_mean_of_its_parts():
    toast, avocado, oil = (find_food(name).typical for name in ("toast", "avocado", "olive oil"))
    np.testing.assert_allclose(
        find_food("avocado toast").typical, (45 * toast + 70 * avocado + 3 * oil) / 118, rtol=2e-3
    )


def test_a_side_salad_may_have_any_dressing_or_none():
    salad = find_food("side salad")
    assert salad.low[0] < find_food("salad without dressing").typical[0] < salad.typical[0]
    assert salad.high[0] > 1.4 * salad.typical[0]


def test_a_borrowed_value_says_so_and_has_a_wider_range():
    own, borrowed = find_food("samosa"), find_food("kachori")
    assert borrowed.origin == f"borrowed from {own.origin}"
    assert borrowed.low[0] < own.low[0] < own.high[0] < borrowed.high[0]


def test_sugars_that_usda_lacks_may_be_none_or_all_of_the_carbohydrate():
    durian = find_food("durian")
    assert (durian.low[-1], durian.high[-1]) == (0, durian.high[CARBOHYDRATE])


@given(st.sampled_from(sorted(foods(False))))
def test_cells_turn_back_into_the_food(name):
    food = find_food(name)
    np.testing.assert_allclose(food_of(name, nutrient_cells(food, 100)).high, food.high, atol=0.006)


@pytest.mark.parametrize("cells", [{}, {"fat_g": 5}, {"fat_g": 5, "fat_g_low": 6, "fat_g_high": 7}])
def test_impossible_cells_are_no_food(cells):
    with pytest.raises(InputError, match="per 100 g"):
        food_of("lunch", cells)
