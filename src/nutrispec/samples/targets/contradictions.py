"""Columns whose values contradict their unit: they are read rightly or refused."""

from dataclasses import replace

import numpy as np

from nutrispec.errors import InputError, listing
from nutrispec.nutrition import (
    DRY_MATTER,
    KCAL_PER_GRAM,
    KJ_PER_KCAL,
    MACRONUTRIENTS,
    MOST_KCAL,
    Basis,
    Column,
)
from nutrispec.progress import note
from nutrispec.samples.lab_values import LabTable
from nutrispec.samples.targets.choice import Choice
from nutrispec.wording import option

_PROXIMATES = ("water", *MACRONUTRIENTS, "ash", "alcohol")  # they do not overlap, and make up a food
_WITHIN_CARBOHYDRATE = ("starch", "lactose", "sugar", "sucrose")  # the first one found stands in for it
_MOST_ROWS = 0.7  # a fault in this share of the rows is the column's; screening finds single rows
_ONE = 1.05  # the most that fractions sum to, with the lab's errors
_WHOLE = 0.05  # how near to 100 g the proximates of a food sum; ash and fibre may be missing
_MOST_GRAMS = 115.0  # per 100 g, beyond any error of the lab
_SAME_ENERGY = 0.2  # the factors for energy differ between laws and foods by about this much
_ENERGY_RANGE = (
    0.4,
    30.0,
)  # stated over computed; fibre and polyols give the least, undeclared alcohol the most


def check_composition(table: LabTable, choice: Choice, basis: Basis) -> None:
    """Refuse fractions under a percent heading, and parts that cannot add up to the food."""
    parts = _grams(table, choice, basis)
    if not parts.keys() & choice.columns.keys():
        return
    _refuse_fractions(table, choice, parts)
    kinds = {choice.nutrient_columns[name].nutrient for name in parts}
    if basis is not Basis.AS_IS or "water" not in kinds or len(parts) < 2:
        return
    total = sum(parts.values(), np.full(len(table.samples), sum(choice.constants.values())))
    source = table.samples.source
    for name, grams in parts.items():
        if _mostly(grams, 0, 1) and not _near(total, 100, _WHOLE) and _near(total + 99 * grams, 100, _WHOLE):
            raise InputError(
                f"{source}, column '{name}': the composition sums to 100 only if these values are fractions. "
                "Multiply them by 100, or put 'g/g' in the column's name."
            )
    complete = {*kinds, *choice.constants} >= {"fat", "protein"}
    too_little = complete and any(_near(total, amount, _WHOLE) for amount in (10, 1, 0.1, 0.01))
    if too_little or (parts.keys() <= choice.columns.keys() and _mostly(total, _MOST_GRAMS, np.inf)):
        raise InputError(
            f"{source}: in the units of their names, {listing(parts)} sum to {np.nanmedian(total):.3g} g per 100 g. "
            "Put the true unit and basis in each name, such as 'fat (g/kg)' or 'protein (% DM)'."
        )


def with_energy_unit(table: LabTable, choice: Choice, name: str, basis: Basis) -> Column:
    """An energy column with its unit: the stated one, or the one that its values show."""
    column = choice.columns[name]
    stated = table.numbers(name) * column.scale
    implied, known = _implied_energy(table, choice, basis)
    with np.errstate(all="ignore"):
        ratios = np.where((implied > 0) & (stated > 0), stated / implied, np.nan)
    complete = known >= set(MACRONUTRIENTS) or _rest_is_water(table, choice, basis, known)
    as_kilojoules = _near(ratios, KJ_PER_KCAL, _SAME_ENERGY)
    beyond_any_food = basis is not Basis.PORTION and _mostly(stated, MOST_KCAL, np.inf, share=0.2)
    if not column.unit and ((complete and as_kilojoules) or beyond_any_food):
        note(f"{name} names no unit, and its values show that it is kJ.")
        column = replace(column, unit="kJ", scale=column.scale / KJ_PER_KCAL)
        ratios = ratios / KJ_PER_KCAL
    elif not column.unit and as_kilojoules and len(known) > 1:
        raise InputError(
            f"{table.samples.source}, column '{name}' names no unit, and is {np.nanmedian(ratios):.2g} times the kcal "
            f"in its {listing(sorted(known))}, so it may be kJ. Put kJ or kcal in the column's name."
        )
    elif not column.unit:
        note(f"{name} names no unit and is taken as kcal.")
        column = replace(column, unit="kcal")
    too_much = _mostly(ratios, _ENERGY_RANGE[1], np.inf) or any(
        _near(ratios, n, _SAME_ENERGY) for n in (KJ_PER_KCAL, 10)
    )
    if _mostly(ratios, 0, _ENERGY_RANGE[0]) or (complete and too_much):
        raise InputError(
            f"{table.samples.source}, column '{name}': as {column.unit}, it is {np.nanmedian(ratios):.3g} times the "
            f"energy of its macronutrients (kJ are {KJ_PER_KCAL} times kcal). Put the true unit in each column's "
            f"name, or declare what else gives energy with {option('nutrients', {'alcohol': 'COLUMN'})}."
        )
    return column


def _refuse_fractions(table: LabTable, choice: Choice, parts: dict[str, np.ndarray]) -> None:
    """A spreadsheet stores 22.5% as 0.225. A name with `g/100 g` is believed, for broth or tea."""
    columns = {name: choice.nutrient_columns[name] for name in parts}
    doubtful = [name for name, column in columns.items() if column.percent or not column.unit]
    kinds = {column.nutrient for column in columns.values()}
    total = np.nansum(list(parts.values()), axis=0)
    if not doubtful or not _mostly(np.where(total > 0, total, np.nan), 0, _ONE, share=0.9):
        return
    if (
        ("water" in kinds and len(parts) > 1)
        or DRY_MATTER in kinds
        or {*kinds, *choice.constants} >= set(MACRONUTRIENTS)
    ):
        raise InputError(
            f"{table.samples.source}: {listing(parts)} sum to 1 or less, so they could be fractions and not percent. "
            f"Multiply fractions by 100, or put the true unit in each name: '{columns[doubtful[0]].nutrient} (g/g)' "
            "or '(g/100 g)'."
        )
    note(f"{listing(doubtful)}: no more than 1 g per 100 g. If these are fractions, put 'g/g' in the name.")


def _grams(table: LabTable, choice: Choice, basis: Basis) -> dict[str, np.ndarray]:
    """By column, the parts of the food on this basis, in grams; one column for each part, a target if there is one."""
    names: dict[str | None, str] = {}
    for name in [*choice.columns, *choice.nutrient_columns]:
        if (column := choice.nutrient_columns.get(name)) and _is_on(column, basis):
            names.setdefault(column.nutrient, name)
    kinds = [kind for kind in _PROXIMATES if kind in names]
    if "carbohydrate" not in (*names, *choice.constants):
        kinds += [kind for kind in _WITHIN_CARBOHYDRATE if kind in names][:1]
    if DRY_MATTER in names and "water" not in names:
        kinds.append(DRY_MATTER)
    return {
        names[kind]: table.numbers(names[kind]) * choice.nutrient_columns[names[kind]].scale for kind in kinds
    }


def _is_on(column: Column, basis: Basis) -> bool:
    return column.basis in (None, basis) and not (column.share and basis is Basis.PORTION)


def _implied_energy(table: LabTable, choice: Choice, basis: Basis) -> tuple[np.ndarray, set[str]]:
    """The kcal of the nutrients that the table has, and their names."""
    amounts: dict[str, float | np.ndarray] = dict(choice.constants)
    for name, grams in _grams(table, choice, basis).items():
        amounts[choice.nutrient_columns[name].nutrient or ""] = grams
    known = amounts.keys() & {*MACRONUTRIENTS, "alcohol"}
    kcal = np.zeros(len(table.samples))
    for kind in sorted(known):
        kcal += KCAL_PER_GRAM[kind] * amounts[kind]
    return kcal, known


def _rest_is_water(table: LabTable, choice: Choice, basis: Basis, known: set[str]) -> bool:
    """Whether the known nutrients, water and ash leave no room for anything else that gives energy."""
    parts = _grams(table, choice, basis)
    counted = [
        parts[name] for name in parts if choice.nutrient_columns[name].nutrient in (*known, "water", "ash")
    ]
    return basis is Basis.AS_IS and _near(sum(counted, np.zeros(len(table.samples))), 100, _WHOLE)


def _mostly(values: np.ndarray, low: float, high: float, share: float = _MOST_ROWS) -> bool:
    """Whether over that share of the known values lie in this range."""
    known = values[np.isfinite(values)]
    return bool(known.size and ((known > low) & (known <= high)).mean() > share)


def _near(values: np.ndarray, centre: float, tolerance: float) -> bool:
    return _mostly(values, centre * (1 - tolerance), centre * (1 + tolerance))
