"""The words of a food's name in one standard form, so that spellings, plurals and regional words compare equal."""

from __future__ import annotations

import re
import unicodedata

# Single words that mean the same in any name. Whole names, such as "crisps", belong in tools/vocabulary.txt.
_SAME = {
    "aubergine": "eggplant",
    "baingan": "eggplant",
    "barbeque": "barbecue",
    "bbq": "barbecue",
    "beetroot": "beet",
    "bluberrie": "blueberry",  # as FNDDS spells it once
    "brinjal": "eggplant",
    "capsicum": "bell pepper",
    "chile": "chili",
    "chilli": "chili",
    "chilly": "chili",
    "choc": "chocolate",
    "chook": "chicken",
    "courgette": "zucchini",
    "daal": "dal",
    "dahl": "dal",
    "decaf": "decaffeinated",
    "dhal": "dal",
    "donut": "doughnut",
    "dried": "dry",
    "fibre": "fiber",
    "filet": "fillet",
    "flavour": "flavor",
    "flavoured": "flavored",
    "iced": "ice",
    "lasagne": "lasagna",
    "liquorice": "licorice",
    "lite": "light",
    "lowfat": "low fat",
    "mayo": "mayonnaise",
    "mince": "ground",
    "minced": "ground",
    "omelet": "omelette",
    "pitta": "pita",
    "prawn": "shrimp",
    "roasted": "roast",
    "sarnie": "sandwich",
    "skimmed": "skim",
    "soya": "soy",
    "tinned": "canned",
    "uncooked": "raw",
    "veg": "vegetable",
    "veggie": "vegetable",
    "wada": "vada",
    "whisky": "whiskey",
    "wholegrain": "whole grain",
    "wholemeal": "whole wheat",
    "wholewheat": "whole wheat",
    "yoghurt": "yogurt",
}
_IRREGULAR = {"leaves": "leaf", "loaves": "loaf", "halves": "half", "chilies": "chili", "chillies": "chili"}
_SILENT = frozenset({"a", "an", "the", "of", "some", "and", "n", "or"})
_WORD = re.compile(r"\d+(?:\.\d+)?%?|[^\W\d_]+")
# Spellings of one sound, for words that are typed as they are heard.
_SOUNDS = [
    (re.compile(spelling), sound)
    for spelling, sound in (
        ("ph", "f"),
        ("c(?=[eiy])|z", "s"),
        ("ch", "sh"),
        ("ck|qu|c|q", "k"),
        ("ee|ea|ie|y", "i"),
        ("oo|ou", "u"),
        (r"(?<=[bdgkt])h|e$", ""),
        (r"(.)\1+", r"\1"),
    )
]


def words_of(text: str) -> list[str]:
    """The standard words of a text, in order."""
    text = text.casefold().replace("'", "").replace("\u2019", "")
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return [_stem(part) for word in _WORD.findall(text) if word not in _SILENT for part in _standard(word)]


def key_of(text: str) -> str:
    """What is left of a name without its spaces, so that "hotdogs" and "Hot dog" are one name."""
    return "".join(words_of(text))


def _standard(word: str) -> list[str]:
    single = _singular(word)
    return (_SAME.get(word) or _SAME.get(single) or single).split()


def _singular(word: str) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if len(word) <= 3 or not word.endswith("s") or word.endswith(("ss", "us")):
        return word
    return word[:-2] if word.endswith(("oes", "ches", "shes", "sses", "xes")) else word[:-1]


def _stem(word: str) -> str:
    """One ending for berry and berrie(s), and for quiche and quich(es)."""
    if word.endswith("ie") and len(word) > 3:
        return word[:-2] + "y"
    return word[:-1] if word.endswith(("che", "sse")) else word


def sound_of(word: str) -> str:
    for spelling, sound in _SOUNDS:
        word = spelling.sub(sound, word)
    return word


def word_set(text: str) -> frozenset[str]:
    return frozenset(words_of(text))


# How a food is cut or sold, which leaves 100 g of it the same.
HARMLESS = word_set(
    "fresh freshly organic ripe homemade leftover plain regular sliced chopped diced cubed grated shredded"
)
# The states in which 100 g of one food differ up to threefold.
STATES = word_set("raw dry cooked")
