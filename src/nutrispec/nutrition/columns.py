"""Reading a nutrient, its unit and its basis from a column's name."""

import re
from dataclasses import dataclass, replace

from nutrispec.errors import InputError
from nutrispec.nutrition.basis import Basis
from nutrispec.nutrition.units import Unit, one_unit, take_units, words_of

DRY_MATTER = "dry matter"
_ETHANOL_DENSITY = 0.789  # g/ml at 20 °C

_NAMES = {
    "energy": "energy|calories?|caloric|calorific|cals?|energie|energia|brennwert|calorias",
    "carbohydrate": "carbohydrates?|carbs?|cho|kohlenhydrate|glucides|carbohidratos|carboidrati",
    "protein": "proteins?|prot|cp|proteines?|proteinas?|(roh)?eiweiss|rohprotein",
    "fat": "fats?|oil|lipids?|lipides?|(roh)?fett|grasas?|grassi|butterfat|milkfat",
    "fibre": "fibres?|fibers?|fibra|ballaststoffe",
    "alcohol": "alcohol|ethanol|abv|alkohol|alcool",
    "water": "water|moisture|moist|wasser|feuchte|feuchtigkeit|humidite|humedad|umidita|eau",
    DRY_MATTER: "drymatter|trockenmasse|trockensubstanz",
    "sugar": "sugars?|zucker|sucres",
    "mass": "mass|weight",
    **{name: name for name in ("lactose", "sucrose", "glucose", "fructose", "starch", "ash", "salt")},
}
_PHRASES = {
    r"matieres? grasses?|ether extract": "fat",
    r"total solids|matiere seche|materia seca": "drymatter",
    r"n (x |\N{MULTIPLICATION SIGN} )?(6\.25|6\.38|5\.7)": "",
}
_FILLERS = re.compile(
    "total|crude|content|ref|reference|lab|value|measured|dietary|in|of|on|y|available|net|by|difference"
    "|sample|product|basis|amount|conc|concentration|density|kjeldahl|dumas|soxhlet|gerber|oven"
)
_BASES = {
    Basis.DRY: r"\b(dry( matter| basis| weight| wt| mass)?|dm|db|d b|dw|dmb|dwb)\b",
    Basis.AS_IS: r"\b(as ?is|as fed|as received|(wet|fresh)( basis| weight| matter| wt)?|w ?b|fw|fm)\b",
    Basis.PORTION: r"\b(portion|serving|plate|dish|item)\b",
}
_ALONE_DRY_MATTER = re.compile(r"\b(dry matter|dm)\b")
_BY_VOLUME = re.compile(r"(% )?\b(v / v|v v|(by )?vol(ume)?)\b( %)?")
# Left beside a nutrient, these show a unit that is not an amount of it in the food.
_OTHER_UNITS = re.compile(r"/|[mun]?mol|iu|ppt|m?l|cups?|tbsp|tsp|dv|rda|ri|nrv|e|en|vol|log|ln|ratio")


@dataclass(frozen=True)
class Column:
    nutrient: str | None
    unit: str = ""  # empty where the name gives no numerator
    scale: float = 1.0  # grams or kcal (per 100 g or 100 ml, where it is a share) in one unit
    share: bool = False  # the name has a denominator: %, per 100 g, per kg, per litre
    basis: Basis | None = None
    includes_fibre: bool | None = None  # for carbohydrate
    percent: bool = False  # a spreadsheet may have stored it as a fraction
    unreadable_unit: bool = False  # it states a unit that cannot be turned into grams or kcal
    mentions: frozenset[str] = frozenset()  # the nutrients in the name, whether or not it is understood


def describe_column(name: str) -> Column:
    """What a name says. Anything that is not understood ("saturated fat", "fat ±") means no nutrient."""
    text = words_of(name)
    for phrase, plain in _PHRASES.items():
        text = re.sub(rf"(?<!\S)(?:{phrase})", plain, text)
    column = _describe(text)
    if not column.mentions and _ALONE_DRY_MATTER.search(text):
        alone = _describe(_ALONE_DRY_MATTER.sub("drymatter", text, count=1))
        return alone if alone.nutrient else column
    return column


def recognise(name: str) -> Column | None:
    """The column, if it is named for a nutrient or for mass."""
    column = describe_column(name)
    return column if column.nutrient else None


def parse_basis(text: str) -> Basis:
    """The basis that a user typed."""
    words = words_of(text)
    for basis, pattern in (_BASES | {Basis.VOLUME: "volume|100 ml"}).items():
        if re.search(pattern, words):
            return basis
    if "100 g" in words:
        return Basis.AS_IS
    raise InputError(f"Unknown basis '{text}'. Choose from: as-is, dry, portion, volume.")


def _describe(text: str) -> Column:
    bases = [basis for basis, pattern in _BASES.items() if re.search(pattern, text)]
    text = re.sub(rf"(/ |\bper )?({'|'.join(_BASES.values())})", " ", text)
    alcohol_by_volume = bool(re.search(r"\babv\b", text))
    if re.search(rf"\b({_NAMES['alcohol']})\b", text):
        text, found = _BY_VOLUME.subn(" ", text)
        alcohol_by_volume |= bool(found)
    units, rest = take_units(" ".join(text.split()))
    words = [word for word in rest.split() if not _FILLERS.fullmatch(word)]
    named = [next((key for key, forms in _NAMES.items() if re.fullmatch(forms, word)), "") for word in words]
    if units == [Unit("j")] and "energy" not in named:  # a column that is named by its letter
        return Column(None)
    unit = one_unit(units)
    mentions = frozenset(filter(None, named)) | ({"energy"} if any(u.of_energy for u in units) else set())
    unreadable = (
        unit is None
        or len(bases) > 1
        or any(map(_OTHER_UNITS.fullmatch, words))
        or ("energy" in mentions and (len(mentions) > 1 or (bool(unit.above) and not unit.of_energy)))
        or (bool(unit.below) and (Basis.PORTION in bases or mentions == {"mass"}))
        or (unit.by_volume and Basis.DRY in bases)
        or (alcohol_by_volume and (str(unit) not in ("", "g") or bool(unit.above) != bool(unit.below)))
    )
    if unit is None or unreadable:
        return Column(None, unreadable_unit=True, mentions=mentions)

    nutrient = next(iter(mentions)) if len(mentions) == 1 and all(named) else None
    basis = Basis.VOLUME if unit.by_volume else next(iter(bases), None)
    if nutrient == "mass" and basis is Basis.DRY:
        nutrient = None
    if unit.below and not unit.above and "energy" not in mentions:
        unit = replace(unit, above="g")
    column = Column(
        nutrient,
        str(unit),
        unit.scale,
        share=bool(unit.below),
        basis=basis,
        includes_fibre=_includes_fibre(rest.split()) if nutrient == "carbohydrate" else None,
        percent=unit == Unit("g", 100, "g") and "100" not in text,
        mentions=mentions,
    )
    return replace(column, unit="% vol", scale=_ETHANOL_DENSITY, share=True) if alcohol_by_volume else column


def _includes_fibre(words: list[str]) -> bool | None:
    if {"available", "net"} & set(words):
        return False
    return True if {"total", "difference"} & set(words) else None
