"""Finding foods by everyday words, among the user's own, the vocabulary and the USDA tables."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from nutrispec.errors import InputError
from nutrispec.food.lookup import NO_FOODS, UNSAID_CLASS, UNSPECIFIED, OwnFoods, is_listed, meanings
from nutrispec.food.ranking import Name, Ranker, head_of
from nutrispec.food.tables import Food, entry_food, links, listed_food, other_names
from nutrispec.food.usda import FNDDS, SR28, Entry, entries
from nutrispec.food.words import word_set, words_of
from nutrispec.wording import command, interface

MAX_LETTERS = 200  # the longest USDA description has 134
# Of two names that fit equally, the more everyday one comes first.
_OWN_PRIOR = 1.1
_BORROWED_PRIOR = 0.96
_OTHER_NAME_PRIOR = 0.97
_TABLE_PRIORS = {FNDDS: 0.9, SR28: 0.78}
_RARE_PRIOR = 0.6  # for brands in capitals, baby foods and aids for coding a survey
_RARE = re.compile(
    r"\b(?!NFS)[A-Z]{3}|^Baby|^Infant|^Toddler|as ingredient|for use (on|with)|^Topping from|school|reconstituted"
)
# SR28's thousands of cuts and baby foods would bury all else. They are found by their whole description.
_CATALOGUES = re.compile(r"Baby|Beef|Lamb|Pork|Native")
_DETAIL_WEIGHT = 0.6  # for words after a description's first comma
_UNSAID_WEIGHT = 0.08  # for words that a person leaves out
_UNSAID = word_set("raw cooked fresh from with made prepared")
# Near enough in meaning to offer one for another, and too far apart to take one for another.
_KIN = (
    "battered fried",
    "crumbed breaded coated",
    "roast baked",
    "grilled broiled barbecue chargrilled",
    "boiled steamed cooked",
    "vegetarian meatless vegetable vegan",
    "wrap sandwich sub baguette",
    "biscuit cookie",
    "sweet candy",
    "mutton lamb",
    "curry masala sabzi",
    "stew casserole",
    "smoothie shake",
    "diet zero",
    "light diet",
    "toast toasted",
    "cheesy cheese",
    "creamy cream",
    "jam jelly",
    "pasta spaghetti penne macaroni",
    "pie tart",
)
_RELATED = 0.75  # foods named like a sure match follow it, as "diet cola" follows "coke"
_LEAST_SCORE = 0.08  # below this, a name shares only a minor word or a poor likeness
_NEAR_BEST = 0.25  # results under this share of the best score are noise
_SUGGESTIONS = 4


@dataclass(frozen=True)
class Match:
    food: Food
    exact: bool  # the words name this food, and do not just come near it


def search(words: str, own: OwnFoods = NO_FOODS, most: int = 10) -> list[Match]:
    """The foods that the words may stand for, best first."""
    check_length(words)
    matches = [Match(food, True) for food in meanings(words, own)]
    names = {match.food.name for match in matches}
    shown = {match.food.entry for match in matches if match.food.kind != "borrowed"}
    for food in _ranked(words, [_likeness(match.food) for match in matches], own):
        if len(matches) >= most:
            break
        repeats_entry = food.entry is not None and food.name == food.entry.description and food.entry in shown
        if food.name not in names and not repeats_entry:
            matches.append(Match(food, False))
            names.add(food.name)
            shown.add(food.entry)
    return matches[:most]


def find_food(name: str, own: OwnFoods = NO_FOODS) -> Food:
    """The food that a user names: by its name, by another name for it, or by its USDA description.

    A misspelt, ambiguous or loosely matching name is an `InputError` that offers the nearest foods.
    """
    check_length(name)
    found = meanings(name, own)
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"'{name}' can mean {_either([food.name for food in found])}. Name one of them.")
    near = [match.food.name for match in search(name, own, _SUGGESTIONS)]
    offer = f" Did you mean {_either(near)}?" if near else ""
    advice = "" if interface() == "service" else f" Search with {command('foods')}."
    raise InputError(f"No food is named '{name}'.{offer}{advice}")


def check_length(words: str) -> None:
    if len(words) > MAX_LETTERS:
        raise InputError(f"A food's name can have at most {MAX_LETTERS} letters; found {len(words):,}.")


def _either(names: list[str]) -> str:
    *others, last = (f"'{name}'" for name in names)
    return f"{', '.join(others)} or {last}" if others else last


def _likeness(food: Food) -> str:
    """The words that find foods like this one."""
    return food.entry.description if food.entry and food.kind == "borrowed" else food.name


def _ranked(text: str, sure: list[str], own: OwnFoods) -> Iterator[Food]:
    if not (words := words_of(text)):
        return
    ranker, owners = _index()
    scores = ranker.scores(words)
    for name in sure:
        scores = np.maximum(scores, _RELATED * ranker.scores(words_of(name)))
    candidates: list[Food | Entry | str] = [*owners, *own.values()]
    if own:
        own_names = [_everyday(food.name, _OWN_PRIOR) for food in own.values()]
        scores = np.concatenate([scores, Ranker(own_names, {}, known=ranker).scores(words)])
    kept = np.flatnonzero(scores >= max(_LEAST_SCORE, _NEAR_BEST * scores.max()))
    for at in kept[np.argsort(-scores[kept], kind="stable")]:
        found = candidates[at]
        if isinstance(found, Food):
            yield found
        else:
            yield entry_food(found) if isinstance(found, Entry) else listed_food(found)


@cache
def _index() -> tuple[Ranker, list[Entry | str]]:
    """The ranker, and for each of its names the USDA entry or the vocabulary's food."""
    rows: list[tuple[Name, Entry | str]] = [
        (_everyday(food, _BORROWED_PRIOR if kind == "borrowed" else 1.0), food)
        for food, (kind, _) in links().items()
    ]
    rows += [(_everyday(name, _OTHER_NAME_PRIOR, food), food) for name, food in other_names()]
    survey = entries(FNDDS)
    reference = [
        entry
        for text, entry in entries(SR28).items()
        if text not in survey and not _CATALOGUES.search(entry.category)
    ]
    rows += [
        (_described(entry), entry)
        for entry in (*survey.values(), *reference)
        if not is_listed(entry.description)
    ]
    return Ranker([name for name, _ in rows], _kin()), [owner for _, owner in rows]


def _kin() -> dict[str, set[str]]:
    """Words of like meaning: those of `_KIN`, and a food's last word for its other names of one word ("spud")."""
    kin: dict[str, set[str]] = defaultdict(set)
    for group in map(word_set, _KIN):
        for word in group:
            kin[word] |= group - {word}
    for name, food in other_names():
        if len(words := words_of(name)) == 1:
            kin[words[0]] |= {head_of(words_of(food))} - set(words)
    return kin


def _everyday(name: str, prior: float, food: str = "") -> Name:
    """Another name for a food may be said together with the food's own, as in "oreo cookies"."""
    words = words_of(name)
    weights = dict.fromkeys(words_of(food), 0.0) | {
        word: _UNSAID_WEIGHT if word == "with" else 1.0 for word in words
    }
    return Name(weights, {head_of(words), head_of(words_of(food))}, prior)


def _described(entry: Entry) -> Name:
    text = entry.description
    title, _, details = UNSAID_CLASS.sub("", UNSPECIFIED.sub("", text)).partition(",")
    main = words_of(title)
    unsaid = " ".join(found[0] for pattern in (UNSAID_CLASS, UNSPECIFIED) for found in pattern.finditer(text))
    weights = dict.fromkeys(words_of(unsaid), _UNSAID_WEIGHT / 2)
    weights |= dict.fromkeys(words_of(details), _DETAIL_WEIGHT) | dict.fromkeys(main, 1.0)
    weights |= dict.fromkeys(_UNSAID & weights.keys(), _UNSAID_WEIGHT)
    return Name(weights, {head_of(main)}, _RARE_PRIOR if _RARE.search(text) else _TABLE_PRIORS[entry.table])
