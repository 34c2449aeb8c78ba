"""A food from the values on its label."""

from __future__ import annotations

import re
from collections.abc import Mapping

import numpy as np

from nutrispec.errors import InputError, listing
from nutrispec.food.amounts import GRAMS, MILLILITRES, parse_amount
from nutrispec.food.tables import KINDS_OF_NUTRIENT, LEAST_MARGIN, MOST, OWN_LABEL, Food
from nutrispec.nutrition import KCAL_PER_GRAM, MACRONUTRIENTS, Column, describe_column

_MARGIN = 0.20  # labels are averages, and commonly allowed to be this far out
# Energy must lie this near to 4, 4 and 9 kcal a gram. That leaves room for fibre and polyols, and none for kJ.
_ENERGY_SHARE = 0.45
_ENERGY_KCAL = 25.0
_MOST_SOLIDS = 105.0  # grams in 100 g, with rounding
_VALUE = re.compile(r"(?P<under>< ?)?(?P<number>\d*[.,]?\d+(?:e[-+]?\d{1,2})?) ?(?P<unit>g|kcal|kj)?")
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False}


def label_columns(headings: Mapping[str, str]) -> dict[str, Column]:
    """The columns that hold a nutrient. Of energy in both units, kcal is taken."""
    found: dict[str, tuple[str, Column]] = {}
    for plain, written in headings.items():
        column = describe_column(re.sub(r"(?i)of[ _]which", "", written))
        if column.nutrient not in (*KINDS_OF_NUTRIENT, "alcohol"):
            continue
        earlier = found.get(column.nutrient)
        if earlier and {earlier[1].unit, column.unit} != {"kcal", "kJ"}:
            raise InputError(
                f"'{headings[earlier[0]]}' and '{written}' both hold {column.nutrient}. Keep one."
            )
        if not earlier or column.unit == "kcal":
            found[column.nutrient] = plain, column
    return dict(found.values())


def label_food(cells: Mapping[str, str], columns: Mapping[str, Column]) -> Food:
    given = {str(c.nutrient): _value(cells[name], c) for name, c in columns.items() if name in cells}
    if lacking := [nutrient for nutrient in MACRONUTRIENTS if nutrient not in given]:
        raise InputError(
            f"A label needs its {listing(lacking)} (0 if it has none), and a recipe an ingredient."
        )
    grams, measures = _basis(cells, columns)
    values = {nutrient: value * 100 / grams for nutrient, value in given.items()}
    fibre = values.get("fibre", 0.0)
    included = _fibre_included(cells, columns, values)
    if included is False:
        values["carbohydrate"] += fibre
    _check(values, grams)
    typical = np.array([values.get(nutrient, np.nan) for nutrient in KINDS_OF_NUTRIENT])
    reach = np.maximum(typical * _MARGIN, LEAST_MARGIN)
    high = typical + reach
    origin = "your label"
    if included is None and fibre:
        high[KINDS_OF_NUTRIENT.index("carbohydrate")] += fibre
        origin += ", whose carbohydrate may or may not include its fibre"
    elif included is False and fibre:
        origin += ", with its fibre added to its carbohydrate"
    low = (typical - reach).clip(min=0)
    high = np.maximum(high.clip(max=MOST), typical)
    return Food(cells["food"], typical, low, high, OWN_LABEL, stated_measures=measures, stated_origin=origin)


def _value(cell: str, column: Column) -> float:
    text = cell.casefold()
    if text in ("trace", "tr", "nil"):
        return 0.0
    found = _VALUE.fullmatch(text)
    usual = "kcal" if column.nutrient == "energy" else "g"
    if not found or found["unit"] not in (None, column.unit.casefold() or usual):
        raise InputError(
            f"{column.nutrient} must be a number of {column.unit or usual}; found '{cell[:40]}'."
        )
    value = float(found["number"].replace(",", ".")) * column.scale
    return value / 2 if found["under"] else value


def _basis(cells: Mapping[str, str], columns: Mapping[str, Column]) -> tuple[float, dict[str, float]]:
    """The grams that the values are for, and the food's household measures."""
    per_100 = all(column.share for name, column in columns.items() if name in cells)
    per = cells.get("per", "100 g" if per_100 else "")
    if not per:
        raise InputError("Say what the values are for in a column 'per', such as '100 g' or '1 bar (45 g)'.")
    grams, measures = _measure(per)
    if per_100 and grams != 100:
        raise InputError(f"The headings say per 100 g, and the column 'per' says '{per}'. Correct one.")
    if "serving" in cells:
        serving, more = _measure(cells["serving"])
        return grams, measures | more | {"1 serving": serving}
    is_serving = grams != 100 or measures.keys() - {"1 ml"}
    return grams, measures | {"1 serving": grams} if is_serving else measures


def _measure(text: str) -> tuple[float, dict[str, float]]:
    """The grams in "30 g", "250 ml" or "2 biscuits (25 g)", and the measures that it defines."""
    said, _, size = text.replace("=", "(").removesuffix(")").rpartition("(")
    amount = parse_amount(size)
    if amount.unit not in GRAMS and amount.unit not in ("ml", "cl", "dl", "l", "fl oz"):
        raise InputError(f"'{text}' needs a weight or a volume, as in '100 g', '250 ml' or '1 bar (45 g)'.")
    grams = amount.count * (GRAMS | MILLILITRES)[amount.unit]  # a millilitre stands for a gram
    measures = {} if amount.unit in GRAMS else {"1 ml": 1.0}
    if said.strip():
        counted = parse_amount(said)
        measures[f"1 {counted.unit or counted.rest or 'whole'}"] = grams / counted.count
    return grams, measures


def _fibre_included(
    cells: Mapping[str, str], columns: Mapping[str, Column], values: Mapping[str, float]
) -> bool | None:
    """Labels in the US and Canada count fibre as carbohydrate; those in Europe and Australia do not."""
    if answer := cells.get("fibre_included", cells.get("fiber_included")):
        if answer.casefold() not in _ANSWERS:
            raise InputError(f"fibre_included must be yes or no; found '{answer[:40]}'.")
        return _ANSWERS[answer.casefold()]
    stated = next(column.includes_fibre for column in columns.values() if column.nutrient == "carbohydrate")
    if stated is None and values.get("fibre", 0) + values.get("sugar", 0) > 1.1 * values["carbohydrate"] + 1:
        return False
    return stated


def _check(values: dict[str, float], grams: float) -> None:
    """Refuse what no food can be, and fill in a missing energy."""
    solids = sum(values[nutrient] for nutrient in MACRONUTRIENTS)
    if solids > _MOST_SOLIDS:
        raise InputError(
            f"Carbohydrate, protein and fat weigh {solids * grams / 100:g} g in {grams:g} g. Check 'per'."
        )
    if values.get("sugar", 0) > 1.05 * values["carbohydrate"] + 1:
        raise InputError("Sugars are part of carbohydrate, and cannot weigh more.")
    implied = sum(
        KCAL_PER_GRAM[nutrient] * values.get(nutrient, 0) for nutrient in (*MACRONUTRIENTS, "alcohol")
    )
    stated = values.setdefault("energy", implied)
    if abs(stated - implied) > max(_ENERGY_SHARE * implied, _ENERGY_KCAL):
        raise InputError(
            f"The energy is {stated * grams / 100:.0f} kcal, but the other values give {implied * grams / 100:.0f}. "
            "Check them. Energy in kJ goes in a column 'energy_kj', and a drink's alcohol in 'alcohol_g'."
        )
