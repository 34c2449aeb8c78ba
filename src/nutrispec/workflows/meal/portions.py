"""One item of a meal: what it is, what it weighs and what is in it."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from nutrispec.errors import InputError
from nutrispec.food import (
    GRAMS,
    NO_VALUES,
    OWN_KINDS,
    Amount,
    Food,
    OwnFoods,
    Weight,
    check_length,
    find_food,
    named_portion,
    no_amount,
    nutrients_in,
    weigh,
)
from nutrispec.food.plate import mix
from nutrispec.readers import ReadOptions
from nutrispec.workflows.meal.items import Item

if TYPE_CHECKING:
    from nutrispec.model import Model

SCAN = "scan"
TABLE = "USDA table"
PHOTO = "photo"
OWN = "your foods"
_UNNAMED = Food("", NO_VALUES[0], NO_VALUES[1], NO_VALUES[2])  # has no household measures


@dataclass(frozen=True)
class Portion:
    item: str
    food: str | None
    weight: Weight | None
    source: str
    nutrients: np.ndarray | None  # values, low ends and high ends; None if rejected
    remarks: tuple[str, ...] = ()
    entry: str = ""
    includes_fibre: bool | None = True


@dataclass(frozen=True)
class _Identity:
    """What a name or a photo says of an item."""

    food: Food | None  # per 100 g; None if a photo was refused
    weight: Weight
    source: str
    remarks: tuple[str, ...] = ()
    is_mixed: bool = False


class Portioner:
    """Turns items into portions, opening each model once."""

    def __init__(self, own: OwnFoods, options: ReadOptions) -> None:
        self._own = own
        self._options = options
        self._models: dict[object, Model] = {}

    def portion(self, item: Item, fallback: str) -> Portion:
        identity = self._identify(item, item.checked_amount())
        food = identity.food
        name = (food.name or None) if food else None
        portion = Portion(
            item.item or name or fallback, name, identity.weight, identity.source, None, identity.remarks
        )
        if item.is_scanned:
            return self._with_scan(portion, item, identity)
        if food is None:
            return portion
        return replace(portion, nutrients=nutrients_in(food, identity.weight), entry=food.origin)

    def _identify(self, item: Item, amount: Amount | None) -> _Identity:
        if item.food is not None and (plate := _plate_in(item.food)):
            item = replace(item, plate=plate)
        if item.food is not None and item.composition is None and not item.plate:
            food, weight = named_portion(item.food, amount, self._own)
            return _Identity(food, weight, OWN if food.kind in OWN_KINDS else TABLE)
        if amount is None:
            raise no_amount("of it")
        if item.composition is not None:
            return self._seen(item.composition, item.plate, amount)
        if item.plate:
            return self._mixed(item, amount)
        if item.photo is not None:
            return self._photographed(item.photo, amount)
        return _Identity(None, weigh(amount, _UNNAMED), SCAN)

    def _measured(self, names: list[str]) -> Food:
        """The food whose household measures apply. A plate of several has none, and is weighed."""
        return find_food(names[0], self._own) if len(names) == 1 else _UNNAMED

    def _mixed(self, item: Item, amount: Amount) -> _Identity:
        names = [name for name, _ in item.plate]
        food = mix([find_food(name, self._own) for name in names], [share for _, share in item.plate])
        food = replace(food, stated_origin=_shares(item.plate))
        return _Identity(food, weigh(amount, self._measured(names)), TABLE, is_mixed=len(names) > 1)

    def _photographed(self, photo: str | os.PathLike[str], amount: Amount) -> _Identity:
        # Imported here, so that a meal with no photo needs no encoder.
        from nutrispec.food.plate import plate_reader
        from nutrispec.readers.images import read_captures

        captures = read_captures(photo, bands=())
        if len(captures) != 1:
            raise InputError(f"{photo} holds {len(captures)} photos. Give one for each item.")
        plate = plate_reader().read(captures)[0]
        if plate.composition is None:
            remark = f"the photo was rejected: {plate.reason}"
            if amount.unit not in GRAMS:
                raise InputError(f"'{amount.text}' cannot be weighed, since {remark}.")
            return _Identity(None, weigh(amount, _UNNAMED), PHOTO, (remark,))
        shares = [(seen.food, seen.share) for seen in plate.items]
        return self._seen(plate.composition, shares, amount, plate.question.text if plate.question else "")

    def _seen(
        self, food: Food, plate: Sequence[tuple[str, float]], amount: Amount, question: str = ""
    ) -> _Identity:
        """A photo's composition, with the foods and shares that it showed."""
        food = replace(food, stated_origin=f"by the photo, {_shares(plate)}" if plate else "", sources=())
        remarks = (f"{question} The interval covers each",) if question else ()
        measured = _UNNAMED if question else self._measured([name for name, _ in plate])
        return _Identity(food, weigh(amount, measured), PHOTO, remarks, is_mixed=len(plate) > 1)

    def _with_scan(self, portion: Portion, item: Item, identity: _Identity) -> Portion:
        # Imported here, so that a meal of named foods starts without the models' code.
        from nutrispec.workflows.meal.scans import disagreements, open_model, scanned

        if item.model not in self._models:
            self._models[item.model] = open_model(item.model)
        model = self._models[item.model]
        predictions = item.predictions
        if predictions is None:
            predictions = model.predict(item.scan, **vars(self._options))
        found = scanned(model, predictions, item.scan_id)
        includes_fibre = model.panel.carbohydrate_includes_fibre
        remarks = [*identity.remarks, *found.remarks]
        measured = found.composition
        if measured and identity.is_mixed:
            remarks.append("the photo shows several foods, and one scanned spot does not stand for them")
            measured = None
        elif measured and identity.food and (gaps := disagreements(measured, identity.food, includes_fibre)):
            by = PHOTO if identity.source == PHOTO else "name"
            remarks.append(f"scan and {by} disagree: per 100 g, {', and '.join(gaps)}")
            measured = None
        elif measured and identity.source == PHOTO and not identity.food:
            remarks.append("nothing confirms that the scanned food suits the model")
        nutrients = nutrients_in(measured, identity.weight) if measured else None
        return replace(
            portion, source=SCAN, nutrients=nutrients, remarks=tuple(remarks), includes_fibre=includes_fibre
        )


def _shares(plate: Sequence[tuple[str, float]]) -> str:
    whole = sum(share for _, share in plate)
    return " + ".join(f"{share / whole:.0%} {name}" for name, share in plate)


def _plate_in(words: str) -> list[tuple[str, float]]:
    """The foods and shares in "60% lasagna + 40% salad", the form in which a photo's plate is shown."""
    check_length(words)
    parts = [re.fullmatch(r"\s*(\d+(?:\.\d+)?) ?%\s*(\S.*)", part) for part in words.split("+")]
    plate = [(part[2].strip(), float(part[1])) for part in parts if part]
    if len(parts) == 1 or len(plate) < len(parts):
        return []
    if abs(sum(share for _, share in plate) - 100) > len(plate):  # each may be rounded
        raise InputError(f"The shares in '{words}' must add up to 100%.")
    return plate
