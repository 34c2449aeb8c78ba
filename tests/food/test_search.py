import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.errors import InputError
from nutrispec.food.lookup import is_listed
from nutrispec.food.search import find_food, search
from nutrispec.food.tables import links, other_names
from nutrispec.food.usda import FNDDS, entries
from nutrispec.workflows.foods import foods

NAMES = sorted(links())
LISTS = sorted((Path(__file__).parents[2] / "benchmarks").glob("food_names_*.txt"))


def first(words):
    return foods(words, limit=1).food[0]


@pytest.mark.parametrize("path", LISTS, ids=lambda path: path.stem)
def test_everyday_names_are_among_the_first_three(path):
    cases = [line.split(" | ") for line in path.read_text(encoding="utf-8").splitlines() if line[0] != "#"]
    found = [
        any(re.search(answer, name, re.I) for name in foods(words, limit=3).food) for words, answer in cases
    ]
    assert sum(found) >= 0.9 * len(cases)


@pytest.mark.parametrize(
    ("words", "food"),
    [
        ("rice", "white rice"),
        ("bread", "white bread"),
        ("chicken", "chicken"),
        ("Coke", "cola"),
        ("  Aubergine ", "eggplant"),
        ("strawberry", "strawberries"),
        ("hotdogs", "hot dog"),
        ("crème brûlée", "creme brulee"),
        ("fish & chips", "fish and chips"),
        ("wholemeal bread", "whole wheat bread"),
        ("organic sliced banana", "banana"),
        ("boiled carrots", "cooked carrots"),
        ("dry basmati", "uncooked rice"),
        ("raw salmon fillet", "raw salmon"),
        ("chocolate milk", "chocolate milk"),
        ("milk chocolate", "chocolate"),
        ("haddock", "Fish, haddock, NFS"),
        ("chicken mince", "Chicken, ground"),
        ("soft drink, cola, diet", "Soft drink, cola, diet"),
        ("Bread, fruit", "Bread, fruit"),
        ("Butter, salted", "Butter, salted"),
    ],
)
def test_a_sure_name_is_taken_and_comes_first(words, food):
    assert find_food(words).name == food
    assert foods(words).iloc[0][["food", "match"]].tolist() == [food, "exact"]


@pytest.mark.parametrize(
    ("words", "food"),
    [
        ("bananna", "banana"),
        ("chikn brest", "chicken breast"),
        ("keesh", "quiche"),
        ("rasberries", "raspberries"),
        ("peanut b", "peanut butter"),
        ("chick", "chicken"),
        ("oreo cookies", "sandwich cookies"),
        ("heinz tomato soup", "tomato soup"),
        ("raspberry pancakes", "pancakes"),
    ],
)
def test_a_near_name_is_offered_and_never_taken(words, food):
    assert first(words) == food
    with pytest.raises(InputError, match=f"No food is named .* Did you mean '{food}'"):
        find_food(words)


@pytest.mark.parametrize("words", ["chips", "biscuit", "jelly", "coconut milk"])
def test_a_name_with_two_meanings_is_a_question(words):
    with pytest.raises(InputError, match=r"can mean '.*' or '"):
        find_food(words)
    assert foods(words).match[:2].tolist() == ["exact", "exact"]


@pytest.mark.parametrize(
    "words", ["", "a dog", "cookie butter", "chicken 65 pizza", "raw bacon", "fried apple"]
)
def test_other_words_are_no_food(words):
    with pytest.raises(InputError, match="No food is named"):
        find_food(words)


def test_every_listed_name_leads_to_its_food():
    assert [name for name in NAMES if find_food(name.upper()).name != name] == []
    assert all(
        food in [match.food.name for match in search(name, most=2)] for name, food in other_names()[::25]
    )


@given(st.sampled_from(sorted(text for text in entries(FNDDS) if not is_listed(text))))
def test_every_survey_food_is_found_by_its_description(description):
    assert first(description) == description


@given(st.sampled_from([name for name in NAMES if len(name) > 9]), st.integers(2, 7))
def test_two_swapped_letters_still_find_the_food(name, at):
    slip = name[:at] + name[at + 1] + name[at] + name[at + 2 :]
    if slip[at : at + 2].isalpha():
        assert name in foods(slip, limit=3).food.tolist()


@given(st.text(max_size=30))
def test_whatever_is_offered_can_be_named(words):
    for match in search(words, most=3):
        assert find_food(match.food.name).typical.tolist() == match.food.typical.tolist()


@pytest.mark.parametrize(
    ("words", "amount", "food"),
    [
        ("2 eggs", "2 each", "egg"),
        ("a glass of red wine", "a glass", "red wine"),
        ("rice 200g", "200g", "white rice"),
        ("1 big mac", "1 each", "big mac"),
        ("a quarter pounder", "1 each", "quarter pounder"),
        ("a banana", "1 each", "banana"),
        ("a glass of milk", "a glass", "milk"),
        ("7 up", None, "lemon-lime soda"),
        ("2% milk", None, "semi-skimmed milk"),
        ("pound cake", None, "pound cake"),
    ],
)
def test_an_amount_among_the_words(words, amount, food):
    assert foods(words).iloc[0][["amount", "food"]].tolist() == [amount, food]


def test_the_command_gives_json_with_entry_and_measures(cli):
    best = json.loads(cli("foods", "white", "rice", "--format", "json").stdout)[0]
    assert best["entry"] == "Rice, white, cooked, no added fat (FNDDS 56205008)"
    assert best["carbohydrate_g_low"] < best["carbohydrate_g"] == 27.99
    assert {"measure": "cup, cooked", "grams": 158} in best["measures"]
    assert "1 cup, cooked = 158 g" in cli("foods", "rice").stdout


def test_no_result_and_bad_input(cli):
    assert json.loads(cli("foods", "xyzzy", "--format", "json").stdout) == []
    assert "No food comes near" in cli("foods", "?").stderr
    assert "at most 200 letters" in cli("foods", "rice " * 100).stderr
    assert "--limit" in cli("foods", "rice", "--limit", "0").stderr
