"""Amounts as people say them: "120,5 g", "1 1/2 cups", "half a large", "2-3 slices"."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace

from nutrispec.errors import InputError

MAX_GRAMS = 100_000
MAX_LETTERS = 120  # the longest USDA measure has 90
OUNCE = 28.349523125
US_FLUID_OUNCE = 29.5735295625
UK_FLUID_OUNCE = 28.4130625
GRAMS = {"mg": 0.001, "g": 1.0, "kg": 1000.0, "oz": OUNCE, "lb": 16 * OUNCE}
MILLILITRES = {
    "ml": 1.0,
    "cl": 10.0,
    "dl": 100.0,
    "l": 1000.0,
    "teaspoon": US_FLUID_OUNCE / 6,
    "dessertspoon": 10.0,
    "tablespoon": US_FLUID_OUNCE / 2,
    "fl oz": US_FLUID_OUNCE,
    "cup": 8 * US_FLUID_OUNCE,
    "metric cup": 250.0,
    "pint": 16 * US_FLUID_OUNCE,
    "US pint": 16 * US_FLUID_OUNCE,
    "UK pint": 20 * UK_FLUID_OUNCE,
    "quart": 32 * US_FLUID_OUNCE,
}
_SPELLINGS = {
    "fl oz": r"fl(?:uid)?\.? ?(?:ozs?|ounces?)",
    "UK pint": r"(?:uk|imperial|british) pints?",
    "US pint": r"(?:us|american) pints?",
    "metric cup": r"metric cups?",
    "mg": r"mg|milligram(?:me)?s?",
    "g": r"g|gr|gms?|grm|gram(?:me)?s?",
    "kg": r"kgs?|kilos?|kilogram(?:me)?s?",
    "oz": r"ozs?|ounces?",
    "lb": r"lbs?|pounds?",
    "ml": r"mls?|cc|millilit(?:re|er)s?",
    "cl": r"cl|centilit(?:re|er)s?",
    "dl": r"dl|decilit(?:re|er)s?",
    "l": r"l|ltrs?|lit(?:re|er)s?",
    "teaspoon": r"tsps?|tea ?spoon(?:ful)?s?",
    "dessertspoon": r"dsp|dessert ?spoon(?:ful)?s?",
    "tablespoon": r"tbsps?|tbs|tblsp|tbl|table ?spoon(?:ful)?s?",
    "cup": r"c|cup(?:ful)?s?",
    "pint": r"pt|pints?",
    "quart": r"qt|quarts?",
}
_ANY_UNIT = "|".join(_SPELLINGS.values())
_UNIT = re.compile(rf"(?<![\w'])(?:{_ANY_UNIT})(?![\w'&])\.?")
_TO_TWELVE = "one two three four five six seven eight nine ten eleven twelve"
_COUNTS = {word: count for count, word in enumerate(_TO_TWELVE.split(), 1)} | {"fifteen": 15, "twenty": 20}
_FRACTIONS = {"half": 1 / 2, "third": 1 / 3, "quarter": 1 / 4}
_MULTIPLES = {"couple": 2, "pair": 2, "dozen": 12}
_FIGURE = r"(?:\d+[ -]\d+/\d+|\d+/\d+|\d*[.,]?\d+(?:[.,]\d+)*)"
_SPOKEN = "|".join([*_COUNTS, *_MULTIPLES, "half", "thirds?", "quarters?", "an?"])
_NUMBER = rf"(?:{_FIGURE}|(?:{_SPOKEN})\b)(?:[ -](?:and |of )?(?:{_SPOKEN})\b| and \d+/\d+)*"
_ROUGHLY = r"(?:about|around|approx(?:imately)?\.?|roughly|ca\.?|~) ?"
_COUNT = re.compile(
    rf"(?P<rough>{_ROUGHLY})?(?P<first>{_NUMBER})(?:(?: ?- ?| to | or )(?P<last>{_NUMBER}))? ?"
)
_TIMES = re.compile(r"[x*](?![a-z]) ?")
_ROUGH_SPREAD = 1.15  # "about 200 g"
# Words that can open "2 large slices of toast", and so are no part of the food's name.
_SIZES = (
    r"extra[ -]large|small|medium|large|big|regular|mini|jumbo|thin|thick|heaped|heaping|level|rounded|scant"
)
_HOLDERS = (
    r"(?:slice|piece|serving|portion|helping|bowl|plate|mug|can|tin|bottle|shot|scoop|handful|katori|ladle|bar|"
    r"square|stick|pat|knob|rasher|clove|packet|pack|bag|pot|tub|spoon|spoonful|wedge|drizzle|cube|strip)s?|"
    r"(?:glass|pinch|splash|dash)(?:es)?"
)
_MEASURE = rf"(?:(?:{_SIZES})(?: |$))*(?:(?:{_ANY_UNIT})\.?(?: |$))?(?:(?:{_HOLDERS})(?: |$))?"
_COUNTED = (
    rf"(?:{_ROUGHLY})?{_NUMBER}(?:(?: ?- ?| to | or ){_NUMBER})?(?![\d%/]) ?(?:x(?![a-z]) ?(?:{_FIGURE} ?)?)?"
)
_LEADING = re.compile(rf"(?P<amount>(?:{_COUNTED})?{_MEASURE})(?:of )?(?P<food>[^\W_].*)")
_LEADING_COUNT = re.compile(rf"(?P<amount>{_FIGURE}|half an?|{_SPOKEN}) (?P<food>[^\W_].*)")
_TRAILING = re.compile(
    rf"(?P<food>.*?\w)[ ,(]+(?:x ?(?P<times>\d+)|(?P<amount>{_FIGURE} ?(?=[a-z]){_MEASURE}))"
)


@dataclass(frozen=True)
class Amount:
    text: str  # as it was given
    count: float
    low: float
    high: float
    unit: str = ""  # a key of `GRAMS` or `MILLILITRES`, if one was said
    rest: str = ""  # all after the count, unit included
    words: str = ""  # the same without the unit


def check_grams(grams: float) -> None:
    if not 0 < grams <= MAX_GRAMS:
        raise InputError(
            f"A portion must weigh more than 0 and at most {MAX_GRAMS:,} grams; found {grams:g}."
        )


def in_grams(grams: float | str) -> Amount:
    """The amount for a number of grams, which may be text such as "120,5"."""
    if not isinstance(grams, str):
        check_grams(grams)
        return Amount(f"{grams:g} g", grams, grams, grams, "g", "g")
    text = re.sub(r"(?<=\d) (?=\d{3}\b)", "", _tidy(grams))
    if re.fullmatch(r"-?\d+(?:\.\d+)?e[-+]?\d{1,3}|-\d+(?:\.\d+)?", text):
        return in_grams(float(text))
    if not re.fullmatch(rf"{_FIGURE} ?(?:{_SPELLINGS['g']})?", text):
        raise InputError(f"grams must be a number, such as 150; found '{grams[:MAX_LETTERS]}'.")
    return parse_amount(f"{text} g" if text[-1].isdigit() else text)


def parse_amount(text: str) -> Amount:
    """Read the count and the unit. What the other words weigh depends on the food."""
    if len(text) > MAX_LETTERS:
        raise InputError(f"An amount can have at most {MAX_LETTERS} letters; found {len(text):,}.")
    tidy = re.sub(r"^(an?|one|\d+) (\w+) and a half$", r"\1 and a half \2", _tidy(text))
    found = _COUNT.match(tidy)
    rest = tidy[found.end() :] if found else tidy
    if not found and not rest[:1].isalpha():
        raise InputError(f"'{text}' is no amount. Say it as in '150 g', '1 1/2 cups' or '2 slices'.")
    if times := _TIMES.match(rest):
        rest = rest[times.end() :]
    rest = rest.removeprefix("of ").removeprefix("a ").lstrip("-")
    unit, words = _unit(rest)
    first = _number(found["first"], unit, text) if found else 1.0
    last = _number(found["last"], unit, text) if found and found["last"] else first
    if not 0 < first <= last:
        raise InputError(f"A portion must weigh more than 0, and a range must rise; found '{text}'.")
    spread = _ROUGH_SPREAD if found and found["rough"] else 1.0
    amount = Amount(text.strip(), (first + last) / 2, first / spread, last * spread, unit, rest, words)
    if times and _COUNT.match(rest):
        return _multiplied(parse_amount(rest), amount)
    if unit == "lb" and (ounces := re.fullmatch(rf"(?:and )?({_FIGURE}) ?(?:{_SPELLINGS['oz']})", words)):
        more = _number(ounces[1], "oz", text) / 16
        return Amount(amount.text, amount.count + more, amount.low + more, amount.high + more, unit, unit)
    if re.match(r"\d{3}\b", rest):
        raise InputError(f"In '{text}', write the number with no space, or say '2 x 100 g' for several.")
    return amount


def splits(text: str) -> Iterator[tuple[str, str]]:
    """The ways to read an amount and a food in "2 slices of toast", "1 big mac" or "rice 200g", likeliest first."""
    tidy = _tidy(text)
    for pattern in (_LEADING, _LEADING_COUNT):
        if (found := pattern.fullmatch(tidy)) and (amount := found["amount"].strip()):
            counts_food = _COUNT.fullmatch(amount.removesuffix("x").strip())
            yield f"{re.sub('^an?$', '1', amount)} each" if counts_food else amount, found["food"]
    if found := _TRAILING.fullmatch(tidy.removesuffix(")")):
        yield f"{found['times']} each" if found["times"] else found["amount"].strip(), found["food"]


def _tidy(text: str) -> str:
    """Lower case with single spaces, and with "1½" as "1 1/2"."""
    spaced = re.sub("(?=[\u00bc-\u00be\u2150-\u215e])", " ", text)
    marks = {"\u2044": "/", "\u2013": "-", "\u2212": "-", "\u00d7": "x"}
    plain = unicodedata.normalize("NFKC", spaced).translate(str.maketrans(marks)).casefold()
    return " ".join(re.sub(r"(?<=\d) ?/ ?(?=\d)", "/", plain).split())


def _unit(rest: str) -> tuple[str, str]:
    """The first unit outside brackets, and the other words."""
    found = _UNIT.search(rest.partition("(")[0])
    if found is None:
        return "", rest
    spelt = found[0].removesuffix(".")
    unit = next(unit for unit, spelling in _SPELLINGS.items() if re.fullmatch(spelling, spelt))
    return unit, f"{rest[: found.start()]} {rest[found.end() :]}".strip()


def _multiplied(each: Amount, times: Amount) -> Amount:
    return replace(
        each,
        text=times.text,
        count=each.count * times.count,
        low=each.low * times.low,
        high=each.high * times.high,
    )


def _number(said: str, unit: str, text: str) -> float:
    """The value of "1 1/2", "one and a half", "three quarters" or "half a dozen"."""
    total = 0.0
    for term in re.sub(r"^(\d+)[ -](?=\d+/)", r"\1 and ", said).split(" and "):
        value = 1.0
        for word in re.split("[ -]", term):
            spoken = (_COUNTS | _FRACTIONS | _MULTIPLES).get(word.removesuffix("s"), 1)
            value *= _figure(word, unit, text) if word[-1].isdigit() else spoken
        total += value
    return total


def _figure(word: str, unit: str, text: str) -> float:
    if "/" in word:
        above, below = map(int, word.split("/"))
        if above >= below:  # "11/2" is likely 1 1/2 with its space lost
            raise InputError(f"In '{text}', write {word} as a whole number and a fraction, such as 1 1/2.")
        return above / below
    if grouped := re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+", word):
        return float(word.replace(grouped[1], "").replace(",", "."))
    # Nobody eats a thousand kilos, and only a thousands mark leaves a point and a last zero in grams.
    could_be_thousands = re.fullmatch(r"[1-9]\d?,\d{3}", word) or (
        unit in ("g", "ml") and re.fullmatch(r"[1-9]\.\d\d0", word)
    )
    if could_be_thousands and unit not in ("kg", "l", "lb"):
        decimal = float(word.replace(",", "."))
        raise InputError(
            f"In '{text}', {word} could be {decimal * 1000:g} or {decimal:g}. Write one of those."
        )
    if not re.fullmatch(r"\d*[.,]?\d+", word):
        raise InputError(f"In '{text}', {word} is no number. Write it with no thousands marks.")
    return float(word.replace(",", "."))
