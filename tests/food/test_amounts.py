import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.errors import InputError
from nutrispec.food.amounts import in_grams, parse_amount
from nutrispec.food.measures import household_measures
from nutrispec.food.portions import named_portion
from nutrispec.food.tables import links, listed_food
from nutrispec.food.weighing import weigh


def portion(food, amount):
    return named_portion(food, parse_amount(amount))


@pytest.mark.parametrize(
    ("food", "amount", "grams"),
    [
        ("rice", "120,5 g", 120.5),
        ("rice", "120.125g", 120.125),
        ("rice", "1,250 kg", 1250),
        ("rice", "1,000.5 g", 1000.5),
        ("rice", "1 lb 4 oz", 567),
        ("rice", "2 x 125 g", 250),
        ("rice", "1 Cup", 158),
        ("rice", "1 1/2 cups", 237),
        ("rice", "1½ cups", 237),
        ("rice", "½ cup", 79),
        ("rice", "one and a half cups", 237),
        ("rice", "a cup and a half", 237),
        ("rice", "three quarters of a cup", 118.5),
        ("rice", "1 cup (170 g)", 170),
        ("rice", "1 serving", 118),
        ("milk", "8 oz", 226.8),
        ("milk", "8 fl. oz", 244),
        ("milk", "250ml", 257.8),
        ("olive oil", "100 ml", 94.7),
        ("olive oil", "1 tsp", 4.67),
        ("coke", "12 oz can", 372),
        ("coke", "2 x 330ml cans", 691.8),
        ("beer", "1 bottle", 360),
        ("beer", "1 UK pint", 576.5),
        ("wine", "1 bottle", 750),
        ("egg", "half a dozen", 300),
        ("egg", "2 medium", 88),
        ("apple", "1 large", 242),
        ("apple", "1 extra large", 295),
        ("banana", "1 medium", 126),
        ("banana", "1 cup mashed", 225),
        ("bread", "2 slices", 56),
        ("cheddar", "1 slice", 21),
        ("pizza", "2 slices", 238),
        ("pizza", "half", 345.5),
        ("fries", "1 large", 150),
        ("baby carrots", "10", 100),
        ("toast", "2", 50),
    ],
)
def test_amounts_as_people_say_them(food, amount, grams):
    assert portion(food, amount)[1].grams == pytest.approx(grams, rel=1e-3)


@pytest.mark.parametrize(
    ("food", "amount", "question"),
    [
        ("rice", "1,000 g", "could be 1000 or 1"),
        ("milk", "1.500 ml", "could be 1500 or 1.5"),
        ("rice", "1 000 g", "no space"),
        ("rice", "11/2 cups", "such as 1 1/2"),
        ("rice", "1/0 cup", "such as 1 1/2"),
        ("rice", "1.2.3 g", "no number"),
        ("rice", "150", "has no unit"),
        ("rice", "-5 g", "is no amount"),
        ("rice", "0 g", "more than 0"),
        ("rice", "200 kg", "at most"),
        ("rice", "1 slice", "'1 cup, cooked'"),
        ("rice", "2 spoons", "no known weight"),
        ("rice", "150g 200g", "no known weight"),
        ("chicken thighs", "200 g with bone", "no known weight"),
        ("bacon", "100 g raw", "no known weight"),
        ("Butter, salted", "1 cup", "no known weight"),
        ("steak", "1 piece", "30 g each or 160 g"),
        ("fries", "1", "or a serving"),
        ("cake", "half", "no known weight"),
        ("chicken breast", "150 each", "18 kg"),
        ("2 eggs", "100 g", "holds an amount already"),
        ("rice", "g" * 500, "at most 120 letters"),
    ],
)
def test_an_unclear_amount_is_a_question(food, amount, question):
    with pytest.raises(InputError, match=question):
        portion(food, amount)


def test_a_dry_cup_is_not_a_cooked_one():
    cooked, weight = portion("rice", "1 cup")
    assert (cooked.name, weight.note) == (
        "white rice",
        "taken as cooked; before cooking it is 'uncooked rice'",
    )
    for words in (("rice", "1 cup dry"), ("rice", "1 cup, uncooked"), ("raw rice", "1 cup")):
        dry, weight = portion(*words)
        assert (dry.name, weight.grams, weight.note) == ("uncooked rice", 185, "")
    assert "'raw chicken breast'" in portion("chicken breast", "200 g")[1].note
    assert portion("oats", "1 cup cooked")[0].name == "oatmeal"
    assert portion("chicken breast", "200 g raw")[0].name == "raw chicken breast"


def test_the_vaguer_the_measure_the_wider_its_range():
    weights = [portion("milk", amount)[1] for amount in ("250 g", "250 ml", "1 cup", "1 glass")]
    ratios = [weight.high / weight.low for weight in weights]
    assert ratios[0] == 1 < ratios[1] < ratios[2] < ratios[3]


def test_a_range_covers_the_other_reading():
    assert portion("beer", "1 pint")[1].high > portion("beer", "1 UK pint")[1].grams
    assert portion("milk", "8 oz")[1].high > portion("milk", "8 fl oz")[1].grams
    assert portion("potato", "1")[1].high >= portion("potato", "1 large")[1].grams
    assert portion("toast", "2-3 slices")[1].low < portion("toast", "2 slices")[1].grams


@given(st.integers(1, 99_999), st.sampled_from(".,"))
def test_either_decimal_mark_gives_the_same_grams(hundredths, mark):
    assert in_grams(f"{hundredths / 100:.2f}".replace(".", mark)).count == hundredths / 100


@given(st.sampled_from(sorted(links())))
def test_every_listed_measure_can_be_given_back(name):
    food = listed_food(name)
    for measure in household_measures(food):
        weight = weigh(parse_amount(f"2 {measure.name}"), food)
        assert weight.grams == pytest.approx(2 * measure.grams)
        assert weight.low < weight.grams < weight.high


@given(
    st.lists(
        st.sampled_from([*"12,./-( x½", "g", "cup", "oz", "half", "a", "and", "large", "dry"]), max_size=7
    )
)
def test_any_text_is_a_weight_or_a_message(parts):
    try:
        weight = portion("apple", "".join(parts))[1]
    except InputError as error:
        assert str(error).endswith(".")
    else:
        assert 0 < weight.low <= weight.grams <= weight.high
