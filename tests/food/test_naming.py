import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.food.naming import Recogniser, Sight
from nutrispec.food.prompts import Prompts, prompts
from nutrispec.food.tables import foods

KINDS = {
    **dict.fromkeys(["apple", "pear", "peach", "egg", "almonds", "white rice", "mapo tofu"], "plain"),
    "a dog": "not food",
    "a tin can": "package",
    "a thali": "mixed",
}
NAMES = tuple(KINDS)
TEXTS = Prompts(
    prompts().encoder,
    tuple(KINDS.values()),
    NAMES,
    NAMES,
    np.eye(len(NAMES), len(NAMES) + 1),
    np.ones(len(NAMES)),
)
RECOGNISER = Recogniser(TEXTS, foods(look_alikes=True))


def judge(odds):
    """For an embedding that gives each name these odds, out of about 1, against "none of these" at 0.001."""
    similarity = np.array([0.08 + np.log(1000 * odds.get(name, 1e-9)) / 117 for name in NAMES])
    return RECOGNISER.judge(7 * np.append(similarity, np.sqrt(1 - similarity @ similarity)))


def test_a_clear_photo_gets_the_foods_own_range():
    seen = judge({"apple": 0.99, "egg": 0.005})
    assert (seen.sight, seen.food.name, seen.reason) == (Sight.FOOD, "apple", "")
    assert seen.confidence == pytest.approx(0.99, abs=0.01)
    np.testing.assert_array_equal(seen.food.high, foods(True)["apple"].high)


def test_a_rival_widens_the_range_and_leaves_the_value():
    seen = judge({"apple": 0.9, "almonds": 0.1})
    assert seen.alternatives == ("almonds",)
    assert seen.food.high[0] > 600
    np.testing.assert_array_equal(seen.food.typical, foods(True)["apple"].typical)


def test_doubt_among_like_foods_is_harmless():
    assert judge({"apple": 0.4, "pear": 0.35, "egg": 0.25}).sight is Sight.FOOD


@pytest.mark.parametrize(
    ("odds", "sight"),
    [
        ({"apple": 0.4, "egg": 0.3, "almonds": 0.3}, Sight.DOUBT),
        ({"white rice": 0.6, "mapo tofu": 0.4}, Sight.DOUBT),
        ({"a dog": 0.7, "apple": 0.3}, Sight.NOT_FOOD),
        ({"apple": 1e-4}, Sight.NOT_FOOD),
        ({"a tin can": 0.6, "peach": 0.4}, Sight.PACKAGE),
        ({"white rice": 0.7, "a thali": 0.3}, Sight.MIXED),
    ],
)
def test_refusals(odds, sight):
    seen = judge(odds)
    assert (seen.sight, seen.food) == (sight, None)
    assert seen.reason


def test_a_mixed_plate_names_its_components():
    seen = judge({"a thali": 0.9, "white rice": 0.06, "egg": 0.04})
    assert seen.alternatives[:2] == ("white rice", "egg")
    assert "white rice, egg" in seen.reason


def test_a_dish_outside_the_tables_is_named_and_has_no_nutrients():
    seen = judge({"mapo tofu": 0.9, "egg": 0.1})
    assert (seen.sight, seen.food.name) == (Sight.NO_NUTRIENTS, "mapo tofu")
    assert np.isnan([seen.food.typical, seen.food.low, seen.food.high]).all()


@given(st.dictionaries(st.sampled_from(NAMES), st.floats(0.001, 1), min_size=1))
def test_an_answer_covers_every_likely_food(odds):
    seen = judge(odds)
    assert (seen.sight is Sight.FOOD) == (seen.food is not None and seen.food.has_nutrients)
    for name, share in odds.items():
        rival = foods(True).get(name)
        if seen.sight is Sight.FOOD and rival and rival.has_nutrients and share > 0.03 * sum(odds.values()):
            assert (seen.food.low <= rival.low).all()
            assert (seen.food.high >= rival.high).all()
