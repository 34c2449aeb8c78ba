"""Reading a nutrient, its unit and its basis from a column's name."""

import re
import unicodedata
from dataclasses import dataclass

from nutrispec.errors import InputError
from nutrispec.nutrition.basis import Basis
from nutrispec.nutrition.energy import KJ_PER_KCAL

AS_IS, DRY, PORTION = Basis.AS_IS, Basis.DRY, Basis.PORTION

_NAMES = {
    "energy": "energy calories? caloric cal energie energia",
    "carbohydrate": "carbohydrates? carbs? cho kohlenhydrate glucides",
    "protein": "proteins? prot cp proteines? proteina eiweiss",
    "fat": "fats? oil lipids? lipides fett grasa",
    "fibre": "fibres? fibers?",
    "alcohol": "alcohol ethanol abv",
    "water": "water moisture moist h2o wasser feuchte",
    "sugar": "sugars?",
    "mass": "mass weight",
    **{name: name for name in ("lactose", "sucrose", "glucose", "fructose", "starch", "ash", "salt")},
}
_FILLERS = (
    r"total|crude|content|ref|reference|lab|value|measured|dietary|in|per|of|y|available|net|by|difference"
)
_PER_100 = r"%|\b(pct|percent|perc|percentage|w w|m m)\b|(\b|(?<=per))100 ?(g|ml)\b"
_BASES = {
    DRY: r"\b(dry( matter| basis| weight)?|dm|db|d b|dw|dmb)\b",
    AS_IS: r"\b(as is|asis|wet( basis| weight)?|fresh( weight)?|wb|fw)\b",
    PORTION: r"\b(portion|serving|plate|dish|item)\b",
}
_UNITS = {"kcal": 1.0, "kj": 1 / KJ_PER_KCAL, "mj": 1000 / KJ_PER_KCAL, "mg": 0.001, "g": 1.0, "kg": 1000.0}
_SPELLED = {"kj": "kJ", "mj": "MJ"}
_ETHANOL_DENSITY = 0.789


@dataclass(frozen=True)
class Column:
    nutrient: str | None
    unit: str = ""  # empty where the name gives none
    scale: float = 1.0  # grams or kcal (per 100 g, where it is a share) in one unit
    share: bool = False  # the name says %, per 100 g or per kg
    basis: str | None = None
    includes_fibre: bool | None = None  # for carbohydrate


def describe_column(name: str) -> Column:
    """What a name says. Any word that is not understood ("saturated fat", "fat SD") means no nutrient."""
    text = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode()
    text = " ".join(re.sub(r"[^a-z0-9%]", " ", text.replace("%", " % ")).split())
    text = re.sub(r"\b(g|kcal|kj)100", r"\1 100", text)
    basis = None
    for candidate, pattern in _BASES.items():
        text, found = re.subn(pattern, " ", text)
        basis = candidate if found else basis
    text, per_100 = re.subn(_PER_100, " ", text)
    per_kg = re.search(r"\b(?:g|mg|kcal|kj|mj) (?:per )?(kg)\b", text)
    text = text[: per_kg.start(1)] + text[per_kg.end(1) :] if per_kg else text
    by_volume = bool(re.search(r"\b(vol|v v|abv)\b", text))
    words = re.sub(r"\b(vol|v v)\b", " ", text).split()

    unit = next((word for word in words if word in _UNITS), "g" if per_100 else "")
    named = {
        next(
            (nutrient for nutrient, forms in _NAMES.items() if re.fullmatch(forms.replace(" ", "|"), w)), None
        )
        for w in words
        if w not in _UNITS and not re.fullmatch(_FILLERS, w)
    }
    if unit in ("kcal", "kj", "mj"):
        named.add("energy")
    nutrient = named.pop() if len(named) == 1 else None
    if nutrient == "energy" and unit == "g":  # "energy per 100 g" gives no unit
        unit = ""
    scale = _UNITS.get(unit, 1.0) * (0.1 if per_kg else 1.0)
    unit = _SPELLED.get(unit, unit) + ("/kg" if per_kg else "")
    if nutrient == "alcohol" and by_volume:
        unit, scale = "% vol", _ETHANOL_DENSITY
    fibre = None
    if nutrient == "carbohydrate" and {"available", "net", "total", "difference"} & set(words):
        fibre = not {"available", "net"} & set(words)
    return Column(nutrient, unit, scale, bool(per_100 or per_kg), basis, fibre)


def recognise(name: str) -> Column | None:
    """The column, if it is named for a nutrient or for mass."""
    column = describe_column(name)
    return column if column.nutrient else None


def parse_basis(text: str) -> str:
    spaced = re.sub(r"[-_/]", " ", text.casefold())
    for basis, pattern in _BASES.items():
        if re.search(pattern, spaced):
            return basis
    if re.search(r"100 ?g", spaced):
        return AS_IS
    raise InputError(f"Unknown basis '{text}'. Choose from: as-is, dry, portion.")
