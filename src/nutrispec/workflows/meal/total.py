"""Totals for a meal. A name, a photo or a scan says what each item is, and the person says how much."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.food import (
    CARBOHYDRATE,
    NO_VALUES,
    TABLE_NOTE,
    OwnFoods,
    TableSource,
    Weight,
    cells_of,
    lacking,
    naming_row,
    precision,
    read_own_foods,
)
from nutrispec.nutrition import Basis
from nutrispec.progress import note
from nutrispec.readers import NO_OPTIONS, ReadOptions, Wavelengths
from nutrispec.wording import option
from nutrispec.workflows.meal.items import Item, read_items
from nutrispec.workflows.meal.portions import PHOTO, TABLE, Portion, Portioner

if TYPE_CHECKING:
    from nutrispec.model import Data, Model


def meal(
    items: TableSource | None = None,
    *,
    model: Model | str | os.PathLike[str] | None = None,
    food: str | Sequence[str] | None = None,
    amount: str | Sequence[str] | None = None,
    grams: float | str | Sequence[float | str] | None = None,
    photo: str | os.PathLike[str] | None = None,
    scan: Data | None = None,
    scan_id: str | None = None,
    my_foods: TableSource | OwnFoods | None = None,
    signal: str | None = None,
    x_unit: str | None = None,
    wavelengths: Wavelengths | None = None,
) -> pd.DataFrame:
    """Add up a meal from foods' names, photos and scans. Give a table of `items`, or use the keywords.

    Parameters
    ----------
    items : path or DataFrame, optional
        A row an item, with columns among item, food, amount, unit, grams, model, scan, photo and scan_id.
    model : Model or path, optional
        The model for scans. It must give values per 100 g as is.
    food : str or list of str, optional
        What was eaten, with or without its amount: "white rice", "2 eggs". It takes the place of a photo.
    amount : str or list of str, optional
        How much, one for each food: "150 g", "1 cup", "2 slices".
    grams : float or list of float, optional
        The edible weight, in place of `amount`.
    photo : path, optional
        A photo of one food or of a whole plate.
    scan : path, Spectra or array, optional
        Scans of one sample, which give its composition.
    scan_id : str, optional
        Which sample, where `scan` holds several.
    my_foods : path or DataFrame, optional
        A table of your own labels and recipes.
    signal, x_unit, wavelengths : optional
        How to read the scans, as in `Model.predict`.

    Returns
    -------
    pandas.DataFrame
        A row for each item, then the row `total`. A total is empty unless every item has that nutrient. Its
        interval is the sum of the items' ends, since their errors may all point one way.

    Raises
    ------
    InputError
        If a name or an amount is unknown or could mean two things. The message offers the choices.
    """
    single = {"scan": scan, "scan_id": scan_id, "photo": photo}
    if items is None:
        listed = _keyword_items(_several(food), _several(amount), _several(grams), model, single)
    elif all(value is None for value in (food, amount, grams, *single.values())):
        listed = read_items(items, model)
    else:
        others = listing(map(option, ("food", "amount", "grams", "photo", "scan")))
        raise InputError(f"Give either a table of items, or {others}.")
    return add_up(listed, my_foods, ReadOptions(signal, x_unit, wavelengths))


def add_up(
    items: Sequence[Item],
    my_foods: TableSource | OwnFoods | None = None,
    options: ReadOptions = NO_OPTIONS,
    strict: bool = True,
) -> pd.DataFrame:
    """`meal` for items that are already made. Unless `strict`, an unclear item is rejected with its question."""
    if not items:
        raise InputError(f"Say what was eaten with {option('food')}, {option('photo')} or {option('items')}.")
    portioner = Portioner(read_own_foods(my_foods), options)
    portions = []
    for position, item in enumerate(items, 1):
        fallback = f"item {position}"
        try:
            with naming_row(item.place):
                portions.append(portioner.portion(item, fallback))
        except InputError as error:
            if strict:
                raise
            portions.append(Portion(item.item or item.food or fallback, None, None, "", None, (str(error),)))
    table = pd.DataFrame([_row(portion) for portion in (*portions, _total(portions))])
    if (table["source"] == TABLE).any():
        note(TABLE_NOTE)
    if (table["source"] == PHOTO).any():
        from nutrispec.workflows.photo import PHOTO_NOTE

        note(PHOTO_NOTE)
    return table


def _several(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if np.ndim(value) else [value]


def _keyword_items(
    foods: list[str], amounts: list[str], grams: list[float | str], model: Any, single: dict[str, Any]
) -> list[Item]:
    has_files = any(value is not None for value in single.values())
    count = max(len(foods), int(has_files or bool(amounts or grams)))
    if has_files and count > 1:
        raise InputError(
            f"A scan or a photo belongs to one food. For several, give a table with {option('items')}."
        )
    if amounts and grams:
        raise InputError(
            f"Give {option('grams')} or {option('amount')}, which takes '150 g' too, and not both."
        )
    if len(amounts or grams) not in (0, count):
        raise InputError(
            f"Give one amount for each food; found {len(amounts or grams)} for {count}. "
            "An amount can also stand with its food, as in '2 eggs'."
        )
    columns = (values or [None] * count for values in (foods, amounts, grams))
    return [
        Item(food, amount, weight, model=model, **single)
        for food, amount, weight in zip(*columns, strict=True)
    ]


def _row(portion: Portion) -> dict[str, Any]:
    weight = portion.weight or Weight(np.nan, np.nan, np.nan, "")
    cells = cells_of(NO_VALUES if portion.nutrients is None else portion.nutrients)
    return {
        "item": portion.item,
        "food": portion.food,
        "amount": weight.measure,
        "grams": round(float(weight.grams), 3),
        "grams_low": round(float(weight.low), 3),
        "grams_high": round(float(weight.high), 3),
        **cells,
        "precision": str(precision(cells) or ""),
        "source": portion.source,
        "entry": portion.entry,
        "note": weight.note,
        "basis": Basis.PORTION.text,
        "accepted": portion.nutrients is not None,
        "reason": "; ".join(portion.remarks),
    }


def _total(portions: list[Portion]) -> Portion:
    weights = [(p.weight.grams, p.weight.low, p.weight.high) if p.weight else (np.nan,) * 3 for p in portions]
    grams, low, high = np.sum(weights, axis=0)
    source = " and ".join(dict.fromkeys(portion.source for portion in portions if portion.source))
    total = Portion("total", None, Weight(grams, low, high, ""), source, None)
    if rejected := [portion.item for portion in portions if portion.nutrients is None]:
        return replace(total, remarks=(f"no total without {listing(rejected)}",))
    ends = np.array([portion.nutrients for portion in portions])
    remarks = [
        f"no total of {listing(absent)}, unknown for {portion.item}"
        for portion, values in zip(portions, ends[:, 0], strict=True)
        if (absent := lacking(values))
    ]
    nutrients = ends.sum(axis=0)
    has_carbohydrate = ends[:, 0, CARBOHYDRATE] > 0
    conventions = {portion.includes_fibre for portion in compress(portions, has_carbohydrate)}
    if {True, False} <= conventions:
        nutrients[:, CARBOHYDRATE] = np.nan
        remarks.append("no total of carbohydrate, which includes fibre for some items and not for others")
    elif conventions == {False}:
        remarks.append("carbohydrate excludes fibre")
    elif None in conventions:
        remarks.append("the model does not say whether its carbohydrate includes fibre")
    return replace(total, nutrients=nutrients, remarks=tuple(remarks))
