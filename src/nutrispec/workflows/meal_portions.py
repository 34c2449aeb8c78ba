"""One item of a meal: what it is, what it weighs and what is in it."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from nutrispec.errors import InputError
from nutrispec.food.amounts import Amount
from nutrispec.food.lookup import OwnFoods
from nutrispec.food.measures import Weight, weigh
from nutrispec.food.portions import named_portion, no_amount, nutrients_in
from nutrispec.food.search import find_food
from nutrispec.food.tables import NO_VALUES, OWN_KINDS, Food
from nutrispec.readers.options import ReadOptions
from nutrispec.workflows.meal_items import Item

if TYPE_CHECKING:
    from nutrispec.model.model import Model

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
        if item.scan is not None:
            return self._with_scan(portion, item, identity)
        if food is None:
            return portion
        return replace(portion, nutrients=nutrients_in(food, identity.weight), entry=food.origin)

    def _identify(self, item: Item, amount: Amount | None) -> _Identity:
        if item.food is not None and item.composition is None and not item.plate:
            food, weight = named_portion(item.food, amount, self._own)
            return _Identity(food, weight, OWN if food.kind in OWN_KINDS else TABLE)
        if amount is None:
            raise no_amount("of it")
        if item.composition is not None:
            measured = self._measured([name for name, _ in item.plate])
            return _Identity(item.composition, weigh(amount, measured), PHOTO, is_mixed=len(item.plate) > 1)
        if item.plate:
            return self._mixed(item, amount)
        if item.photo is not None:
            return self._photographed(item, amount)
        return _Identity(None, weigh(amount, _UNNAMED), SCAN)

    def _measured(self, names: list[str]) -> Food:
        """The food whose household measures apply. A plate of several has none, and is weighed."""
        return find_food(names[0], self._own) if len(names) == 1 else _UNNAMED

    def _mixed(self, item: Item, amount: Amount) -> _Identity:
        raise NotImplementedError

    def _photographed(self, item: Item, amount: Amount) -> _Identity:
        from nutrispec.food.naming import Sight, recogniser
        from nutrispec.readers.images.manifest import read_captures

        captures = read_captures(item.photo, bands=())
        if len(captures) != 1:
            raise InputError(f"{item.photo} holds {len(captures)} photos. Give one for each item.")
        seen = recogniser().recognise(captures)[0]
        if seen.sight is not Sight.FOOD:
            remark = f"the photo was rejected: {seen.reason}"
            return _Identity(None, weigh(amount, _UNNAMED), PHOTO, (remark,), seen.sight is Sight.MIXED)
        return _Identity(seen.food, weigh(amount, self._measured([seen.food.name])), PHOTO)

    def _with_scan(self, portion: Portion, item: Item, identity: _Identity) -> Portion:
        # Imported here, so that a meal of named foods starts without the models' code.
        from nutrispec.workflows.meal_scans import disagreements, open_model, scanned

        if item.model not in self._models:
            self._models[item.model] = open_model(item.model)
        model = self._models[item.model]
        found = scanned(model, model.predict(item.scan, **asdict(self._options)), item.scan_id)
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
