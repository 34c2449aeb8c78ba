"""Foods and meals, between requests and the workflows."""

from __future__ import annotations

import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.food import SUFFIXES, OwnFoods, food_of
from nutrispec.model import Model
from nutrispec.outputs import records
from nutrispec.server.lanes import Answer, as_csv, take_notes
from nutrispec.server.meal_schemas import MealItem, MealRequest, ScanRow
from nutrispec.server.schemas import Format
from nutrispec.server.served import Catalogue, spectra_in
from nutrispec.workflows.foods import foods
from nutrispec.workflows.meal import Item, add_up


def find_foods(words: str, limit: int, own: OwnFoods) -> Answer:
    return {"foods": records(foods(words, limit=limit, my_foods=own))}


def add_up_meal(request: MealRequest, catalogue: Catalogue, own: OwnFoods, form: Format) -> Answer:
    table = add_up([_item(item, catalogue) for item in request.items], own, strict=False)
    *items, total = records(table)
    return {"items": items, "total": total, "notes": take_notes()} | as_csv([table], form)


def _item(given: MealItem, catalogue: Catalogue) -> Item:
    """No text of the client's goes into a field of `Item` that takes a path."""
    model = catalogue.chosen(given.model).model if given.scan or given.predictions else None
    plate = [(part.food, part.share) for part in given.plate]
    name = given.food or ", ".join(food for food, _ in plate)
    composition = None if given.per_100_g is None else food_of(name, given.per_100_g)
    return Item(
        food=given.food if composition is None else None,
        amount=given.amount,
        grams=given.grams,
        item=given.item,
        model=model,
        scan=None if given.scan is None else spectra_in(given.scan, default_id="scan"),
        predictions=_predictions(given.predictions, model) if model and given.predictions else None,
        composition=composition,
        plate=plate,
    )


def _predictions(rows: list[ScanRow], model: Model) -> pd.DataFrame:
    """The rows as `predict` gave them, if they fit this model."""
    table = pd.DataFrame([row.model_dump() for row in rows])
    names = [name + suffix for name in model.panel.names for suffix in SUFFIXES]
    if model.classes:
        names.append("label")
    if absent := [name for name in names if name not in table]:
        raise InputError(
            f"A scan's result lacks {listing(absent)}, so it is not this model's. Send it again."
        )
    numbers = [name for name in (*names, "uncertainty") if name != "label"]
    try:
        table[numbers] = table[numbers].astype(float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError("A scan's result has a value that is no number. Send the scan again.") from error
    return table[["id", *names, "uncertainty", "widened", "accepted", "reason"]]
