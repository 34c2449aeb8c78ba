"""The unit in a column's name, read as a numerator and a denominator."""

import re
import unicodedata
from dataclasses import dataclass

from nutrispec.nutrition.energy import KJ_PER_KCAL

_GRAMS = {"ng": 1e-9, "ug": 1e-6, "mg": 1e-3, "g": 1.0, "kg": 1e3, "oz": 28.349523125, "lb": 453.59237}
_KCAL = {"kcal": 1.0, "mcal": 1e3, "j": 1e-3 / KJ_PER_KCAL, "kj": 1 / KJ_PER_KCAL, "mj": 1e3 / KJ_PER_KCAL}
_MILLILITRES = {"ml": 1.0, "cl": 10.0, "dl": 100.0, "l": 1e3}
_SPELLED = {"ug": "µg", "mcal": "Mcal", "j": "J", "kj": "kJ", "mj": "MJ"}

_PERCENT = r"(?:%|pct|pc|percent(?:age)?|perc|per cent|prozent|proc)"
_BY_WEIGHT = r"(?:w ?/? ?w|m ?/ ?m|m m|wt ?/ ?wt|by (?:weight|mass)|wt|gew)"
# In order: each spelling, and its plain form.
_REWRITES = [
    (re.compile(rf"(?<!\S)(?:{spelling})(?!\S)"), plain)
    for spelling, plain in [
        (_PERCENT, "%"),
        ("per|pro|par|por|pour|je", "/"),
        ("gr|grs|gm|gms|gram(?:me?)?s?", "g"),
        ("milligram(?:me)?s?", "mg"),
        ("mcg|microgram(?:me)?s?", "ug"),
        ("kilogram(?:me)?s?", "kg"),
        ("ounces?", "oz"),
        ("lbs|pounds?", "lb"),
        ("lit(?:re|er)s?", "l"),
        ("kcals|kilocalories?|k cal", "kcal"),
        ("kilojoules?|k j", "kj"),
        (r"(?:/ )?((?:100 )?(?:k?g|[md]?l)) inverse", r"/ \1"),
        ("% w ?/? ?v|w ?/? ?v %", "g / 100 ml"),
        (f"% {_BY_WEIGHT}|(?:{_BY_WEIGHT}|weight|mass) %", "%"),
        ("(m?g) %", r"\1 / 100 g"),
        ("(?:mass |weight )?frac(?:tion)?|proportion", "g / g"),
        (f"%|{_BY_WEIGHT}", "g / 100 g"),
        ("‰|/ mille?|permil(?:le)?|promille", "g / kg"),
        ("ppm", "mg / kg"),
        ("ppb", "ug / kg"),
    ]
]
_ABOVE = "|".join([*_GRAMS, *_KCAL])
_BELOW = "|".join([*_GRAMS, *_MILLILITRES])
_COUNT = r"[1-9]\d*(?:\.\d+)?"
_UNIT = re.compile(
    rf"(?<!\S)(?:(?P<above>{_ABOVE})(?: (?:/ |in )?(?:(?P<count>{_COUNT}) )?(?P<below>{_BELOW}))?"
    rf"|(?:/ (?:(?P<lone_count>{_COUNT}) )?|(?P<hundred>100) )(?P<lone_below>{_BELOW}))(?!\S)"
)


@dataclass(frozen=True)
class Unit:
    """`mg/g` has mg above and 1 g below. Either part can be unstated."""

    above: str = ""
    count: float = 1.0
    below: str = ""

    @property
    def of_energy(self) -> bool:
        return self.above in _KCAL

    @property
    def by_volume(self) -> bool:
        return self.below in _MILLILITRES

    @property
    def scale(self) -> float:
        """Grams or kcal in one unit; per 100 g or 100 ml, where there is a denominator."""
        per_100 = 100 / (self.count * (_GRAMS | _MILLILITRES)[self.below]) if self.below else 1.0
        return (_GRAMS | _KCAL).get(self.above, 1.0) * per_100

    def __str__(self) -> str:
        """A denominator of 100 g or 100 ml goes unsaid, as the basis gives it."""
        above = _SPELLED.get(self.above, self.above)
        if not (above and self.below) or (self.count == 100 and self.below in ("g", "ml")):
            return above
        return f"{above}/{self.below}" if self.count == 1 else f"{above}/{self.count:g} {self.below}"


def words_of(name: str) -> str:
    """A name as lower-case words, numbers and signs between single spaces. Only punctuation is lost."""
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    text = unicodedata.normalize("NFKD", text).casefold().replace("\N{GREEK SMALL LETTER MU}", "u")
    text = "".join(letter for letter in text if not unicodedata.combining(letter))
    text = re.sub(r"(?<=[gl])[ ^(]*[-\N{MINUS SIGN}\N{EN DASH}]1\b", " inverse ", text)
    text = re.sub(r"\+/?-", "±", text).replace("h2o", "water")
    text = re.sub(r"(?<=\d),(?=\d)", ".", re.sub(r"per(?=\d)", " per ", text))
    return " ".join(re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+|[^\w\s()\[\]{}.,:;'\"*^·⋅\N{EN DASH}\\|-]", text))


def take_units(words: str) -> tuple[list[Unit], str]:
    """The units that these words state, and the words that are left."""
    for spelling, plain in _REWRITES:
        words = spelling.sub(plain, words)
    units = [
        Unit(
            found["above"] or "",
            float(found["count"] or found["lone_count"] or found["hundred"] or 1),
            found["below"] or found["lone_below"] or "",
        )
        for found in _UNIT.finditer(words)
    ]
    return units, " ".join(_UNIT.sub(" ", words).split())


def one_unit(units: list[Unit]) -> Unit | None:
    """The parts of a name such as `kcal, fresh, per 100 g` as one unit, or None if they disagree."""
    above = {unit.above for unit in units if unit.above}
    below = {(unit.count, unit.below) for unit in units if unit.below}
    if len(above) > 1 or len(below) > 1:
        return None
    return Unit(next(iter(above), ""), *next(iter(below), (1.0, "")))
