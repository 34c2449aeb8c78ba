"""Plates made of text embeddings, which stand in for those of a photo's cells."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nutrispec.errors import InputError
from nutrispec.food.plate.evidence import weigh
from nutrispec.food.plate.head import HEAD_FILE, plate_head
from nutrispec.food.plate.lexicon import lexicon
from nutrispec.food.plate.mixture import mix
from nutrispec.food.plate.portions import portions
from nutrispec.food.plate.reader import plate_reader
from nutrispec.food.plate.result import Refusal
from nutrispec.food.prompts import prompts
from nutrispec.food.tables import MOST, foods
from nutrispec.food.usda import CARBOHYDRATE

TABLES = foods(look_alikes=True)
SEEN = lexicon().names[lexicon().is_food].tolist()


def vector(texts):
    """Equally like each of the texts, which are joined by a slash."""
    rows = prompts().vectors[[prompts().texts.index(text) for text in texts.split("/")]]
    return np.linalg.lstsq(rows, np.ones(len(rows), np.float32))[0]


def judge(whole, columns=None, familiarity=None):
    """A photo of `whole`, whose seven columns of cells show `columns`."""
    cells = [vector(text) for text in columns or [whole] * 7]
    return plate_reader().judge(np.array([vector(whole), *cells * 7]), familiarity)


def names(plate):
    return [item.food for item in plate.items]


def test_one_plain_food_gets_its_table_values():
    plate = judge("banana")
    assert (names(plate), plate.items[0].share, plate.question) == (["banana"], 1, None)
    np.testing.assert_allclose(plate.composition.typical, TABLES["banana"].typical)
    assert plate.composition.high[CARBOHYDRATE] < 1.5 * plate.composition.typical[CARBOHYDRATE]


def test_a_side_is_listed_where_it_lies_and_counts_in_the_nutrients():
    plate = judge("steak tartare", ["french fries"] * 2 + ["an empty plate"] + ["steak tartare"] * 4)
    tartare, fries = plate.items
    assert names(plate) == ["steak tartare", "french fries"]
    assert fries.box == pytest.approx((0, 0, 2 / 7, 1), abs=0.001)
    assert tartare.box[0] >= 2 / 7 - 0.001
    expected = fries.share * TABLES["french fries"].typical + tartare.share * TABLES["steak tartare"].typical
    np.testing.assert_allclose(plate.composition.typical, expected)


@pytest.mark.parametrize(
    ("dish", "beside"),
    [("pizza", "cola"), ("tiramisu", "mint"), ("hamburger", "bread roll"), ("shrimp", "garlic shrimp")],
)
def test_a_drink_a_garnish_a_part_or_a_kind_is_no_second_food(dish, beside):
    assert names(judge(dish, [dish] * 5 + [beside] * 2)) == [dish]


def test_rice_under_a_curry_is_listed():
    assert set(names(judge("curry with rice"))) == {"white rice", "chicken curry"}


def test_rice_that_is_mingled_with_a_dish_does_not_stand_alone():
    plate = judge("white rice", ["curry with rice"] * 7)
    assert (set(names(plate)), plate.question) == ({"white rice", "chicken curry"}, None)
    assert names(judge("white rice")) == ["white rice"]


@pytest.mark.parametrize("readings", ["lasagna/moussaka", "cheesecake/butter"])
def test_readings_that_differ_much_are_asked_about(readings):
    plate = judge(readings)
    assert len(plate.items) == 1
    assert set(plate.question.options) == set(readings.split("/"))
    assert plate.composition.name == " or ".join(plate.question.options)
    for option in plate.question.options:
        assert (plate.composition.low <= TABLES[option].typical).all()
        assert (plate.composition.high >= TABLES[option].typical).all()


@pytest.mark.parametrize(
    "readings", ["shrimp/raw shrimp/garlic shrimp/fried shrimp/shrimp cocktail", "apple/pear"]
)
def test_doubt_among_like_foods_asks_nothing(readings):
    plate = judge(readings)
    assert (len(plate.items), plate.question) == (1, None)
    assert set(plate.items[0].alternatives) & set(readings.split("/"))


def test_what_looks_the_same_widens_the_interval():
    cola = judge("cola").composition
    assert cola.low[CARBOHYDRATE] < 1 < 10 < cola.high[CARBOHYDRATE]


@pytest.mark.parametrize(
    ("shown", "refusal"),
    [
        ("a dog", Refusal.NOT_FOOD),
        ("an empty plate", Refusal.NOT_FOOD),
        ("a tin can", Refusal.PACKAGE),
        ("apple/steak/pizza/tofu/sushi/ramen/almonds/hummus/waffles/lobster/popcorn/brie", Refusal.UNSURE),
    ],
)
def test_refusals(shown, refusal):
    plate = judge(shown)
    assert (plate.refusal, plate.items, plate.composition) == (refusal, (), None)
    assert plate.reason


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(SEEN), min_size=7, max_size=7), st.sampled_from([0, 0.3, 1]))
def test_every_answer_is_a_possible_plate(columns, familiarity):
    plate = judge(columns[0], columns, familiarity)
    shares = [item.share for item in plate.items]
    assert 1 <= len(set(names(plate))) == len(shares) <= 5
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1)
    for item in plate.items:
        left, top, right, bottom = item.box
        assert 0 <= left < right <= 1
        assert 0 <= top < bottom <= 1
        assert {item.food, *item.alternatives} <= TABLES.keys()
    food = plate.composition
    assert (np.diff([0 * MOST, food.low, food.typical, food.high, MOST], axis=0) >= -1e-9).all()
    assert food.typical[-2:].sum() <= food.typical[CARBOHYDRATE] + 1e-9


def test_a_new_mixture_of_learned_plates_is_typical_and_a_dog_is_not():
    head = plate_head().cells
    for embedding, expected in ((head.photos[::100].mean(axis=0), 1), (vector("a dog"), 0)):
        evidence = weigh(np.array([embedding] * 50), lexicon(), head)
        assert evidence.typicality == evidence.familiarity == expected


def test_a_mixture_allows_for_a_misjudged_share():
    rice = TABLES["white rice"]
    steak = TABLES["steak"]
    both = mix([rice, steak], [30, 30])
    np.testing.assert_allclose(both.typical, (rice.typical + steak.typical) / 2)
    assert both.high[CARBOHYDRATE] > rice.typical[CARBOHYDRATE] * 2 / 3
    np.testing.assert_allclose([mix([rice], [5]).low, mix([rice], [5]).high], [rice.low, rice.high])


@pytest.mark.parametrize("shares", [[], [1], [1, 0], [1, -1], [1, np.nan]])
def test_a_mixture_needs_a_share_for_each_food(shares):
    with pytest.raises(InputError, match="share"):
        mix([TABLES["apple"], TABLES["pear"]], shares)


def test_the_shipped_head_is_small_and_fits_the_encoder():
    assert HEAD_FILE.stat().st_size < 5_000_000
    assert plate_head().cells.photos.shape[1] == prompts().vectors.shape[1]


def cells_of(*columns):
    """Evidence from a familiar photo whose columns of equal weight have these probabilities of foods."""
    cells = np.zeros((7, len(lexicon().names)))
    for row, chances in zip(cells, columns, strict=True):
        row[lexicon().places(list(chances))] = list(chances.values())
    evidence = weigh(np.array([vector("salmon fillet")] * 50), lexicon(), plate_head().cells, familiarity=1)
    return replace(evidence, cells=np.tile(cells, (7, 1)), weights=np.full(49, 1 / 49))


def listed(evidence):
    return {str(lexicon().names[portion.food]) for portion in portions(evidence, lexicon())}


def test_a_familiar_plate_lists_a_food_that_lies_among_another():
    evidence = cells_of(*[{"salmon fillet": 1}] * 4, *[{"broccoli": 0.7, "cauliflower": 0.3}] * 3)
    assert listed(evidence) == {"salmon fillet", "broccoli", "cauliflower"}
    assert listed(replace(evidence, typicality=0)) == {"salmon fillet", "broccoli"}


def test_a_familiar_plate_lists_a_small_side():
    evidence = cells_of(*[{"steak": 1}] * 6, {"steak": 0.3, "french fries": 0.7})
    assert listed(evidence) == {"steak", "french fries"}


@pytest.mark.parametrize("doubt", [0.08, 0.11, 0.13, 0.2, 0.4])
def test_a_second_reading_of_one_food_is_no_second_food(doubt):
    assert listed(cells_of(*[{"cheesecake": 1 - doubt, "butter": doubt}] * 7)) == {"cheesecake"}


@pytest.mark.parametrize("familiarity", [0, 1])
def test_the_discriminant_moves_only_learned_foods_in_familiar_photos(familiarity):
    head = plate_head().cells
    silent = replace(head, discriminant=0 * head.discriminant, discriminant_bias=0 * head.discriminant_bias)
    regions = np.array([vector("moussaka/salmon fillet/tofu")] * 50)
    cells, before = (weigh(regions, lexicon(), each, familiarity).cells for each in (head, silent))
    others = ~np.isin(lexicon().names, head.foods)
    np.testing.assert_allclose(cells.sum(axis=1), 1)
    np.testing.assert_array_equal(cells[:, others], before[:, others])
    assert np.allclose(cells, before) == (familiarity < 1)
