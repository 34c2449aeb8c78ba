"""From a photo to the foods on a plate and their nutrients, with no training."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError
from nutrispec.food import TABLE_NOTE, check_grams, find_food, nutrient_cells
from nutrispec.food.plate import Plate, PlateItem, plate_reader
from nutrispec.nutrition import Basis
from nutrispec.progress import note
from nutrispec.readers.images import Sources, read_captures
from nutrispec.samples import Captures

INTERVALS = "90% intervals"
TABLE_RANGES = "table ranges, not calibrated intervals"
PHOTO_NOTE = (
    "Values from a photo are estimates for the edible part. Their 90% intervals were measured on weighed canteen "
    "plates. A photo cannot show oil, sugar or what lies beneath, so check the foods. Carbohydrate includes fibre."
)


def photo(images: Sources, grams: float | None = None, food: str | None = None) -> pd.DataFrame:
    """List the foods in each photo, and estimate the nutrients of the whole plate.

    Parameters
    ----------
    images : path, bytes, file object, PIL image, array, or a list of these
        One plate in each photo. A path may also be a folder of photos.
    grams : float, optional
        The edible weight of all the food in each photo. By default, nutrients are per 100 g.
    food : str, optional
        The one food that each photo shows. It replaces recognition, and gives that food's table values.

    Returns
    -------
    pandas.DataFrame
        One row for each photo. ``items`` lists up to five foods, most first, each a dict of ``food``,
        ``share``, ``confidence``, ``alternatives`` and ``box``. Each nutrient has the ends of its interval in
        ``_low`` and ``_high``. ``question`` is None, or asks which of two or three foods an item is. A row
        that is not ``accepted`` has no nutrients, and ``reason`` says why.

    Raises
    ------
    InputError
        If no photo can be read, `grams` is no possible weight, or `food` is unknown.

    Examples
    --------
    >>> row = photo("lunch.jpg", grams=350).iloc[0]  # doctest: +SKIP
    >>> [item["food"] for item in row["items"]]  # doctest: +SKIP
    ['steak tartare', 'french fries']
    """
    captures = read_captures(images, bands=(), strict=False)
    if (captures.problems != "").all():
        raise InputError("\n".join(captures.problems[:5]))
    return photo_captures(captures, grams, food)


def photo_captures(captures: Captures, grams: float | None = None, food: str | None = None) -> pd.DataFrame:
    """`photo` for images that are already read. One with a problem is rejected."""
    if grams is not None:
        check_grams(grams)
    readable = captures[captures.problems == ""]
    plates = iter(plate_reader().read(readable) if food is None else [_named(food)] * len(readable))
    rows = []
    for name, problem in zip(captures.ids, captures.problems, strict=True):
        plate = Plate() if problem else next(plates)
        rows.append(
            {
                "id": name,
                **_food_cells(plate),
                **nutrient_cells(plate.composition, 100 if grams is None else grams),
                "grams": np.nan if grams is None else float(grams),
                "basis": (Basis.AS_IS if grams is None else Basis.PORTION).text,
                "ranges": INTERVALS if food is None else TABLE_RANGES,
                "accepted": plate.composition is not None,
                "reason": problem or plate.reason,
            }
        )
    note(PHOTO_NOTE if food is None else TABLE_NOTE)
    return pd.DataFrame(rows)


def _named(name: str) -> Plate:
    """The user's own word on what the food is."""
    food = find_food(name)
    return Plate((PlateItem(food.name, 1.0, None, (), None),), food)


def _food_cells(plate: Plate) -> dict[str, Any]:
    items = [_item_record(item) for item in plate.items]
    first: dict[str, Any] = items[0] if items else {"confidence": None, "alternatives": plate.guesses}
    question = plate.question
    return {
        "food": plate.composition.name if plate.composition else None,
        "confidence": np.nan if first["confidence"] is None else first["confidence"],
        "alternatives": list(first["alternatives"]),
        "items": items,
        "question": question
        and {"item": question.item, "options": list(question.options), "text": question.text},
    }


def _item_record(item: PlateItem) -> dict[str, Any]:
    return {
        "food": item.food,
        "share": item.share,
        "confidence": item.confidence,
        "alternatives": list(item.alternatives),
        "box": item.box and list(item.box),
    }
