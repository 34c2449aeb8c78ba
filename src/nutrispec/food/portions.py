"""A food and its weight together: the nutrients in a portion, and whether their range is narrow enough to use."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from enum import StrEnum

import numpy as np

from nutrispec.errors import InputError
from nutrispec.food.amounts import Amount, parse_amount, splits
from nutrispec.food.lookup import NO_FOODS, OwnFoods, meanings, uncooked_form
from nutrispec.food.search import check_length, find_food
from nutrispec.food.tables import Food
from nutrispec.food.weighing import Weight, weigh
from nutrispec.food.words import STATES, word_set
from nutrispec.wording import option


class Precision(StrEnum):
    """How far an interval reaches from its value, in plain words."""

    NARROW = "narrow"
    ROUGH = "rough"
    TOO_WIDE = "too wide to act on"


# An interval earns a grade if, on each side, it reaches at most this amount or this share of the value.
# The limits are judgements for keeping a food log, and no clinical rule.
_LIMITS = {
    Precision.NARROW: {"energy_kcal": (60.0, 0.26), "carbohydrate_g": (10.0, 0.16)},
    Precision.ROUGH: {"energy_kcal": (120.0, 0.50), "carbohydrate_g": (20.0, 0.35)},
}
# Without energy or carbohydrate, as from a model of fat alone, protein and fat are judged as carbohydrate is.
_FALLBACK = ("protein_g", "fat_g")


def precision(cells: Mapping[str, float | None]) -> Precision | None:
    """The grade of a row with the columns `x`, `x_low` and `x_high`; None if it has no values."""
    for grade, limits in _LIMITS.items():
        fits = _fits(cells, limits) or _fits(cells, dict.fromkeys(_FALLBACK, limits["carbohydrate_g"]))
        if not fits:
            return None
        if all(fits):
            return grade
    return Precision.TOO_WIDE


def _fits(cells: Mapping[str, float | None], limits: Mapping[str, tuple[float, float]]) -> list[bool]:
    fits = []
    for nutrient, (amount, share) in limits.items():
        value, low, high = np.array([cells.get(nutrient + end) for end in ("", "_low", "_high")], dtype=float)
        if np.isfinite(value):
            fits.append(bool(max(high - value, value - low) <= max(amount, share * value)))
    return fits


def nutrients_in(food: Food, weight: Weight) -> np.ndarray:
    """The value, the low end and the high end of each nutrient in a portion.

    A food's composition and a measure's weight err independently, so their relative errors add in quadrature,
    on the logarithmic scale since they multiply.
    """
    ends = [food.typical * weight.grams]
    for composition, grams, side in ((food.low, weight.low, -1), (food.high, weight.high, 1)):
        with np.errstate(divide="ignore", invalid="ignore"):
            reach = np.hypot(np.log(composition / food.typical), np.log(grams / weight.grams))
            ends.append(np.where(food.typical > 0, ends[0] * np.exp(side * reach), composition * grams))
    return np.array(ends) / 100


def split_words(words: str, own: OwnFoods = NO_FOODS) -> tuple[str, str]:
    """The amount and the food in "2 eggs". "7 up" and "pound cake" are names, and have no amount."""
    check_length(words)
    readings = list(splits(words))
    has_article = words.casefold().split()[:1] in (["a"], ["an"])  # which a name's key leaves out
    if not readings or (meanings(words, own) and not has_article):
        return "", words
    return next((reading for reading in readings if meanings(reading[1], own)), readings[0])


def named_portion(words: str, amount: Amount | None, own: OwnFoods = NO_FOODS) -> tuple[Food, Weight]:
    """The food and the weight that a person means. The amount may stand among the words instead."""
    within, name = split_words(words, own)
    if amount and meanings(words, own):  # "a banana", 120 g
        name = words
    elif within and amount:
        amount, name = _one_amount(within, name, amount, words)
    elif amount is None:
        if not within:
            raise no_amount(find_food(name, own).name)
        amount = parse_amount(within)
    states = STATES & word_set(amount.words) - word_set(name)
    in_state = meanings(" ".join([*states, name]), own) if states else []
    if len(in_state) == 1 and "yield" not in word_set(amount.words):
        name = " ".join([*states, name])
    food = find_food(name, own)
    weight = weigh(amount, food, name)
    said_state = STATES & word_set(f"{name} {amount.words}")
    if not said_state and not weight.note and (uncooked := uncooked_form(food)):
        weight = replace(weight, note=f"taken as cooked; before cooking it is '{uncooked.name}'")
    return food, weight


def no_amount(food: str) -> InputError:
    return InputError(
        f"How much {food}? Give its weight with {option('grams')}, "
        f"or a measure such as '1 cup' with {option('amount')}."
    )


def _one_amount(within: str, name: str, amount: Amount, words: str) -> tuple[Amount, str]:
    """A size or a holder in the name says what is counted: 2 of "large egg", or 150 g of "slice of pizza"."""
    if parse_amount(within).rest != within:
        raise InputError(f"'{words}' holds an amount already, and '{amount.text}' is another. Give only one.")
    if amount.unit:
        return amount, name
    return replace(parse_amount(f"{amount.text} {within}"), text=amount.text), name
