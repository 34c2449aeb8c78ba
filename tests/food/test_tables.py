import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.errors import InputError
from nutrispec.food.tables import DATA, NUTRIENTS, find_food, foods

CARBOHYDRATE = NUTRIENTS.index("carbohydrate_g")
BUILDER = Path(__file__).parents[2] / "tools" / "build_vocabulary.py"


def test_the_shipped_files_match_their_source():
    builder = runpy.run_path(str(BUILDER))
    lines = builder["read_source"]()
    pd.testing.assert_frame_equal(builder["link"](lines), pd.read_csv(DATA / "foods.csv"), check_dtype=False)


def test_no_food_is_tied_to_baby_food_or_an_unprepared_mix():
    entries = pd.read_csv(DATA / "foods.csv").entry.dropna()
    assert not entries.str.contains("baby ?food|toddler|infant|concentrate|dehydrated", case=False).any()


def test_every_range_is_possible_and_holds_its_typical_value():
    for name, seen in foods(look_alikes=True).items():
        named = foods(look_alikes=False)[name]
        if seen.has_nutrients:
            assert (
                np.diff([np.zeros(6), seen.low, named.low, named.typical, named.high, seen.high], axis=0) >= 0
            ).all()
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


@pytest.mark.parametrize(
    ("given_name", "name"),
    [
        ("  Aubergine ", "eggplant"),
        ("strawberry", "strawberries"),
        ("bagels", "bagel"),
        ("almond", "almonds"),
        ("soft drink, cola, diet", "Soft drink, cola, diet"),
    ],
)
def test_other_names(given_name, name):
    assert find_food(given_name).name == name


@given(st.sampled_from(sorted(foods(False))))
def test_every_food_is_found_by_its_own_name(name):
    assert find_food(name.upper()).name == name


@pytest.mark.parametrize("name", ["bananna", "", "a dog"])
def test_a_near_miss_is_never_guessed(name):
    with pytest.raises(InputError, match="No food is named"):
        find_food(name)
