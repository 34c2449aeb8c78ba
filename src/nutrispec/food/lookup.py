"""The one food that a name stands for. Whatever is short of certain is a question, and never a guess."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from types import MappingProxyType

from nutrispec.food.tables import Food, entry_food, links, listed_food, other_names
from nutrispec.food.usda import CARBOHYDRATE, FNDDS, SR28, Entry, entries
from nutrispec.food.words import HARMLESS, STATES, key_of, word_set, words_of

OwnFoods = Mapping[str, Food]  # by `key_of` their names
NO_FOODS: OwnFoods = MappingProxyType({})

# What USDA writes where a survey's answer went into no detail.
UNSPECIFIED = re.compile(r"\bNFS\b|\bNS as to [^,]*|\b100%( juice)?|, plain$|, regular$")
# USDA files some foods under a class that nobody says: "Fish, haddock".
UNSAID_CLASS = re.compile(r"^(Fish|Cheese|Spices|Nuts|Seeds|Mollusks|Crustaceans|Soft drink), ")
_ALIKE = 0.15  # entries this near in energy and carbohydrate are one food to a logger
_DRY_TO_COOKED = 1.8  # grains and pulses at least double their weight in water
_IN_WATER = word_set("boiled steamed")
_SIGNS_OF_STATE = {
    "raw": re.compile(r"\braw\b"),
    "dry": re.compile(r"(?<!from )\b(dry|dried)\b(?! heat)"),
    "cooked": re.compile(
        r"cooked|cooking method|added fat|boiled|baked|roast|grilled|from dried|^Beef, (steak|ground$)"
    ),
}


def meanings(name: str, own: OwnFoods = NO_FOODS) -> list[Food]:
    """The foods that a name stands for with no doubt about its spelling: none, one, or several if it is ambiguous."""
    words = words_of(name)
    if "".join(words) in own:
        return [own["".join(words)]]
    if is_listed(name):
        return _listed(words)
    if entry := _descriptions().get(" ".join(name.casefold().split())):
        return [entry_food(entry)]
    plainer = [word for word in words if word not in HARMLESS]
    cooked = ["cooked" if word in _IN_WATER else word for word in plainer]
    return _named(words) or _named(plainer) or _named(cooked)


def dry_form(food: Food) -> Food | None:
    """The uncooked grain or pulse, where `food` is a cooked one."""
    if _is_in_state(food, "raw") or not _is_in_state(food, "cooked"):
        return None
    forms = (*_forms(food, "raw"), *_forms(food, "dry"))
    return next((form for form in forms if form.typical[0] > _DRY_TO_COOKED * food.typical[0]), None)


def uncooked_form(food: Food) -> Food | None:
    """The listed food that `food` was before cooking changed its weight much."""
    if food.kind != "plain" or not _is_in_state(food, "cooked"):
        return dry_form(food)
    return dry_form(food) or next((raw for raw in _forms(food, "raw") if not _alike(food, raw)), None)


def is_listed(name: str) -> bool:
    """Whether the vocabulary has the name. A comma marks a USDA description: "Bread, fruit" is no breadfruit."""
    return "," not in name and key_of(name) in _vocabulary()


@cache
def _vocabulary() -> dict[str, list[str]]:
    """The foods under each key. A food's own name comes before any other food's claim to it."""
    found: dict[str, list[str]] = defaultdict(list)
    for name, food in other_names():
        if food not in found[key_of(name)]:
            found[key_of(name)].append(food)
    return found | {key_of(food): [food] for food in links()}


@cache
def _descriptions() -> dict[str, Entry]:
    tables = (entries(SR28), entries(FNDDS))
    return {" ".join(text.casefold().split()): entry for table in tables for text, entry in table.items()}


@cache
def _spoken_forms() -> dict[frozenset[str], list[Entry]]:
    """FNDDS entries under the words that a person says of them, in any order."""
    found = defaultdict(list)
    for description, entry in entries(FNDDS).items():
        said = UNSPECIFIED.sub("", description)
        full = {word_set(said), word_set(UNSAID_CLASS.sub("", said))}
        for words in full | {words - {"raw", "cooked"} for words in full}:
            if words - STATES:
                found[words].append(entry)
    return dict(found)


def _named(words: list[str]) -> list[Food]:
    return _listed(words) or _in_state(words) or _described(words)


def _listed(words: list[str]) -> list[Food]:
    return [listed_food(food) for food in _vocabulary().get("".join(words), [])]


def _described(words: list[str]) -> list[Food]:
    found = [entry_food(entry) for entry in _spoken_forms().get(frozenset(words), [])]
    return found[:1] if all(_alike(found[0], food) for food in found) else found


def _alike(first: Food, second: Food) -> bool:
    columns = [0, CARBOHYDRATE]
    gaps = abs(first.typical - second.typical)[columns]
    return bool((gaps <= _ALIKE * first.typical[columns] + 1).all())


def _in_state(words: list[str]) -> list[Food]:
    """A listed food said to be raw, dry or cooked: itself if it is so, or else its listed form that is."""
    states = STATES.intersection(words)
    foods = _listed([word for word in words if word not in STATES])
    if len(states) != 1 or len(foods) != 1:
        return []
    (state,) = states
    (food,) = foods
    if _is_in_state(food, state):
        return [food]
    if state != "cooked" and (dry := dry_form(food)):
        return [dry]
    return _forms(food, state)[:1]


def _is_in_state(food: Food, state: str) -> bool:
    if state == "cooked" and food.kind in ("recipe", "parts"):
        return True
    signs = _SIGNS_OF_STATE[state]
    return bool(food.sources) and all(signs.search(source.entry.description) for source in food.sources)


def _forms(food: Food, state: str) -> list[Food]:
    names = [food.name, *(name for name, owner in other_names() if owner == food.name)]
    return [form for name in names for form in _listed([state, *words_of(name)])]
